#include "text/prune.h"

typedef struct pruner {
    scanner text;
    const char *copied; /* what is before this has been copied or left out */
    txt_pruned *copy;
    const char *parent; /* the key of the map in hand */
} pruner;

static bool skip_value(scanner *text) {
    char first = peek(text);
    const char *start = text->at;
    if (first == '{' || first == '[')
        return txt_skip_nested(text);
    if (first == '"')
        text->at = skip_string(start, text->end);
    else
        skip_word(text);
    return text->at > start;
}

/* Of the text from `start` to the scanner, only the line ends are copied. */
static void leave_out(pruner *walk, const scanner *start) {
    if (start->at != walk->copied)
        txt_append(&walk->copy->text, walk->copied, (size_t)(start->at - walk->copied));
    for (int line = start->line; line < walk->text.line; line++)
        txt_append(&walk->copy->text, "\n", 1);
    walk->copied = walk->text.at;
}

/* Only cJSON knows what a key with an escape says, so its member is wanted. */
static const txt_member *find_member(const txt_member *wanted, const char *key, size_t size) {
    for (; wanted->size; wanted++)
        if (wanted->size == size && *wanted->key == *key && memcmp(wanted->key, key, size) == 0)
            return wanted;
    return memchr(key, '\\', size) ? wanted : NULL;
}

static bool prune_value(pruner *walk, const txt_member *wanted);

/* `member` is NULL if it is not wanted. */
static bool prune_member(pruner *walk, const txt_member *member) {
    if (member && member->inner) {
        const char *outer = walk->parent;
        walk->parent = member->key;
        bool pruned = prune_value(walk, member->inner);
        walk->parent = outer;
        return pruned;
    }
    scanner *text = &walk->text;
    txt_pruned *copy = walk->copy;
    char first = peek(text);
    const char *start = text->at;
    if (!skip_value(text))
        return false;
    size_t size = (size_t)(text->at - start);
    if (member && member->varies && (first == '{' || (first == '"' && size > 2)) &&
        copy->varying_count < TXT_MAX_VARYING)
        copy->varying[copy->varying_count++] =
            (txt_span){walk->parent, member->key, copy->text.size + (size_t)(start - walk->copied),
                       size, member->is_skipped};
    return true;
}

/* A member goes with the comma before it or, if all before it went, with the one after it. */
static bool prune_map(pruner *walk, const txt_member *wanted) {
    scanner *text = &walk->text;
    text->at++;
    if (accept(text, '}'))
        return true;
    scanner start = *text;
    for (bool any_kept = false, more = true; more;) {
        if (peek(text) != '"')
            return false;
        const char *key = text->at + 1;
        text->at = skip_string(text->at, text->end);
        const char *key_end = text->at - 1;
        if (!accept(text, ':'))
            return false;
        const txt_member *member = find_member(wanted, key, (size_t)(key_end - key));
        if (!prune_member(walk, member))
            return false;
        walk->copy->has_escaped_key |= member && !member->key;
        any_kept = any_kept || member;
        more = peek(text) == ',';
        text->at += more && !any_kept;
        if (!member)
            leave_out(walk, &start);
        start = *text;
        text->at += more && any_kept;
    }
    return accept(text, '}');
}

static bool prune_value(pruner *walk, const txt_member *wanted) {
    scanner *text = &walk->text;
    bool listed = accept(text, '[');
    if (listed && accept(text, ']'))
        return true;
    do {
        if (!(peek(text) == '{' ? prune_map(walk, wanted) : skip_value(text)))
            return false;
    } while (listed && accept(text, ','));
    return !listed || accept(text, ']');
}

bool txt_prune(scanner *text, const txt_member *wanted, txt_pruned *copy) {
    txt_truncate(&copy->text, 0);
    copy->varying_count = 0;
    copy->has_escaped_key = false;
    pruner walk = {*text, text->at, copy, NULL};
    if (!prune_value(&walk, wanted))
        return false;
    *text = walk.text;
    leave_out(&walk, text);
    return true;
}
