/* One answer to one situation: the mins, the floors, the demands, and which idle nodes go. */
#include "base/sort.h"
#include "bound/bound.h"
#include "plan/stage.h"
#include "plan/topology_binding.h"
#include "plan/topology_search.h"

typedef struct decider {
    sp_planner *planner;
    sp_situation situation;
    scaleplan_effort effort;
    sp_supply supply;
    sp_outcome *outcome;
    int stages;
    const sp_warm_start *start; /* or NULL */
} decider;

static void launch(decider *work, size_t type, int64_t count) {
    const sp_type *launched = &work->planner->cluster->types[type];
    sp_charges charges = work->planner->rules->limits.of_types[type];
    work->supply.coming[type] += count;
    if (work->supply.available[type] != SP_UNLIMITED)
        work->supply.available[type] -= count;
    sp_charges_add(work->supply.charged, charges, count);
    for (size_t c = 0; count && c < charges.count; c++)
        work->supply.launched[charges.at[c].row] = true;
    work->outcome->cost += (sp_wide)launched->price * launched->hosts * count;
}

/* Expired replicas are kept for the min, the shortest idle first; the rest may go as far as
 * max_terminate allows, the longest idle first. */
static void assign_roles(decider *work, int64_t *counts) {
    const sp_planner *planner = work->planner;
    int64_t *removed = SP_COPY(planner->model_arena, int64_t, work->situation.removed,
                               1 + planner->cluster->quota_count);
    for (size_t k = planner->cluster->replica_count; k--;) {
        size_t r = planner->replica_order[k];
        const sp_replica_status *standing = &planner->statuses[r];
        size_t t = planner->cluster->replicas[r].type;
        sp_role role = standing->times_out ? SP_IDLE : SP_STAYING;
        if (work->situation.gone[r] || standing->like_new) {
            role = standing->like_new ? SP_COMING : SP_ABSENT;
        } else if (standing->times_out && standing->counts &&
                   counts[t] <= planner->cluster->types[t].min) {
            role = SP_STAYING;
            work->outcome->held[r] = SP_HELD_FOR_MIN;
        } else if (standing->expired) {
            bool allowed = sp_may_remove(planner, removed, r);
            work->supply.more_could_go |= !allowed && planner->max_terminate[0];
            if (allowed) {
                role = SP_RELEASABLE;
                sp_count_removal(planner, removed, r);
                sp_charges_add(work->supply.charged, planner->rules->limits.of_replicas[r], -1);
                if (standing->counts)
                    counts[t]--;
            }
        }
        work->supply.roles[r] = role;
    }
}

/* Where limits do not allow all mins, types of higher priority come first, then the cheaper. */
static int in_order_of_mins(const void *context, size_t first, size_t second) {
    const sp_planner *planner = context;
    const sp_type *a = &planner->cluster->types[planner->rules->type_order[first]];
    const sp_type *b = &planner->cluster->types[planner->rules->type_order[second]];
    return a->priority != b->priority ? SP_ORDER(b->priority, a->priority)
                                      : SP_ORDER(a->price, b->price);
}

static void launch_mins(decider *work, const int64_t *counts) {
    const sp_planner *planner = work->planner;
    bool any = false;
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        any |= counts[t] < planner->cluster->types[t].min;
    size_t count = any ? planner->cluster->type_count : 0;
    const size_t *order = sp_sorted(planner->model_arena, count, in_order_of_mins, planner);
    for (size_t k = 0; k < count; k++) {
        size_t t = planner->rules->type_order[order[k]];
        int64_t lacking = SP_MAX(planner->cluster->types[t].min - counts[t], 0);
        sp_wide possible = SP_MIN(lacking, work->supply.available[t]);
        sp_charges charges = planner->rules->limits.of_types[t];
        for (size_t c = 0; c < charges.count; c++) {
            sp_wide headroom = planner->rules->limits.at[charges.at[c].row].most -
                               work->supply.charged[charges.at[c].row];
            possible = SP_MIN(possible, SP_MAX(headroom, 0) / charges.at[c].amount);
        }
        launch(work, t, (int64_t)possible);
        work->outcome->missing[0] += lacking - (int64_t)possible;
    }
}

