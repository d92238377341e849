/* A host becomes a room: what is free there of what the items need. */
#include "base/sort.h"
#include "model/devices.h"
#include "model/vocabulary.h"

#include <string.h>

typedef struct builder {
    sp_model *model;
    const sp_host *host;
    sp_capacity capacity;
    SP_VECTOR(size_t) offered; /* resources */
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

/* Hosts of one kind admit the same items. */
static size_t kind_of(sp_model *model, const sp_host *host) {
    sp_vocabulary *vocabulary = model->vocabulary;
    uint64_t fingerprint = labels_fingerprint(vocabulary, host->node, NULL) +
                           labels_fingerprint(vocabulary, host->type, host->node);
    if (host->taints.count)
        fingerprint +=
            sp_field_fingerprint(host->taints.at->record->parent, SCALEPLAN_FIELD_TAINTS);
    for (size_t i = 0; host->accelerator && i < host->resources.count; i++) {
        const char *other = sp_accelerator_in(host->resources.at[i].key);
        if (other && host->resources.at[i].amount && strcmp(other, host->accelerator) != 0)
            fingerprint += sp_text_fingerprint(other);
    }
    size_t kind =
        sp_fingerprints_put(model->arena, &vocabulary->kind_fingerprints,
                            sp_fingerprint(fingerprint, sp_text_fingerprint(host->accelerator)));
    if (kind == vocabulary->kinds.count)
        SP_PUSH(model->arena, vocabulary->kinds, host);
    return kind;
}

static void offer(builder *build, size_t resource, sp_wide amount) {
    if (resource == SP_NONE || !amount)
        return;
    if (!build->model->vocabulary->amounts[resource])
        SP_PUSH(build->model->scratch, build->offered, resource);
    build->model->vocabulary->amounts[resource] += amount;
}

static void offer_all(builder *build, sp_list resources) {
    for (size_t i = 0; i < resources.count; i++)
        offer(build, sp_names_find(&build->model->vocabulary->resource_names, resources.at[i].key),
              resources.at[i].amount);
}

static void take_all(sp_vocabulary *vocabulary, sp_list used, int64_t times) {
    for (size_t i = 0; i < used.count; i++) {
        size_t r = sp_names_find(&vocabulary->resource_names, used.at[i].key);
        if (r != SP_NONE)
            vocabulary->amounts[r] = SP_MAX(vocabulary->amounts[r] - used.at[i].amount * times, 0);
    }
}

static void take_what_runs(builder *build) {
    sp_vocabulary *vocabulary = build->model->vocabulary;
    bool emptied = build->model->work->floors;
    take_all(vocabulary, sp_record_list(emptied ? NULL : build->host->node, SCALEPLAN_FIELD_USED),
             1);
    sp_list workloads = sp_record_list(build->host->node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t w = 0; w < workloads.count; w++) {
        const scaleplan_record *workload = workloads.at[w].record;
        int64_t copies = sp_workload_copies(workload, emptied);
        take_all(vocabulary, sp_record_list(workload, SCALEPLAN_FIELD_RESOURCES), copies);
        size_t counter = sp_names_find(&vocabulary->counters,
                                       scaleplan_record_text(workload, SCALEPLAN_FIELD_ID));
        if (counter != SP_NONE && !emptied)
            SP_PUSH(build->model->scratch, build->terms,
                    (sp_term){counter, vocabulary->sparse_default.at[counter] - copies});
    }
}

/* Where none asks for a share, only the whole devices count. */
static int64_t free_on_devices(builder *build, const sp_resource *resource,
                               sp_device_set *device_sets) {
    sp_arena *scratch = build->model->scratch;
    sp_device_list devices =
        sp_devices_of(scratch, build->host, resource->name, build->model->work->floors);
    int64_t free = (int64_t)devices.whole_count * SP_UNIT;
    if (!resource->shared)
        return free;
    int64_t *parts = SP_NEW(scratch, int64_t, devices.part_count);
    for (size_t d = 0; d < devices.part_count; d++)
        free += parts[d] = devices.free[devices.order[d]];
    device_sets[resource->device_set] =
        (sp_device_set){(int64_t)devices.whole_count, parts, devices.part_count};
    return free;
}

static void measure(builder *build) {
    sp_vocabulary *vocabulary = build->model->vocabulary;
    sp_device_set *device_sets =
        SP_NEW(build->model->scratch, sp_device_set, build->model->instance.device_set_count);
    offer_all(build, build->host->resources);
    offer_all(build, build->host->replica_resources);
    size_t implied = build->host->accelerator
                         ? sp_names_find(&vocabulary->accelerators, build->host->accelerator)
                         : SP_NONE;
    if (implied != SP_NONE && !vocabulary->amounts[implied])
        offer(build, implied, SP_UNIT);
    take_what_runs(build);
    for (size_t i = 0; i < build->offered.count; i++) {
        const sp_resource *resource = &vocabulary->resources.at[build->offered.at[i]];
        int64_t free = (int64_t)vocabulary->amounts[build->offered.at[i]];
        vocabulary->amounts[build->offered.at[i]] = 0;
        if (resource->device && free)
            free = free_on_devices(build, resource, device_sets);
        if (resource->dense != SP_NONE)
            build->capacity.free[resource->dense] = free;
        else if (free)
            SP_PUSH(build->model->scratch, build->terms, (sp_term){resource->sparse, free});
    }
    build->capacity.device_sets = device_sets;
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

static const sp_capacity *kept(sp_model *model, sp_capacity capacity) {
    sp_device_set *device_sets = SP_COPY(model->arena, sp_device_set, capacity.device_sets,
                                         model->instance.device_set_count);
    for (size_t p = 0; p < model->instance.device_set_count; p++)
        device_sets[p].parts =
            SP_COPY(model->arena, int64_t, device_sets[p].parts, device_sets[p].part_count);
    capacity.device_sets = device_sets;
    capacity.terms = SP_COPY(model->arena, sp_term, capacity.terms, capacity.term_count);
    if (capacity.domains)
        capacity.domains =
            SP_COPY(model->arena, uint64_t, capacity.domains, model->labels.count + 1);
    return SP_COPY(model->arena, sp_capacity, &capacity, 1);
}

size_t sp_model_capacity(sp_model *model, const sp_host *host, size_t node) {
    sp_vocabulary *vocabulary = model->vocabulary;
    sp_mark mark = sp_arena_mark(model->scratch);
    builder build = {.model = model, .host = host, .capacity.kind = kind_of(model, host)};
    measure(&build);
    for (size_t o = node == SP_NONE ? 0 : vocabulary->first_override[node]; o;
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
                                          capacity_fingerprint(model, &build.capacity));
    if (capacity == vocabulary->capacities.count)
        SP_PUSH(model->arena, vocabulary->capacities, kept(model, build.capacity));
    sp_arena_rewind(model->scratch, mark);
    return capacity;
}
