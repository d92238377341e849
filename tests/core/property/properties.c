#include "core/property/properties.h"

#include "core/property/cluster.h"
#include "core/property/optimum.h"
#include "core/property/spare_room.h"
#include "support/trees.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_ROUNDS = 400
};

struct trial {
    scaleplan_problem *problem;
    scaleplan_plan *plan;
    record_ref given, policy, answer;
    choices from;
    verdict result;
};

__attribute__((format(printf, 2, 3))) static void fail(trial *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!*run->result.fault)
        vsnprintf(run->result.fault, sizeof run->result.fault, format, arguments);
    va_end(arguments);
}

static scaleplan_plan *solve(trial *run, const scaleplan_problem *problem,
                             const scaleplan_options *options) {
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    if (scaleplan_solve(problem, options, &plan, &error) != SCALEPLAN_OK)
        fail(run, "solving fails: %s", scaleplan_error_message(error));
    else if (!passes(problem, plan, ""))
        fail(run, "the verifier refuses the plan");
    scaleplan_error_free(error);
    return plan;
}

static double cost_of(const scaleplan_plan *plan, scaleplan_field field) {
    return scaleplan_record_number(AT(scaleplan_plan_root(plan), COST, 0), field);
}

static double launch_cost(const scaleplan_plan *plan) {
    return cost_of(plan, SCALEPLAN_FIELD_LAUNCH);
}

static bool may_defer(record_ref policy) {
    return HAS(policy, MAX_LAUNCH) || NUMBER(policy, SCHEDULER) == SCALEPLAN_SCHEDULER_BLIND;
}

/* Work that is partly at a limit has that reason, though the rest of it may be deferred. */
static bool defers(record_ref policy, record_ref plan) {
    return NAMED(plan, UNMET, REASON, "deferred") ||
           (may_defer(policy) &&
            (NAMED(plan, UNMET, REASON, "at_limit") || NAMED(plan, UNMET, REASON, "unavailable")));
}

static bool has_type_priorities(record_ref problem) {
    for (size_t i = 0; i < COUNT(problem, NODE_TYPES); i++)
        if (NUMBER(AT(problem, NODE_TYPES, i), PRIORITY) !=
            NUMBER(AT(problem, NODE_TYPES, 0), PRIORITY))
            return true;
    return false;
}

/* Every solve is verified, so this adds only what the verifier leaves optional. */
static void verifies(trial *run) {
    if (!(cost_of(run->plan, SCALEPLAN_FIELD_LOWER_BOUND) <= launch_cost(run->plan)) ||
        !HAS(run->answer, DIGEST))
        fail(run, "the plan lacks its digest, or a bound within its cost");
    for (size_t i = 0; i < COUNT(run->answer, UNMET); i++) {
        record_ref unmet = AT(run->answer, UNMET, i);
        if (!HAS(unmet, REASON) || !HAS(unmet, MESSAGE) || !*TEXT(unmet, MESSAGE))
            fail(run, "%s is unmet with no reason or message", TEXT(unmet, ID));
    }
}

static void repeats(trial *run) {
    scaleplan_problem *clone = scaleplan_problem_clone(run->problem);
    scaleplan_plan *again = solve(run, clone, NULL);
    if (fingerprint(scaleplan_plan_root(again)) != fingerprint(run->answer))
        fail(run, "a second solve gives another plan");
    scaleplan_plan_free(again);
    scaleplan_problem_free(clone);
}

static void order_changes_no_cost(trial *run) {
    for (int i = 0; i < 2; i++) {
        scaleplan_problem *shuffled = shuffled_copy(run->problem, &run->from);
        scaleplan_plan *plan = solve(run, shuffled, NULL);
        double after = cost_of(run->plan, SCALEPLAN_FIELD_AFTER);
        if (launch_cost(plan) != launch_cost(run->plan) ||
            cost_of(plan, SCALEPLAN_FIELD_AFTER) != after)
            fail(run, "launch and after cost %g and %g, but %g and %g when shuffled",
                 launch_cost(run->plan), after, launch_cost(plan),
                 cost_of(plan, SCALEPLAN_FIELD_AFTER));
        scaleplan_plan_free(plan);
        scaleplan_problem_free(shuffled);
    }
}

static bool must_stay(record_ref node) {
    return is_busy(node) || FLAG(node, HEAD) || FLAG(node, PROTECTED);
}

static void keeps_busy_nodes(trial *run) {
    for (size_t i = 0; i < COUNT(run->answer, TERMINATE); i++) {
        const char *id = TEXT(AT(run->answer, TERMINATE, i), NODE);
        if (any_host(run->given, NAMED(run->given, NODES, ID, id), must_stay))
            fail(run, "%s goes, though it or its replica must stay", id);
    }
}

