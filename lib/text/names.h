/* Numbers names in the order that they are first seen, and keeps a copy of each. */
#ifndef SCALEPLAN_TEXT_NAMES_H
#define SCALEPLAN_TEXT_NAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TXT_NONE SIZE_MAX

typedef struct txt_slot txt_slot;

/* Start from {0}. */
typedef struct txt_names {
    char **at; /* by number; each stays where it is until txt_names_free */
    size_t count, capacity;
    txt_slot *slots;
    size_t slot_count;
} txt_names;

void txt_names_free(txt_names *names);
/* The name's number, which is the former count if it is new. TXT_NONE without memory. */
size_t txt_names_add(txt_names *names, const char *name);
/* Its number, or TXT_NONE, also for NULL. */
size_t txt_names_find(const txt_names *names, const char *name);

static inline bool txt_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

#endif
