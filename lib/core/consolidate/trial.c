#include "consolidate/trial.h"

#include "pack/tuning.h"

#include <math.h>

sp_drain_set sp_drain_set_new(const sp_consolidation *state, sp_workspace *workspace, int trials) {
    const sp_cluster *cluster = state->cluster;
    return (sp_drain_set){
        .state = state,
        .workspace = workspace,
        .trial_arena = sp_arena_sibling(state->arena),
        .best_arena = sp_arena_sibling(state->arena),
        .best = *state->base,
        .trials_left = trials,
        .is_chosen = SP_NEW(state->arena, bool, cluster->replica_count),
        .budgets = SP_COPY(state->arena, int64_t, state->budgets, 1 + cluster->quota_count),
    };
}

bool sp_drain_set_may_grow(sp_drain_set *set) {
    sp_callbacks *callbacks = &set->workspace->callbacks;
    if (set->trials_left <= 0 || set->budgets[0] <= 0)
        return false;
    /* A trial may be too short for the packer to ask. */
    if (callbacks->stop && !callbacks->stopped)
        callbacks->stopped = callbacks->stop(callbacks->stop_context);
    return !callbacks->stopped;
}

sp_result sp_plan_trial(sp_drain_set *set, sp_indices replicas) {
    const sp_consolidation *state = set->state;
    set->trials_left--;
    sp_arena_rewind(set->trial_arena, (sp_mark){0});
    sp_indices drained = {0};
    for (size_t i = 0; i < replicas.count; i++) {
        const sp_replica *replica = &state->cluster->replicas[replicas.at[i]];
        for (size_t h = 0; h < replica->node_count; h++)
            SP_PUSH(set->trial_arena, drained, replica->nodes[h]);
    }
    sp_rules rules = sp_rules_with_drains(set->trial_arena, state->base->rules, drained);
    scaleplan_effort effort = set->workspace->effort;
    if (drained.count > SP_LARGE_TRIAL && effort > SCALEPLAN_EFFORT_FAST)
        set->workspace->effort = effort - 1;
    sp_result trial = sp_plan(set->trial_arena, set->workspace,
                              SP_COPY(set->trial_arena, sp_rules, &rules, 1), state->base);
    set->workspace->effort = effort;
    trial.drained = drained;
    return trial;
}

/* Whether all the work moves, and all else is as it was. */
static bool changes_nothing_else(const sp_result *base, const sp_result *trial) {
    bool same = trial->unmet.count == base->unmet.count;
    for (size_t i = 0; same && i < base->unmet.count; i++) {
        const sp_unmet *before = &base->unmet.at[i], *after = &trial->unmet.at[i];
        same = before->kind == after->kind && before->index == after->index &&
               before->count == after->count;
    }
    for (size_t n = 0; same && n < base->rules->cluster->node_count; n++)
        same = trial->nodes[n].action != SP_TERMINATE || base->nodes[n].action == SP_TERMINATE;
    for (size_t t = 0; same && t < base->rules->cluster->type_count; t++)
        same = trial->cancel[t] == base->cancel[t];
    return same;
}

static bool receives_moves(const sp_result *trial, const sp_placement *placement) {
    for (size_t c = 0; c < placement->copies.count; c++)
        if (trial->rules->demands.members[placement->copies.at[c].member].from != SP_NONE)
            return true;
    return false;
}

/* The launches, and the idle nodes that the trial keeps from going. */
static sp_wide price_of_room(const sp_drain_set *set, const sp_result *trial) {
    const sp_consolidation *state = set->state;
    bool *receives = SP_NEW(set->trial_arena, bool, state->cluster->node_count);
    for (size_t p = 0; p < trial->placements.count; p++)
        if (trial->placements.at[p].node != SP_NONE)
            receives[trial->placements.at[p].node] =
                receives_moves(trial, &trial->placements.at[p]);
    sp_wide price = trial->cost;
    for (size_t n = 0; n < state->cluster->node_count; n++) {
        sp_node_result before = state->base->nodes[n], after = trial->nodes[n];
        bool changes = before.action != after.action || before.reason != after.reason;
        if ((changes || receives[n]) && sp_room_has_a_price(state, n))
            price += state->cluster->nodes[n].price;
    }
    return price;
}