static decider begin(sp_planner *planner, sp_situation situation, scaleplan_effort effort) {
    const sp_cluster *cluster = planner->cluster;
    sp_arena *arena = planner->model_arena;
    sp_outcome *outcome = SP_NEW(planner->arena, sp_outcome, 1);
    outcome->floors.served = SP_NEW(planner->arena, int64_t, planner->rules->floors.member_count);
    outcome->demands.served = SP_NEW(planner->arena, int64_t, planner->rules->demands.member_count);
    outcome->fresh = SP_COPY(planner->arena, int64_t, situation.coming, cluster->type_count);
    outcome->held = SP_NEW(planner->arena, uint8_t, cluster->replica_count);
    outcome->missing = SP_NEW(planner->arena, int64_t, planner->level_count);
    outcome->complete = true;
    sp_arena_rewind(arena, (sp_mark){0});
    decider work = {planner, situation, effort, .outcome = outcome};
    work.supply = (sp_supply){
        .rules = planner->rules,
        .replica_order = planner->replica_order,
        .coming = outcome->fresh,
    };
    work.supply.roles = SP_NEW(arena, sp_role, cluster->replica_count);
    work.supply.available = SP_COPY(arena, int64_t, situation.available, cluster->type_count);
    work.supply.charged = sp_situation_charges(planner, arena, situation, true);
    work.supply.launched = SP_NEW(arena, bool, planner->rules->limits.count);
    int64_t *counts = sp_situation_counts(planner, arena, situation);
    assign_roles(&work, counts);
    launch_mins(&work, counts);
    return work;
}

/* What one stage launches or keeps is free for the next. */
static void take_up(decider *work, const sp_serving *serving, uint8_t why) {
    const sp_cluster *cluster = work->planner->cluster;
    int64_t *used = SP_NEW(work->planner->model_arena, int64_t, cluster->type_count);
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        if (batch->type != SP_NONE) {
            used[batch->type] += batch->replicas;
            continue;
        }
        size_t r = cluster->nodes[batch->host_patterns->node].replica;
        if (work->supply.roles[r] == SP_RELEASABLE)
            sp_charges_add(work->supply.charged, work->planner->rules->limits.of_replicas[r], 1);
        work->supply.roles[r] = SP_STAYING;
        work->outcome->held[r] |= why;
    }
    for (size_t t = 0; t < cluster->type_count; t++)
        if (used[t] > work->supply.coming[t])
            launch(work, t, used[t] - work->supply.coming[t]);
}

/* A second stage builds on the first one's choices, so its bound proves nothing. */
static void end_stage(decider *work, sp_wide bound, bool complete) {
    work->outcome->bound = !work->stages++ && bound >= 0 ? work->outcome->cost + bound : -1;
    work->outcome->complete &= complete;
}

static void pack(decider *work, bool floors, sp_serving *serving) {
    sp_planner *planner = work->planner;
    sp_stage *stage =
        sp_stage_open(planner, &work->supply,
                      floors ? &planner->rules->floors : &planner->rules->demands, work->effort);
    if (!stage)
        return;
    sp_wide bound = -1;
    if (!work->start)
        bound = sp_stage_solve(stage);
    else if (!sp_stage_solve_from(stage, planner,
                                  floors ? &work->start->floors : &work->start->demands,
                                  work->start->exact))
        work->outcome->strayed = true;
    end_stage(work, bound, sp_stage_is_complete(stage));
    sp_stage_read(stage, planner->arena, serving);
}

static void pack_by_domain(decider *work, sp_serving *serving) {
    sp_topology_result result =
        work->start
            ? sp_topology_solve_from(work->planner, &work->supply, work->effort, work->start)
            : sp_topology_solve(work->planner, &work->supply, work->effort);
    work->outcome->strayed |= result.strayed;
    end_stage(work, result.bound, result.complete);
    *serving = result.serving;
}

static void serve(decider *work, bool floors) {
    sp_planner *planner = work->planner;
    sp_serving *serving = floors ? &work->outcome->floors : &work->outcome->demands;
    sp_mark mark = sp_arena_mark(planner->model_arena);
    if (!floors && planner->rules->demands.topology)
        pack_by_domain(work, serving);
    else
        pack(work, floors, serving);
    sp_arena_rewind(planner->model_arena, mark);
    take_up(work, serving, floors ? SP_HELD_FOR_FLOOR : SP_HELD_FOR_WORK);
}

