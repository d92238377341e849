/* The search for nodes to drain. The set grows while each addition saves enough by itself. */
#include "consolidate/consolidate.h"
#include "pack/tuning.h"

#include "consolidate/estimate.h"

static const int trials_by_effort[] = SP_DRAIN_TRIALS;

typedef struct search {
    sp_consolidation state;
    sp_workspace *workspace;
    sp_arena *trial_arena, *best_arena; /* they swap when a trial is taken */
    sp_result best;
    int trials_left;
    sp_estimator *sieve; /* passes over hopeless trials; NULL if there are enough to try all */
    size_t budget;
    sp_indices chosen;
    bool *is_chosen;
    sp_wide price, saving; /* of those chosen */
} search;

static sp_result plan_trial(search *work, sp_indices drained) {
    work->trials_left--;
    sp_rules rules = sp_rules_with_drains(work->trial_arena, work->state.base->rules, drained);
    sp_result trial = sp_plan(work->trial_arena, work->workspace,
                              SP_COPY(work->trial_arena, sp_rules, &rules, 1), work->state.base);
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
    return same;
}

/* Takes the trial if its further nodes save enough by themselves. */
static bool take(search *work, const sp_result *trial) {
    const sp_consolidation *state = &work->state;
    sp_wide price = 0, saving = -trial->cost;
    for (size_t i = 0; i < trial->drained.count; i++)
        price += state->cluster->nodes[trial->drained.at[i]].price;
    /* Room on a node that would have timed out is not free. */
    for (size_t n = 0; n < state->cluster->node_count; n++)
        if ((sp_is_expiring(state->base->nodes[n]) && !sp_is_expiring(trial->nodes[n])) ||
            (state->base->nodes[n].action == SP_TERMINATE &&
             trial->nodes[n].action != SP_TERMINATE))
            saving -= state->cluster->nodes[n].price;
    sp_wide more = price + saving - work->saving;
    if (more <= 0 || more < state->min_saving_per_hour ||
        more < sp_price_from_number(state->min_saving * sp_price_to_number(price - work->price)) ||
        !changes_nothing_else(state->base, trial))
        return false;
    sp_arena *free_arena = work->best_arena;
    work->best_arena = work->trial_arena;
    work->trial_arena = free_arena;
    work->best = *trial;
    work->price = price;
    work->saving += more;
    return true;
}

/* A node is never swapped for its like. For each node that the plan launches, this takes one of the
 * same type off the end of `more`; it returns whether there was any such launch. */
static bool drop_likes(const search *work, const sp_result *trial, sp_indices *more) {
    const sp_cluster *cluster = work->state.cluster;
    int64_t *launched = SP_COPY(work->trial_arena, int64_t, trial->launch, cluster->type_count);
    bool any = false;
    for (size_t i = 0; i < trial->drained.count; i++)
        any |= launched[cluster->nodes[trial->drained.at[i]].type] > 0;
    for (size_t i = more->count; i-- > 0;)
        if (launched[cluster->nodes[more->at[i]].type]-- > 0)
            more->at[i] = SP_NONE;
    size_t kept = 0;
    for (size_t i = 0; i < more->count; i++)
        if (more->at[i] != SP_NONE)
            more->at[kept++] = more->at[i];
    more->count = any && kept == more->count ? 0 : kept;
    return any;
}

static bool is_worth_trying(const search *work, sp_indices drained, sp_indices more) {
    double price = 0;
    for (size_t i = 0; i < more.count; i++)
        price += (double)work->state.cluster->nodes[more.at[i]].price;
    if (price < (double)work->state.min_saving_per_hour)
        return false;
    if (!work->sieve)
        return true;
    double saving =
        sp_estimate_saving(work->sieve, drained.at, drained.count) - (double)work->saving;
    return !sp_saves_too_little(&work->state, saving, price);
}

static bool may_go_on(const search *work) {
    return work->trials_left > 0 && work->chosen.count < work->budget &&
           !work->workspace->callbacks.stopped;
}

