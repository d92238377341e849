/* What the JSON and YAML parsers share. In their trees, `valueint` is the line, and a string's
 * `valuedouble` says how it was written. A deferred list is a cJSON_Raw that refers to its text,
 * whose size is its `valuedouble`. */
#ifndef SCALEPLAN_TEXT_PARSE_H
#define SCALEPLAN_TEXT_PARSE_H

#include "text/tree.h"

enum {
    TXT_QUOTED,
    TXT_PLAIN,
    TXT_BLOCK,
    TXT_LETTER_FLAG /* a bare y or n in a manifest */
};

/* Marks in a value's `type`, above the bits that cJSON uses. */
enum {
    TXT_PLAIN_KEY = 1 << 12,    /* its key had no quotes */
    TXT_HAD_NUL = 1 << 13,      /* it or its key had one, which is U+FFFD now */
    TXT_MERGED = 1 << 14,       /* it comes from a merge key, while its map is being settled */
    TXT_REPEATS = 1 << 15,      /* it replaced an earlier value of its key */
    TXT_OVERRIDES = 1 << 16,    /* the same, through a merge key */
    TXT_OF_MANIFEST = 1 << 17,  /* a deferred list, whose items are read as kubectl reads them */
    TXT_HOLDS_REPEATS = 1 << 18 /* such a list, once a cursor has met an item that may have some */
};

/* A copy that cJSON_Delete may free, or NULL. */
char *txt_tree_text(const char *text, size_t size);
/* Fails if the map repeats a key. */
bool txt_check_keys(const cJSON *map, txt_fault *fault);
bool txt_fail_depth(txt_fault *fault, int line);

/* dialect.c */

/* Whether the document has a kind or an apiVersion. */
bool txt_is_manifest(const cJSON *document);
/* Resolves the merge keys, repeated keys and scalars of a tree as it was parsed: for a manifest as
 * kubectl does, and otherwise by YAML's rules, which refuse a repeated key. */
bool txt_settle(cJSON *item, bool manifest, txt_fault *fault);

#endif
