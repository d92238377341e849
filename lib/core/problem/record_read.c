#include "problem/fields.h"
#include "problem/record.h"

#include <math.h>
#include <string.h>

sp_entry *sp_list_find(sp_list map, const char *key) {
    if (map.index) {
        size_t index = sp_names_find(map.index, key);
        return index == SP_NONE ? NULL : &map.at[index];
    }
    for (size_t i = 0; i < map.count; i++)
        if (map.at[i].key[0] == key[0] && strcmp(map.at[i].key, key) == 0)
            return &map.at[i];
    return NULL;
}

sp_wide sp_record_amount(const scaleplan_record *record, scaleplan_field field, const char *key) {
    const sp_entry *entry = sp_list_find(sp_record_list(record, field), key);
    return entry ? entry->amount : 0;
}

int64_t sp_record_integer(const scaleplan_record *record, scaleplan_field field) {
    double number = scaleplan_record_number(record, field);
    if (isnan(number))
        return 0;
    return isinf(number) ? SP_UNLIMITED : (int64_t)number;
}

const scaleplan_record *sp_problem_policy(const scaleplan_problem *problem) {
    static const scaleplan_record defaults = {.kind = SCALEPLAN_KIND_POLICY};
    sp_list policy = sp_record_list(scaleplan_problem_root(problem), SCALEPLAN_FIELD_POLICY);
    return policy.count ? policy.at[0].record : &defaults;
}

scaleplan_kind scaleplan_record_kind(const scaleplan_record *record) {
    return record ? record->kind : SCALEPLAN_KIND_NONE;
}

uint64_t scaleplan_record_tag(const scaleplan_record *record) {
    return record ? record->tag : 0;
}

bool scaleplan_record_has(const scaleplan_record *record, scaleplan_field field) {
    return sp_record_value(record, field) != NULL;
}

const char *scaleplan_record_text(const scaleplan_record *record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    if (value && value->form == SCALEPLAN_FORM_TEXT)
        return value->text;
    if (!record)
        return NULL;
    if (field == SCALEPLAN_FIELD_ID)
        return record->default_id;
    double choice = scaleplan_record_number(record, field);
    return choice >= 0 && choice < 256 ? scaleplan_field_choice(record->kind, field, (size_t)choice)
                                       : NULL;
}

double scaleplan_record_number(const scaleplan_record *record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    if (!value)
        return scaleplan_field_default(scaleplan_record_kind(record), field);
    return value->form == SCALEPLAN_FORM_TEXT || sp_form_is_list(value->form) ? NAN : value->number;
}

bool scaleplan_record_flag(const scaleplan_record *record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    return value && value->form == SCALEPLAN_FORM_FLAG && value->number != 0;
}

size_t scaleplan_record_count(const scaleplan_record *record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    return value && sp_form_is_list(value->form) ? value->list.count : 0;
}

/* An entry of a field of either form; all zeros if there is none. */
static sp_entry entry_at(const scaleplan_record *record, scaleplan_field field, size_t index,
                         scaleplan_form one, scaleplan_form other) {
    const sp_value *value = sp_record_value(record, field);
    bool there = value && (value->form == one || value->form == other) && index < value->list.count;
    return there ? value->list.at[index] : (sp_entry){.amount = 0};
}

static sp_entry amount_at(const scaleplan_record *record, scaleplan_field field, size_t index) {
    return entry_at(record, field, index, SCALEPLAN_FORM_AMOUNTS, SCALEPLAN_FORM_COUNTS);
}

scaleplan_record *scaleplan_record_at(const scaleplan_record *record, scaleplan_field field,
                                      size_t index) {
    return entry_at(record, field, index, SCALEPLAN_FORM_RECORD, SCALEPLAN_FORM_RECORDS).record;
}

const char *scaleplan_record_key_at(const scaleplan_record *record, scaleplan_field field,
                                    size_t index) {
    const sp_value *value = sp_record_value(record, field);
    return value && sp_form_is_map(value->form) && index < value->list.count
               ? value->list.at[index].key
               : NULL;
}

size_t scaleplan_record_find(const scaleplan_record *record, scaleplan_field field,
                             const char *key) {
    const sp_value *value = sp_record_value(record, field);
    const sp_entry *entry =
        key && value && sp_form_is_map(value->form) ? sp_list_find(value->list, key) : NULL;
    return entry ? (size_t)(entry - value->list.at) : SIZE_MAX;
}

const char *scaleplan_record_text_at(const scaleplan_record *record, scaleplan_field field,
                                     size_t index) {
    return entry_at(record, field, index, SCALEPLAN_FORM_TEXTS, SCALEPLAN_FORM_LABELS).text;
}

double scaleplan_record_amount_at(const scaleplan_record *record, scaleplan_field field,
                                  size_t index) {
    return sp_amount_to_number(amount_at(record, field, index).amount);
}

char *scaleplan_record_quantity_at(const scaleplan_record *record, scaleplan_field field,
                                   size_t index, char buffer[SCALEPLAN_QUANTITY_SIZE]) {
    return sp_amount_format(amount_at(record, field, index).amount, buffer);
}

const double *scaleplan_record_device_amounts_at(const scaleplan_record *record,
                                                 scaleplan_field field, size_t index,
                                                 size_t *count) {
    const sp_by_device *by_device = amount_at(record, field, index).by_device;
    if (count)
        *count = by_device ? by_device->count : 0;
    return by_device ? by_device->amounts : NULL;
}
