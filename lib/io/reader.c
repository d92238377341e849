/* What the loader does for its readers: positions, errors and findings. */
#include <string.h>

#include "io/loader.h"

void *io_state(const scaleplan_loader *loader, const io_reader *reader) {
    for (size_t i = 0; loader && loader->readers[i]; i++)
        if (loader->readers[i] == reader)
            return loader->states[i];
    return NULL;
}

const char *io_option(const scaleplan_loader *loader, const char *name) {
    for (size_t i = loader->options.count; i >= 2; i -= 2)
        if (strcmp(loader->options.at[i - 2], name) == 0)
            return loader->options.at[i - 1];
    return NULL;
}

const char *io_tag_file(const scaleplan_loader *loader, uint64_t tag) {
    uint64_t number = tag >> 32;
    return number && number <= loader->inputs.count ? loader->inputs.at[number - 1] : NULL;
}

static bool fail_with(scaleplan_loader *loader, uint64_t tag, scaleplan_status status,
                      const char *message) {
    const char *file = io_tag_file(loader, tag);
    if (loader->error)
        return false;
    if (!file)
        txt_error(&loader->error, status, "%s", message);
    else if (!io_tag_line(tag))
        txt_error(&loader->error, status, "%s: %s", file, message);
    else
        txt_error(&loader->error, status, "%s:%d: %s", file, io_tag_line(tag), message);
    return false;
}

bool io_fail_memory(scaleplan_loader *loader) {
    if (!loader->error)
        txt_no_memory(&loader->error);
    return false;
}

bool io_fail(scaleplan_loader *loader, uint64_t tag, const char *format, ...) {
    txt_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    txt_vprintf(&message, format, arguments);
    va_end(arguments);
    if (message.failed)
        io_fail_memory(loader);
    fail_with(loader, tag, SCALEPLAN_ERROR_INVALID, txt_string(&message));
    txt_buffer_free(&message);
    return false;
}

bool io_fail_fault(scaleplan_loader *loader, uint64_t tag, const txt_fault *fault) {
    return fail_with(loader, fault->line ? io_tag_at(tag, fault->line) : tag, fault->status,
                     fault->message);
}

bool io_fail_error(scaleplan_loader *loader, uint64_t tag, scaleplan_error *error) {
    if (!error)
        return io_fail_memory(loader);
    uint64_t own = scaleplan_error_tag(error);
    fail_with(loader, own ? own : tag, scaleplan_error_status(error),
              scaleplan_error_message(error));
    scaleplan_error_free(error);
    return false;
}

scaleplan_status io_status(const scaleplan_loader *loader, scaleplan_error **error) {
    if (!loader)
        return txt_no_memory(error);
    if (loader->error)
        return txt_error(error, scaleplan_error_status(loader->error), "%s",
                         scaleplan_error_message(loader->error));
    if (error)
        *error = NULL;
    return SCALEPLAN_OK;
}

scaleplan_record *io_add_finding(const scaleplan_loader *loader, scaleplan_record *root,
                                 uint64_t tag, scaleplan_severity severity, const char *code,
                                 const char *message, const char *hint) {
    bool plan = scaleplan_record_kind(root) == SCALEPLAN_KIND_PLAN;
    scaleplan_record *finding =
        scaleplan_record_add(root, plan ? SCALEPLAN_FIELD_WARNINGS : SCALEPLAN_FIELD_FINDINGS);
    scaleplan_record_set_tag(finding, tag);
    scaleplan_record_set_text(finding, SCALEPLAN_FIELD_CODE, code);
    scaleplan_record_set_number(finding, SCALEPLAN_FIELD_SEVERITY, severity);
    if (io_tag_file(loader, tag))
        scaleplan_record_set_text(finding, SCALEPLAN_FIELD_FILE, io_tag_file(loader, tag));
    if (io_tag_line(tag))
        scaleplan_record_set_number(finding, SCALEPLAN_FIELD_LINE, io_tag_line(tag));
    scaleplan_record_set_text(finding, SCALEPLAN_FIELD_MESSAGE, message);
    if (hint)
        scaleplan_record_set_text(finding, SCALEPLAN_FIELD_HINT, hint);
    return finding;
}
