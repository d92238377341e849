#include "text/names.h"

#include <stdlib.h>
#include <string.h>

#include "text/buffer.h"

static uint64_t mix(uint64_t mixed, uint64_t word) {
    mixed = (mixed ^ word) * 0x9e3779b97f4a7c15;
    return mixed ^ mixed >> 32;
}

/* Seeded with an address, so that no file can be made in advance whose names all collide. Nothing
 * that is read or written depends on the hash. */
static uint32_t hash(const char *name) {
    size_t size = strlen(name);
    uint64_t mixed = mix((uintptr_t)hash, size), rest = 0;
    for (; size >= sizeof rest; size -= sizeof rest, name += sizeof rest) {
        uint64_t word;
        memcpy(&word, name, sizeof word);
        mixed = mix(mixed, word);
    }
    for (; *name; name++)
        rest = rest << 8 | (unsigned char)*name;
    return (uint32_t)mix(mix(mixed, rest), 0);
}

/* A slot keeps its name's hash, so that neither a search nor growth visits other names. */
struct txt_slot {
    uint32_t hash, number; /* the number plus one; 0 if the slot is empty */
};

/* The name's slot, or the empty one where it would go, as it is for NULL. */
static txt_slot *slot_of(const txt_names *names, const char *name, uint32_t hashed) {
    for (size_t at = hashed;; at++) {
        txt_slot *slot = &names->slots[at & (names->slot_count - 1)];
        if (!slot->number ||
            (name && slot->hash == hashed && strcmp(names->at[slot->number - 1], name) == 0))
            return slot;
    }
}

static bool make_room(txt_names *names) {
    char **at = txt_grow(names->at, &names->capacity, names->count, sizeof *at);
    if (!at)
        return false;
    names->at = at;
    if (2 * names->count < names->slot_count)
        return true;
    size_t slot_count = names->slot_count ? 2 * names->slot_count : 16;
    txt_slot *slots = names->count < INT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    txt_names former = *names;
    names->slots = slots;
    names->slot_count = slot_count;
    for (size_t i = 0; i < former.slot_count; i++)
        if (former.slots[i].number)
            *slot_of(names, NULL, former.slots[i].hash) = former.slots[i];
    free(former.slots);
    return true;
}

size_t txt_names_find(const txt_names *names, const char *name) {
    return name && names->count ? (size_t)slot_of(names, name, hash(name))->number - 1 : TXT_NONE;
}

size_t txt_names_add(txt_names *names, const char *name) {
    size_t found = txt_names_find(names, name);
    if (found != TXT_NONE || !name || !make_room(names))
        return found;
    char *copy = strdup(name);
    if (!copy)
        return TXT_NONE;
    names->at[names->count] = copy;
    uint32_t hashed = hash(name);
    *slot_of(names, NULL, hashed) = (txt_slot){hashed, (uint32_t)names->count + 1};
    return names->count++;
}

void txt_names_free(txt_names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->at[i]);
    free(names->at);
    free(names->slots);
    *names = (txt_names){0};
}
