#include "k8s/plain/table.h"

#include <stdlib.h>
#include <string.h>

size_t plain_table_add(plain_table *table, const char *name) {
    void *grown = txt_grow(table->entries, &table->capacity, table->names.count, table->entry_size);
    if (!grown)
        return TXT_NONE;
    table->entries = grown;
    return txt_names_add(&table->names, name);
}

void *plain_table_open(plain_table *table, const char *name) {
    size_t number = plain_table_add(table, name);
    return number == TXT_NONE ? NULL : plain_at(table, number);
}

void *plain_table_find(const plain_table *table, const char *name) {
    size_t number = txt_names_find(&table->names, name);
    return number == TXT_NONE ? NULL : plain_at(table, number);
}

void plain_table_free(plain_table *table) {
    txt_names_free(&table->names);
    free(table->entries);
}

void plain_put_parts(txt_buffer *text, const char *const *parts, const char *ends) {
    for (; *ends; parts++, ends++) {
        size_t size = strlen(*parts);
        if ((text->failed || text->capacity - text->size < size + 2) &&
            !txt_reserve(text, size + 1))
            return;
        char *end = (char *)memcpy(text->data + text->size, *parts, size) + size;
        end[0] = *ends;
        end[1] = '\0';
        text->size += size + 1;
    }
}

void plain_put_number(txt_buffer *key, double number) {
    uint64_t bits;
    char letters[16];
    memcpy(&bits, &number, sizeof bits);
    for (size_t i = 0; i < sizeof letters; i++, bits >>= 4)
        letters[i] = (char)('A' + (bits & 15));
    txt_append(key, letters, sizeof letters);
}

bool plain_list_add(plain_list *list, size_t number) {
    size_t *grown = txt_grow(list->at, &list->capacity, list->count, sizeof *grown);
    if (!grown)
        return false;
    list->at = grown;
    list->at[list->count++] = number;
    return true;
}
