#include "problem/store.h"

static void merge_entry(scaleplan_record *record, const sp_field *field, sp_entry source) {
    if (field->child) {
        scaleplan_record_merge(scaleplan_record_add(record, field->key), source.record);
        return;
    }
    if (field->form == SCALEPLAN_FORM_TEXTS || field->form == SCALEPLAN_FORM_LABELS) {
        source.text = sp_store_text(record, source.text);
        if (!source.text)
            return;
    } else if (source.by_device) {
        size_t size = sizeof(sp_by_device) + source.by_device->count * sizeof(double);
        source.by_device = sp_store_copy(record, source.by_device, size);
    }
    sp_entry *entry = sp_store_entry(record, field, source.key);
    if (entry) {
        source.key = entry->key;
        *entry = source;
    }
}

static void merge_value(scaleplan_record *record, const sp_field *field, const sp_value *source) {
    if (field->form == SCALEPLAN_FORM_TEXT) {
        scaleplan_record_set_text(record, field->key, source->text);
    } else if (field->form == SCALEPLAN_FORM_FLAG) {
        scaleplan_record_set_flag(record, field->key, source->number != 0);
    } else if (!sp_form_is_list(field->form)) {
        scaleplan_record_set_number(record, field->key, source->number);
    } else {
        sp_list entries = source->list;
        sp_value *value = sp_store_value(record, field);
        if (value && !sp_form_is_map(field->form) && field->form != SCALEPLAN_FORM_RECORD)
            value->list = (sp_list){0};
        for (size_t i = 0; value && i < entries.count; i++)
            merge_entry(record, field, entries.at[i]);
    }
}

scaleplan_status scaleplan_record_merge(scaleplan_record *record, const scaleplan_record *source) {
    if (record && source && record != source) {
        if (source->tag)
            record->tag = source->tag;
        for (const sp_field *field = sp_fields_of(record->kind); field->key; field++) {
            const sp_value *value = sp_record_value(source, field->key);
            if (value && value->form == field->form &&
                scaleplan_field_child(source->kind, field->key) == field->child)
                merge_value(record, field, value);
        }
    }
    return scaleplan_record_status(record, NULL);
}
