#include "io/documents.h"

#include <string.h>

/* Helm's {{ }}, on the line that did not parse or just above it. */
static void blame_template(const char *text, size_t size, txt_fault *fault) {
    enum {
        NEAR = 5
    };
    int line = 1;
    for (size_t i = 0; i + 1 < size && line <= fault->line; line += text[i++] == '\n') {
        if (text[i] == '{' && text[i + 1] == '{' && line >= fault->line - NEAR) {
            txt_fail(fault, SCALEPLAN_ERROR_INVALID, line,
                     "is a template: it holds {{ }}. Render it first, as in "
                     "`helm template RELEASE CHART | scaleplan plan -`.");
            return;
        }
    }
}

static void blame_fence(const char *text, size_t size, txt_fault *fault) {
    if (size >= 3 && memcmp(text, "```", 3) == 0)
        txt_fail(fault, SCALEPLAN_ERROR_INVALID, 1,
                 "begins with a Markdown fence. Remove the lines of ```.");
}

cJSON *io_parse(const char *name, const char *text, size_t size, txt_fault *fault) {
    static const char *const long_lists[] = {"items", "nodes", "demands", "placements", NULL};
    bool json = txt_is_json(name, text, size);
    cJSON *documents = json ? txt_parse_json(text, size, 1, long_lists, fault)
                            : txt_parse_yaml(text, size, 1, fault);
    if (!documents && !json && fault->status == SCALEPLAN_ERROR_INVALID) {
        blame_template(text, size, fault);
        blame_fence(text, size, fault);
    }
    if (!documents || documents->child)
        return documents;
    cJSON_Delete(documents);
    txt_fail(fault, SCALEPLAN_ERROR_INVALID, 0,
             "is empty. Check the path, or the command that was to write it.");
    return NULL;
}
