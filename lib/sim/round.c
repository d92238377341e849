/* One round of the control loop: look, plan, act. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/state.h"

/* Rounds that may launch or drain, once no work will arrive or end, before the run is given up. */
#define MAX_RESTLESS_ROUNDS 10000

static bool track(scaleplan_sim *sim, scaleplan_problem *problem) {
    scaleplan_record *root = scaleplan_problem_root(problem);
    for (sim_type *type = sim->types; type < sim->types + sim->listed_type_count; type++) {
        if (type->failed)
            scaleplan_record_set_text(root, SCALEPLAN_FIELD_LAUNCH_FAILURES, type->name);
        type->failed = false;
    }
    return scaleplan_tracker_observe(sim->tracker, problem, sim->now_s, &sim->error) ==
           SCALEPLAN_OK;
}

static void await_held_types(scaleplan_sim *sim) {
    const scaleplan_record *tracker = scaleplan_tracker_root(sim->tracker);
    for (size_t i = 0; i < scaleplan_record_count(tracker, SCALEPLAN_FIELD_NODE_TYPES); i++) {
        double until_s =
            scaleplan_record_number(scaleplan_record_at(tracker, SCALEPLAN_FIELD_NODE_TYPES, i),
                                    SCALEPLAN_FIELD_HELD_UNTIL_S);
        if (until_s > sim->now_s)
            sim_request_round(sim, until_s);
    }
}

static bool solve(scaleplan_sim *sim, const scaleplan_problem *problem, scaleplan_plan **plan) {
    sim->counts.rounds++;
    if (!sim->planner)
        return scaleplan_solve(problem, NULL, plan, &sim->error) == SCALEPLAN_OK;
    *plan = scaleplan_plan_new(NULL);
    if (!*plan)
        return sim_fail_memory(sim);
    scaleplan_status status = sim->planner(sim->planner_context, problem, *plan);
    return sim_check(sim, scaleplan_plan_root(*plan)) &&
           (status == SCALEPLAN_OK || sim_fail(sim, status, "the planner failed."));
}

static sim_node *node_in(scaleplan_sim *sim, const scaleplan_record *plan, scaleplan_field list,
                         size_t index) {
    const char *id =
        scaleplan_record_text(scaleplan_record_at(plan, list, index), SCALEPLAN_FIELD_NODE);
    sim_node *node = sim_node_named(sim, id);
    if (!node)
        sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                 "the plan names node '%s', which does not exist. Name the problem's nodes.",
                 id ? id : "");
    return node;
}

static bool launch(scaleplan_sim *sim, const scaleplan_record *order) {
    const char *name = scaleplan_record_text(order, SCALEPLAN_FIELD_TYPE);
    size_t index = txt_names_find(&sim->type_names, name);
    if (index >= sim->listed_type_count)
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "the plan launches type '%s', which is not among node_types.",
                        name ? name : "");
    sim_type *type = &sim->types[index];
    double count = scaleplan_record_number(order, SCALEPLAN_FIELD_COUNT);
    for (size_t i = 0; (double)i < count && !type->failed; i++)
        if (!sim_launch(sim, type))
            return false;
    return true;
}

static bool change_nodes(scaleplan_sim *sim, const scaleplan_record *plan) {
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_TERMINATE); i++) {
        sim_node *node = node_in(sim, plan, SCALEPLAN_FIELD_TERMINATE, i);
        if (!node)
            return false;
        sim_terminate(sim, node);
    }
    size_t launches = scaleplan_record_count(plan, SCALEPLAN_FIELD_LAUNCH);
    size_t failures = sim->counts.launch_failures;
    for (size_t i = 0; i < launches; i++)
        if (!launch(sim, scaleplan_record_at(plan, SCALEPLAN_FIELD_LAUNCH, i)))
            return false;
    /* Nothing is drained onto a launch that was refused. */
    if (sim->counts.launch_failures > failures)
        return true;
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_DRAIN); i++) {
        sim_node *node = node_in(sim, plan, SCALEPLAN_FIELD_DRAIN, i);
        if (!node || !sim_drain(sim, node, sim->now_s + (launches ? sim->settings.boot_s : 0)))
            return false;
    }
    return true;
}

static bool replace_text(scaleplan_sim *sim, char **kept, const char *text) {
    free(*kept);
    *kept = strdup(text ? text : "");
    return *kept || sim_fail_memory(sim);
}

static bool note_unmet(scaleplan_sim *sim, const scaleplan_record *unmet) {
    sim_shape *shape = sim_shape_named(sim, scaleplan_record_text(unmet, SCALEPLAN_FIELD_ID));
    if (!shape || !scaleplan_record_has(unmet, SCALEPLAN_FIELD_REASON))
        return true;
    size_t reason = (size_t)scaleplan_record_number(unmet, SCALEPLAN_FIELD_REASON);
    shape->reason = scaleplan_field_choice(SCALEPLAN_KIND_UNMET, SCALEPLAN_FIELD_REASON, reason);
    /* What spread or affinity keeps out may fit once other work has started or ended. */
    shape->hopeless = !sim->has_rules && reason <= SCALEPLAN_UNMET_TOO_LARGE;
    return replace_text(sim, &shape->message,
                        scaleplan_record_text(unmet, SCALEPLAN_FIELD_MESSAGE)) &&
           replace_text(sim, &shape->hint, scaleplan_record_text(unmet, SCALEPLAN_FIELD_HINT));
}

