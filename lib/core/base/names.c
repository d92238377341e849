#include "base/names.h"

#include <string.h>

struct sp_name_slot {
    const void *key;
    size_t number;
    uint32_t size, hash;
};

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ (state >> 29);
}

/* Little-endian on every machine, since digests are made of it. */
static uint64_t word_at(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++)
        word |= (uint64_t)bytes[i] << (8 * i);
    return word;
}

uint64_t sp_hash(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t state = mix(seed + 1, size);
    for (; size >= 8; size -= 8, next += 8)
        state = mix(state, word_at(next, 8));
    return mix(mix(state, word_at(next, size)), 0);
}

static sp_name_slot *slot_for(const sp_names *names, const void *key, size_t size, uint32_t hash) {
    for (size_t i = hash;; i++) {
        sp_name_slot *slot = &names->slots[i & (names->capacity - 1)];
        if (!slot->key ||
            (slot->hash == hash && slot->size == size && memcmp(slot->key, key, size) == 0))
            return slot;
    }
}

static bool grow(sp_arena *arena, sp_names *names) {
    sp_names larger = {.count = names->count, .capacity = names->count ? 2 * names->capacity : 32};
    larger.slots = SP_NEW(arena, sp_name_slot, larger.capacity);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < names->capacity; i++) {
        const sp_name_slot *slot = &names->slots[i];
        if (slot->key)
            *slot_for(&larger, slot->key, slot->size, slot->hash) = *slot;
    }
    *names = larger;
    return true;
}

size_t sp_names_find_bytes(const sp_names *names, const void *key, size_t size) {
    if (!names->count)
        return SP_NONE;
    const sp_name_slot *slot = slot_for(names, key, size, (uint32_t)sp_hash(0, key, size));
    return slot->key ? slot->number : SP_NONE;
}

size_t sp_names_find(const sp_names *names, const char *key) {
    return sp_names_find_bytes(names, key, strlen(key));
}

size_t sp_names_put_bytes(sp_arena *arena, sp_names *names, const void *key, size_t size,
                          size_t number) {
    if (3 * names->count >= 2 * names->capacity && !grow(arena, names))
        return SP_NONE;
    uint32_t hash = (uint32_t)sp_hash(0, key, size);
    sp_name_slot *slot = slot_for(names, key, size, hash);
    if (!slot->key) {
        *slot = (sp_name_slot){key, number, (uint32_t)size, hash};
        names->count++;
    }
    return slot->number;
}

size_t sp_names_put(sp_arena *arena, sp_names *names, const char *key, size_t number) {
    return sp_names_put_bytes(arena, names, key, strlen(key), number);
}

size_t sp_fingerprints_put(sp_arena *arena, sp_names *fingerprints, uint64_t fingerprint) {
    size_t known = sp_names_find_bytes(fingerprints, &fingerprint, sizeof fingerprint);
    if (known != SP_NONE)
        return known;
    const uint64_t *key = SP_COPY(arena, uint64_t, &fingerprint, 1);
    return sp_names_put_bytes(arena, fingerprints, key, sizeof fingerprint, fingerprints->count);
}

uint64_t sp_text_fingerprint(const char *text) {
    return text ? sp_hash(0, text, strlen(text)) : 0;
}
