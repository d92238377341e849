/* The hosts of a serving one by one, and copies added to them. */
#include "base/sort.h"
#include "plan/stage.h"
#include "plan/topology_repair_state.h"

#include <string.h>

bool sp_repair_may_place(const sp_work *work, size_t shape) {
    const sp_shape *own = &work->shapes[shape];
    const sp_gang *gang = own->gang == SP_NONE ? NULL : &work->gangs[own->gang];
    if (!gang || gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK)
        return true;
    return !gang->within_replica &&
           !(gang->label && sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED).count);
}

static const sp_host *host_of(const sp_repair_state *repair, const sp_batch *batch,
                              const sp_host_pattern *pattern) {
    if (batch->type == SP_NONE)
        return &repair->cluster->nodes[pattern->node].host;
    const sp_type *type = &repair->cluster->types[batch->type];
    return pattern->first_host || type->hosts == 1 ? &type->first_host : &type->other_host;
}

/* The domain that the shape's gang would have on that host; 0 if it needs none. */
static uint64_t domain_for(const sp_repair_state *repair, size_t shape, const sp_host *host) {
    size_t gang = repair->work->shapes[shape].gang;
    const char *label = gang == SP_NONE ? NULL : repair->work->gangs[gang].label;
    return label ? sp_label_domain(host, label) : 0;
}

bool sp_repair_suits_gang(const sp_repair_state *repair, size_t shape, const sp_host *host) {
    size_t gang = repair->work->shapes[shape].gang;
    return gang == SP_NONE || !repair->gang_domain[gang] ||
           repair->gang_domain[gang] == domain_for(repair, shape, host);
}

static void note_gang_domain(sp_repair_state *repair, size_t shape, const sp_host *host) {
    if (repair->work->shapes[shape].gang != SP_NONE)
        repair->gang_domain[repair->work->shapes[shape].gang] = domain_for(repair, shape, host);
}

/* ---- Hosts ---- */

static size_t bin_of(const sp_repair_state *repair, const sp_batch *batch,
                     const sp_host_pattern *pattern) {
    if (batch->type == SP_NONE)
        return repair->map->bin_of[pattern->node];
    const sp_offer *offer = &repair->packer->instance->offers[repair->map->offer_of[batch->type]];
    return offer->first_bin + (pattern->first_host ? 0 : offer->bin_count - 1);
}

static void add_host(sp_repair_state *repair, size_t b, sp_host_pattern *pattern) {
    const sp_batch *batch = &repair->serving.batches.at[b];
    const sp_instance *instance = repair->packer->instance;
    sp_repair_host own = {.batch = b, .bin = bin_of(repair, batch, pattern), .pattern = pattern};
    own.where = (sp_location){sp_site_of(repair->map->topology, pattern->node, batch->type),
                              batch->type == SP_NONE ? pattern->node : repair->next_host};
    repair->next_host++;
    memcpy(own.free, instance->bins[own.bin].capacity->free, sizeof own.free);
    for (size_t e = 0; e < pattern->entry_count; e++) {
        sp_pattern_entry entry = pattern->entries[e];
        for (size_t d = 0; d < instance->dense_count; d++)
            own.free[d] -= instance->items[entry.item].need[d] * entry.count;
        repair->left[entry.item] -= entry.count * pattern->count * batch->replicas;
        note_gang_domain(repair, entry.item, host_of(repair, batch, pattern));
    }
    repair->packer->ticks += 30 + 10 * pattern->entry_count;
    if (batch->replicas == 1 && pattern->count == 1)
        SP_PUSH(repair->arena, repair->hosts, own);
}

/* One replica of the batch with a pattern for each host, as far as SP_MOST_TRIED_HOSTS. */
static sp_batch host_by_host(const sp_capacity_map *map, sp_arena *arena, sp_batch batch) {
    int64_t left = map->model->rules->cluster->types[batch.type].hosts;
    SP_VECTOR(sp_host_pattern) patterns = {0};
    sp_host_pattern empty = {.node = SP_NONE, .count = 1};
    for (size_t p = 0; p < batch.host_pattern_count; p++)
        left -= batch.host_patterns[p].count;
    bool lacks_first = map->model->instance.offers[map->offer_of[batch.type]].bin_count > 1 &&
                       !(batch.host_pattern_count && batch.host_patterns->first_host);
    /* A packing of less work may not have told the first host apart, and have used every host. */
    bool promotes = lacks_first && !left;
    if (lacks_first) {
        sp_host_pattern first = promotes ? *batch.host_patterns : empty;
        first.first_host = true;
        first.count = 1;
        SP_PUSH(arena, patterns, first);
        left -= !promotes;
    }
    for (size_t p = 0; p < batch.host_pattern_count; p++) {
        sp_host_pattern pattern = batch.host_patterns[p];
        pattern.count -= promotes && !p;
        int64_t times = pattern.count <= SP_MOST_TRIED_HOSTS ? pattern.count : 1;
        for (pattern.count /= SP_MAX(times, 1); times; times--)
            SP_PUSH(arena, patterns, pattern);
    }
    for (; left > 0 && patterns.count < SP_MOST_TRIED_HOSTS; left--)
        SP_PUSH(arena, patterns, empty);
    return (sp_batch){batch.type, 1, batch.priority, patterns.at, patterns.count};
}