static void says_why_idle_nodes_stay(trial *run) {
    for (size_t i = 0; i < COUNT(run->given, NODES); i++) {
        record_ref node = AT(run->given, NODES, i);
        const char *id = TEXT(node, ID);
        if (NUMBER(node, STATE) != SCALEPLAN_STATE_RUNNING || is_busy(node) ||
            NAMED(run->answer, TERMINATE, NODE, id) || NAMED(run->answer, DRAIN, NODE, id))
            continue;
        const char *reason = TEXT(NAMED(run->answer, KEPT, NODE, id), REASON);
        const char *due = FLAG(node, HEAD)                        ? "head"
                          : FLAG(node, PROTECTED)                 ? "protected"
                          : any_host(run->given, node, must_stay) ? "replica"
                                                                  : NULL;
        if (!reason || (due && strcmp(reason, due) != 0))
            fail(run, "%s is kept as %s", id, reason ? reason : "nothing");
    }
}

static bool acts(record_ref plan) {
    return COUNT(plan, LAUNCH) + COUNT(plan, TERMINATE) + COUNT(plan, CANCEL) + COUNT(plan, DRAIN) >
           0;
}

static bool paces_removals(record_ref problem) {
    bool paced = HAS(AT(problem, POLICY, 0), MAX_TERMINATE);
    for (size_t i = 0; i < COUNT(problem, QUOTAS); i++)
        paced |= HAS(AT(problem, QUOTAS, i), MAX_TERMINATE);
    return paced;
}

static void check_quiet(trial *run, const scaleplan_problem *problem, const scaleplan_plan *plan,
                        int round) {
    record_ref actions = scaleplan_plan_root(plan);
    if (!acts(actions))
        return;
    bool held_back =
        defers(run->policy, actions) || paces_removals(run->given) || HAS(run->policy, CONSOLIDATE);
    scaleplan_problem *next = applied(problem, plan);
    scaleplan_plan *again = solve(run, next, NULL);
    record_ref more = scaleplan_plan_root(again);
    if (acts(more) && (!held_back || round == MOST_ROUNDS))
        fail(run, "after %d plans, the next launches %zu types and terminates %zu nodes", round,
             COUNT(more, LAUNCH), COUNT(more, TERMINATE));
    else
        check_quiet(run, next, again, round + 1);
    scaleplan_plan_free(again);
    scaleplan_problem_free(next);
}

/* At once, or where something was held back, in the end. */
static void settles(trial *run) {
    check_quiet(run, run->problem, run->plan, 1);
}

/* Deferred launches take up limits that the plan does not show, so such plans are left out. */
static void leaves_no_room_unused(trial *run) {
    for (size_t i = 0; !defers(run->policy, run->answer) && i < COUNT(run->answer, UNMET); i++) {
        const char *id = TEXT(AT(run->answer, UNMET, i), ID);
        const char *room = spare_room_for(run->problem, run->plan, id);
        if (room)
            fail(run, "%s is unmet, and one more would fit on %s", id, room);
    }
}

static void ignores_the_impossible(trial *run) {
    scaleplan_problem *problem = scaleplan_problem_clone(run->problem);
    scaleplan_record *demand = ADD(scaleplan_problem_root(problem), DEMANDS);
    SET_TEXT(demand, ID, one_in(&run->from, 2) ? "a-hopeless" : "z-hopeless");
    SET_NUMBER(demand, COUNT, 3);
    SET_NUMBER(demand, PRIORITY, (double)choose(&run->from, 5) - 1);
    SET_AMOUNT(demand, RESOURCES, one_in(&run->from, 2) ? "CPU" : "unobtainable", 1e6);
    if (one_in(&run->from, 2)) {
        scaleplan_record *rule = ADD(demand, ANTI_AFFINITY);
        SET_TEXT(rule, KEY, one_in(&run->from, 2) ? "node" : "zone");
        ADD(rule, SELECTOR);
    }
    scaleplan_plan *plan = solve(run, problem, NULL);
    record_ref other = scaleplan_plan_root(plan);
    const scaleplan_field same[] = {SCALEPLAN_FIELD_LAUNCH,     SCALEPLAN_FIELD_TERMINATE,
                                    SCALEPLAN_FIELD_CANCEL,     SCALEPLAN_FIELD_DRAIN,
                                    SCALEPLAN_FIELD_PLACEMENTS, SCALEPLAN_FIELD_FLOOR_PLACEMENTS,
                                    SCALEPLAN_FIELD_KEPT};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        if (fingerprint_field(other, same[i]) != fingerprint_field(run->answer, same[i]))
            fail(run, "a demand that can never fit changes %s",
                 scaleplan_field_name(SCALEPLAN_KIND_PLAN, same[i]));
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}