/* Whoever drains waits for the plan's launches and for nothing else, so no work moves to a node
 * that is still on its way. Marks the replicas whose work would. */
static void mark_moves_to_pending(const sp_drain_set *set, const sp_result *trial, bool *marked) {
    const sp_cluster *cluster = set->state->cluster;
    for (size_t p = 0; p < trial->placements.count; p++) {
        const sp_placement *placement = &trial->placements.at[p];
        bool pending = placement->node == SP_NONE
                           ? placement->ordered
                           : cluster->nodes[placement->node].state == SCALEPLAN_STATE_PENDING;
        for (size_t c = 0; pending && c < placement->copies.count; c++) {
            size_t from = trial->rules->demands.members[placement->copies.at[c].member].from;
            if (from == SP_NONE)
                continue;
            marked[cluster->nodes[from].replica] = true;
            set->state->candidates[cluster->nodes[from].replica].needs_pending_node = true;
        }
    }
}

/* For each launch, this marks one replica of that type. */
static void mark_launched_types(const sp_drain_set *set, const sp_result *trial, sp_indices drained,
                                bool *marked) {
    const sp_cluster *cluster = set->state->cluster;
    int64_t *launched = SP_COPY(set->trial_arena, int64_t, trial->launch, cluster->type_count);
    for (size_t i = drained.count; i-- > 0;) {
        size_t type = cluster->replicas[drained.at[i]].type;
        if (!set->repacks || cluster->types[type].hosts > 1)
            marked[drained.at[i]] |= launched[type]-- > 0;
    }
}

static void count_shapes(const sp_work *work, const sp_placement *placement, int64_t sign,
                         int64_t *copies) {
    for (size_t c = 0; c < placement->copies.count; c++) {
        const sp_member *member = &work->members[placement->copies.at[c].member];
        if (member->from != SP_NONE)
            copies[member->shape] += sign * placement->copies.at[c].count;
    }
}

/* Whether `copies`, by shape, has all the work of the node whose members begin at `first`. */
static bool holds_work_of(const sp_work *work, size_t first, int64_t *copies) {
    size_t end = first;
    bool holds = true;
    for (; end < work->member_count && work->members[end].from == work->members[first].from; end++)
        holds &= (copies[work->members[end].shape] -= work->members[end].count) >= 0;
    for (size_t m = first; m < end; m++)
        copies[work->members[m].shape] += work->members[m].count;
    return holds;
}

/* A node is never swapped for its like: a new one of its type that would run all that it runs. */
static void mark_swapped(const sp_drain_set *set, const sp_result *trial, bool *marked) {
    const sp_node *nodes = set->state->cluster->nodes;
    const sp_work *work = &trial->rules->demands;
    if (!set->repacks)
        return;
    sp_indices firsts = {0};
    for (size_t m = 0; m < work->member_count; m++)
        if (work->members[m].from != SP_NONE &&
            (!m || work->members[m - 1].from != work->members[m].from))
            SP_PUSH(set->trial_arena, firsts, m);
    int64_t *copies = SP_NEW(set->trial_arena, int64_t, work->shape_count);
    for (size_t p = 0; p < trial->placements.count; p++) {
        const sp_placement *placement = &trial->placements.at[p];
        int64_t left = placement->node == SP_NONE ? placement->count : 0;
        count_shapes(work, placement, 1, copies);
        for (size_t i = 0; left && i < firsts.count; i++) {
            const sp_node *node = &nodes[work->members[firsts.at[i]].from];
            if (node->type == placement->type && !marked[node->replica] &&
                holds_work_of(work, firsts.at[i], copies)) {
                marked[node->replica] = true;
                left--;
            }
        }
        count_shapes(work, placement, -1, copies);
    }
}

