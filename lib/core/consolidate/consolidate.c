/* Two searches for nodes to drain: one by one, which moves little, and many for many. */
#include "consolidate/consolidate.h"

#include "consolidate/not_drained.h"
#include "consolidate/repack.h"
#include "pack/tuning.h"

static const int trials_by_effort[] = SP_DRAIN_TRIALS;

/* Strides double after a success, so that a large budget takes few trials. */
static void add_promising(sp_drain_set *set, sp_indices promising) {
    int for_groups = set->budgets[0] > 1 ? set->trials_left / 3 : 1;
    for (size_t at = 0, stride = 1;
         at < promising.count && set->trials_left > for_groups && sp_drain_set_may_grow(set);) {
        stride = SP_MIN(stride, promising.count - at);
        bool added = sp_drain_set_try(set, promising.at + at, stride, stride);
        at += added || stride == 1 ? stride : 0;
        stride = added ? 2 * stride : SP_MAX(stride / 2, 1);
    }
}

/* Nodes that save nothing alone may still give way, together, to fewer. */
static void add_groups(sp_drain_set *set, sp_indices wasteful) {
    size_t count = SP_MIN((size_t)set->budgets[0], wasteful.count - set->chosen.count);
    while (count && sp_drain_set_may_grow(set) &&
           !sp_drain_set_try(set, wasteful.at, wasteful.count, count))
        count = count <= 4 ? count - 1 : count / 2;
}

static void add_one_by_one(sp_drain_set *set, sp_estimator *estimator) {
    sp_indices wasteful = set->state->wasteful;
    bool few = wasteful.count <= (size_t)set->trials_left / 2 && !set->state->pays_for_moves;
    set->sieve = few ? NULL : estimator;
    add_promising(set, sp_promising_replicas(estimator));
    add_groups(set, wasteful);
    /* The first was tried alone as the smallest group. */
    for (size_t i = 1; few && i < wasteful.count; i++)
        sp_drain_set_try(set, wasteful.at + i, 1, 1);
}

/* What one plan began has to end before the next can judge the result. Returns why no node is
 * drained now, or NULL. */
static const char *why_unsettled(const sp_result *base) {
    const sp_cluster *cluster = base->rules->cluster;
    bool draining = false, pending = false;
    for (size_t t = 0; t < cluster->type_count; t++) {
        if (base->launch[t])
            return "Nothing is drained by a plan that launches nodes for waiting work.";
        pending |= cluster->types[t].unlisted > 0;
    }
    for (size_t n = 0; n < cluster->node_count; n++) {
        pending |= cluster->nodes[n].state == SCALEPLAN_STATE_PENDING;
        draining |= cluster->nodes[n].state == SCALEPLAN_STATE_DRAINING;
    }
    return draining && (pending || base->placements.count)
               ? "An earlier drain is still waiting for nodes, or for its work to be placed."
               : NULL;
}

static sp_drain_set search(const sp_consolidation *state, sp_workspace *workspace,
                           sp_estimator *estimator, int trials) {
    sp_drain_set singly = sp_drain_set_new(state, workspace, trials);
    add_one_by_one(&singly, estimator);
    /* Restarts that must pay for themselves seldom do for many nodes at once. */
    if (state->pays_for_moves || state->budgets[0] < 2 || state->wasteful.count < 3)
        return singly;
    sp_drain_set together = sp_drain_set_new(state, workspace, SP_REPACK_TRIALS * trials);
    sp_repack(&together);
    bool better = (double)together.saving >
                  (double)singly.saving + SP_REPACK_LEAST_SHARE * (double)together.price;
    return better || !singly.chosen.count ? together : singly;
}

void sp_consolidate(sp_arena *arena, sp_workspace *workspace, sp_result *result,
                    const sp_wide *move_costs) {
    const scaleplan_record *policy =
        scaleplan_record_at(result->rules->cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE, 0);
    if (!policy)
        return;
    sp_consolidation state = sp_consolidation_new(arena, result, policy, move_costs);
    sp_estimator *estimator = sp_estimator_new(&state);
    const char *unsettled = why_unsettled(result);
    /* A trial's cost is not the plan's. */
    workspace->callbacks.progress = NULL;
    sp_drain_set set =
        unsettled || state.budgets[0] <= 0
            ? sp_drain_set_new(&state, workspace, 0)
            : search(&state, workspace, estimator, trials_by_effort[workspace->effort]);
    set.sieve = estimator;
    sp_list_not_drained(&set, unsettled);
    *result = set.best;
}
