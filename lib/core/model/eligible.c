/* An item that needs a rare resource, or selects a label's value, reaches the offers that have it.
 */
#include "pack/eligible.h"
#include "model/vocabulary.h"

/* Merging longer lists for each selector would cost more than it saves. */
#define MOST_MERGED 256

/* The offers that have one resource, or one value of a label. */
typedef struct holders {
    SP_VECTOR(size_t) offers;
    bool grows; /* with clones, while packing */
} holders;

typedef struct catalogue {
    sp_model *model;
    holders *of_resources; /* by sparse resource */
    sp_names labels;       /* fingerprints of keys with their values, into `of_labels` */
    SP_VECTOR(holders) of_labels;
} catalogue;

static void add_holder(const sp_model *model, holders *list, size_t offer) {
    if (!list->offers.count || list->offers.at[list->offers.count - 1] != offer)
        SP_PUSH(model->arena, list->offers, offer);
    list->grows |= model->origins[offer].cloneable &&
                   model->instance.most_offers > model->instance.offer_count;
}

static sp_eligible eligible_for(const sp_model *model, const holders *list) {
    if (list && list->grows)
        return (sp_eligible){0};
    return list && list->offers.count ? (sp_eligible){list->offers.at, list->offers.count}
                                      : sp_model_offers(model, 0, 0);
}

static uint64_t label_fingerprint(const char *key, const char *value) {
    return sp_fingerprint(sp_text_fingerprint(key), sp_text_fingerprint(value));
}

static void add_label(catalogue *index, size_t offer, const char *key, const char *value) {
    sp_model *model = index->model;
    if (!value || sp_names_find(&model->vocabulary->label_keys, key) == SP_NONE)
        return;
    size_t label =
        sp_fingerprints_put(model->scratch, &index->labels, label_fingerprint(key, value));
    if (label == index->of_labels.count)
        SP_PUSH(model->scratch, index->of_labels, (holders){0});
    add_holder(model, &index->of_labels.at[label], offer);
}

static void add_bin(catalogue *index, const sp_bin *bin) {
    const sp_vocabulary *vocabulary = index->model->vocabulary;
    for (size_t t = 0; t < bin->capacity->term_count; t++)
        add_holder(index->model, &index->of_resources[bin->capacity->terms[t].resource],
                   bin->offer);
    if (!vocabulary->label_keys.count)
        return;
    const sp_host *host = vocabulary->kinds.at[bin->capacity->kind];
    const sp_list maps[] = {sp_record_list(host->type, SCALEPLAN_FIELD_LABELS),
                            sp_record_list(host->node, SCALEPLAN_FIELD_LABELS)};
    for (size_t m = 0; m < 2; m++)
        for (size_t i = 0; i < maps[m].count; i++)
            add_label(index, bin->offer, maps[m].at[i].key, maps[m].at[i].text);
    add_label(index, bin->offer, SP_ACCELERATOR_LABEL, host->accelerator);
}

/* Of any of the lists. */
static sp_eligible merged(const sp_model *model, const sp_eligible *lists, size_t count) {
    size_t total = 0;
    for (size_t l = 0; l < count; l++)
        total += lists[l].offers ? lists[l].count : MOST_MERGED + 1;
    if (count != 1 && total > MOST_MERGED)
        return (sp_eligible){0};
    return sp_eligible_union(model->arena, lists, count);
}

static sp_eligible eligible_for_condition(const catalogue *index,
                                          const scaleplan_record *condition) {
    if (sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR) != SCALEPLAN_OPERATOR_IN)
        return (sp_eligible){0};
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
    sp_eligible *lists = SP_NEW(index->model->scratch, sp_eligible, values.count);
    for (size_t v = 0; v < values.count; v++) {
        uint64_t fingerprint = label_fingerprint(key, values.at[v].text);
        size_t label = sp_names_find_bytes(&index->labels, &fingerprint, sizeof fingerprint);
        lists[v] = eligible_for(
            index->model, label < index->of_labels.count ? &index->of_labels.at[label] : NULL);
    }
    return merged(index->model, lists, values.count);
}

static sp_eligible eligible_for_selector(const catalogue *index, const scaleplan_record *demand) {
    sp_list terms = sp_record_list(demand, SCALEPLAN_FIELD_SELECTOR);
    if (!terms.count)
        return (sp_eligible){0};
    sp_eligible *lists = SP_NEW(index->model->scratch, sp_eligible, terms.count);
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        for (size_t c = 0; c < conditions.count; c++)
            lists[t] = sp_eligible_shorter(lists[t],
                                           eligible_for_condition(index, conditions.at[c].record));
    }
    return merged(index->model, lists, terms.count);
}

static sp_eligible eligible_for_rule(const catalogue *index, const sp_shape *shape) {
    sp_eligible eligible = {0};
    for (size_t m = 0; m < sp_shape_askers(shape); m++) {
        const sp_member *member = &index->model->work->members[shape->members[m]];
        if (member->count || !shape->composite)
            eligible = sp_eligible_shorter(eligible, eligible_for_selector(index, member->record));
    }
    return eligible;
}

void sp_model_add_eligible(sp_model *model) {
    const sp_vocabulary *vocabulary = model->vocabulary;
    sp_instance *instance = &model->instance;
    model->eligible = SP_NEW(model->arena, sp_eligible, instance->item_count);
    if (!instance->sparse_count && !vocabulary->label_keys.count)
        return;
    sp_mark mark = sp_arena_mark(model->scratch);
    catalogue index = {.model = model};
    index.of_resources = SP_NEW(model->scratch, holders, instance->sparse_count);
    for (size_t b = 0; b < instance->bin_count; b++)
        add_bin(&index, &instance->bins[b]);
    sp_eligible *of_rules = SP_NEW(model->scratch, sp_eligible, vocabulary->rules.count);
    for (size_t r = 0; r < vocabulary->rules.count; r++)
        of_rules[r] = eligible_for_rule(&index, vocabulary->rules.at[r]);
    for (size_t i = 0; i < instance->item_count; i++) {
        sp_item *item = &instance->items[i];
        item->eligible = of_rules[item->rule];
        for (size_t t = 0; t < item->term_count; t++)
            if (!instance->sparse_default[item->terms[t].resource])
                item->eligible = sp_eligible_shorter(
                    item->eligible,
                    eligible_for(model, &index.of_resources[item->terms[t].resource]));
        model->eligible[i] = item->eligible;
    }
    sp_arena_rewind(model->scratch, mark);
}
