#include "io/decode.h"

#include <stdlib.h>
#include <string.h>

#include "io/spellings.h"
#include "text/cursor.h"

static void put_path(txt_buffer *text, const io_path *path) {
    if (path->parent)
        put_path(text, path->parent);
    if (path->key)
        txt_printf(text, "%s%.80s", path->parent ? "." : "", path->key);
    else
        txt_printf(text, "[%zu]", path->index);
}

bool io_refuse(io_decoder *decoder, const cJSON *item, const io_path *path, const char *format,
               ...) {
    txt_buffer message = {0};
    if (path) {
        put_path(&message, path);
        txt_put(&message, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    txt_vprintf(&message, format, arguments);
    va_end(arguments);
    if (!message.failed)
        txt_error(&decoder->error, SCALEPLAN_ERROR_INVALID, "%s", txt_string(&message));
    decoder->line = txt_line(item);
    txt_buffer_free(&message);
    return false;
}

bool io_refuse_form(io_decoder *decoder, const cJSON *item, const io_path *path,
                    const char *wanted) {
    if (txt_text(item))
        return io_refuse(decoder, item, path, "must be %s, not \"%.80s\".", wanted, txt_text(item));
    const char *found = txt_is_map(item) ? "a map" : txt_is_list(item) ? "a list" : "null";
    return io_refuse(decoder, item, path, "must be %s, not %s.", wanted, found);
}

bool io_refuse_fault(io_decoder *decoder, const txt_fault *fault) {
    txt_error(&decoder->error, fault->status, "%s", fault->message);
    decoder->line = fault->line;
    return false;
}

bool io_accepted(io_decoder *decoder, const scaleplan_record *record, const cJSON *item) {
    if (scaleplan_record_status(record, NULL) == SCALEPLAN_OK)
        return true;
    scaleplan_record_status(record, &decoder->error);
    decoder->line = txt_line(item);
    return false;
}

scaleplan_status io_decoder_error(io_decoder *decoder, const char *name, scaleplan_error **error) {
    if (!decoder->error)
        return txt_no_memory(error);
    const char *message = scaleplan_error_message(decoder->error);
    scaleplan_status status = scaleplan_error_status(decoder->error);
    status = decoder->line ? txt_error(error, status, "%s:%d: %s", name, decoder->line, message)
                           : txt_error(error, status, "%s: %s", name, message);
    scaleplan_error_free(decoder->error);
    decoder->error = NULL;
    return status;
}

static bool refuse_number(io_decoder *decoder, const cJSON *item, const io_path *path) {
    const char *text = txt_text(item);
    if (!text)
        return io_refuse_form(decoder, item, path, "a number");
    size_t length = path && path->key ? strlen(path->key) : 0;
    const char *fix = "Write digits alone, or leave the key out.";
    if (strchr(text, ','))
        fix = "Write a decimal point as \".\", and no thousands separator.";
    else if (length > 2 && strcmp(path->key + length - 2, "_s") == 0)
        fix = "Write seconds, with no unit: 300 for five minutes.";
    return io_refuse(decoder, item, path, "\"%.80s\" is not a number. %s", text, fix);
}

static bool decode_device_amounts(io_decoder *decoder, scaleplan_record *record, const char *key,
                                  const cJSON *list, const io_path *path) {
    double *amounts = calloc((size_t)cJSON_GetArraySize(list) + 1, sizeof *amounts);
    if (!amounts)
        return false;
    io_path step = {path, NULL, 0};
    bool read = true;
    for (const cJSON *item = list->child; item && read; item = item->next, step.index++) {
        const char *text = txt_text(item);
        read = (text && !scaleplan_quantity_parse(text, &amounts[step.index], NULL)) ||
               io_refuse_form(decoder, item, &step, "the amount in use on one device, from 0 to 1");
    }
    if (read)
        scaleplan_record_set_device_amounts(record, SCALEPLAN_FIELD_USED, key, amounts, step.index);
    free(amounts);
    return read;
}

static bool decode_amount(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                          const char *key, const cJSON *item, const io_path *path) {
    if (field == SCALEPLAN_FIELD_USED && txt_is_list(item))
        return decode_device_amounts(decoder, record, key, item, path);
    const char *text = txt_text(item);
    if (!text)
        return io_refuse_form(decoder, item, path, "an amount, such as 2, 0.5, 500m or 16Gi");
    /* A double printed in full, such as 0.29999999999999999, means 0.3. Otherwise the digits are
     * exact, where a double might not be. */
    double number = 0;
    if (strlen(text) > 17 && !txt_is_quoted(item) && txt_number(item, &number) && number > 0 &&
        number < 1e11)
        scaleplan_record_set_amount(record, field, key, number);
    else
        scaleplan_record_set_quantity(record, field, key, text);
    return true;
}

bool io_decode_entry(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                     const char *key, const cJSON *item, const io_path *path) {
    scaleplan_form form = scaleplan_field_form(scaleplan_record_kind(record), field);
    if (form == SCALEPLAN_FORM_LABELS) {
        if (!txt_text(item) && !cJSON_IsNull(item))
            return io_refuse_form(decoder, item, path, "text");
        scaleplan_record_set_label(record, field, key, txt_text(item) ? txt_text(item) : "");
    } else if (form == SCALEPLAN_FORM_COUNTS) {
        double count = 0;
        if (!txt_number(item, &count))
            return refuse_number(decoder, item, path);
        scaleplan_record_set_amount(record, field, key, count);
    } else if (!decode_amount(decoder, record, field, key, item, path)) {
        return false;
    }
    return io_accepted(decoder, record, item);
}

static bool decode_map(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                       const cJSON *map, const io_path *path) {
    if (!txt_is_map(map))
        return io_refuse_form(decoder, map, path, "a map such as {NAME: VALUE}");
    if (!map->child)
        scaleplan_record_set_empty(record, field);
    TXT_EACH(entry, map) {
        io_path step = {path, entry->string, 0};
        if (!io_decode_entry(decoder, record, field, entry->string, entry, &step))
            return false;
    }
    return true;
}

static bool decode_texts(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                         const cJSON *list, const io_path *path) {
    if (txt_text(list)) {
        scaleplan_record_set_text(record, field, txt_text(list));
        return true;
    }
    if (!txt_is_list(list))
        return io_refuse_form(decoder, list, path, "text or a list of text");
    scaleplan_record_set_empty(record, field);
    io_path step = {path, NULL, 0};
    TXT_EACH(item, list) {
        if (!txt_text(item))
            return io_refuse_form(decoder, item, &step, "text");
        scaleplan_record_set_text(record, field, txt_text(item));
        step.index++;
    }
    return true;
}

static bool decode_child(io_decoder *decoder, scaleplan_record *parent, scaleplan_field field,
                         const cJSON *item, const io_path *path) {
    scaleplan_record *child = scaleplan_record_add(parent, field);
    return io_accepted(decoder, parent, item) && io_decode_record(decoder, child, item, path);
}

static bool decode_records(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                           const cJSON *list, const io_path *path) {
    if (!txt_is_list(list))
        return io_refuse_form(decoder, list, path,
                              "a list (in YAML, begin each entry with \"- \")");
    scaleplan_record_set_empty(record, field);
    txt_cursor cursor = txt_cursor_open(list);
    io_path step = {path, NULL, 0};
    bool read = true;
    for (const cJSON *item; read && (item = txt_cursor_next(&cursor)); step.index++)
        read = decode_child(decoder, record, field, item, &step);
    txt_cursor_close(&cursor);
    return cursor.fault.status ? io_refuse_fault(decoder, &cursor.fault) : read;
}

static bool decode_by_form(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                           const cJSON *item, const io_path *path) {
    double number = 0;
    bool flag = false;
    switch (scaleplan_field_form(scaleplan_record_kind(record), field)) {
    case SCALEPLAN_FORM_NUMBER:
    case SCALEPLAN_FORM_INTEGER:
        if (!txt_number(item, &number))
            return refuse_number(decoder, item, path);
        scaleplan_record_set_number(record, field, number);
        return true;
    case SCALEPLAN_FORM_FLAG:
        if (!txt_flag(item, &flag))
            return io_refuse_form(decoder, item, path, "true or false");
        scaleplan_record_set_flag(record, field, flag);
        return true;
    case SCALEPLAN_FORM_TEXTS:
        return decode_texts(decoder, record, field, item, path);
    case SCALEPLAN_FORM_AMOUNTS:
    case SCALEPLAN_FORM_COUNTS:
    case SCALEPLAN_FORM_LABELS:
        return decode_map(decoder, record, field, item, path);
    case SCALEPLAN_FORM_RECORD:
        return decode_child(decoder, record, field, item, path);
    case SCALEPLAN_FORM_RECORDS:
        return decode_records(decoder, record, field, item, path);
    default:
        if (!txt_text(item))
            return io_refuse_form(decoder, item, path, "text");
        scaleplan_record_set_text(record, field, txt_text(item));
        return true;
    }
}

bool io_decode_field(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                     const cJSON *item, const io_path *path) {
    if (cJSON_IsNull(item))
        return true;
    scaleplan_kind child = scaleplan_field_child(scaleplan_record_kind(record), field);
    bool read = child == SCALEPLAN_KIND_TERM ? io_decode_selector(decoder, record, item, path)
                : child == SCALEPLAN_KIND_DEVICE
                    ? io_decode_shares(decoder, record, item, path)
                    : decode_by_form(decoder, record, field, item, path);
    return read && io_accepted(decoder, record, item);
}

bool io_decode_record(io_decoder *decoder, scaleplan_record *record, const cJSON *item,
                      const io_path *path) {
    scaleplan_kind kind = scaleplan_record_kind(record);
    if (!txt_is_map(item))
        return io_refuse_form(decoder, item, path, "a map of keys and values");
    if (decoder->tag)
        scaleplan_record_set_tag(record, decoder->tag | (uint32_t)txt_line(item));
    /* The version goes first: a later one explains whatever else is unknown. */
    const cJSON *version = path ? NULL : txt_get(item, "version");
    if (version && scaleplan_field_form(kind, SCALEPLAN_FIELD_VERSION) &&
        !io_decode_field(decoder, record, SCALEPLAN_FIELD_VERSION, version,
                         &(io_path){NULL, "version", 0}))
        return false;
    TXT_EACH(entry, item) {
        scaleplan_field field = io_field_named(kind, entry->string);
        if (!field && !path && strcmp(entry->string, "$schema") == 0)
            continue;
        if (!field)
            return io_refuse_key(decoder, kind, entry->string, entry, path);
        if (!io_decode_field(decoder, record, field, entry, &(io_path){path, entry->string, 0}))
            return false;
    }
    return true;
}
