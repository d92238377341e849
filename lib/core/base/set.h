/* Sets of small numbers, as bitmaps without their empty words. An intersection takes time by its
 * smaller side, so work that is pinned to one node never pays for the others. */
#ifndef SCALEPLAN_BASE_SET_H
#define SCALEPLAN_BASE_SET_H

#include "base/names.h"

typedef struct sp_set_word {
    size_t index;
    uint64_t bits;
} sp_set_word;

/* Starts zeroed. Setting `count` to 0 empties it, and keeps its memory. */
typedef struct sp_set {
    sp_set_word *at;
    size_t count, capacity;
} sp_set;

/* `member` is no less than any before it. */
void sp_set_append(sp_arena *arena, sp_set *set, size_t member);
void sp_set_insert(sp_arena *arena, sp_set *set, size_t member);
void sp_set_remove(sp_set *set, size_t member);
/* `into` may be `a`. */
void sp_set_intersect(sp_arena *arena, sp_set *into, sp_set a, sp_set b);
void sp_set_subtract(sp_arena *arena, sp_set *into, sp_set a, sp_set b);
void sp_set_unite(sp_arena *arena, sp_set *into, sp_set other);
/* Narrows `set` to `preferred`, unless that would leave nothing. */
bool sp_set_prefer(sp_arena *arena, sp_set *set, sp_set preferred);

bool sp_set_has(sp_set set, size_t member);
bool sp_set_meets(sp_set a, sp_set b);
bool sp_set_includes(sp_set set, sp_set part);
size_t sp_set_size(sp_set set);
/* The least member that is at least `from`, or SP_NONE. */
size_t sp_set_next(sp_set set, size_t from);

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name to declare. */
#define SP_EACH_MEMBER(member, set)                                                                \
    for (size_t member = sp_set_next((set), 0); (member) != SP_NONE;                               \
         (member) = sp_set_next((set), (member) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