/* Copies unmet, by weight: mins, floors, then the generator's priorities from high to low. */
typedef struct shortfall {
    double copies[8];
} shortfall;

static shortfall shortfall_of(record_ref problem, record_ref plan) {
    shortfall missing = {{0}};
    for (size_t i = 0; i < COUNT(plan, UNMET); i++) {
        record_ref unmet = AT(plan, UNMET, i), gang = NAMED(problem, GANGS, ID, TEXT(unmet, ID));
        record_ref work = gang ? gang : NAMED(problem, DEMANDS, ID, TEXT(unmet, ID));
        if (NUMBER(work, PRIORITY) < NUMBER(AT(problem, POLICY, 0), MIN_PRIORITY))
            continue;
        size_t rank = work ? (size_t)fmax(2, fmin(7, 5 - NUMBER(work, PRIORITY)))
                           : NAMED(problem, FLOORS, ID, TEXT(unmet, ID)) != NULL;
        missing.copies[rank] += gang ? 0 : count_of(unmet);
        for (size_t j = 0; j < COUNT(gang, BUNDLES); j++)
            missing.copies[rank] += count_of(AT(gang, BUNDLES, j));
    }
    return missing;
}

static bool serve_the_same(record_ref a, record_ref b) {
    for (size_t i = 0; i < COUNT(a, UNMET); i++)
        if (count_of(AT(a, UNMET, i)) != count_of(NAMED(b, UNMET, ID, TEXT(AT(a, UNMET, i), ID))))
            return false;
    return COUNT(a, UNMET) == COUNT(b, UNMET);
}

static void expect_bound_below(trial *run, const scaleplan_plan *proving,
                               const scaleplan_plan *other) {
    double bound = NUMBER(AT(scaleplan_plan_root(proving), COST, 0), LOWER_BOUND);
    if (bound > launch_cost(other) * (1 + 1e-9))
        fail(run, "one effort proves %g, and another pays %g", bound, launch_cost(other));
}

static void more_effort_is_no_worse(trial *run) {
    double effort = NUMBER(run->policy, EFFORT);
    if (effort == SCALEPLAN_EFFORT_FAST || may_defer(run->policy) || HAS(run->policy, CONSOLIDATE))
        return;
    scaleplan_problem *problem = scaleplan_problem_clone(run->problem);
    SET_NUMBER(ADD(scaleplan_problem_root(problem), POLICY), EFFORT, effort - 1);
    scaleplan_plan *lesser = solve(run, problem, NULL);
    shortfall ours = shortfall_of(run->given, run->answer);
    shortfall theirs = shortfall_of(run->given, scaleplan_plan_root(lesser));
    size_t rank = 0;
    while (rank + 1 < COUNT_OF(ours.copies) && ours.copies[rank] == theirs.copies[rank])
        rank++;
    if (ours.copies[rank] > theirs.copies[rank])
        fail(run, "%g copies are unmet, and %g with less effort", ours.copies[rank],
             theirs.copies[rank]);
    if (serve_the_same(run->answer, scaleplan_plan_root(lesser)) &&
        !has_type_priorities(run->given) && launch_cost(run->plan) > launch_cost(lesser))
        fail(run, "it costs %g, and %g with less effort", launch_cost(run->plan),
             launch_cost(lesser));
    if (serve_the_same(run->answer, scaleplan_plan_root(lesser))) {
        expect_bound_below(run, run->plan, lesser);
        expect_bound_below(run, lesser, run->plan);
    }
    scaleplan_plan_free(lesser);
    scaleplan_problem_free(problem);
}

/* Plans `problem` from the packing that the tracker keeps of an earlier plan. */
static scaleplan_plan *solve_next_round(trial *run, const scaleplan_problem *last,
                                        const scaleplan_plan *plan, scaleplan_problem *problem) {
    scaleplan_tracker *tracker = scaleplan_tracker_new(NULL);
    if (scaleplan_tracker_remember(tracker, last, plan, NULL) != SCALEPLAN_OK)
        fail(run, "the tracker does not remember the plan");
    scaleplan_record_merge(ADD(scaleplan_problem_root(problem), LAST_PACKING),
                           AT(scaleplan_tracker_root(tracker), LAST_PACKING, 0));
    scaleplan_tracker_free(tracker);
    return solve(run, problem, NULL);
}

