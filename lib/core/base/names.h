/* A hash table from byte strings to numbers. It keeps pointers to its keys, not copies. */
#ifndef SCALEPLAN_BASE_NAMES_H
#define SCALEPLAN_BASE_NAMES_H

#include "base/arena.h"

#define SP_NONE SIZE_MAX

typedef struct sp_name_slot sp_name_slot;

/* Starts zeroed. */
typedef struct sp_names {
    sp_name_slot *slots;
    size_t count, capacity;
} sp_names;

static inline uint64_t sp_scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* A fingerprint of two numbers, in order. Add fingerprints up where order does not matter. */
static inline uint64_t sp_fingerprint(uint64_t first, uint64_t second) {
    return sp_scramble(sp_scramble(first + 0x9e3779b97f4a7c15U) + second);
}

uint64_t sp_hash(uint64_t seed, const void *bytes, size_t size);

/* The key's number, or SP_NONE. */
size_t sp_names_find_bytes(const sp_names *names, const void *key, size_t size);
size_t sp_names_find(const sp_names *names, const char *key);
/* The key's number, which is `number` if the key is new. SP_NONE without memory. */
size_t sp_names_put_bytes(sp_arena *arena, sp_names *names, const void *key, size_t size,
                          size_t number);
size_t sp_names_put(sp_arena *arena, sp_names *names, const char *key, size_t number);

/* Numbers fingerprints from 0, in the order in which they are first put. Needs an escape. */
size_t sp_fingerprints_put(sp_arena *arena, sp_names *fingerprints, uint64_t fingerprint);
/* 0 for NULL. */
uint64_t sp_text_fingerprint(const char *text);

#endif