/* Takes those that should stay out of `drained`, and returns whether there were any. If they are
 * all among the chosen, no addition is left. */
static bool drop_misfits(const sp_drain_set *set, const sp_result *trial, sp_indices *drained) {
    bool *marked = SP_NEW(set->trial_arena, bool, set->state->cluster->replica_count);
    mark_moves_to_pending(set, trial, marked);
    mark_launched_types(set, trial, *drained, marked);
    mark_swapped(set, trial, marked);
    bool any = false;
    size_t kept = 0;
    for (size_t i = 0; i < drained->count; i++) {
        any |= marked[drained->at[i]];
        if (i < set->chosen.count || !marked[drained->at[i]])
            drained->at[kept++] = drained->at[i];
    }
    drained->count = any && kept == drained->count ? set->chosen.count : kept;
    return any;
}

typedef struct addition {
    sp_wide price, move_cost;
} addition;

static addition addition_of(const sp_drain_set *set, sp_indices drained) {
    addition sum = {0};
    for (size_t i = set->chosen.count; i < drained.count; i++) {
        sum.price += set->state->candidates[drained.at[i]].price;
        sum.move_cost += set->state->candidates[drained.at[i]].move_cost;
    }
    return sum;
}

static bool is_worth_trying(const sp_drain_set *set, sp_indices drained) {
    addition more = addition_of(set, drained);
    if (more.price < set->state->min_saving_per_hour)
        return false;
    return !set->sieve ||
           !sp_saves_too_little(set->state,
                                sp_estimate_saving(set->sieve, drained.at, drained.count) -
                                    (double)set->saving,
                                (double)more.price, (double)more.move_cost);
}

static bool take(sp_drain_set *set, const sp_result *trial, sp_indices drained) {
    const sp_consolidation *state = set->state;
    addition more = addition_of(set, drained);
    sp_wide saving = set->price + more.price - price_of_room(set, trial) - set->saving;
    double share = fmax(state->min_saving, set->repacks ? SP_REPACK_LEAST_SHARE : 0);
    if (saving <= more.move_cost || saving < state->min_saving_per_hour ||
        saving < sp_price_from_number(share * sp_price_to_number(more.price)) ||
        !changes_nothing_else(state->base, trial))
        return false;
    sp_arena *free_arena = set->best_arena;
    set->best_arena = set->trial_arena;
    set->trial_arena = free_arena;
    set->best = *trial;
    set->price += more.price;
    set->move_cost += more.move_cost;
    set->saving += saving;
    for (size_t i = set->chosen.count; i < drained.count; i++) {
        set->is_chosen[drained.at[i]] = true;
        sp_spend_budgets(state, set->budgets, drained.at[i]);
    }
    set->chosen = drained;
    return true;
}

bool sp_drain_set_try(sp_drain_set *set, const size_t *replicas, size_t available, size_t count) {
    const sp_consolidation *state = set->state;
    int64_t *budgets =
        SP_COPY(state->arena, int64_t, set->budgets, 1 + state->cluster->quota_count);
    sp_indices drained = {0};
    for (size_t i = 0; i < set->chosen.count; i++)
        SP_PUSH(state->arena, drained, set->chosen.at[i]);
    for (size_t i = 0; i < available && drained.count - set->chosen.count < count; i++) {
        if (set->is_chosen[replicas[i]] || sp_spent_budget(state, budgets, replicas[i]) != SP_NONE)
            continue;
        sp_spend_budgets(state, budgets, replicas[i]);
        SP_PUSH(state->arena, drained, replicas[i]);
    }
    while (drained.count > set->chosen.count && sp_drain_set_may_grow(set) &&
           is_worth_trying(set, drained)) {
        sp_result trial = sp_plan_trial(set, drained);
        if (set->workspace->callbacks.stopped)
            return false;
        if (!drop_misfits(set, &trial, &drained))
            return take(set, &trial, drained);
    }
    return false;
}
