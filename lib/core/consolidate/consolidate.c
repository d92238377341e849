/* The search for nodes to drain. The set grows while each addition saves enough by itself. */
#include "consolidate/consolidate.h"

#include "verify/verify.h"

static const int trials_by_effort[] = {6, 12, 48};

typedef struct search {
    sp_consolidation state;
    sp_workspace *workspace;
    sp_trial_trees *trees;
    scaleplan_effort effort;
    int trials_left;
    sp_estimator *sieve; /* passes over hopeless trials; NULL if there are enough to try all */
    size_t budget;
    sp_node_list chosen;
    bool *is_chosen;
    sp_wide price, saving; /* of those chosen */
} search;

/* A tree's edits do not leave by the arena's way out, so this takes it for them. */
static void check_memory(const search *work, const sp_tree *tree) {
    if (!tree || (tree->error && scaleplan_error_status(tree->error) == SCALEPLAN_ERROR_MEMORY))
        longjmp(*work->state.arena->escape, 1);
}

/* False for any other error: an id that a trial made may clash with one of the problem's. */
static bool is_fine(const search *work, scaleplan_error *error) {
    bool no_memory = error && scaleplan_error_status(error) == SCALEPLAN_ERROR_MEMORY,
         fine = !error;
    scaleplan_error_free(error);
    if (no_memory)
        check_memory(work, NULL);
    return fine;
}

static scaleplan_plan *renew_plan(const search *work, scaleplan_plan **plan) {
    scaleplan_plan_free(*plan);
    *plan = scaleplan_plan_new(work->state.arena->allocator);
    check_memory(work, *plan ? &(*plan)->tree : NULL);
    return *plan;
}

static bool plan_trial(search *work, sp_trial *trial) {
    sp_trial_trees *trees = work->trees;
    work->trials_left--;
    scaleplan_problem_free(trees->problem);
    trees->problem = scaleplan_problem_new(work->state.arena->allocator);
    check_memory(work, trees->problem ? &trees->problem->tree : NULL);
    sp_write_trial(&work->state, trial, scaleplan_problem_root(trees->problem));
    check_memory(work, &trees->problem->tree);
    sp_cluster cluster;
    if (!is_fine(work, sp_cluster_read(work->state.arena, trees->problem, &cluster)))
        return false;
    trial->plan = renew_plan(work, &trees->draft);
    sp_plan_draft(work->workspace, &cluster, work->effort, trial->plan);
    check_memory(work, &trial->plan->tree);
    return !trial->plan->tree.error && !work->workspace->callbacks.stopped;
}

/* Moved work may count against the max_per_node of a demand of the same id, which a trial cannot
 * express, so the verifier has a say before a trial is taken. */
static bool take(search *work, sp_trial *trial) {
    sp_trial_trees *trees = work->trees;
    scaleplan_plan *plan = renew_plan(work, &trees->candidate);
    sp_write_moves(&work->state, trial, scaleplan_plan_root(plan));
    sp_plan_finish(work->state.arena, work->state.cluster, plan);
    check_memory(work, &plan->tree);
    scaleplan_report *report = NULL;
    scaleplan_error *error = NULL;
    sp_verify_valid(work->state.cluster->problem, plan, &report, &error);
    bool valid = !scaleplan_record_count(scaleplan_report_root(report), SCALEPLAN_FIELD_FINDINGS);
    scaleplan_report_free(report);
    if (!is_fine(work, error) || !valid)
        return false;
    trees->candidate = trees->best;
    trees->best = plan;
    work->price = trial->price;
    work->saving = trial->saving;
    return true;
}

/* A node is never swapped for its like. For each node that the plan launches, this takes one of the
 * same type off the end of `more`; it returns whether there was any such launch. */
