/* Replays a serving on a set of nodes, and takes out the copies that cannot bind. */
#include "plan/topology_binding.h"

#include "plan/trim.h"
#include "topology/replay.h"

#include <string.h>

typedef struct binder {
    sp_arena *arena;
    const sp_rules *rules;
    const sp_work *work;
    sp_bound_serving result;
    SP_VECTOR(sp_binding) bindings;
    SP_VECTOR(sp_pattern_entry *) entries; /* by binding */
} binder;

sp_fleet sp_fleet_of(const sp_planner *planner, sp_situation situation, const bool *standing_in) {
    const sp_cluster *cluster = planner->cluster;
    sp_fleet fleet = {SP_COPY(planner->arena, bool, situation.gone, cluster->replica_count),
                      SP_COPY(planner->arena, int64_t, situation.coming, cluster->type_count)};
    for (size_t r = 0; r < cluster->replica_count; r++) {
        bool stands_in = standing_in && standing_in[r];
        fleet.absent[r] |= stands_in || planner->statuses[r].like_new;
        if (stands_in)
            fleet.fresh[cluster->replicas[r].type]++;
    }
    return fleet;
}

sp_domain_counts *sp_fleet_counts(sp_arena *arena, const sp_rules *rules, sp_fleet fleet) {
    const sp_cluster *cluster = rules->cluster;
    const sp_topology *topology = rules->demands.topology;
    sp_domain_counts *counts = sp_counts_new(arena, topology);
    /* No plan terminates a host that is draining. */
    for (size_t n = 0; n < cluster->node_count; n++)
        if (cluster->nodes[n].state == SCALEPLAN_STATE_DRAINING
                ? !sp_node_is_drained_now(&cluster->nodes[n])
                : !fleet.absent[cluster->nodes[n].replica])
            sp_counts_add_node(counts, n);
    for (size_t t = 0; t < cluster->type_count; t++)
        if (fleet.fresh[t])
            sp_counts_add_hosts(
                counts, sp_site_of(topology, SP_NONE, t),
                (int64_t)SP_MIN((sp_wide)fleet.fresh[t] * cluster->types[t].hosts, SP_UNLIMITED));
    return counts;
}

static bool has_profile(const sp_work *work, const sp_host_pattern *pattern) {
    for (size_t e = 0; e < pattern->entry_count; e++)
        if (sp_shape_has_profile(work, &work->shapes[pattern->entries[e].item]))
            return true;
    return false;
}

static void copy_replicas(binder *bind, sp_batch batch) {
    size_t count = 0;
    for (size_t p = 0; p < batch.host_pattern_count; p++)
        count += has_profile(bind->work, &batch.host_patterns[p])
                     ? (size_t)batch.host_patterns[p].count
                     : 1;
    sp_host_pattern *copies = SP_NEW(bind->arena, sp_host_pattern, count);
    for (size_t p = 0, k = 0; p < batch.host_pattern_count; p++) {
        sp_host_pattern pattern = batch.host_patterns[p];
        int64_t times = has_profile(bind->work, &pattern) ? pattern.count : 1;
        for (pattern.count /= times; times; times--, k++) {
            copies[k] = pattern;
            copies[k].entries =
                SP_COPY(bind->arena, sp_pattern_entry, pattern.entries, pattern.entry_count);
        }
        bind->result.ticks += 30 + 10 * pattern.entry_count;
    }
    batch.host_patterns = copies;
    batch.host_pattern_count = count;
    SP_PUSH(bind->arena, bind->result.serving.batches, batch);
}

static void copy_batch(binder *bind, sp_batch batch) {
    int64_t times = 1;
    for (size_t p = 0; p < batch.host_pattern_count; p++)
        times = has_profile(bind->work, &batch.host_patterns[p]) ? batch.replicas : times;
    for (batch.replicas /= times; times; times--)
        copy_replicas(bind, batch);
}

/* Takes up to surplus[shape] copies of each shape out, and every entry that has none. */
static void take_out(sp_batch *batch, int64_t *surplus) {
    for (size_t p = 0; p < batch->host_pattern_count; p++) {
        sp_host_pattern *pattern = &batch->host_patterns[p];
        int64_t hosts = batch->replicas * pattern->count;
        size_t kept = 0;
        for (size_t e = 0; e < pattern->entry_count; e++) {
            sp_pattern_entry entry = pattern->entries[e];
            int64_t taken = SP_MIN(entry.count, surplus[entry.item] / hosts);
            surplus[entry.item] -= taken * hosts;
            entry.count -= taken;
            if (entry.count)
                pattern->entries[kept++] = entry;
        }
        pattern->entry_count = kept;
    }
}

