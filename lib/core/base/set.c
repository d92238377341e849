#include "base/set.h"

#include <string.h>

static uint64_t bit_of(size_t member) {
    return (uint64_t)1 << (member % 64);
}

/* The first position from `low` on whose word's index is at least `index`. */
static size_t seek(sp_set set, size_t low, size_t index) {
    for (size_t high = set.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set.at[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The bits of the word `index`. Moves *position on, so ask for rising indices. */
static inline uint64_t bits_at(sp_set set, size_t *position, size_t index) {
    if (*position < set.count && set.at[*position].index < index)
        *position = seek(set, *position, index);
    return *position < set.count && set.at[*position].index == index ? set.at[(*position)++].bits
                                                                     : 0;
}

void sp_set_append(sp_arena *arena, sp_set *set, size_t member) {
    if (!set->count || set->at[set->count - 1].index != member / 64)
        SP_PUSH(arena, *set, (sp_set_word){member / 64, 0});
    set->at[set->count - 1].bits |= bit_of(member);
}

void sp_set_insert(sp_arena *arena, sp_set *set, size_t member) {
    sp_set_unite(arena, set, (sp_set){&(sp_set_word){member / 64, bit_of(member)}, 1, 1});
}

void sp_set_remove(sp_set *set, size_t member) {
    size_t position = seek(*set, 0, member / 64);
    if (position == set->count || set->at[position].index != member / 64)
        return;
    sp_set_word *word = &set->at[position];
    word->bits &= ~bit_of(member);
    if (!word->bits)
        memmove(word, word + 1, (--set->count - position) * sizeof *word);
}

/* The words of `a`, each masked by that of `b` with `flip` applied. */
static void mask(sp_arena *arena, sp_set *into, sp_set a, sp_set b, uint64_t flip) {
    into->count = 0;
    for (size_t i = 0, position = 0; i < a.count; i++) {
        sp_set_word word = a.at[i];
        word.bits &= bits_at(b, &position, word.index) ^ flip;
        if (word.bits)
            SP_PUSH(arena, *into, word);
    }
}

void sp_set_intersect(sp_arena *arena, sp_set *into, sp_set a, sp_set b) {
    mask(arena, into, a.count <= b.count ? a : b, a.count <= b.count ? b : a, 0);
}

void sp_set_subtract(sp_arena *arena, sp_set *into, sp_set a, sp_set b) {
    mask(arena, into, a, b, UINT64_MAX);
}

/* Makes room, then merges from the back. */
void sp_set_unite(sp_arena *arena, sp_set *into, sp_set other) {
    size_t own = into->count;
    size_t added = 0;
    for (size_t i = 0, position = 0; i < other.count; i++)
        added += !bits_at(*into, &position, other.at[i].index);
    for (size_t i = 0; i < added; i++)
        SP_PUSH(arena, *into, (sp_set_word){0});
    for (size_t next = into->count; other.count;) {
        sp_set_word word = other.at[other.count - 1];
        if (own && into->at[own - 1].index > word.index) {
            word = into->at[--own];
        } else {
            other.count--;
            if (own && into->at[own - 1].index == word.index)
                word.bits |= into->at[--own].bits;
        }
        into->at[--next] = word;
    }
}

bool sp_set_prefer(sp_arena *arena, sp_set *set, sp_set preferred) {
    bool meets = sp_set_meets(*set, preferred);
    if (meets)
        sp_set_intersect(arena, set, *set, preferred);
    return meets;
}

bool sp_set_has(sp_set set, size_t member) {
    size_t position = 0;
    return bits_at(set, &position, member / 64) & bit_of(member);
}

bool sp_set_meets(sp_set a, sp_set b) {
    if (a.count > b.count)
        return sp_set_meets(b, a);
    for (size_t i = 0, position = 0; i < a.count; i++)
        if (a.at[i].bits & bits_at(b, &position, a.at[i].index))
            return true;
    return false;
}

bool sp_set_includes(sp_set set, sp_set part) {
    for (size_t i = 0, position = 0; i < part.count; i++)
        if (part.at[i].bits & ~bits_at(set, &position, part.at[i].index))
            return false;
    return true;
}

size_t sp_set_size(sp_set set) {
    size_t size = 0;
    for (size_t i = 0; i < set.count; i++)
        size += (size_t)__builtin_popcountll(set.at[i].bits);
    return size;
}

size_t sp_set_next(sp_set set, size_t from) {
    for (size_t i = seek(set, 0, from / 64); i < set.count; i++) {
        uint64_t bits = set.at[i].bits;
        if (set.at[i].index == from / 64)
            bits &= ~(bit_of(from) - 1);
        if (bits)
            return 64 * set.at[i].index + (size_t)__builtin_ctzll(bits);
    }
    return SP_NONE;
}
