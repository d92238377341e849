#include "text/scanner.h"

enum {
    BLOCK = 64
};

#ifdef __SSE2__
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