/* Our own plans settle, so the next round would be wasted unless this one left something over,
 * or launched for work that may call for a spare. */
static bool may_have_more_to_do(const scaleplan_sim *sim, const scaleplan_record *plan) {
    return sim->planner || sim->has_rules || (sim->consolidates && !sim->adapts) ||
           sim->settings.lag_s > 0 ||
           (sim->adapts && scaleplan_record_count(plan, SCALEPLAN_FIELD_PLACEMENTS) &&
            scaleplan_record_count(plan, SCALEPLAN_FIELD_LAUNCH)) ||
           scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET) ||
           scaleplan_record_has(sim->policy, SCALEPLAN_FIELD_MAX_TERMINATE);
}

static bool act(scaleplan_sim *sim, const scaleplan_record *plan) {
    sim_counts before = sim->counts;
    if (!sim_follow(sim, plan) || !change_nodes(sim, plan))
        return false;
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET); i++)
        if (!note_unmet(sim, scaleplan_record_at(plan, SCALEPLAN_FIELD_UNMET, i)))
            return false;
    bool grew = sim->counts.launches + sim->counts.drains > before.launches + before.drains;
    bool changed = grew || sim->counts.terminations > before.terminations ||
                   sim->counts.starts > before.starts;
    if (changed && may_have_more_to_do(sim, plan))
        sim_request_round(sim, sim->now_s);
    if (grew && !sim->work_ahead && ++sim->restless_rounds > MAX_RESTLESS_ROUNDS)
        return sim_fail(sim, SCALEPLAN_ERROR_LIMIT,
                        "the cluster still changes after %d rounds in which no work began or "
                        "ended. Advance to a finite time, or give the planner a limit.",
                        MAX_RESTLESS_ROUNDS);
    return true;
}

/* A spare ends with no event. And as work ages, moves begin to pay: a quiet cluster is looked at
 * again each time that its quiet has doubled. */
static bool learn(scaleplan_sim *sim, const scaleplan_problem *problem, scaleplan_plan *plan) {
    double change_s =
        scaleplan_record_number(scaleplan_plan_root(plan), SCALEPLAN_FIELD_NEXT_CHANGE_S);
    if (isfinite(change_s))
        sim_request_round(sim, sim->now_s + change_s);
    double quiet_s = sim->now_s - sim->active_s;
    if (sim->consolidates && sim->live_count && quiet_s < SIM_LONGEST_QUIET_S)
        sim_request_round(sim, sim->now_s + fmax(quiet_s, SIM_SHORTEST_QUIET_S));
    return scaleplan_tracker_remember(sim->tracker, problem, plan, &sim->error) == SCALEPLAN_OK;
}

static bool plan_and_act(scaleplan_sim *sim, const sim_snapshot *snapshot) {
    scaleplan_problem *problem = scaleplan_problem_clone(sim->catalog);
    scaleplan_record *root = scaleplan_problem_root(problem);
    scaleplan_plan *plan = NULL;
    /* Idle times are exact already, so only policy.adaptive needs the tracker to see the nodes. */
    bool ok = sim_check(sim, root) &&
              (sim->adapts || !sim->counts.launch_failures || track(sim, problem)) &&
              (snapshot ? sim_describe_from(sim, snapshot, root) : sim_describe(sim, root)) &&
              (!sim->adapts || track(sim, problem)) && solve(sim, problem, &plan) &&
              (!sim->adapts || learn(sim, problem, plan)) && act(sim, scaleplan_plan_root(plan));
    await_held_types(sim);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return ok;
}

bool sim_round(scaleplan_sim *sim) {
    sim->last_round_s = sim->now_s;
    sim->next_round_s = INFINITY;
    if (sim->settings.lag_s == 0)
        return plan_and_act(sim, NULL);
    sim_snapshot *snapshot = sim_allocate(sim, 1, sizeof *snapshot);
    if (!snapshot)
        return false;
    *snapshot = (sim_snapshot){scaleplan_problem_new(NULL), sim->now_s + sim->settings.lag_s,
                               sim->nodes.count, NULL};
    *(sim->first_snapshot ? &sim->last_snapshot->next : &sim->first_snapshot) = snapshot;
    sim->last_snapshot = snapshot;
    return sim_describe(sim, scaleplan_problem_root(snapshot->problem));
}

bool sim_deliver(scaleplan_sim *sim) {
    sim_snapshot *snapshot = sim->first_snapshot;
    sim->first_snapshot = snapshot->next;
    bool ok = plan_and_act(sim, snapshot);
    scaleplan_problem_free(snapshot->problem);
    free(snapshot);
    return ok;
}
