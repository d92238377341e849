/* First a relaxation is packed, which gives the bound and is often valid as it is. If not, its
 * copies are assigned to domains and packed again. Each packing is repaired, and the best is then
 * improved node by node. */
#include "plan/topology_search.h"

#include "pack/tuning.h"
#include "plan/stage.h"
#include "plan/topology_insertion.h"
#include "plan/trim.h"
#include "topology/split.h"

#include <string.h>

typedef struct searcher {
    sp_planner *planner;
    scaleplan_effort effort;
    sp_repairer repairer;
    sp_scored best;
} searcher;

/* How an assignment gives in when its copies do not all fit. */
typedef enum yielding {
    FEWER_IN_THE_CELL, /* as for a zone that is full */
    FEWER_IN_ALL       /* as for a limit on the whole cluster */
} yielding;

static sp_capacity_map map_capacity(const sp_planner *planner, const sp_supply *supply) {
    const sp_cluster *cluster = planner->cluster;
    sp_arena *arena = planner->model_arena;
    sp_fleet fleet = sp_fleet_for(arena, supply, &(sp_serving){0});
    bool *stays = SP_NEW(arena, bool, cluster->node_count);
    sp_capacity_map map = {.arena = arena, .stays = stays};
    for (size_t r = 0; r < cluster->replica_count; r++)
        fleet.absent[r] &= supply->roles[r] != SP_RELEASABLE;
    map.possibly = sp_fleet_counts(arena, planner->rules, fleet);
    for (size_t r = 0; r < cluster->replica_count; r++)
        fleet.absent[r] |= planner->statuses[r].expired && planner->max_terminate[0];
    for (size_t n = 0; n < cluster->node_count; n++)
        stays[n] =
            !fleet.absent[cluster->nodes[n].replica] && !sp_node_is_drained_now(&cluster->nodes[n]);
    map.surely = sp_fleet_counts(arena, planner->rules, fleet);
    sp_capacity_map_build(&map, planner->scratch, supply, planner->callbacks);
    return map;
}

/* From the parts back to the shapes and members that they were split from. */
static void join_parts(const sp_split *split, sp_host_pattern *pattern) {
    size_t count = 0;
    for (size_t e = 0; e < pattern->entry_count; e++) {
        sp_pattern_entry entry = {split->parts[pattern->entries[e].item].shape,
                                  pattern->entries[e].count};
        size_t same = 0;
        while (same < count && pattern->entries[same].item != entry.item)
            same++;
        entry.count += same < count ? pattern->entries[same].count : 0;
        pattern->entries[same] = entry;
        count += same == count;
    }
    pattern->entry_count = count;
    for (size_t u = 0; u < pattern->device_use_count; u++) {
        sp_device_use *use = &pattern->device_uses[u];
        use->shape = split->parts[use->shape].shape;
        use->member = split->origins.at[use->member];
    }
}

static sp_topology_result pack(searcher *work, const sp_split *split) {
    sp_planner *planner = work->planner;
    sp_topology_result packed = {.complete = true};
    sp_serving *serving = &packed.serving;
    int64_t *served = SP_NEW(planner->arena, int64_t, planner->rules->demands.member_count);
    sp_mark mark = sp_arena_mark(planner->model_arena);
    sp_stage *stage = sp_stage_open(planner, work->repairer.supply, &split->work, work->effort);
    serving->served = SP_NEW(planner->model_arena, int64_t, split->work.member_count);
    if (stage) {
        packed.bound = sp_stage_solve(stage);
        packed.complete = sp_stage_is_complete(stage);
        sp_stage_read(stage, planner->arena, serving);
    }
    for (size_t m = 0; m < split->work.member_count; m++)
        served[split->origins.at[m]] += serving->served[m];
    serving->served = served;
    sp_arena_rewind(planner->model_arena, mark);
    for (size_t b = 0; b < serving->batches.count; b++)
        for (size_t p = 0; p < serving->batches.at[b].host_pattern_count; p++)
            join_parts(split, &serving->batches.at[b].host_patterns[p]);
    return packed;
}

static void hint_copies(sp_assignment *assignment, sp_pattern_entry entry, size_t site,
                        int64_t hosts) {
    const sp_reach *reach = &assignment->map->reaches[entry.item];
    for (size_t c = 0; c < reach->cells.count; c++)
        if (reach->cells.at[c].number == reach->cell_of[site])
            assignment->hinted[entry.item][c] += entry.count * hosts;
}

