/* Steps over JSON text and counts its lines. It finds where values end, and reads none. */
#ifndef SCALEPLAN_TEXT_SCANNER_H
#define SCALEPLAN_TEXT_SCANNER_H

#include <limits.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "text/parse.h"

typedef struct scanner {
    const char *at, *end;
    int line;
    txt_fault *fault;
    bool lenient; /* takes \u0000 and repeated keys, and leaves the latter to txt_settle */
} scanner;

/* Skips spaces, and returns what follows them, or NUL at the end. */
static inline char peek(scanner *text) {
    for (; text->at < text->end; text->at++) {
        if ((unsigned char)*text->at > ' ')
            return *text->at;
        text->line += *text->at == '\n' && text->line < INT_MAX;
    }
    return '\0';
}

static inline bool accept(scanner *text, char wanted) {
    bool found = peek(text) == wanted;
    text->at += found;
    return found;
}

/* The next quote from `at`, or NULL. Most strings are too short to repay a call of memchr. */
static inline const char *find_quote(const char *at, const char *end) {
#ifdef __SSE2__
    for (; end - at >= 16; at += 16) {
        int marks = _mm_movemask_epi8(
            _mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8('"')));
        if (marks)
            return at + __builtin_ctz((unsigned)marks);
    }
#endif
    return memchr(at, '"', (size_t)(end - at));
}

/* From a string's opening quote to just past its closing one, or to the end. */
static inline const char *skip_string(const char *at, const char *end) {
    while ((at = find_quote(at + 1, end))) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at + 1;
    }
    return end;
}

/* Skips a number, true, false or null. */
static inline void skip_word(scanner *text) {
    const char *at = text->at;
    while (at < text->end && *at != ',' && *at != ']' && *at != '}' && ' ' < *at)
        at++;
    text->at = at;
}

/* Skips a list or a map by its brackets alone. */
bool txt_skip_nested(scanner *text);

/* json.c: parses the value that comes next, which is `depth` levels down. NULL with a fault. */
cJSON *txt_parse_value(scanner *text, int depth);
/* Says that the JSON is not valid where the scanner is, and returns false. */
bool txt_fail_syntax(scanner *text);

#endif
