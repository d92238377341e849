#include "text/scanner.h"

enum {
    BLOCK = 64
};

#ifdef __SSE2__
#include <emmintrin.h>

/* A bit for each byte of a block that is `wanted` once it has the bits of `ignored`. */
static inline uint64_t marks_of(const char *block, char ignored, char wanted) {
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(block + at)) | _mm_set1_epi8(ignored);
        marks |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))) << at;
    }
    return marks;
}
#else
static inline uint64_t marks_of(const char *block, char ignored, char wanted) {
    uint64_t marks = 0;
    for (int at = 0; at < BLOCK; at++)
        marks |= (uint64_t)((block[at] | ignored) == wanted) << at;
    return marks;
}
#endif

/* What one block leaves to the next. */
typedef struct quoting {
    uint64_t open; /* all ones within a string */
    bool escaped;
} quoting;

/* A bit for each byte of a block that is within a string. */
static uint64_t quoted_in(const char *block, quoting *state) {
    uint64_t escaped = state->escaped, escapes = marks_of(block, 0, '\\') & ~escaped;
    for (state->escaped = false; escapes; escapes &= (escapes - 1) & ~escaped) {
        uint64_t next = (escapes & -escapes) << 1;
        escaped |= next;
        state->escaped = !next;
    }
    uint64_t quoted = marks_of(block, 0, '"') & ~escaped;
#pragma GCC unroll 6
    for (int shift = 1; shift < BLOCK; shift *= 2)
        quoted ^= quoted << shift;
    quoted ^= state->open;
    state->open = -(quoted >> (BLOCK - 1));
    return quoted;
}

static int add_lines(int line, uint64_t ends) {
    for (; ends && line < INT_MAX; ends &= ends - 1)
        line++;
    return line;
}

/* Every byte of a large List comes through here, so it looks at a block of them at a time. */
bool txt_skip_nested(scanner *text) {
    int line = text->line, depth = 0;
    quoting state = {0};
    char last[BLOCK];
    for (size_t at = 0, size = (size_t)(text->end - text->at); at < size; at += BLOCK) {
        const char *block = text->at + at;
        if (size - at < BLOCK)
            block = memcpy(memset(last, 0, BLOCK), block, size - at);
        uint64_t bare = ~quoted_in(block, &state), ends = marks_of(block, 0, '\n') & bare;
        uint64_t opening = marks_of(block, '{' - '[', '{');
        uint64_t brackets = (opening | marks_of(block, '}' - ']', '}')) & bare;
        for (; brackets; brackets &= brackets - 1) {
            int place = __builtin_ctzll(brackets);
            depth += (int)(opening >> place & 1) * 2 - 1;
            if (depth > 0 && depth <= TXT_MAX_DEPTH)
                continue;
            text->at += at + (size_t)place + 1;
            text->line = add_lines(line, ends << (BLOCK - 1 - place));
            return !depth || txt_fail_depth(text->fault, text->line);
        }
        line = add_lines(line, ends);
    }
    return txt_fail(text->fault, SCALEPLAN_ERROR_INVALID, text->line,
                    "the JSON that begins here is never closed. The file is cut short, or a "
                    "bracket or a quote is missing.");
}

typedef struct pruner {
    scanner text;
    const char *copied; /* what is before this has been copied or left out */
    txt_buffer *copy;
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
    txt_append(walk->copy, walk->copied, (size_t)(start->at - walk->copied));
    for (int line = start->line; line < walk->text.line; line++)
        txt_append(walk->copy, "\n", 1);
    walk->copied = walk->text.at;
}

/* Only cJSON knows what a key with an escape says, so its member is wanted. */
static const txt_member *find_member(const txt_member *wanted, const char *key, size_t size) {
    for (; wanted->key; wanted++)
        if (wanted->size == size && *wanted->key == *key && memcmp(wanted->key, key, size) == 0)
            return wanted;
    return memchr(key, '\\', size) ? wanted : NULL;
}

static bool prune_value(pruner *walk, const txt_member *wanted);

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
        if (!(member && member->inner ? prune_value(walk, member->inner) : skip_value(text)))
            return false;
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

bool txt_prune(scanner *text, const txt_member *wanted, txt_buffer *copy) {
    pruner walk = {*text, text->at, copy};
    if (!prune_value(&walk, wanted))
        return false;
    *text = walk.text;
    leave_out(&walk, text);
    return true;
}
