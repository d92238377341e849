/* What the JSON and YAML parsers share. In their trees, `valueint` is the line, and a string's
 * `valuedouble` says how it was written. A deferred list is a cJSON_Raw that refers to its text,
 * whose size is its `valuedouble`. */
#ifndef SCALEPLAN_TEXT_PARSE_H
#define SCALEPLAN_TEXT_PARSE_H

#include "text/tree.h"

enum {
    TXT_QUOTED,
    TXT_PLAIN,
    TXT_BLOCK
};

/* A copy that cJSON_Delete may free, or NULL. */
char *txt_tree_text(const char *text, size_t size);
/* Fails if the map repeats a key. */
bool txt_check_keys(const cJSON *map, txt_fault *fault);
bool txt_fail_depth(txt_fault *fault, int line);

#endif
