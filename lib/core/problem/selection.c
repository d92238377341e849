/* An index of rules by one label, or the id, that the work they select must have. */
#include "problem/selection.h"

#include "problem/host.h"

#include <string.h>

static const char *id_of(const scaleplan_record *work) {
    const char *id = scaleplan_record_text(work, SCALEPLAN_FIELD_ID);
    return id ? id : "";
}

bool sp_rule_selects(const scaleplan_record *rule, const scaleplan_record *work) {
    if (!sp_record_list(rule, SCALEPLAN_FIELD_SELECTOR).count)
        return strcmp(id_of(rule->parent), id_of(work)) == 0;
    const sp_entry *accelerator =
        sp_list_find(sp_record_list(work, SCALEPLAN_FIELD_LABELS), SP_ACCELERATOR_LABEL);
    sp_host labelled = {.node = work, .accelerator = accelerator ? accelerator->text : NULL};
    return sp_host_is_selected(&labelled, rule);
}

/* With no key, of an id. */
static uint64_t mark_of(const char *key, const char *value) {
    return sp_fingerprint(sp_text_fingerprint(key), sp_text_fingerprint(value));
}

static sp_indices bucket_of(const sp_selection *selection, uint64_t mark) {
    size_t bucket = sp_names_find_bytes(&selection->marks, &mark, sizeof mark);
    return bucket < selection->buckets.count ? selection->buckets.at[bucket] : (sp_indices){0};
}

static void file_under(sp_selection *selection, uint64_t mark) {
    size_t bucket = sp_fingerprints_put(selection->arena, &selection->marks, mark);
    if (bucket == selection->buckets.count)
        SP_PUSH(selection->arena, selection->buckets, (sp_indices){0});
    SP_PUSH(selection->arena, selection->buckets.at[bucket], selection->entries.count);
}

/* Under the values of one condition: the least used, since many rules name the same namespace. */
static void file_term(sp_selection *selection, const scaleplan_record *term) {
    sp_list conditions = sp_record_list(term, SCALEPLAN_FIELD_CONDITIONS);
    const char *best_key = NULL;
    sp_list best_values = {0};
    for (size_t c = 0, least = SIZE_MAX; c < conditions.count; c++) {
        const scaleplan_record *condition = conditions.at[c].record;
        if (sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR) != SCALEPLAN_OPERATOR_IN)
            continue;
        const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
        sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
        size_t used = 0;
        for (size_t v = 0; v < values.count; v++)
            used += bucket_of(selection, mark_of(key, values.at[v].text)).count;
        if (used < least) {
            least = used;
            best_key = key;
            best_values = values;
        }
    }
    if (!best_key)
        SP_PUSH(selection->arena, selection->unmarked, selection->entries.count);
    for (size_t v = 0; v < best_values.count; v++)
        file_under(selection, mark_of(best_key, best_values.at[v].text));
}

void sp_selection_add(sp_selection *selection, const scaleplan_record *rule, size_t number) {
    sp_list terms = sp_record_list(rule, SCALEPLAN_FIELD_SELECTOR);
    if (!terms.count)
        file_under(selection, mark_of(NULL, id_of(rule->parent)));
    for (size_t t = 0; t < terms.count; t++)
        file_term(selection, terms.at[t].record);
    SP_PUSH(selection->arena, selection->entries, (sp_selection_entry){rule, number, 0});
}

static void try_each(sp_selection *selection, sp_indices entries, const scaleplan_record *work) {
    for (size_t e = 0; e < entries.count; e++) {
        sp_selection_entry *entry = &selection->entries.at[entries.at[e]];
        if (entry->last_search != selection->searches && sp_rule_selects(entry->rule, work))
            SP_PUSH(selection->arena, selection->found, entry->number);
        entry->last_search = selection->searches;
    }
}

sp_indices sp_selection_find(sp_selection *selection, const scaleplan_record *work) {
    sp_list labels = sp_record_list(work, SCALEPLAN_FIELD_LABELS);
    selection->searches++;
    selection->found.count = 0;
    try_each(selection, selection->unmarked, work);
    try_each(selection, bucket_of(selection, mark_of(NULL, id_of(work))), work);
    for (size_t l = 0; l < labels.count; l++)
        try_each(selection, bucket_of(selection, mark_of(labels.at[l].key, labels.at[l].text)),
                 work);
    return selection->found;
}
