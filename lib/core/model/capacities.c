/* A host's residual capacity, cut down to what the items need. */
#include "base/sort.h"
#include "model/builder.h"

#include <string.h>

typedef struct builder {
    sp_model *model;
    sp_capacity capacity;
    SP_VECTOR(sp_term) terms;
} builder;

static uint64_t labels_fingerprint(const sp_vocabulary *vocabulary, const scaleplan_record *record,
                                   const scaleplan_record *overriding) {
    sp_list labels = sp_record_list(record, SCALEPLAN_FIELD_LABELS);
    sp_list overrides = sp_record_list(overriding, SCALEPLAN_FIELD_LABELS);
    uint64_t fingerprint = 0;
    for (size_t i = 0; vocabulary->label_keys.count && i < labels.count; i++)
        if (sp_names_find(&vocabulary->label_keys, labels.at[i].key) != SP_NONE &&
            !sp_list_find(overrides, labels.at[i].key))
            fingerprint += sp_fingerprint(sp_text_fingerprint(labels.at[i].key),
                                          sp_text_fingerprint(labels.at[i].text));
    return fingerprint;
}

/* Hosts of one kind admit the same items. Kinds are coarser than classes, which also follow work
 * that the model leaves out. */
static size_t kind_of(sp_model *model, size_t host_class) {
    sp_vocabulary *vocabulary = model->vocabulary;
    if (vocabulary->kind_of[host_class])
        return vocabulary->kind_of[host_class] - 1;
    const sp_host *host = model->rules->classes->list.at[host_class].host;
    uint64_t fingerprint = labels_fingerprint(vocabulary, host->node, NULL) +
                           labels_fingerprint(vocabulary, host->type, host->node);
    if (model->work->declines)
        fingerprint += sp_field_fingerprint(host->type, SCALEPLAN_FIELD_NAME);
    if (host->taints.count)
        fingerprint +=
            sp_field_fingerprint(host->taints.at->record->parent, SCALEPLAN_FIELD_TAINTS);
    for (size_t i = 0; host->accelerator && i < host->resources.count; i++) {
        const char *other = sp_accelerator_in(host->resources.at[i].key);
        if (other && host->resources.at[i].amount && strcmp(other, host->accelerator) != 0)
            fingerprint += sp_text_fingerprint(other);
    }
    const sp_topology *topology = model->work->topology;
    if (topology)
        fingerprint = sp_fingerprint(fingerprint, topology->site_of[host_class]);
    size_t kind =
        sp_fingerprints_put(model->arena, &vocabulary->kind_fingerprints,
                            sp_fingerprint(fingerprint, sp_text_fingerprint(host->accelerator)));
    if (topology && kind == vocabulary->kinds.count)
        SP_PUSH(model->arena, vocabulary->kind_sites, topology->site_of[host_class]);
    if (kind == vocabulary->kinds.count)
        SP_PUSH(model->arena, vocabulary->kinds, host);
    vocabulary->kind_of[host_class] = kind + 1;
    return kind;
}

/* Workloads count toward the max_per_node of work with their id. */
static void count_workloads(builder *build, const scaleplan_record *node) {
    const sp_vocabulary *vocabulary = build->model->vocabulary;
    sp_list workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t w = 0; w < workloads.count; w++) {
        const scaleplan_record *workload = workloads.at[w].record;
        size_t counter = sp_names_find(&vocabulary->counters,
                                       scaleplan_record_text(workload, SCALEPLAN_FIELD_ID));
        if (counter != SP_NONE)
            SP_PUSH(build->model->scratch, build->terms,
                    (sp_term){counter, vocabulary->sparse_default.at[counter] -
                                           sp_record_integer(workload, SCALEPLAN_FIELD_COUNT)});
    }
}

static void measure(builder *build, sp_residual residual) {
    sp_model *model = build->model;
    sp_device_set *sets = SP_NEW(model->scratch, sp_device_set, model->instance.device_set_count);
    for (const sp_free *free = residual.at; free < SP_END(residual); free++) {
        const sp_resource *resource = &model->vocabulary->resources[free->resource];
        if (!resource->askers)
            continue;
        int64_t amount = free->amount;
        /* Where none asks for a share, only the whole devices count. */
        if (resource->shared)
            sets[resource->device_set] =
                (sp_device_set){amount / SP_UNIT, free->parts, free->part_count};
        for (size_t d = 0; resource->shared && d < free->part_count; d++)
            amount += free->parts[d];
        if (resource->dense != SP_NONE)
            build->capacity.free[resource->dense] = amount;
        else if (amount)
            SP_PUSH(model->scratch, build->terms, (sp_term){resource->sparse, amount});
    }
    build->capacity.device_sets = sets;
}

