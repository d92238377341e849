/* Builds messages. Format no floating point with it, as that follows the locale: see sp_number. */
#ifndef SCALEPLAN_BASE_PHRASE_H
#define SCALEPLAN_BASE_PHRASE_H

#include "base/arena.h"

#include <stdarg.h>

/* Start it as {.arena = arena}. `text` is NULL until something is added. Where the arena has no
 * escape, a failed allocation sets `failed`. */
typedef struct sp_phrase {
    sp_arena *arena;
    char *text;
    size_t length, capacity;
    bool failed;
} sp_phrase;

__attribute__((format(printf, 2, 3))) void sp_phrase_add(sp_phrase *phrase, const char *format,
                                                         ...);
__attribute__((format(printf, 2, 0))) void sp_phrase_add_list(sp_phrase *phrase, const char *format,
                                                              va_list arguments);

typedef struct sp_number_text {
    char text[SCALEPLAN_QUANTITY_SIZE];
} sp_number_text;

/* Any double to 12 digits, with a decimal point whatever the locale: sp_number(x).text. */
sp_number_text sp_number(double number);

#endif
