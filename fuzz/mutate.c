/* Random bytes mostly break a file's syntax. These edits keep it, and so reach the code behind the
 * parser: a word or a line gives way to another from the same file, or a value to an extreme one.
 */
#include "support/choices.h"

#include <ctype.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct span {
    size_t start, length;
} span;

static bool in_word(uint8_t c) {
    return isalnum(c) || c == '_' || c == '.' || c == '/' || c == '-';
}

static bool in_line(uint8_t c) {
    return c != '\n';
}

static span span_at(const uint8_t *data, size_t size, size_t at, bool (*inside)(uint8_t c)) {
    size_t start = at, end = at;
    while (start > 0 && inside(data[start - 1]))
        start--;
    while (end < size && inside(data[end]))
        end++;
    return (span){start, end - start};
}

static size_t replace(uint8_t *data, size_t size, size_t room, span old, const void *bytes,
                      size_t length) {
    uint8_t copy[512];
    if (length > sizeof copy || size - old.length + length > room)
        return size;
    memcpy(copy, bytes, length);
    memmove(data + old.start + length, data + old.start + old.length,
            size - old.start - old.length);
    memcpy(data + old.start, copy, length);
    return size - old.length + length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static const char *const numbers[] = {"0",      "1",      "2",     "3",     "7",
                                          "0.0001", "0.9999", "1000",  "65536", "1000000000",
                                          "4e14",   "9e15",   "1e300", "-1"};
    static const char *const values[] = {"null", "true", "false", "[]",
                                         "{}",   "\"\"", "[{}]",  "\"\\u001b<\\\"\""};
    choices from = {.seed = seed};
    size_t edit = choose(&from, 10);
    if (size == 0 || edit < 3)
        return LLVMFuzzerMutate(data, size, room);
    size_t at = choose(&from, size), other = choose(&from, size);
    if (edit < 6) {
        while (at + 1 < size && !isdigit(data[at]))
            at++;
        const char *number = PICK(&from, numbers);
        return replace(data, size, room, span_at(data, size, at, in_word), number, strlen(number));
    }
    if (edit == 6) {
        const char *value = PICK(&from, values);
        return replace(data, size, room, span_at(data, size, at, in_word), value, strlen(value));
    }
    bool (*inside)(uint8_t c) = edit == 7 ? in_word : in_line;
    span source = span_at(data, size, other, inside);
    return replace(data, size, room, span_at(data, size, at, inside), data + source.start,
                   edit == 9 ? 0 : source.length);
}