/* First those whose charges the packing took to be gone; then any other that is of no use. */
static void release(decider *work) {
    const sp_planner *planner = work->planner;
    sp_outcome *outcome = work->outcome;
    int64_t *counts = sp_situation_counts(planner, planner->model_arena, work->situation);
    int64_t *removed = SP_COPY(planner->model_arena, int64_t, work->situation.removed,
                               1 + planner->cluster->quota_count);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t k = planner->cluster->replica_count; k--;) {
            size_t r = planner->replica_order[k];
            const sp_replica_status *standing = &planner->statuses[r];
            size_t t = planner->cluster->replicas[r].type;
            if (!standing->expired || work->situation.gone[r] ||
                outcome->held[r] > SP_HELD_FOR_MIN ||
                (work->supply.roles[r] == SP_RELEASABLE) == (pass == 1) ||
                (standing->counts && counts[t] <= planner->cluster->types[t].min) ||
                !sp_may_remove(planner, removed, r))
                continue;
            SP_PUSH(planner->arena, outcome->released, r);
            sp_count_removal(planner, removed, r);
            if (standing->counts)
                counts[t]--;
        }
    }
}

/* Each priority's count goes where its first shape is. Work below min_priority is left out, so that
 * no dearer outcome wins by serving more of it. */
void sp_count_missing(const sp_work *asked, const int64_t *served, int64_t *missing) {
    for (size_t s = 0, level = 0; s < asked->shape_count; s++) {
        const sp_shape *shape = &asked->shapes[s];
        if (shape->priority < asked->min_priority)
            break;
        level = shape->priority == asked->shapes[level].priority ? level : s;
        for (size_t m = 0; m < shape->member_count; m++) {
            const sp_member *member = &asked->members[shape->members[m]];
            if (!shape->composite || member->shape == SP_NONE)
                missing[level] += member->count - served[shape->members[m]];
        }
    }
}

static void serve_both(decider *work, bool floors_first) {
    const sp_planner *planner = work->planner;
    sp_outcome *outcome = work->outcome;
    serve(work, floors_first);
    serve(work, !floors_first);
    release(work);
    sp_count_missing(&planner->rules->floors, outcome->floors.served, outcome->missing + 1);
    sp_count_missing(&planner->rules->demands, outcome->demands.served,
                     outcome->missing + 1 + planner->rules->floors.shape_count);
}

static const sp_outcome *decide_in_order(sp_planner *planner, sp_situation situation,
                                         scaleplan_effort effort, bool floors_first,
                                         const sp_warm_start *start) {
    decider work = begin(planner, situation, effort);
    work.start = start;
    sp_outcome *outcome = work.outcome;
    outcome->bound = outcome->cost;
    serve_both(&work, floors_first);
    if (floors_first || !planner->rules->demands.topology)
        return outcome;
    /* What the floors launch or keep may be a domain that the demands did not reckon with. */
    sp_situation after = sp_situation_copy(planner, situation);
    for (size_t i = 0; i < outcome->released.count; i++)
        after.gone[outcome->released.at[i]] = true;
    after.coming = outcome->fresh;
    return sp_bind_outcome(planner, sp_fleet_of(planner, after, NULL), outcome);
}

int sp_service_order(const sp_planner *planner, const sp_outcome *a, const sp_outcome *b) {
    for (size_t level = 0; level < planner->level_count; level++)
        if (a->missing[level] != b->missing[level])
            return SP_ORDER(a->missing[level], b->missing[level]);
    return 0;
}

static sp_wide saving_of(const sp_planner *planner, const sp_outcome *outcome) {
    sp_wide saving = 0;
    for (size_t i = 0; i < outcome->released.count; i++) {
        const sp_replica *replica = &planner->cluster->replicas[outcome->released.at[i]];
        saving += (1 + (sp_wide)planner->cluster->nodes[replica->nodes[0]].price) *
                  (sp_wide)replica->node_count;
    }
    return saving;
}

static bool keeps_for_floors(const sp_planner *planner, const sp_outcome *outcome) {
    for (size_t r = 0; r < planner->cluster->replica_count; r++)
        if (planner->statuses[r].expired && outcome->held[r] & SP_HELD_FOR_FLOOR)
            return true;
    return false;
}

static int64_t replicas_in(const sp_serving *serving, size_t type) {
    int64_t replicas = 0;
    for (size_t b = 0; b < serving->batches.count; b++)
        replicas += serving->batches.at[b].type == type ? serving->batches.at[b].replicas : 0;
    return replicas;
}