/* Works out who is served, and takes out the copies of gangs that are not whole. */
static void share_copies(binder *bind, const int64_t *planned) {
    sp_serving *serving = &bind->result.serving;
    int64_t *copies = SP_NEW(bind->arena, int64_t, bind->work->shape_count);
    serving->served = SP_NEW(bind->arena, int64_t, bind->work->member_count);
    for (size_t b = 0; b < serving->batches.count; b++)
        sp_count_copies(&serving->batches.at[b], copies);
    sp_share_out(bind->work, planned, copies, serving->served);
    for (size_t s = 0; s < bind->work->shape_count; s++) {
        const sp_shape *shape = &bind->work->shapes[s];
        for (size_t m = 0; shape->composite && m < shape->member_count; m++)
            copies[s] = serving->served[shape->members[m]] ? 0 : copies[s];
        bind->result.dropped |= copies[s] != 0;
    }
    for (size_t b = serving->batches.count; b--;)
        take_out(&serving->batches.at[b], copies);
}

static void add_bindings(binder *bind, sp_pattern_entry *entry, sp_location where) {
    const sp_shape *shape = &bind->work->shapes[entry->item];
    for (size_t m = 0; m < sp_shape_askers(shape); m++) {
        const sp_member *member = &bind->work->members[shape->members[m]];
        if (!member->profile)
            continue;
        SP_PUSH(bind->arena, bind->bindings,
                (sp_binding){member->profile, where, shape->priority,
                             shape->composite ? member->count : entry->count, 0});
        SP_PUSH(bind->arena, bind->entries, entry);
    }
}

/* Returns whether a gang lost a copy, so that the rest of it must go too. */
static bool replay(binder *bind, sp_fleet fleet) {
    const sp_topology *topology = bind->work->topology;
    const sp_serving *serving = &bind->result.serving;
    size_t next_host = bind->rules->cluster->node_count;
    bind->bindings.count = bind->entries.count = 0;
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        for (size_t p = 0; p < batch->host_pattern_count; p++, next_host++) {
            sp_host_pattern *pattern = &batch->host_patterns[p];
            sp_location where = {sp_site_of(topology, pattern->node, batch->type),
                                 pattern->node == SP_NONE ? next_host : pattern->node};
            for (size_t e = 0; e < pattern->entry_count; e++)
                add_bindings(bind, &pattern->entries[e], where);
        }
    }
    bind->result.counts = sp_fleet_counts(bind->arena, bind->rules, fleet);
    uint64_t checks = sp_replay(bind->arena, topology, bind->result.counts, bind->bindings.at,
                                bind->bindings.count);
    bind->result.ticks += 500 + 50 * (checks + topology->residents.count) +
                          200 * bind->bindings.count + 2 * bind->rules->cluster->type_count;
    bool of_gang = false;
    for (size_t b = 0; b < bind->bindings.count; b++) {
        sp_binding binding = bind->bindings.at[b];
        const sp_shape *shape = &bind->work->shapes[bind->entries.at[b]->item];
        if (binding.bound == binding.count)
            continue;
        bind->entries.at[b]->count = shape->composite ? 0 : binding.bound;
        bind->result.dropped = true;
        of_gang |= shape->of_gangs;
    }
    return of_gang;
}

sp_bound_serving sp_bind(sp_arena *arena, const sp_rules *rules, sp_fleet fleet,
                         const sp_serving *serving) {
    binder bind = {.arena = arena, .rules = rules, .work = &rules->demands};
    for (size_t b = 0; b < serving->batches.count; b++)
        copy_batch(&bind, serving->batches.at[b]);
    share_copies(&bind, serving->served);
    for (bool again = true; again;) {
        again = replay(&bind, fleet);
        if (bind.result.dropped)
            share_copies(&bind, serving->served);
    }
    return bind.result;
}

void sp_drop_empty_batches(sp_serving *serving) {
    size_t kept = 0;
    for (size_t b = 0; b < serving->batches.count; b++) {
        size_t entries = 0;
        for (size_t p = 0; p < serving->batches.at[b].host_pattern_count; p++)
            entries += serving->batches.at[b].host_patterns[p].entry_count;
        if (entries)
            serving->batches.at[kept++] = serving->batches.at[b];
    }
    serving->batches.count = kept;
}

const sp_outcome *sp_bind_outcome(sp_planner *planner, sp_fleet fleet, const sp_outcome *outcome) {
    sp_mark mark = sp_arena_mark(planner->scratch);
    bool dropped = sp_bind(planner->scratch, planner->rules, fleet, &outcome->demands).dropped;
    sp_arena_rewind(planner->scratch, mark);
    if (!dropped)
        return outcome;
    sp_outcome *less = SP_COPY(planner->arena, sp_outcome, outcome, 1);
    less->demands = sp_bind(planner->arena, planner->rules, fleet, &outcome->demands).serving;
    sp_drop_empty_batches(&less->demands);
    size_t before_demands = 1 + planner->rules->floors.shape_count;
    less->missing = SP_NEW(planner->arena, int64_t, planner->level_count);
    memcpy(less->missing, outcome->missing, before_demands * sizeof *less->missing);
    sp_count_missing(&planner->rules->demands, less->demands.served,
                     less->missing + before_demands);
    less->complete = false;
    less->bound = -1;
    return less;
}