void sp_repair_separate_hosts(sp_repair_state *repair) {
    sp_serving given = repair->serving;
    repair->serving = (sp_serving){0};
    for (size_t b = 0; b < given.batches.count; b++) {
        sp_batch batch = given.batches.at[b];
        int64_t times = 1;
        if (batch.type != SP_NONE &&
            (batch.replicas == 1 ||
             (int64_t)repair->serving.batches.count + batch.replicas <= SP_REPAIR_LAUNCHES / 4)) {
            times = batch.replicas;
            batch = host_by_host(repair->map, repair->arena, batch);
        }
        for (; times; times--)
            SP_PUSH(repair->arena, repair->serving.batches, batch);
    }
}

sp_repair_host *sp_repair_add_batch(sp_repair_state *repair, size_t node, size_t type) {
    sp_host_pattern alone = {.node = node, .count = 1};
    sp_batch batch =
        type == SP_NONE
            ? (sp_batch){type, 1, 0, SP_COPY(repair->arena, sp_host_pattern, &alone, 1), 1}
            : host_by_host(repair->map, repair->arena, (sp_batch){.type = type});
    SP_PUSH(repair->arena, repair->serving.batches, batch);
    for (size_t p = 0; p < batch.host_pattern_count; p++)
        add_host(repair, repair->serving.batches.count - 1, &batch.host_patterns[p]);
    return &repair->hosts.at[repair->hosts.count - batch.host_pattern_count];
}

static int in_filling_order(const void *context, size_t a, size_t b) {
    const sp_repair_state *repair = context;
    const sp_repair_host *hosts = repair->hosts.at;
    bool a_free = hosts[a].pattern->node != SP_NONE, b_free = hosts[b].pattern->node != SP_NONE;
    if (a_free != b_free)
        return a_free ? -1 : 1;
    return a_free ? SP_ORDER(hosts[a].bin, hosts[b].bin) : 0;
}

void sp_repair_list_hosts(sp_repair_state *repair) {
    const sp_cluster *cluster = repair->cluster;
    bool *listed = SP_NEW(repair->arena, bool, cluster->node_count);
    repair->hosts.count = 0;
    repair->full = SP_NEW(repair->arena, size_t, repair->work->shape_count);
    repair->next_host = cluster->node_count;
    repair->gang_domain = SP_NEW(repair->arena, uint64_t, repair->work->gang_count);
    for (size_t s = 0; s < repair->work->shape_count; s++)
        repair->left[s] = repair->work->shapes[s].count;
    for (size_t b = 0; b < repair->serving.batches.count; b++) {
        const sp_batch *batch = &repair->serving.batches.at[b];
        for (size_t p = 0; p < batch->host_pattern_count; p++)
            add_host(repair, b, &batch->host_patterns[p]);
        if (batch->type == SP_NONE)
            listed[batch->host_patterns->node] = true;
    }
    for (size_t k = 0; k < cluster->replica_count; k++) {
        const sp_replica *replica = &cluster->replicas[repair->repairer->supply->replica_order[k]];
        for (const size_t *n = replica->nodes; n < replica->nodes + replica->node_count; n++)
            if (!listed[*n] && repair->map->bin_of[*n] != SP_NONE)
                sp_repair_add_batch(repair, *n, SP_NONE);
    }
    const size_t *order = sp_sorted(repair->arena, repair->hosts.count, in_filling_order, repair);
    const sp_repair_host *unsorted =
        SP_COPY(repair->arena, sp_repair_host, repair->hosts.at, repair->hosts.count);
    for (size_t k = 0; k < repair->hosts.count; k++)
        repair->hosts.at[k] = unsorted[order[k]];
}

bool sp_repair_holds(const sp_repair_state *repair, size_t bin, const sp_host_pattern *pattern) {
    return sp_open_bin_hold(&repair->packer->open_bin, bin, pattern->entries,
                            pattern->entry_count) == SP_FITS;
}

void sp_repair_take_open_bin(sp_repair_state *repair, sp_repair_host *own) {
    const sp_host *host = host_of(repair, &repair->serving.batches.at[own->batch], own->pattern);
    const sp_pattern *filled = sp_open_bin_pattern(&repair->packer->open_bin, repair->arena);
    sp_host_pattern pattern =
        sp_host_pattern_of(repair->map->model, repair->arena, filled, host, own->pattern->node);
    pattern.first_host = own->pattern->first_host;
    *own->pattern = pattern;
    memcpy(own->free, filled->free, sizeof own->free);
    own->changed = true;
}