/* Each term of a counter has taken its own part from the usual amount. */
static void merge_terms(builder *build) {
    const int64_t *usual = build->model->vocabulary->sparse_default.at;
    const size_t *order =
        sp_sorted(build->model->scratch, build->terms.count, sp_term_order, build->terms.at);
    sp_term *merged = SP_NEW(build->model->scratch, sp_term, build->terms.count);
    size_t count = 0;
    for (size_t k = 0; k < build->terms.count; k++) {
        sp_term term = build->terms.at[order[k]];
        if (count && merged[count - 1].resource == term.resource)
            term.amount += merged[--count].amount - usual[term.resource];
        merged[count++] = (sp_term){term.resource, SP_MAX(term.amount, 0)};
    }
    build->capacity.terms = merged;
    build->capacity.term_count = count;
}

static uint64_t capacity_fingerprint(const sp_model *model, const sp_capacity *capacity) {
    uint64_t fingerprint =
        sp_hash(capacity->kind, capacity->free, model->instance.dense_count * sizeof(int64_t));
    fingerprint = sp_hash(fingerprint, capacity->terms, capacity->term_count * sizeof(sp_term));
    for (size_t p = 0; p < model->instance.device_set_count; p++)
        fingerprint = sp_hash(fingerprint, capacity->device_sets[p].parts,
                              capacity->device_sets[p].part_count * sizeof(int64_t));
    for (size_t key = 1; capacity->domains && key <= model->labels.count; key++)
        fingerprint = sp_fingerprint(fingerprint, capacity->domains[key]);
    return fingerprint;
}

/* While no terms stand for the rules on key `node`, this keeps apart the nodes that they tell
 * apart. */
static uint64_t residents_fingerprint(const sp_model *model, size_t node) {
    const sp_topology *topology = model->work->topology;
    uint64_t fingerprint = 0;
    if (!topology || model->work->levels || node == SP_NONE)
        return 0;
    for (size_t r = topology->first_resident[node]; r < topology->first_resident[node + 1]; r++) {
        const sp_resident *resident = &topology->residents.at[r];
        if (sp_tally_scope(topology, resident->tally)->by_node)
            fingerprint +=
                topology->tallies.at[resident->tally].fingerprint * (uint64_t)resident->count;
    }
    return fingerprint;
}

static const sp_capacity *kept(sp_model *model, sp_capacity capacity) {
    capacity.device_sets = SP_COPY(model->arena, sp_device_set, capacity.device_sets,
                                   model->instance.device_set_count);
    capacity.terms = SP_COPY(model->arena, sp_term, capacity.terms, capacity.term_count);
    if (capacity.domains)
        capacity.domains =
            SP_COPY(model->arena, uint64_t, capacity.domains, model->labels.count + 1);
    return SP_COPY(model->arena, sp_capacity, &capacity, 1);
}

size_t sp_model_capacity(sp_model *model, sp_host_id id) {
    sp_vocabulary *vocabulary = model->vocabulary;
    const sp_host *host = sp_host_at(model->rules->cluster, id);
    sp_mark mark = sp_arena_mark(model->scratch);
    builder build = {.model = model};
    build.capacity.kind = kind_of(model, sp_class_of(model->rules->classes, id.node, id.type));
    measure(&build, sp_residual_of(model->rules->residuals, id, model->work->floors));
    if (vocabulary->counters.count && !model->work->floors)
        count_workloads(&build, host->node);
    for (size_t o = id.node == SP_NONE ? 0 : vocabulary->first_override[id.node]; o;
         o = vocabulary->overrides.at[o - 1].next)
        SP_PUSH(model->scratch, build.terms, vocabulary->overrides.at[o - 1].term);
    merge_terms(&build);
    if (model->labels.count) {
        uint64_t *domains = SP_NEW(model->scratch, uint64_t, model->labels.count + 1);
        for (size_t l = 0; l < model->labels.count; l++)
            domains[l + 1] = sp_label_domain(host, model->labels.at[l]);
        build.capacity.domains = domains;
    }
    size_t capacity = sp_fingerprints_put(model->arena, &vocabulary->capacity_fingerprints,
                                          capacity_fingerprint(model, &build.capacity) +
                                              residents_fingerprint(model, id.node));
    if (capacity == vocabulary->capacities.count)
        SP_PUSH(model->arena, vocabulary->capacities, kept(model, build.capacity));
    sp_arena_rewind(model->scratch, mark);
    return capacity;
}
