#include "text/cursor.h"

#include <stdlib.h>

#include "text/prune.h"

enum {
    ITEM_DEPTH = 2,
    /* The patterns that are kept may take this much, and an eighth of the list's size. */
    PATTERN_BYTES = 1 << 20
};

txt_cursor txt_cursor_open(const cJSON *list) {
    if (!cJSON_IsRaw(list))
        return (txt_cursor){.like = TXT_NONE, .next = txt_is_list(list) ? list->child : NULL};
    size_t size = (size_t)list->valuedouble;
    return (txt_cursor){.like = TXT_NONE,
                        .list = (cJSON *)list,
                        .at = list->valuestring + 1,
                        .end = list->valuestring + size,
                        .line = list->valueint,
                        .pattern_budget = PATTERN_BYTES + size / 8};
}

static void put_key(txt_buffer *json, const char *key) {
    txt_put(json, json->failed || json->data[json->size - 1] == '{' ? "\"" : ",\"");
    txt_put(json, key);
    txt_put(json, "\":");
}

static bool split_pruned(txt_cursor *cursor) {
    const txt_pruned *pruned = &cursor->pruned;
    txt_buffer *varying = &cursor->varying;
    const char *open = NULL;
    size_t copied = 0;
    txt_truncate(varying, 0);
    txt_put(varying, "{");
    for (size_t i = 0; i < pruned->varying_count; i++) {
        const txt_span *span = &pruned->varying[i];
        /* The value's first byte stays, to tell text from a map. */
        txt_append(&cursor->pattern, pruned->text.data + copied, span->start + 1 - copied);
        copied = span->start + span->size;
        if (span->is_skipped)
            continue;
        if (open && span->parent != open)
            txt_put(varying, "}");
        if (span->parent && span->parent != open) {
            put_key(varying, span->parent);
            txt_put(varying, "{");
        }
        open = span->parent;
        put_key(varying, span->key);
        txt_append(varying, pruned->text.data + span->start, span->size);
    }
    txt_append(&cursor->pattern, pruned->text.data + copied, pruned->text.size - copied);
    txt_put(varying, open ? "}}" : "}");
    return !cursor->pattern.failed && !varying->failed;
}

/* NULL with no fault leaves the item to be read whole, so that a message quotes the real text. */
static cJSON *parse_wanted(scanner *text, txt_cursor *cursor) {
    txt_fault fault;
    fault.status = SCALEPLAN_OK;
    scanner rest = {text->at, text->end, text->line, &fault, false};
    if (!txt_prune(&rest, cursor->wanted, &cursor->pruned))
        return NULL;
    if (cursor->pruned.text.failed || !split_pruned(cursor)) {
        txt_fail_memory(text->fault);
        return NULL;
    }
    size_t known = txt_names_find(&cursor->patterns, cursor->pattern.data);
    const txt_buffer *part = known == TXT_NONE ? &cursor->pruned.text : &cursor->varying;
    cJSON *item = txt_parse_value(
        &(scanner){part->data, part->data + part->size, text->line, &fault, false}, ITEM_DEPTH);
    if (item && cursor->suffices(item)) {
        cursor->like = known == TXT_NONE ? TXT_NONE : cursor->marks[known];
        text->at = rest.at;
        text->line = rest.line;
        return item;
    }
    if (fault.status == SCALEPLAN_ERROR_MEMORY)
        txt_fail_memory(text->fault);
    txt_truncate(&cursor->pattern, 0);
    cJSON_Delete(item);
    return NULL;
}

/* Few items need what only a manifest may hold, so that is tried second. */
static cJSON *parse_whole(scanner *text, txt_cursor *cursor) {
    scanner start = *text;
    cJSON *item = txt_parse_value(text, ITEM_DEPTH);
    if (item || text->fault->status != SCALEPLAN_ERROR_INVALID ||
        !(cursor->list->type & TXT_OF_MANIFEST))
        return item;
    *text = start;
    text->lenient = true;
    text->fault->status = SCALEPLAN_OK;
    cursor->list->type |= TXT_HOLDS_REPEATS;
    item = txt_parse_value(text, ITEM_DEPTH);
    if (item && txt_settle(item, true, text->fault))
        return item;
    cJSON_Delete(item);
    return NULL;
}

const cJSON *txt_cursor_next(txt_cursor *cursor) {
    if (!cursor->at) {
        const cJSON *item = cursor->next;
        cursor->next = item ? item->next : NULL;
        return item;
    }
    scanner text = {cursor->at, cursor->end, cursor->line, &cursor->fault, false};
    bool first = !cursor->parsed;
    cJSON_Delete(cursor->parsed);
    cursor->parsed = NULL;
    cursor->at = NULL;
    cursor->like = TXT_NONE;
    txt_truncate(&cursor->pattern, 0);
    if (accept(&text, ']') || !(first || accept(&text, ',') || txt_fail_syntax(&text)))
        return NULL;
    if (cursor->wanted && peek(&text) == '{')
        cursor->parsed = parse_wanted(&text, cursor);
    if (!cursor->parsed && !cursor->fault.status)
        cursor->parsed = parse_whole(&text, cursor);
    cursor->at = cursor->parsed ? text.at : NULL;
    cursor->line = text.line;
    return cursor->parsed;
}

bool txt_cursor_remember(txt_cursor *cursor, size_t mark) {
    if (!cursor->pattern.size || cursor->pattern.size > cursor->pattern_budget ||
        cursor->pruned.has_escaped_key)
        return true;
    cursor->pattern_budget -= cursor->pattern.size;
    size_t *marks =
        txt_grow(cursor->marks, &cursor->mark_capacity, cursor->patterns.count, sizeof *marks);
    if (!marks)
        return false;
    cursor->marks = marks;
    size_t number = txt_names_add(&cursor->patterns, cursor->pattern.data);
    if (number != TXT_NONE)
        marks[number] = mark;
    return number != TXT_NONE;
}

void txt_cursor_close(txt_cursor *cursor) {
    txt_buffer_free(&cursor->pruned.text);
    txt_buffer_free(&cursor->pattern);
    txt_buffer_free(&cursor->varying);
    txt_names_free(&cursor->patterns);
    free(cursor->marks);
    cJSON_Delete(cursor->parsed);
    *cursor = (txt_cursor){.fault = cursor->fault, .like = TXT_NONE};
}
