#include "problem/store.h"

#include "problem/error.h"

#include <string.h>

#define LONGEST_UNINDEXED_MAP 24

scaleplan_status sp_store_fail(const scaleplan_record *record, scaleplan_error *error) {
    if (record->tree->error)
        scaleplan_error_free(error);
    else
        record->tree->error = error;
    return scaleplan_error_status(record->tree->error);
}

static void *checked(const scaleplan_record *record, void *memory) {
    if (!memory)
        sp_store_fail(record, sp_error_memory());
    return memory;
}

void *sp_store_copy(const scaleplan_record *record, const void *bytes, size_t size) {
    sp_arena *arena = &record->tree->arena;
    return checked(record,
                   bytes ? sp_arena_copy(arena, bytes, size, 1) : sp_arena_array(arena, size, 1));
}

const char *sp_store_text(const scaleplan_record *record, const char *text) {
    return sp_store_copy(record, text, strlen(text) + 1);
}

sp_value *sp_store_value(scaleplan_record *record, const sp_field *field) {
    sp_value *value = sp_record_value(record, field->key);
    if (value)
        return value;
    value = sp_store_copy(record, NULL, sizeof *value);
    if (!value)
        return NULL;
    value->field = field->key;
    value->form = field->form;
    value->next = record->values;
    record->values = value;
    return value;
}

/* Indexes the entries up to and including the one being added. */
static bool index_map(sp_arena *arena, sp_list *map) {
    sp_names *index = map->index ? map->index : SP_NEW(arena, sp_names, 1);
    if (!index)
        return false;
    for (size_t i = index->count; i <= map->count; i++)
        if (sp_names_put(arena, index, map->at[i].key, i) == SP_NONE)
            return false;
    map->index = index;
    return true;
}

sp_entry *sp_store_entry(scaleplan_record *record, const sp_field *field, const char *key) {
    sp_arena *arena = &record->tree->arena;
    sp_value *value = sp_store_value(record, field);
    if (!value)
        return NULL;
    sp_list *list = &value->list;
    sp_entry *entry = key ? sp_list_find(*list, key) : NULL;
    if (entry)
        return entry;
    sp_entry *grown = sp_arena_grow(arena, list->at, list->count, &list->capacity, sizeof *grown);
    if (!checked(record, grown))
        return NULL;
    list->at = grown;
    entry = &grown[list->count];
    *entry = (sp_entry){.key = key ? sp_store_text(record, key) : NULL};
    if (key && (!entry->key || (list->count >= LONGEST_UNINDEXED_MAP && !index_map(arena, list))))
        return checked(record, NULL);
    list->count++;
    return entry;
}

/* Written by hand, since printf would be most of the cost of adding a record. */
static const char *numbered(const scaleplan_record *record, const char *stem, const char *joint) {
    char digits[12];
    size_t first = sizeof digits;
    digits[--first] = '\0';
    for (uint32_t rest = record->index; rest || first == sizeof digits - 1; rest /= 10)
        digits[--first] = (char)('0' + rest % 10);
    size_t stem_length = strlen(stem);
    size_t joint_length = strlen(joint);
    char *id = sp_store_copy(record, NULL, stem_length + joint_length + sizeof digits - first);
    if (!id)
        return "";
    memcpy(id, stem, stem_length + 1);
    memcpy(id + stem_length, joint, joint_length + 1);
    memcpy(id + stem_length + joint_length, digits + first, sizeof digits - first);
    return id;
}

static const char *default_id(const scaleplan_record *record) {
    switch (record->field) {
    case SCALEPLAN_FIELD_DEMANDS:
        return numbered(record, "d", "");
    case SCALEPLAN_FIELD_GANGS:
        return numbered(record, "g", "");
    case SCALEPLAN_FIELD_FLOORS:
        return numbered(record, "f", "");
    case SCALEPLAN_FIELD_WORKLOADS:
        return numbered(record, "w", "");
    case SCALEPLAN_FIELD_BUNDLES:
        return numbered(record, scaleplan_record_text(record->parent, SCALEPLAN_FIELD_ID), ".");
    default:
        return NULL;
    }
}

void sp_store_rename_bundles(scaleplan_record *gang) {
    sp_list bundles = sp_record_list(gang, SCALEPLAN_FIELD_BUNDLES);
    for (size_t i = 0; i < bundles.count; i++)
        bundles.at[i].record->default_id = default_id(bundles.at[i].record);
}

scaleplan_record *sp_store_child(scaleplan_record *record, const sp_field *field) {
    sp_list siblings = sp_record_list(record, field->key);
    if (field->form == SCALEPLAN_FORM_RECORD && siblings.count)
        return siblings.at[0].record;
    scaleplan_record *child = sp_store_copy(record, NULL, sizeof *child);
    sp_entry *entry = child ? sp_store_entry(record, field, NULL) : NULL;
    if (!entry)
        return NULL;
    *child = (scaleplan_record){.tree = record->tree,
                                .parent = record,
                                .index = (uint32_t)siblings.count,
                                .field = field->key,
                                .kind = field->child};
    child->default_id = default_id(child);
    entry->record = child;
    return child;
}