/* Tries to add the first `count` of `nodes` that are not chosen yet. */
static bool try_adding(search *work, const size_t *nodes, size_t available, size_t count) {
    sp_arena *arena = work->state.arena;
    sp_indices more = {0};
    count = SP_MIN(count, work->budget - work->chosen.count);
    for (size_t i = 0; i < available && more.count < count; i++)
        if (!work->is_chosen[nodes[i]])
            SP_PUSH(arena, more, nodes[i]);
    bool again = true, taken = false;
    while (again && more.count && may_go_on(work)) {
        sp_arena_rewind(work->trial_arena, (sp_mark){0});
        sp_indices drained = {0};
        for (size_t i = 0; i < work->chosen.count + more.count; i++)
            SP_PUSH(work->trial_arena, drained,
                    i < work->chosen.count ? work->chosen.at[i] : more.at[i - work->chosen.count]);
        if (!is_worth_trying(work, drained, more))
            break;
        sp_result trial = plan_trial(work, drained);
        again = drop_likes(work, &trial, &more);
        taken = !again && !work->workspace->callbacks.stopped && take(work, &trial);
    }
    for (size_t i = 0; taken && i < more.count; i++) {
        work->is_chosen[more.at[i]] = true;
        SP_PUSH(arena, work->chosen, more.at[i]);
    }
    return taken;
}

/* Strides double after a success, so that a large budget takes few trials. */
static void add_promising(search *work, sp_indices promising) {
    int for_groups = work->budget > 1 ? work->trials_left / 3 : 1;
    for (size_t at = 0, stride = 1;
         at < promising.count && may_go_on(work) && work->trials_left > for_groups;) {
        stride = SP_MIN(stride, promising.count - at);
        bool added = try_adding(work, promising.at + at, stride, stride);
        at += added || stride == 1 ? stride : 0;
        stride = added ? 2 * stride : SP_MAX(stride / 2, 1);
    }
}

/* Nodes that save nothing alone may still give way, together, to fewer. */
static void add_groups(search *work, sp_indices wasteful) {
    size_t count = SP_MIN(work->budget, wasteful.count) - work->chosen.count;
    while (count && may_go_on(work) && !try_adding(work, wasteful.at, wasteful.count, count))
        count = count == 3 ? 2 : count / 2;
}

/* How many nodes may be drained now. None while the cluster grows, or while work waits for a place
 * after the last drain: what one plan began has to end before the next can judge the result. */
static size_t budget_of(const sp_result *base, const scaleplan_record *policy) {
    const sp_cluster *cluster = base->rules->cluster;
    int64_t draining = 0;
    bool growing = false;
    for (size_t t = 0; t < cluster->type_count; t++)
        growing |= cluster->types[t].unlisted || base->launch[t];
    for (size_t n = 0; n < cluster->node_count; n++) {
        growing |= cluster->nodes[n].state == SCALEPLAN_STATE_PENDING;
        draining += cluster->nodes[n].state == SCALEPLAN_STATE_DRAINING;
    }
    if (growing || (draining && base->placements.count))
        return 0;
    return (size_t)SP_MAX(sp_record_integer(policy, SCALEPLAN_FIELD_MAX_NODES) - draining, 0);
}

void sp_consolidate(sp_arena *arena, sp_workspace *workspace, sp_result *result) {
    const sp_cluster *cluster = result->rules->cluster;
    const scaleplan_record *policy =
        scaleplan_record_at(cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE, 0);
    if (!policy)
        return;
    search work = {
        .state = {arena, cluster, result,
                  scaleplan_record_number(policy, SCALEPLAN_FIELD_MIN_SAVING),
                  sp_price_from_number(
                      scaleplan_record_number(policy, SCALEPLAN_FIELD_MIN_SAVING_PER_HOUR))},
        .workspace = workspace,
        .best = *result,
        .trials_left = trials_by_effort[workspace->effort],
        .budget = budget_of(result, policy),
    };
    if (!may_go_on(&work))
        return;
    /* A trial's cost is not the plan's. */
    workspace->callbacks.progress = NULL;
    work.trial_arena = sp_arena_sibling(arena);
    work.best_arena = sp_arena_sibling(arena);
    work.is_chosen = SP_NEW(arena, bool, cluster->node_count);
    sp_indices wasteful, promising;
    sp_estimator *estimator = sp_rank_candidates(&work.state, &wasteful, &promising);
    bool few = wasteful.count <= (size_t)work.trials_left / 2;
    work.sieve = few ? NULL : estimator;
    add_promising(&work, promising);
    add_groups(&work, wasteful);
    /* The first was tried alone as the smallest group. */
    for (size_t i = 1; few && i < wasteful.count; i++)
        try_adding(&work, wasteful.at + i, 1, 1);
    *result = work.best;
}
