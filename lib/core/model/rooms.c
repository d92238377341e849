/* A host becomes a room: what is free there of what the items need. */
#include "base/sort.h"
#include "model/devices.h"
#include "model/vocabulary.h"

#include <string.h>

typedef struct builder {
    sp_model *model;
    const sp_host *host;
    sp_room room;
    SP_VECTOR(size_t) offered; /* resources */
    SP_VECTOR(sp_term) terms;
} builder;

static uint64_t labels_print(const sp_vocabulary *vocabulary, const scaleplan_record *record,
                             const scaleplan_record *overriding) {
    sp_list labels = sp_record_list(record, SCALEPLAN_FIELD_LABELS);
    sp_list overrides = sp_record_list(overriding, SCALEPLAN_FIELD_LABELS);
    uint64_t print = 0;
    for (size_t i = 0; vocabulary->label_keys.count && i < labels.count; i++)
        if (sp_names_find(&vocabulary->label_keys, labels.at[i].key) != SP_NONE &&
            !sp_list_find(overrides, labels.at[i].key))
            print += sp_print(sp_text_print(labels.at[i].key), sp_text_print(labels.at[i].text));
    return print;
}

/* Hosts of one kind admit the same items. */
static size_t kind_of(sp_model *model, const sp_host *host) {
    sp_vocabulary *vocabulary = model->vocabulary;
    uint64_t print = labels_print(vocabulary, host->node, NULL) +
                     labels_print(vocabulary, host->type, host->node);
    if (host->taints.count)
        print += sp_field_print(host->taints.at->record->parent, SCALEPLAN_FIELD_TAINTS);
    for (size_t i = 0; host->accelerator && i < host->resources.count; i++) {
        const char *other = sp_accelerator_in(host->resources.at[i].key);
        if (other && host->resources.at[i].amount && strcmp(other, host->accelerator) != 0)
            print += sp_text_print(other);
    }
    size_t kind = sp_prints_put(model->arena, &vocabulary->kind_prints,
                                sp_print(print, sp_text_print(host->accelerator)));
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
static int64_t free_on_devices(builder *build, const sp_resource *resource, sp_pool *pools) {
    sp_arena *scratch = build->model->scratch;
    sp_device_list devices =
        sp_devices_of(scratch, build->host, resource->name, build->model->work->floors);
    int64_t free = (int64_t)devices.whole_count * SP_UNIT;
    if (!resource->shared)
        return free;
    int64_t *parts = SP_NEW(scratch, int64_t, devices.part_count);
    for (size_t d = 0; d < devices.part_count; d++)
        free += parts[d] = devices.free[devices.order[d]];
    pools[resource->pool] = (sp_pool){(int64_t)devices.whole_count, parts, devices.part_count};
    return free;
}

static void measure(builder *build) {
    sp_vocabulary *vocabulary = build->model->vocabulary;
    sp_pool *pools = SP_NEW(build->model->scratch, sp_pool, build->model->instance.pool_count);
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
            free = free_on_devices(build, resource, pools);
        if (resource->dense != SP_NONE)
            build->room.free[resource->dense] = free;
        else if (free)
            SP_PUSH(build->model->scratch, build->terms, (sp_term){resource->sparse, free});
    }
    build->room.pools = pools;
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
    build->room.terms = merged;
    build->room.term_count = count;
}

static uint64_t room_print(const sp_model *model, const sp_room *room) {
    uint64_t print = sp_hash(room->kind, room->free, model->instance.dense_count * sizeof(int64_t));
    print = sp_hash(print, room->terms, room->term_count * sizeof(sp_term));
    for (size_t p = 0; p < model->instance.pool_count; p++)
        print = sp_hash(print, room->pools[p].parts, room->pools[p].part_count * sizeof(int64_t));
    for (size_t key = 1; room->domains && key <= model->labels.count; key++)
        print = sp_print(print, room->domains[key]);
    return print;
}

static const sp_room *kept(sp_model *model, sp_room room) {
    sp_pool *pools = SP_COPY(model->arena, sp_pool, room.pools, model->instance.pool_count);
    for (size_t p = 0; p < model->instance.pool_count; p++)
        pools[p].parts = SP_COPY(model->arena, int64_t, pools[p].parts, pools[p].part_count);
    room.pools = pools;
    room.terms = SP_COPY(model->arena, sp_term, room.terms, room.term_count);
    if (room.domains)
        room.domains = SP_COPY(model->arena, uint64_t, room.domains, model->labels.count + 1);
    return SP_COPY(model->arena, sp_room, &room, 1);
}

size_t sp_model_room(sp_model *model, const sp_host *host, size_t node) {
    sp_vocabulary *vocabulary = model->vocabulary;
    sp_mark mark = sp_arena_mark(model->scratch);
    builder build = {.model = model, .host = host, .room.kind = kind_of(model, host)};
    measure(&build);
    for (size_t o = node == SP_NONE ? 0 : vocabulary->first_override[node]; o;
         o = vocabulary->overrides.at[o - 1].next)
        SP_PUSH(model->scratch, build.terms, vocabulary->overrides.at[o - 1].term);
    merge_terms(&build);
    if (model->labels.count) {
        uint64_t *domains = SP_NEW(model->scratch, uint64_t, model->labels.count + 1);
        for (size_t l = 0; l < model->labels.count; l++)
            domains[l + 1] = sp_label_domain(host, model->labels.at[l]);
        build.room.domains = domains;
    }
    size_t room =
        sp_prints_put(model->arena, &vocabulary->room_prints, room_print(model, &build.room));
    if (room == vocabulary->rooms.count)
        SP_PUSH(model->arena, vocabulary->rooms, kept(model, build.room));
    sp_arena_rewind(model->scratch, mark);
    return room;
}
