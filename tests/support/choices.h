/* A stream of choices, from a seed or from a fuzzer's bytes. Draw once per statement: the order in
 * which arguments are evaluated differs between compilers. */
#ifndef SCALEPLAN_TESTS_CHOICES_H
#define SCALEPLAN_TESTS_CHOICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With `bytes`, each choice takes one of them, and all are 0 once they run out. */
typedef struct choices {
    uint64_t seed;
    const uint8_t *bytes;
    size_t size;
} choices;

/* 0 to count - 1. */
static inline size_t choose(choices *from, size_t count) {
    if (from->bytes) {
        if (from->size == 0)
            return 0;
        from->size--;
        return *from->bytes++ % count;
    }
    from->seed += 0x9e3779b97f4a7c15U;
    uint64_t mixed = (from->seed ^ (from->seed >> 31)) * 0xd6e8feb86659fd93U;
    mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
    return (size_t)((mixed >> 32) % count);
}

/* False on a byte of 0, so that a short input makes a plain problem. */
static inline bool one_in(choices *from, size_t count) {
    return choose(from, count) == count - 1;
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(from, array) ((array)[choose((from), COUNT_OF(array))])

#endif
