#include "problem/error.h"

#include "base/phrase.h"
#include "problem/fields.h"
#include "problem/record.h"

#include <stdlib.h>
#include <string.h>

struct scaleplan_error {
    scaleplan_status status;
    uint64_t tag;
    const char *message, *path;
};

static const scaleplan_error out_of_memory = {
    SCALEPLAN_ERROR_MEMORY, 0, "Out of memory. Free some, or plan a smaller problem.", ""};

scaleplan_error *sp_error_memory(void) {
    return (scaleplan_error *)&out_of_memory;
}

scaleplan_error *sp_error_copy(const scaleplan_error *error) {
    if (!error || error == &out_of_memory)
        return (scaleplan_error *)error;
    size_t message_size = strlen(error->message) + 1;
    size_t path_size = strlen(error->path) + 1;
    scaleplan_error *copy = malloc(sizeof *copy + message_size + path_size);
    if (!copy)
        return sp_error_memory();
    char *texts = (char *)(copy + 1);
    *copy = *error;
    copy->message = memcpy(texts, error->message, message_size);
    copy->path = memcpy(texts + message_size, error->path, path_size);
    return copy;
}

scaleplan_error *scaleplan_error_new(scaleplan_status status, const char *message) {
    return sp_error_copy(&(scaleplan_error){status, 0, message ? message : "", ""});
}

static void add_step(sp_phrase *path, const char *name) {
    if (name)
        sp_phrase_add(path, "%s%s", path->length ? "." : "", name);
}

static void add_path(sp_phrase *path, const scaleplan_record *record) {
    if (!record || !record->parent)
        return;
    add_path(path, record->parent);
    const sp_field *field = sp_field_find(record->parent->kind, record->field);
    add_step(path, field->name);
    if (field->form == SCALEPLAN_FORM_RECORDS)
        sp_phrase_add(path, "[%lu]", (unsigned long)record->index);
}

scaleplan_error *sp_error_at(scaleplan_status status, const scaleplan_record *record,
                             scaleplan_field field, const char *key, const char *format, ...) {
    sp_arena arena = {0};
    sp_phrase path = {.arena = &arena};
    sp_phrase message = {.arena = &arena};
    add_path(&path, record);
    add_step(&path, scaleplan_field_name(scaleplan_record_kind(record), field));
    add_step(&path, key);
    if (path.length)
        sp_phrase_add(&message, "%s: ", path.text);
    va_list arguments;
    va_start(arguments, format);
    sp_phrase_add_list(&message, format, arguments);
    va_end(arguments);
    while (record && !record->tag)
        record = record->parent;
    scaleplan_error draft = {status, scaleplan_record_tag(record), message.text,
                             path.length ? path.text : ""};
    scaleplan_error *error =
        path.failed || message.failed ? sp_error_memory() : sp_error_copy(&draft);
    sp_arena_free(&arena);
    return error;
}

scaleplan_status sp_error_give(scaleplan_error *error, scaleplan_error **out) {
    scaleplan_status status = scaleplan_error_status(error);
    if (out)
        *out = error;
    else
        scaleplan_error_free(error);
    return status;
}

void scaleplan_error_free(scaleplan_error *error) {
    if (error != &out_of_memory)
        free(error);
}

scaleplan_status scaleplan_error_status(const scaleplan_error *error) {
    return error ? error->status : SCALEPLAN_OK;
}

const char *scaleplan_error_message(const scaleplan_error *error) {
    return error ? error->message : "";
}

const char *scaleplan_error_path(const scaleplan_error *error) {
    return error ? error->path : "";
}

uint64_t scaleplan_error_tag(const scaleplan_error *error) {
    return error ? error->tag : 0;
}
