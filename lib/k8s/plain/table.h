/* Entries of one size, found by name or by number; and lists of such numbers. */
#ifndef SCALEPLAN_K8S_PLAIN_TABLE_H
#define SCALEPLAN_K8S_PLAIN_TABLE_H

#include "text/buffer.h"
#include "text/names.h"

/* Start from {.entry_size = ...}. */
typedef struct plain_table {
    txt_names names;
    void *entries;
    size_t entry_size, capacity;
} plain_table;

/* The name's number; TXT_NONE without memory, or for NULL. A new entry is zeroed, and may move the
 * others. */
size_t plain_table_add(plain_table *table, const char *name);
/* The same, as the entry; NULL without memory. */
void *plain_table_open(plain_table *table, const char *name);
/* NULL if it is not there. */
void *plain_table_find(const plain_table *table, const char *name);
void plain_table_free(plain_table *table);

/* For names: appends a part for each of `ends`, with that character after it. This runs several
 * times for each Pod, and is quicker than txt_put. */
void plain_put_parts(txt_buffer *text, const char *const *parts, const char *ends);

/* The same for a number, whose bits become letters: printf is slow. */
void plain_put_number(txt_buffer *key, double number);

static inline void *plain_at(const plain_table *table, size_t number) {
    return (char *)table->entries + number * table->entry_size;
}

static inline size_t plain_count(const plain_table *table) {
    return table->names.count;
}

/* Start from {0}. */
typedef struct plain_list {
    size_t *at;
    size_t count, capacity;
} plain_list;

bool plain_list_add(plain_list *list, size_t number);

#endif