/* ---- Adding copies ---- */

static void unbind_members(sp_repair_state *repair, const sp_shape *shape, size_t count,
                           sp_location where) {
    for (size_t m = 0; m < count; m++) {
        const sp_member *member = &repair->work->members[shape->members[m]];
        if (member->profile)
            sp_counts_bind(repair->counts, member->profile, where,
                           shape->composite ? -member->count : -1);
    }
}

/* Binds one copy of the shape, which may be a whole gang, or else changes nothing. */
static bool bind_copy(sp_repair_state *repair, const sp_shape *shape, sp_location where) {
    for (size_t m = 0; m < sp_shape_askers(shape); m++) {
        const sp_member *member = &repair->work->members[shape->members[m]];
        for (int64_t c = 0; member->profile && c < (shape->composite ? member->count : 1); c++) {
            repair->packer->ticks += 60;
            if (sp_counts_refusal(repair->counts, member->profile, where)) {
                if (c)
                    sp_counts_bind(repair->counts, member->profile, where, -c);
                unbind_members(repair, shape, m, where);
                return false;
            }
            sp_counts_bind(repair->counts, member->profile, where, 1);
        }
    }
    return true;
}

bool sp_repair_would_pass(sp_repair_state *repair, const sp_shape *shape, sp_location where) {
    const sp_profile *profile = repair->work->members[shape->members[0]].profile;
    repair->packer->ticks += 30;
    if (!shape->composite)
        return !profile || !sp_counts_refusal(repair->counts, profile, where);
    bool passes = bind_copy(repair, shape, where);
    if (passes)
        unbind_members(repair, shape, shape->member_count, where);
    return passes;
}

bool sp_repair_admits(const sp_repair_state *repair, const sp_repair_host *own, size_t shape) {
    const sp_instance *instance = repair->packer->instance;
    size_t node = own->pattern->node;
    repair->packer->ticks += 4;
    return sp_dense_fits(instance, instance->items[shape].need, own->free) &&
           sp_bin_admits(instance, &instance->bins[own->bin], &instance->items[shape]) &&
           (node == SP_NONE ||
            sp_usage_may_keep(&repair->usage, repair->cluster->nodes[node].replica));
}

int64_t sp_repair_add_copies(sp_repair_state *repair, sp_repair_host *own, size_t shape,
                             int64_t most) {
    const sp_shape *kind = &repair->work->shapes[shape];
    size_t node = own->pattern->node;
    if (!sp_repair_admits(repair, own, shape))
        return 0;
    const sp_host *host = host_of(repair, &repair->serving.batches.at[own->batch], own->pattern);
    bool checked = sp_shape_has_profile(repair->work, kind);
    if (!sp_repair_suits_gang(repair, shape, host) ||
        !sp_repair_would_pass(repair, kind, own->where) ||
        !sp_repair_holds(repair, own->bin, own->pattern))
        return 0;
    int64_t added = checked ? 0 : sp_open_bin_add(&repair->packer->open_bin, shape, most);
    while (checked && added < most && (!added || sp_repair_would_pass(repair, kind, own->where)) &&
           sp_open_bin_add(&repair->packer->open_bin, shape, 1))
        added += bind_copy(repair, kind, own->where);
    if (!added)
        return 0;
    sp_repair_take_open_bin(repair, own);
    note_gang_domain(repair, shape, host);
    repair->left[shape] -= added;
    size_t replica = node == SP_NONE ? SP_NONE : repair->cluster->nodes[node].replica;
    if (replica != SP_NONE && repair->repairer->supply->roles[replica] == SP_RELEASABLE) {
        repair->needs_replay |= !repair->usage.kept[replica];
        sp_usage_keep(&repair->usage, replica);
    }
    return added;
}

bool sp_repair_remove_copy(sp_repair_state *repair, sp_repair_host *own, size_t shape) {
    sp_host_pattern less = *own->pattern;
    size_t e = 0;
    while (e < less.entry_count && less.entries[e].item != shape)
        e++;
    if (e == less.entry_count)
        return false;
    less.entries = SP_COPY(repair->arena, sp_pattern_entry, less.entries, less.entry_count);
    if (!--less.entries[e].count)
        less.entries[e] = less.entries[--less.entry_count];
    if (!sp_repair_holds(repair, own->bin, &less))
        return false;
    sp_repair_take_open_bin(repair, own);
    unbind_members(repair, &repair->work->shapes[shape], 1, own->where);
    repair->left[shape]++;
    repair->needs_replay = true;
    return true;
}
