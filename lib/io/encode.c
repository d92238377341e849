#include "io/encode.h"

#include "io/spellings.h"
#include "text/escape.h"
#include "text/number.h"

void io_encode_comma(txt_buffer *json) {
    char last = json->size ? json->data[json->size - 1] : '{';
    if (last != '{' && last != '[')
        txt_put(json, ", ");
}

void io_encode_key(txt_buffer *json, const char *key) {
    io_encode_comma(json);
    txt_put_json(json, key);
    txt_put(json, ": ");
}

/* Whether a field is written even when it is unset, so that whoever reads it need not look first.
 */
static bool always_shown(const scaleplan_record *record, scaleplan_field field) {
    switch (scaleplan_record_kind(record)) {
    case SCALEPLAN_KIND_PLAN:
        return field != SCALEPLAN_FIELD_CANCEL && field != SCALEPLAN_FIELD_STOPPED &&
               field != SCALEPLAN_FIELD_NOT_DRAINED && field != SCALEPLAN_FIELD_CHOICES;
    case SCALEPLAN_KIND_COST:
    case SCALEPLAN_KIND_UNMET:
    case SCALEPLAN_KIND_FINDING:
        return true;
    case SCALEPLAN_KIND_PLACEMENT:
        return field == SCALEPLAN_FIELD_DEMANDS ||
               (field == SCALEPLAN_FIELD_COUNT &&
                scaleplan_record_has(record, SCALEPLAN_FIELD_TYPE));
    case SCALEPLAN_KIND_MOVE:
        return field == SCALEPLAN_FIELD_COUNT;
    case SCALEPLAN_KIND_DEMAND:
    case SCALEPLAN_KIND_GANG:
        return field == SCALEPLAN_FIELD_ID;
    default:
        return field == SCALEPLAN_FIELD_VERSION || field == SCALEPLAN_FIELD_NODE_TYPES;
    }
}

static bool is_shown(const scaleplan_record *record, scaleplan_field field) {
    return scaleplan_record_has(record, field) || always_shown(record, field);
}

static void encode_text(txt_buffer *json, const char *text) {
    if (text)
        txt_put_json(json, text);
    else
        txt_put(json, "null");
}

static void encode_amount(txt_buffer *json, const scaleplan_record *record, scaleplan_field field,
                          size_t index) {
    size_t count = 0;
    const double *by_device = scaleplan_record_device_amounts_at(record, field, index, &count);
    if (!by_device) {
        char quantity[SCALEPLAN_QUANTITY_SIZE];
        txt_put(json, scaleplan_record_quantity_at(record, field, index, quantity));
        return;
    }
    txt_put(json, "[");
    for (size_t i = 0; i < count; i++) {
        io_encode_comma(json);
        txt_put(json, txt_format_rounded(by_device[i], 4).text);
    }
    txt_put(json, "]");
}

void io_encode_entries(txt_buffer *json, const scaleplan_record *record, scaleplan_field field) {
    scaleplan_form form = scaleplan_field_form(scaleplan_record_kind(record), field);
    for (size_t i = 0, count = scaleplan_record_count(record, field); i < count; i++) {
        io_encode_key(json, scaleplan_record_key_at(record, field, i));
        if (form == SCALEPLAN_FORM_LABELS)
            txt_put_json(json, scaleplan_record_text_at(record, field, i));
        else
            encode_amount(json, record, field, i);
    }
}

static void encode_record(txt_buffer *json, const scaleplan_record *record) {
    if (!record) {
        txt_put(json, "null");
        return;
    }
    scaleplan_kind kind = scaleplan_record_kind(record);
    scaleplan_field field;
    txt_put(json, "{");
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++) {
        if (is_shown(record, field)) {
            io_encode_key(json, scaleplan_field_name(kind, field));
            io_encode_field(json, record, field);
        }
    }
    txt_put(json, "}");
}

static void encode_list(txt_buffer *json, const scaleplan_record *record, scaleplan_field field) {
    size_t count = scaleplan_record_count(record, field);
    if (field == SCALEPLAN_FIELD_ACCELERATOR_TYPE && count == 1) {
        txt_put_json(json, scaleplan_record_text_at(record, field, 0));
        return;
    }
    bool texts = scaleplan_field_form(scaleplan_record_kind(record), field) == SCALEPLAN_FORM_TEXTS;
    txt_put(json, "[");
    for (size_t i = 0; i < count; i++) {
        io_encode_comma(json);
        if (texts)
            txt_put_json(json, scaleplan_record_text_at(record, field, i));
        else
            encode_record(json, scaleplan_record_at(record, field, i));
    }
    txt_put(json, "]");
}

void io_encode_field(txt_buffer *json, const scaleplan_record *record, scaleplan_field field) {
    scaleplan_kind kind = scaleplan_record_kind(record), child = scaleplan_field_child(kind, field);
    switch (scaleplan_field_form(kind, field)) {
    case SCALEPLAN_FORM_NUMBER:
    case SCALEPLAN_FORM_INTEGER:
        txt_put(json, txt_format_number(scaleplan_record_number(record, field)).text);
        break;
    case SCALEPLAN_FORM_FLAG:
        txt_put(json, scaleplan_record_flag(record, field) ? "true" : "false");
        break;
    case SCALEPLAN_FORM_AMOUNTS:
    case SCALEPLAN_FORM_COUNTS:
    case SCALEPLAN_FORM_LABELS:
        txt_put(json, "{");
        io_encode_entries(json, record, field);
        txt_put(json, "}");
        break;
    case SCALEPLAN_FORM_RECORD:
        encode_record(json, scaleplan_record_at(record, field, 0));
        break;
    case SCALEPLAN_FORM_TEXTS:
    case SCALEPLAN_FORM_RECORDS:
        if (child == SCALEPLAN_KIND_TERM)
            io_encode_selector(json, record);
        else if (child == SCALEPLAN_KIND_DEVICE)
            io_encode_shares(json, record);
        else
            encode_list(json, record, field);
        break;
    default:
        encode_text(json, scaleplan_record_text(record, field));
    }
}

static void encode_lines(txt_buffer *json, const scaleplan_record *root, scaleplan_field field,
                         const char *indent) {
    size_t count = scaleplan_record_count(root, field);
    if (!count ||
        scaleplan_field_form(scaleplan_record_kind(root), field) != SCALEPLAN_FORM_RECORDS) {
        io_encode_field(json, root, field);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        txt_printf(json, "%c\n%s  ", i ? ',' : '[', indent);
        encode_record(json, scaleplan_record_at(root, field, i));
    }
    txt_printf(json, "\n%s]", indent);
}

void io_encode_root(txt_buffer *json, const scaleplan_record *root) {
    scaleplan_kind kind = scaleplan_record_kind(root);
    if (kind == SCALEPLAN_KIND_REPORT) {
        encode_lines(json, root, SCALEPLAN_FIELD_FINDINGS, "");
        txt_put(json, "\n");
        return;
    }
    const char *before = "";
    scaleplan_field field;
    txt_put(json, "{");
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++) {
        if (is_shown(root, field)) {
            txt_printf(json, "%s\n  \"%s\": ", before, scaleplan_field_name(kind, field));
            encode_lines(json, root, field, "  ");
            before = ",";
        }
    }
    txt_put(json, "\n}\n");
}
