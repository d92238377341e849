#ifndef SCALEPLAN_BASE_SORT_H
#define SCALEPLAN_BASE_SORT_H

#include "base/arena.h"

typedef int sp_compare(const void *context, size_t a, size_t b);

/* The numbers 0..count-1 in the order of `compare`; ties keep their order. Unlike qsort, it gives
 * the same result on every libc. Needs an arena with an escape. */
size_t *sp_sorted(sp_arena *arena, size_t count, sp_compare *compare, const void *context);
/* The same, by falling key. */
size_t *sp_sorted_by_key(sp_arena *arena, size_t count, const double *keys);

#endif
