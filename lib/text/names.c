#include "text/names.h"

#include <stdlib.h>
#include <string.h>

#include "text/buffer.h"

static uint64_t mix(uint64_t mixed, uint64_t word) {
    mixed = (mixed ^ word) * 0x9e3779b97f4a7c15;
    return mixed ^ mixed >> 32;
}

static uint64_t hash(const char *name) {
    size_t size = strlen(name);
    uint64_t mixed = size, rest = 0;
    for (; size >= sizeof rest; size -= sizeof rest, name += sizeof rest) {
        uint64_t word;
        memcpy(&word, name, sizeof word);
        mixed = mix(mixed, word);
    }
    for (; *name; name++)
        rest = rest << 8 | (unsigned char)*name;
    return mix(mix(mixed, rest), 0);
}

/* The slot that holds the name's number plus one, or the empty one where that would go. */
static uint32_t *slot_of(const txt_names *names, const char *name) {
    size_t mask = names->slot_count - 1, at = hash(name) & mask;
    while (names->slots[at] && strcmp(names->at[names->slots[at] - 1], name) != 0)
        at = (at + 1) & mask;
    return &names->slots[at];
}

static bool make_room(txt_names *names) {
    char **at = txt_grow(names->at, &names->capacity, names->count, sizeof *at);
    if (!at)
        return false;
    names->at = at;
    if (2 * names->count < names->slot_count)
        return true;
    size_t slot_count = names->slot_count ? 2 * names->slot_count : 16;
    uint32_t *slots = names->count < INT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (size_t i = 0; i < names->count; i++)
        *slot_of(names, at[i]) = (uint32_t)i + 1;
    return true;
}

size_t txt_names_find(const txt_names *names, const char *name) {
    return name && names->count ? (size_t)*slot_of(names, name) - 1 : TXT_NONE;
}

size_t txt_names_add(txt_names *names, const char *name) {
    size_t found = txt_names_find(names, name);
    if (found != TXT_NONE || !name || !make_room(names))
        return found;
    char *copy = strdup(name);
    if (!copy)
        return TXT_NONE;
    names->at[names->count] = copy;
    *slot_of(names, name) = (uint32_t)names->count + 1;
    return names->count++;
}

void txt_names_free(txt_names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->at[i]);
    free(names->at);
    free(names->slots);
    *names = (txt_names){0};
}