static bool has_gang_in_replica(record_ref problem) {
    return NAMED(problem, GANGS, WITHIN, "replica");
}

static void holds_once_its_nodes_run(trial *run) {
    if (COUNT(run->answer, UNMET) || HAS(run->policy, CONSOLIDATE) ||
        has_gang_in_replica(run->given))
        return;
    scaleplan_problem *next = applied(run->problem, run->plan);
    record_ref root = scaleplan_problem_root(next);
    for (size_t i = 0; i < COUNT(root, NODES); i++) {
        scaleplan_record *node = AT(root, NODES, i);
        if (NAMED(run->given, NODES, ID, TEXT(node, ID)) ||
            (!HAS(node, REPLICA) && one_in(&run->from, 3)))
            continue;
        CLEAR(node, STATE);
        SET_NUMBER(node, IDLE_S, 0);
    }
    scaleplan_plan *again = solve_next_round(run, run->problem, run->plan, next);
    if (COUNT(scaleplan_plan_root(again), LAUNCH) || COUNT(scaleplan_plan_root(again), UNMET))
        fail(run, "the next round launches for %g, or leaves work unmet", launch_cost(again));
    scaleplan_plan_free(again);
    scaleplan_problem_free(next);
}

/* Its own, and then that one scrambled. */
static void any_last_packing_gives_a_valid_plan(trial *run) {
    scaleplan_problem *same = scaleplan_problem_clone(run->problem);
    scaleplan_plan *again = solve_next_round(run, run->problem, run->plan, same);
    if (!may_defer(run->policy) && !HAS(run->policy, CONSOLIDATE) &&
        serve_the_same(run->answer, scaleplan_plan_root(again)) &&
        launch_cost(again) > launch_cost(run->plan))
        fail(run, "it costs %g, and %g when it starts from itself", launch_cost(run->plan),
             launch_cost(again));
    scaleplan_record *packing = AT(scaleplan_problem_root(same), LAST_PACKING, 0);
    for (size_t i = 0; i < COUNT(packing, PLACEMENTS); i++) {
        scaleplan_record *placement = AT(packing, PLACEMENTS, i);
        record_ref other = AT(packing, PLACEMENTS, choose(&run->from, COUNT(packing, PLACEMENTS)));
        for (size_t d = 0; d < COUNT(other, DEMANDS); d++)
            SET_AMOUNT(placement, DEMANDS,
                       scaleplan_record_key_at(other, SCALEPLAN_FIELD_DEMANDS, d),
                       choose(&run->from, 4));
        SET_NUMBER(placement, COUNT, one_in(&run->from, 4) ? 9e15 : (double)choose(&run->from, 4));
    }
    if (one_in(&run->from, 2))
        CLEAR(packing, FINGERPRINT);
    scaleplan_plan_free(solve(run, same, NULL));
    scaleplan_plan_free(again);
    scaleplan_problem_free(same);
}

static void replaces_no_idle_node_by_its_like(trial *run) {
    for (size_t i = 0; i < COUNT(run->answer, TERMINATE); i++) {
        record_ref entry = AT(run->answer, TERMINATE, i),
                   node = NAMED(run->given, NODES, ID, TEXT(entry, NODE));
        bool plain = !HAS(node, RESOURCES) && !HAS(node, LABELS) && !HAS(node, TAINTS) &&
                     !HAS(node, WORKLOADS) && !HAS(node, REPLICA) && !HAS(node, OUTDATED);
        if (plain && NUMBER(entry, REASON) == SCALEPLAN_TERMINATE_IDLE &&
            NAMED(run->answer, LAUNCH, TYPE, TEXT(node, TYPE)))
            fail(run, "%s goes, and another %s is launched", TEXT(node, ID), TEXT(node, TYPE));
    }
}

static bool stop_after_polls(void *context) {
    long *left = context;
    return --*left < 0;
}

static void a_stopped_search_is_valid(trial *run) {
    scaleplan_options *options = scaleplan_options_new();
    for (long polls = 0; polls < 30; polls = 3 * polls + 1) {
        long left = polls;
        scaleplan_options_set_stop(options, stop_after_polls, &left);
        scaleplan_plan *plan = solve(run, run->problem, options);
        if (FLAG(scaleplan_plan_root(plan), STOPPED) != (left < 0))
            fail(run, "`stopped` does not say whether the search was stopped");
        scaleplan_plan_free(plan);
    }
    scaleplan_options_free(options);
}

