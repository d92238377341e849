/* Each copy that is added passes its checks at that moment, so the result is valid for as long as
 * the nodes stay the same. Where they change, it is replayed and topped up again. */
#include "pack/tuning.h"
#include "plan/topology_repair_state.h"
#include "plan/trim.h"

static bool admits_all(const sp_repair_state *repair, const sp_repair_host *own, size_t type,
                       size_t bin) {
    const sp_instance *instance = repair->packer->instance;
    for (size_t e = 0; e < own->pattern->entry_count; e++) {
        size_t shape = own->pattern->entries[e].item;
        if (!sp_bin_admits(instance, &instance->bins[bin], &instance->items[shape]) ||
            !sp_repair_suits_gang(repair, shape, &repair->cluster->types[type].first_host))
            return false;
    }
    return true;
}

/* To the cheapest type on the same site, which no rule can tell from this one. */
static void downsize(sp_repair_state *repair, sp_repair_host *own) {
    const sp_model *model = repair->map->model;
    const sp_instance *instance = &model->instance;
    sp_batch *batch = &repair->serving.batches.at[own->batch];
    if (!own->pattern->entry_count || batch->type == SP_NONE ||
        repair->cluster->types[batch->type].hosts > 1 ||
        repair->usage.used[batch->type] <= repair->repairer->supply->coming[batch->type])
        return;
    int64_t used[SP_DENSE];
    for (size_t d = 0; d < instance->dense_count; d++)
        used[d] = instance->bins[own->bin].capacity->free[d] - own->free[d];
    sp_usage_use(&repair->usage, batch->type, -1);
    for (size_t o = 0, end = repair->map->offer_of[batch->type]; o < end; o++) {
        size_t t = model->origins[o].type, bin = instance->offers[o].first_bin;
        repair->packer->ticks += 3;
        if (model->origins[o].role != SP_LAUNCHABLE || repair->cluster->types[t].hosts > 1 ||
            !sp_dense_fits(instance, used, instance->bins[bin].capacity->free) ||
            sp_model_site(model, bin) != own->where.site || !sp_usage_may_use(&repair->usage, t) ||
            !admits_all(repair, own, t, bin) || !sp_repair_holds(repair, bin, own->pattern))
            continue;
        batch->type = t;
        own->bin = bin;
        sp_repair_take_open_bin(repair, own);
        break;
    }
    sp_usage_use(&repair->usage, batch->type, 1);
}

/* Whether a replay may yet move copies here, to level a spread over nodes. */
static bool is_levelled(const sp_repair_state *repair, const sp_repair_host *own) {
    for (size_t e = 0; e < own->pattern->entry_count; e++)
        if (repair->levels[own->pattern->entries[e].item])
            return true;
    return false;
}

static int64_t priority_of(const sp_work *work, const sp_batch *batch) {
    int64_t priority = INT64_MIN;
    for (size_t p = 0; p < batch->host_pattern_count; p++)
        for (size_t e = 0; e < batch->host_patterns[p].entry_count; e++)
            priority =
                SP_MAX(priority, work->shapes[batch->host_patterns[p].entries[e].item].priority);
    return priority;
}

/* Gives up launches that are empty, or hold only work that nothing is launched for. */
static void drop_needless(sp_repair_state *repair) {
    for (size_t b = 0; b < repair->serving.batches.count; b++) {
        sp_batch *batch = &repair->serving.batches.at[b];
        if (batch->type == SP_NONE)
            continue;
        batch->priority = priority_of(repair->work, batch);
        int64_t launched =
            repair->usage.used[batch->type] - repair->repairer->supply->coming[batch->type];
        if (batch->priority == INT64_MIN ||
            (batch->priority < repair->work->min_priority && launched >= batch->replicas)) {
            sp_usage_use(&repair->usage, batch->type, -batch->replicas);
            batch->host_pattern_count = 0;
            repair->needs_replay |= launched > 0;
        }
    }
    sp_drop_empty_batches(&repair->serving);
}

/* Returns whether every gang that has copies is whole. The others are not tried again. */
static bool count_served(sp_repair_state *repair) {
    const sp_work *work = repair->work;
    int64_t *copies = SP_NEW(repair->arena, int64_t, work->shape_count);
    for (size_t b = 0; b < repair->serving.batches.count; b++)
        sp_count_copies(&repair->serving.batches.at[b], copies);
    repair->serving.served = SP_NEW(repair->arena, int64_t, work->member_count);
    sp_share_out(work, repair->repairer->counts, copies, repair->serving.served);
    bool whole = true;
    for (size_t m = 0; m < work->member_count; m++) {
        const sp_member *member = &work->members[m];
        if (member->gang == SP_NONE || member->shape == SP_NONE || !copies[member->shape])
            continue;
        repair->given_up[member->gang] = true;
        whole = false;
    }
    return whole;
}

/* Returns whether all could bind. */
static bool bind_all(sp_repair_state *repair) {
    const sp_supply *supply = repair->repairer->supply;
    repair->serving.served = repair->repairer->counts;
    sp_bound_serving bound =
        sp_bind(repair->arena, supply->rules, sp_fleet_for(repair->arena, supply, &repair->serving),
                &repair->serving);
    repair->packer->ticks += bound.ticks;
    repair->serving = bound.serving;
    repair->counts = bound.counts;
    repair->usage = sp_usage_of(repair->arena, supply, &repair->serving);
    repair->needs_replay = false;
    return !bound.dropped;
}

sp_repair_state sp_repair_open(const sp_repairer *repairer, sp_arena *arena,
                               const sp_serving *serving, sp_repair_style style, bool *intact) {
    const sp_capacity_map *map = &repairer->map;
    sp_repair_state repair = {repairer,    map,   map->work, repairer->planner->cluster,
                              map->packer, arena, style,     .serving = *serving};
    repair.deadline = sp_packer_work(repair.packer) + SP_REPAIR_TICKS;
    repair.left = SP_NEW(arena, int64_t, repair.work->shape_count);
    repair.levels = SP_NEW(arena, int64_t, repair.work->shape_count);
    repair.given_up = SP_NEW(arena, bool, repair.work->gang_count);
    sp_repair_separate_hosts(&repair);
    *intact = bind_all(&repair);
    return repair;
}

sp_serving sp_repair(const sp_repairer *repairer, sp_arena *arena, const sp_serving *serving,
                     sp_repair_style style, bool *intact) {
    sp_repair_state repair = sp_repair_open(repairer, arena, serving, style, intact);
    for (int round = 0; round < SP_REPAIR_ROUNDS; round++) {
        sp_repair_list_hosts(&repair);
        sp_repair_fill(&repair);
        for (size_t h = 0; h < repair.hosts.count && !sp_repair_is_spent(&repair); h++) {
            sp_repair_host *own = &repair.hosts.at[h];
            if (is_levelled(&repair, own) ? !repair.needs_replay : own->changed || !*intact)
                downsize(&repair, own);
        }
        drop_needless(&repair);
        if (count_served(&repair) && !repair.needs_replay)
            return repair.serving;
        bind_all(&repair);
    }
    drop_needless(&repair);
    return repair.serving;
}