/* Where the serving has the copies, and which sites it gives a node. */
static void take_hints(sp_assignment *assignment, const sp_serving *serving) {
    const sp_capacity_map *map = assignment->map;
    for (size_t s = 0; s < map->work->shape_count; s++)
        memset(assignment->hinted[s], 0, map->reaches[s].cells.count * sizeof(int64_t));
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        for (size_t p = 0; p < batch->host_pattern_count; p++) {
            const sp_host_pattern *pattern = &batch->host_patterns[p];
            size_t site = sp_site_of(map->topology, pattern->node, batch->type);
            assignment->opened[site] = true;
            for (size_t e = 0; e < pattern->entry_count; e++)
                hint_copies(assignment, pattern->entries[e], site,
                            pattern->count * batch->replicas);
        }
    }
}

/* By the hints, which are of the assignment's own packing. Returns whether any copy was left. */
static bool give_in(sp_assignment *assignment, yielding how) {
    const sp_capacity_map *map = assignment->map;
    bool any = false;
    for (size_t s = 0; s < map->work->shape_count; s++) {
        int64_t placed = 0, assigned = 0;
        for (size_t c = 0; c < map->reaches[s].cells.count; c++) {
            placed += assignment->hinted[s][c];
            assigned += assignment->assigned[s][c];
            if (how == FEWER_IN_THE_CELL && assignment->hinted[s][c] < assignment->assigned[s][c])
                assignment->most[s][c] = assignment->hinted[s][c];
        }
        if (how == FEWER_IN_ALL && placed < assigned)
            assignment->wanted[s] = placed;
        any |= placed < assigned;
    }
    return any;
}

static size_t count_opened(const sp_assignment *assignment) {
    size_t count = 0;
    for (size_t site = 0; site < assignment->map->topology->site_examples.count; site++)
        count += assignment->opened[site];
    return count;
}

/* Returns whether it had to give in. */
static bool assign_and_pack(searcher *work, const sp_serving *hints, yielding how) {
    sp_arena *arena = work->planner->model_arena;
    sp_assignment assignment = sp_assignment_new(&work->repairer.map);
    sp_fleet fleet = sp_fleet_for(arena, work->repairer.supply, &(sp_serving){0});
    take_hints(&assignment, hints);
    bool gave_in = false;
    for (int round = 0; round < SP_ASSIGNMENT_ROUNDS && !work->planner->callbacks->stopped;
         round++) {
        sp_split split =
            sp_assign(&assignment, sp_fleet_counts(arena, work->planner->rules, fleet));
        sp_topology_result packed = pack(work, &split);
        bool intact = sp_offer_serving(&work->repairer, &packed.serving, &work->best);
        size_t opened = count_opened(&assignment);
        take_hints(&assignment, &packed.serving);
        bool left_over = give_in(&assignment, how);
        gave_in |= left_over;
        if (!left_over && (intact || count_opened(&assignment) == opened))
            break;
    }
    return gave_in;
}

/* The copies forced into domains are those of a plan that serves all. */
static bool bounds_all(const sp_work *work, const int64_t *served) {
    for (size_t m = 0; m < work->member_count; m++) {
        const sp_member *member = &work->members[m];
        if (member->profile && member->shape != SP_NONE && served[m] < member->count &&
            served[work->shapes[member->shape].members[0]])
            return false;
    }
    return true;
}

/* Whether the best serves as much as the relaxation, for no more than `cost`. */
static bool is_within(const searcher *work, const sp_topology_result *relaxed, sp_wide cost) {
    return relaxed->complete && work->best.cost <= cost &&
           sp_serves_as_much(work->repairer.map.work, &work->best.serving, relaxed->serving.served);
}

/* Returns the relaxation. */
static sp_split begin(searcher *work, sp_planner *planner, const sp_supply *supply,
                      scaleplan_effort effort) {
    const sp_work *asked = &planner->rules->demands;
    *work = (searcher){planner, effort,
                       .repairer = {planner, supply, .map = map_capacity(planner, supply)}};
    work->repairer.counts = SP_NEW(planner->model_arena, int64_t, asked->member_count);
    for (size_t m = 0; m < asked->member_count; m++)
        work->repairer.counts[m] = work->repairer.map.work->members[m].count;
    sp_split relaxation = sp_relax(&work->repairer.map, NULL);
    work->repairer.levels = relaxation.work.levels;
    return relaxation;
}

