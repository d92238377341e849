#include "rules/packing_keys.h"

#include "problem/fields.h"

static sp_key key_of(uint64_t fingerprint) {
    sp_key key = {{0}};
    for (size_t i = 0; i + 1 < sizeof key.text; i++, fingerprint <<= 4)
        key.text[i] = "0123456789abcdef"[fingerprint >> 60];
    return key;
}

sp_key sp_shape_key(const sp_work *work, size_t shape) {
    const sp_shape *own = &work->shapes[shape];
    const sp_member *first = &work->members[own->members[0]];
    const char *id = own->gang != SP_NONE                  ? work->gangs[own->gang].id
                     : first->max_per_node != SP_UNLIMITED ? first->id
                                                           : NULL;
    return key_of(sp_fingerprint(sp_fingerprint(own->fingerprint, sp_text_fingerprint(id)),
                                 2 * (uint64_t)own->priority + own->of_gangs));
}

static uint64_t record_fingerprint(const scaleplan_record *record);

/* Unlike sp_field_fingerprint, it tells 0 and an empty list from no value. */
static uint64_t value_fingerprint(const sp_value *value) {
    if (value->form == SCALEPLAN_FORM_TEXT)
        return sp_text_fingerprint(value->text);
    if (!sp_form_is_list(value->form))
        return sp_hash(0, &value->number, sizeof value->number);
    uint64_t sum = 0;
    for (const sp_entry *entry = value->list.at; entry < SP_END(value->list); entry++) {
        uint64_t own = 0;
        if (value->form == SCALEPLAN_FORM_RECORD || value->form == SCALEPLAN_FORM_RECORDS)
            own = record_fingerprint(entry->record);
        else if (value->form == SCALEPLAN_FORM_TEXTS || value->form == SCALEPLAN_FORM_LABELS)
            own = sp_text_fingerprint(entry->text);
        else
            own = sp_hash(0, &entry->amount, sizeof entry->amount);
        if (entry->by_device)
            own = sp_hash(own, entry->by_device->amounts, entry->by_device->count * sizeof(double));
        sum += sp_fingerprint(sp_text_fingerprint(entry->key), own);
    }
    return sum;
}

static uint64_t record_fingerprint(const scaleplan_record *record) {
    uint64_t sum = 0;
    for (const sp_value *value = record->values; value; value = value->next) {
        scaleplan_field field = value->field;
        bool is_time = field == SCALEPLAN_FIELD_IDLE_S || field == SCALEPLAN_FIELD_UNCHANGED_S ||
                       field == SCALEPLAN_FIELD_AGE_S;
        if (field != SCALEPLAN_FIELD_REVISION && field != SCALEPLAN_FIELD_LAST_PACKING)
            sum += sp_fingerprint(field, is_time ? 0 : value_fingerprint(value));
    }
    return sum;
}

sp_key sp_problem_key(const sp_cluster *cluster) {
    uint64_t sum = record_fingerprint(cluster->problem->tree.root);
    for (const sp_node *node = cluster->nodes; node < cluster->nodes + cluster->node_count; node++)
        if (node->idle_s >= node->idle_timeout_s)
            sum += sp_text_fingerprint(node->id);
    return key_of(sum);
}