static bool drop_likes(const search *work, const sp_trial *trial, sp_node_list *more) {
    const sp_cluster *cluster = work->state.cluster;
    int64_t *launched = SP_NEW(work->state.arena, int64_t, cluster->type_count);
    sp_list launches = sp_record_list(scaleplan_plan_root(trial->plan), SCALEPLAN_FIELD_LAUNCH);
    for (size_t i = 0; i < launches.count; i++)
        launched[sp_type_in(cluster, launches.at[i].record)] =
            sp_record_integer(launches.at[i].record, SCALEPLAN_FIELD_COUNT);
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

static bool saves_enough(const search *work, const sp_trial *trial) {
    sp_wide more = trial->saving - work->saving;
    return more > 0 && more >= work->state.min_saving_per_hour &&
           more >= sp_price_from_number(work->state.min_saving *
                                        sp_price_to_number(trial->price - work->price));
}

static bool is_worth_trying(const search *work, const sp_trial *trial, sp_node_list more) {
    double price = 0;
    for (size_t i = 0; i < more.count; i++)
        price += (double)work->state.cluster->nodes[more.at[i]].price;
    if (price < (double)work->state.min_saving_per_hour)
        return false;
    if (!work->sieve)
        return true;
    double saving = sp_estimate_saving(work->sieve, trial->drained.at, trial->drained.count) -
                    (double)work->saving;
    return !sp_saves_too_little(&work->state, saving, price);
}

static bool may_go_on(const search *work) {
    return work->trials_left > 0 && work->chosen.count < work->budget &&
           !work->workspace->callbacks.stopped;
}

/* Tries to add the first `count` of `nodes` that are not chosen yet. */
static bool try_adding(search *work, const size_t *nodes, size_t available, size_t count) {
    sp_arena *arena = work->state.arena;
    sp_node_list more = {0};
    count = SP_MIN(count, work->budget - work->chosen.count);
    for (size_t i = 0; i < available && more.count < count; i++)
        if (!work->is_chosen[nodes[i]])
            SP_PUSH(arena, more, nodes[i]);
    bool again = true, taken = false;
    while (again && more.count && may_go_on(work)) {
        sp_mark mark = sp_arena_mark(arena);
        sp_trial trial = {0};
        for (size_t i = 0; i < work->chosen.count + more.count; i++)
            SP_PUSH(arena, trial.drained,
                    i < work->chosen.count ? work->chosen.at[i] : more.at[i - work->chosen.count]);
        bool planned = is_worth_trying(work, &trial, more) && plan_trial(work, &trial);
        again = planned && drop_likes(work, &trial, &more);
        taken = planned && !again && sp_judge_trial(&work->state, &trial) &&
                saves_enough(work, &trial) && take(work, &trial);
        sp_arena_rewind(arena, mark);
    }
    for (size_t i = 0; taken && i < more.count; i++) {
        work->is_chosen[more.at[i]] = true;
        SP_PUSH(arena, work->chosen, more.at[i]);
    }
    return taken;
}

/* Strides double after a success, so that a large budget takes few trials. */
static void add_promising(search *work, sp_node_list promising) {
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
static void add_groups(search *work, sp_node_list wasteful) {
    size_t count = SP_MIN(work->budget, wasteful.count) - work->chosen.count;
    while (count && may_go_on(work) && !try_adding(work, wasteful.at, wasteful.count, count))
        count = count == 3 ? 2 : count / 2;
}

/* How many nodes may be drained now. None while the cluster grows, or while work waits for a place
 * after the last drain: what one plan began has to end before the next can judge the result. */
static size_t budget_of(const sp_cluster *cluster, const scaleplan_record *rules,
                        const scaleplan_record *base) {
    int64_t draining = 0;
    bool growing = sp_record_list(base, SCALEPLAN_FIELD_LAUNCH).count ||
                   sp_record_list(base, SCALEPLAN_FIELD_CANCEL).count;
    for (size_t i = 0; i < cluster->type_count; i++)
        growing |= cluster->types[i].unlisted > 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        growing |= cluster->nodes[i].state == SCALEPLAN_STATE_PENDING;
        draining += cluster->nodes[i].state == SCALEPLAN_STATE_DRAINING;
    }
    if (growing || (draining && sp_record_list(base, SCALEPLAN_FIELD_PLACEMENTS).count))
        return 0;
    return (size_t)SP_MAX(sp_record_integer(rules, SCALEPLAN_FIELD_MAX_NODES) - draining, 0);
}

static void read_base(sp_consolidation *state) {
    state->terminated = SP_NEW(state->arena, bool, state->cluster->node_count);
    state->expiring = SP_NEW(state->arena, bool, state->cluster->node_count);
    sp_list list = sp_record_list(state->base, SCALEPLAN_FIELD_TERMINATE);
    for (size_t i = 0; i < list.count; i++)
        state->terminated[sp_node_in(state->cluster, list.at[i].record)] = true;
    list = sp_record_list(state->base, SCALEPLAN_FIELD_KEPT);
    for (size_t i = 0; i < list.count; i++)
        state->expiring[sp_node_in(state->cluster, list.at[i].record)] =
            sp_is_expiring(list.at[i].record);
}

void sp_consolidate(sp_workspace *workspace, const sp_cluster *cluster, const scaleplan_plan *base,
                    sp_trial_trees *trees) {
    const scaleplan_record *rules =
        scaleplan_record_at(cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE, 0);
    if (!rules || base->tree.error)
        return;
    search work = {
        .state = {workspace->arena, cluster, scaleplan_plan_root(base),
                  .min_saving = scaleplan_record_number(rules, SCALEPLAN_FIELD_MIN_SAVING),
                  .min_saving_per_hour = sp_price_from_number(
                      scaleplan_record_number(rules, SCALEPLAN_FIELD_MIN_SAVING_PER_HOUR))},
        .workspace = workspace,
        .trees = trees,
        .effort = (scaleplan_effort)sp_record_integer(cluster->policy, SCALEPLAN_FIELD_EFFORT),
        .budget = budget_of(cluster, rules, scaleplan_plan_root(base)),
    };
    work.trials_left = trials_by_effort[work.effort];
    if (!may_go_on(&work))
        return;
    /* A trial's cost is not the plan's. */
    workspace->callbacks.progress = NULL;
    work.is_chosen = SP_NEW(workspace->arena, bool, cluster->node_count);
    read_base(&work.state);
    sp_node_list wasteful, promising;
    sp_estimator *estimator = sp_rank_candidates(&work.state, &wasteful, &promising);
    bool few = wasteful.count <= (size_t)work.trials_left / 2;
    work.sieve = few ? NULL : estimator;
    add_promising(&work, promising);
    add_groups(&work, wasteful);
    /* The first was tried alone as the smallest group. */
    for (size_t i = 1; few && i < wasteful.count; i++)
        try_adding(&work, wasteful.at + i, 1, 1);
}

void sp_trial_trees_free(sp_trial_trees *trees) {
    scaleplan_problem_free(trees->problem);
    scaleplan_plan_free(trees->draft);
    scaleplan_plan_free(trees->candidate);
    scaleplan_plan_free(trees->best);
}