/* Whether it is a serving of this solve, which alone has `served`, on hosts that are all at hand.
 */
static bool stands_as_it_is(const searcher *work, const sp_serving *serving) {
    const sp_supply *supply = work->repairer.supply;
    if (!serving->served)
        return false;
    sp_limit_usage usage = sp_usage_of(work->planner->model_arena, supply, serving);
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        if (batch->type == SP_NONE
                ? work->repairer.map.bin_of[batch->host_patterns->node] == SP_NONE
                : usage.used[batch->type] > supply->coming[batch->type])
            return false;
    }
    return true;
}

sp_topology_result sp_topology_solve_from(sp_planner *planner, const sp_supply *supply,
                                          scaleplan_effort effort, const sp_warm_start *start) {
    const sp_work *asked = &planner->rules->demands;
    searcher work;
    begin(&work, planner, supply, effort);
    sp_serving restored = start->demands;
    bool whole = true;
    if (!stands_as_it_is(&work, &restored)) {
        restored =
            (sp_serving){.served = SP_NEW(planner->model_arena, int64_t, asked->member_count)};
        sp_stage *stage = sp_stage_open(planner, supply, asked, effort);
        whole = !stage || sp_restore_packing(stage, planner, &start->demands, start->exact);
        if (stage)
            sp_stage_read(stage, planner->model_arena, &restored);
    }
    whole &= sp_offer_serving(&work.repairer, &restored, &work.best);
    return (sp_topology_result){
        .serving = sp_serving_copy(planner->arena, asked, &work.best.serving),
        .bound = -1,
        .complete = sp_serves_as_much(asked, &work.best.serving, work.repairer.counts),
        .strayed = !whole,
    };
}

sp_topology_result sp_topology_solve(sp_planner *planner, const sp_supply *supply,
                                     scaleplan_effort effort) {
    const sp_work *asked = &planner->rules->demands;
    searcher work;
    sp_split relaxation = begin(&work, planner, supply, effort);
    sp_topology_result relaxed = pack(&work, &relaxation);
    relaxed.complete &= bounds_all(asked, relaxed.serving.served);
    bool intact = sp_offer_serving(&work.repairer, &relaxed.serving, &work.best);
    if (!intact || !relaxed.complete) {
        if (!is_within(&work, &relaxed, relaxed.bound) &&
            assign_and_pack(&work, &relaxed.serving, FEWER_IN_THE_CELL))
            assign_and_pack(&work, &relaxed.serving, FEWER_IN_ALL);
        /* Copy by copy from nothing is a poor packing, but may be the only one that binds. */
        if (!is_within(&work, &relaxed, relaxed.bound + relaxed.bound / SP_REBUILD_GAP))
            sp_offer_serving(&work.repairer, &(sp_serving){0}, &work.best);
        sp_improve_serving(&work.repairer, &work.best, effort, relaxed.serving.served,
                           relaxed.complete ? relaxed.bound : -1);
    }
    sp_insert_copies(&work.repairer, &work.best);
    bool as_much = sp_serves_as_much(asked, &work.best.serving, relaxed.serving.served);
    return (sp_topology_result){
        .serving = sp_serving_copy(planner->arena, asked, &work.best.serving),
        .bound = as_much && bounds_all(asked, relaxed.serving.served) ? relaxed.bound : -1,
        .complete = as_much && relaxed.complete,
    };
}

sp_wide sp_topology_prove(sp_planner *planner, const sp_supply *supply, const int64_t *served,
                          sp_wide ceiling, scaleplan_effort effort) {
    sp_capacity_map map = map_capacity(planner, supply);
    sp_split relaxation = sp_relax(&map, served);
    sp_stage *stage = sp_stage_open(planner, supply, &relaxation.work, effort);
    int64_t *counts = SP_NEW(planner->model_arena, int64_t, relaxation.work.member_count);
    for (size_t m = 0; stage && m < relaxation.work.member_count; m++) {
        const sp_member *member = &relaxation.work.members[m];
        if (member->gang == SP_NONE ? stage->model->item_of[member->shape] != SP_NONE
                                    : stage->possible[member->gang])
            counts[m] = member->count;
    }
    return stage ? sp_stage_prove(stage, counts, ceiling) : 0;
}