static void multiply(record_ref owner, scaleplan_field list, scaleplan_field field, choices *from) {
    for (size_t i = 0; i < scaleplan_record_count(owner, list); i++) {
        scaleplan_record *entry = scaleplan_record_at(owner, list, i);
        if (scaleplan_record_has(entry, field) && !one_in(from, 3))
            scaleplan_record_set_number(
                entry, field, fmin(scaleplan_record_number(entry, field) * 23456789, 1e9));
    }
}

static void solves_huge_counts(trial *run) {
    multiply(run->given, SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_COUNT, &run->from);
    multiply(run->given, SCALEPLAN_FIELD_FLOORS, SCALEPLAN_FIELD_COUNT, &run->from);
    for (size_t i = 0; i < COUNT(run->given, GANGS); i++)
        multiply(AT(run->given, GANGS, i), SCALEPLAN_FIELD_BUNDLES, SCALEPLAN_FIELD_COUNT,
                 &run->from);
    multiply(run->given, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_MAX, &run->from);
    multiply(run->given, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_ORDERED, &run->from);
    multiply(run->given, SCALEPLAN_FIELD_POLICY, SCALEPLAN_FIELD_MAX_NODES, &run->from);
    multiply(run->given, SCALEPLAN_FIELD_POLICY, SCALEPLAN_FIELD_MAX_LAUNCH, &run->from);
    /* Copies that have a spread or an affinity are limited, and too many are refused at once. */
    scaleplan_error *error = NULL;
    if (scaleplan_problem_validate(run->problem, &error) == SCALEPLAN_OK ||
        !strstr(scaleplan_error_message(error), "affinity"))
        scaleplan_plan_free(solve(run, run->problem, NULL));
    scaleplan_error_free(error);
}

static void bounds_the_optimum(trial *run) {
    if (defers(run->policy, run->answer) || COUNT(run->answer, DRAIN) ||
        NAMED(run->answer, WARNINGS, CODE, "held"))
        return;
    bool serves_all = COUNT(run->answer, UNMET) == 0;
    double cost = serves_all ? launch_cost(run->plan) : INFINITY, slack = 1e-6;
    double optimum = cheapest_cost(run->problem, run->plan, cost + slack);
    if (isnan(optimum) || (isinf(optimum) && !serves_all))
        return;
    run->result.standing = cost <= optimum + slack ? OPTIMAL : NOT_OPTIMAL;
    double bound = cost_of(run->plan, SCALEPLAN_FIELD_LOWER_BOUND);
    if (bound > optimum + slack || optimum > cost + slack)
        fail(run, "the bound is %g, the optimum %g and the cost %g", bound, optimum, cost);
}

const property properties[] = {
    {"verifies", verifies},
    {"repeats", repeats},
    {"order_changes_no_cost", order_changes_no_cost},
    {"keeps_busy_nodes", keeps_busy_nodes},
    {"says_why_idle_nodes_stay", says_why_idle_nodes_stay},
    {"settles", settles},
    {"holds_once_its_nodes_run", holds_once_its_nodes_run},
    {"any_last_packing_gives_a_valid_plan", any_last_packing_gives_a_valid_plan},
    {"replaces_no_idle_node_by_its_like", replaces_no_idle_node_by_its_like},
    {"leaves_no_room_unused", leaves_no_room_unused},
    {"ignores_the_impossible", ignores_the_impossible},
    {"more_effort_is_no_worse", more_effort_is_no_worse},
    {"a_stopped_search_is_valid", a_stopped_search_is_valid},
    {"solves_huge_counts", solves_huge_counts},
    {"bounds_the_optimum", bounds_the_optimum},
    {NULL, NULL},
};

const property *property_named(const char *name) {
    for (const property *rule = properties; rule->name; rule++)
        if (strcmp(rule->name, name) == 0)
            return rule;
    return NULL;
}

verdict judge(const property *rule, const scaleplan_problem *problem, scaleplan_effort effort) {
    trial run = {.problem = scaleplan_problem_clone(problem)};
    scaleplan_record *policy = ADD(scaleplan_problem_root(run.problem), POLICY);
    SET_NUMBER(policy, EFFORT, effort);
    run.given = scaleplan_problem_root(run.problem);
    run.policy = policy;
    run.from.seed = fingerprint(run.given);
    run.plan = solve(&run, run.problem, NULL);
    run.answer = scaleplan_plan_root(run.plan);
    if (!*run.result.fault)
        rule->check(&run);
    scaleplan_plan_free(run.plan);
    scaleplan_problem_free(run.problem);
    return run.result;
}

bool is_about_cost_alone(const scaleplan_problem *problem) {
    record_ref root = scaleplan_problem_root(problem);
    return COUNT(root, FLOORS) == 0 && !has_type_priorities(root);
}
