#include "io/documents.h"

#include <string.h>

/* What makes text unreadable, where the parser's own message would not name it. */
static const struct {
    const char *mark, *message;
    int lines_above; /* how far above the fault it may be */
    bool yaml_only;
} culprits[] = {
    {"{{",
     "is a template: it holds {{ }}. Render it first, as in "
     "`helm template RELEASE CHART | scaleplan plan -`.",
     5, true},
    {"\xef\xbb\xbf",
     "has a byte order mark after its start, as joined files do. Give each file on its own.", 0,
     false},
    {"\xc2\xa0",
     "has a no-break space (U+00A0), as text from a web page may. Type a plain space there.", 1,
     true},
};

static void blame_culprit(const char *text, size_t size, bool json, txt_fault *fault) {
    int line = 1;
    for (size_t at = 0; at < size && line <= fault->line; line += text[at++] == '\n') {
        for (size_t i = 0; i < sizeof culprits / sizeof *culprits; i++) {
            const char *mark = culprits[i].mark;
            if (text[at] == *mark && line >= fault->line - culprits[i].lines_above &&
                !(json && culprits[i].yaml_only) && size - at >= strlen(mark) &&
                memcmp(text + at, mark, strlen(mark)) == 0) {
                txt_fail(fault, SCALEPLAN_ERROR_INVALID, line, "%s", culprits[i].message);
                return;
            }
        }
    }
}

static void blame_fence(const char *text, size_t size, txt_fault *fault) {
    if (size >= 3 && memcmp(text, "```", 3) == 0)
        txt_fail(fault, SCALEPLAN_ERROR_INVALID, 1,
                 "begins with a Markdown fence. Remove the lines of ```.");
}

cJSON *io_parse_any(const char *name, const char *text, size_t size, txt_fault *fault) {
    static const char *const long_lists[] = {"items", "nodes", "demands", "placements", NULL};
    bool json = txt_is_json(name, text, size);
    cJSON *documents = json ? txt_parse_json(text, size, 1, long_lists, fault)
                            : txt_parse_yaml(text, size, 1, fault);
    if (!documents && fault->status == SCALEPLAN_ERROR_INVALID) {
        blame_culprit(text, size, json, fault);
        blame_fence(text, size, fault);
    }
    return documents;
}

cJSON *io_parse(const char *name, const char *text, size_t size, txt_fault *fault) {
    cJSON *documents = io_parse_any(name, text, size, fault);
    if (!documents || documents->child)
        return documents;
    cJSON_Delete(documents);
    txt_fail(fault, SCALEPLAN_ERROR_INVALID, 0,
             "is empty. Check the path, or the command that was to write it.");
    return NULL;
}