/* Keeps what the demands added to the floors' launches, and chooses those again, since the added
 * nodes may hold some floors. NULL if that cannot gain, or leaves an added node unused. */
static const sp_outcome *decide_floors_again(sp_planner *planner, sp_situation situation,
                                             scaleplan_effort effort, const sp_outcome *first) {
    size_t type_count = planner->cluster->type_count;
    decider work = begin(planner, situation, effort);
    bool *added = SP_NEW(planner->arena, bool, type_count);
    sp_wide mins = work.outcome->cost;
    for (size_t t = 0; t < type_count; t++) {
        int64_t more = first->fresh[t] - work.supply.coming[t];
        more = more > 0 ? SP_MIN(more, first->fresh[t] - replicas_in(&first->floors, t)) : 0;
        added[t] = more > 0;
        launch(&work, t, more);
    }
    if (work.outcome->cost == mins || work.outcome->cost == first->cost)
        return NULL;
    serve_both(&work, true);
    work.outcome->bound = -1;
    for (size_t t = 0; t < type_count; t++)
        if (added[t] && work.outcome->fresh[t] > SP_MAX(replicas_in(&work.outcome->floors, t),
                                                        replicas_in(&work.outcome->demands, t)))
            return NULL;
    return work.outcome;
}

static const sp_outcome *better_of(const sp_planner *planner, const sp_outcome *best,
                                   const sp_outcome *other) {
    int order = other ? sp_service_order(planner, other, best) : 1;
    if (!order)
        order = SP_ORDER(other->cost, best->cost);
    if (!order)
        order = SP_ORDER(saving_of(planner, best), saving_of(planner, other));
    return order < 0 ? other : best;
}

/* Floors come first by right, but what the demands launch or keep may well hold them for nothing.
 */
const sp_outcome *sp_decide(sp_planner *planner, sp_situation situation, scaleplan_effort effort) {
    const sp_outcome *best = decide_in_order(planner, situation, effort, true, NULL);
    if (!best->floors.batches.count || !planner->rules->demands.shape_count ||
        (best->complete && !best->cost && !keeps_for_floors(planner, best)))
        return best;
    if (!planner->rules->demands.topology)
        best = better_of(planner, best, decide_floors_again(planner, situation, effort, best));
    return better_of(planner, best, decide_in_order(planner, situation, effort, false, NULL));
}

const sp_outcome *sp_decide_from(sp_planner *planner, sp_situation situation,
                                 scaleplan_effort effort, const sp_warm_start *start) {
    return decide_in_order(planner, situation, effort, true, start);
}

sp_wide sp_prove_for(sp_planner *planner, sp_situation situation, const int64_t *floors,
                     const int64_t *demands, sp_wide ceiling, scaleplan_effort effort) {
    decider work = begin(planner, situation, effort);
    sp_wide mins = work.outcome->cost;
    sp_wide bound = 0;
    for (int of_floors = 0; of_floors < 2 && mins + bound < ceiling; of_floors++) {
        const sp_work *asked = of_floors ? &planner->rules->floors : &planner->rules->demands;
        const int64_t *served = of_floors ? floors : demands;
        sp_stage *stage =
            asked->topology ? NULL : sp_stage_open(planner, &work.supply, asked, effort);
        sp_wide proven = stage ? sp_stage_prove(stage, served, ceiling - mins) : 0;
        if (asked->topology)
            proven = sp_topology_prove(planner, &work.supply, served, ceiling - mins, effort);
        bound = SP_MAX(bound, proven);
    }
    return sp_checked_bound(mins + bound, ceiling);
}

sp_last_copies sp_find_last_copies(sp_planner *planner, sp_situation situation,
                                   const int64_t *demands, sp_wide cost) {
    const sp_rules *rules = planner->rules;
    if (rules->floors.shape_count || rules->demands.topology)
        return (sp_last_copies){0};
    decider work = begin(planner, situation, SCALEPLAN_EFFORT_FAST);
    cost -= work.outcome->cost;
    sp_stage *stage =
        cost > 0 ? sp_stage_open(planner, &work.supply, &rules->demands, work.effort) : NULL;
    return stage ? sp_stage_find_last_copies(stage, planner->arena, demands, cost)
                 : (sp_last_copies){0};
}
