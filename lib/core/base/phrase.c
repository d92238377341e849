#include "base/phrase.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void sp_phrase_add_list(sp_phrase *phrase, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t room = phrase->capacity - phrase->length;
    int length = vsnprintf(room ? phrase->text + phrase->length : NULL, room, format, again);
    va_end(again);
    if (length >= 0 && (size_t)length >= room) {
        size_t capacity = 2 * (phrase->length + (size_t)length) + 64;
        char *text = SP_NEW(phrase->arena, char, capacity);
        if (text) {
            if (phrase->length)
                memcpy(text, phrase->text, phrase->length);
            length = vsnprintf(text + phrase->length, capacity - phrase->length, format, arguments);
            phrase->text = text;
            phrase->capacity = capacity;
        } else {
            length = -1;
        }
    }
    if (length < 0)
        phrase->failed = true;
    else
        phrase->length += (size_t)length;
}

void sp_phrase_add(sp_phrase *phrase, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sp_phrase_add_list(phrase, format, arguments);
    va_end(arguments);
}

sp_number_text sp_number(double number) {
    char local[SCALEPLAN_QUANTITY_SIZE];
    bool whole = fabs(number) < 1e16 && number == floor(number);
    (void)snprintf(local, sizeof local, whole ? "%.0f" : "%.12g", number);
    sp_number_text plain = {{0}};
    size_t length = 0;
    for (const char *c = local; *c; c++) {
        if (strchr("0123456789+-einfa", *c))
            plain.text[length++] = *c;
        else if (length && plain.text[length - 1] != '.')
            plain.text[length++] = '.';
    }
    return plain;
}
