#include "base/sort.h"

#include "base/amount.h"

#include <string.h>

#define SHORT_RUN 8

static inline void insertion_sort(size_t *order, size_t count, sp_compare *compare,
                                  const void *context) {
    for (size_t i = 1; i < count; i++) {
        size_t moving = order[i];
        size_t j = i;
        for (; j && compare(context, order[j - 1], moving) > 0; j--)
            order[j] = order[j - 1];
        order[j] = moving;
    }
}

/* Inlined, so that sorting by key pays for no calls. */
__attribute__((always_inline)) static inline size_t *
merge_sort(sp_arena *arena, size_t count, sp_compare *compare, const void *context) {
    size_t *order = SP_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    for (size_t start = 0; start < count; start += SHORT_RUN)
        insertion_sort(order + start, SP_MIN(count - start, SHORT_RUN), compare, context);
    if (count <= SHORT_RUN)
        return order;
    sp_mark mark = sp_arena_mark(arena);
    size_t *left = SP_NEW(arena, size_t, count);
    for (size_t run = SHORT_RUN; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            size_t end = SP_MIN(start + 2 * run, count);
            memcpy(left, order + start, run * sizeof *left);
            for (size_t l = 0, r = start + run, out = start; l < run; out++)
                order[out] =
                    r < end && compare(context, left[l], order[r]) > 0 ? order[r++] : left[l++];
        }
    }
    sp_arena_rewind(arena, mark);
    return order;
}

size_t *sp_sorted(sp_arena *arena, size_t count, sp_compare *compare, const void *context) {
    return merge_sort(arena, count, compare, context);
}

static inline int by_falling_key(const void *context, size_t a, size_t b) {
    const double *keys = context;
    return keys[a] < keys[b];
}

size_t *sp_sorted_by_key(sp_arena *arena, size_t count, const double *keys) {
    return merge_sort(arena, count, by_falling_key, keys);
}
