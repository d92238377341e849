/* Reads any list. Of a deferred one, only the current item is in memory:
 *
 *     txt_cursor cursor = txt_cursor_open(txt_get(document, "items"));
 *     for (const cJSON *item; ok && (item = txt_cursor_next(&cursor));)
 *         ok = read(item);
 *     txt_cursor_close(&cursor);
 *     if (cursor.fault.status) ...
 */
#ifndef SCALEPLAN_TEXT_CURSOR_H
#define SCALEPLAN_TEXT_CURSOR_H

#include "text/names.h"
#include "text/tree.h"

/* A member of a map, or of each map in a list. An array of them ends in {0}. */
typedef struct txt_member {
    const char *key;
    size_t size;
    const struct txt_member *inner; /* NULL for all that it holds */
    bool varies;     /* text or a map in which like items differ; at most one map down */
    bool is_skipped; /* it varies, and a like item comes without it */
} txt_member;
#define TXT_MEMBER(key, inner)                                                                     \
    { key, sizeof(key) - 1, inner, false, false }
#define TXT_VARYING(key)                                                                           \
    { key, sizeof(key) - 1, NULL, true, false }
#define TXT_SKIPPED(key)                                                                           \
    { key, sizeof(key) - 1, NULL, true, true }

#define TXT_MAX_VARYING 8

typedef struct txt_span {
    const char *parent, *key; /* the former is NULL at the top of the item */
    size_t start, size;
    bool is_skipped;
} txt_span;

/* An item's wanted members, and where among them the varying values are, but for empty text. */
typedef struct txt_pruned {
    txt_buffer text;
    txt_span varying[TXT_MAX_VARYING];
    size_t varying_count;
    bool has_escaped_key; /* which may be a varying one */
} txt_pruned;

typedef struct txt_cursor {
    txt_fault fault;
    /* Set both to save time on a deferred list. An item then has only the `wanted` members, if that
     * much of it `suffices`. In the others, only quotes and the count of brackets are checked. */
    const txt_member *wanted;
    bool (*suffices)(const cJSON *item);
    /* TXT_NONE, or what txt_cursor_remember was told of an earlier item that is like this one. The
     * item then has only its varying members, which must be enough for `suffices`. */
    size_t like;

    /* The rest is the cursor's own. */
    const cJSON *next;
    cJSON *list, *parsed;
    const char *at, *end;
    int line;
    txt_pruned pruned;
    txt_buffer pattern, varying; /* the pruned item without its varying values, and those */
    txt_names patterns;
    size_t *marks, mark_capacity, pattern_budget;
} txt_cursor;

txt_cursor txt_cursor_open(const cJSON *list);
/* Valid until the next call: keep a part with cJSON_Duplicate. NULL at the end, or on a fault. */
const cJSON *txt_cursor_next(txt_cursor *cursor);
/* Later items like the current one may come with `mark` as their `like`. False without memory. */
bool txt_cursor_remember(txt_cursor *cursor, size_t mark);
void txt_cursor_close(txt_cursor *cursor);

#endif
