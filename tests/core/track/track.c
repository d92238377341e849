#include "support/yaml.h"

#include <math.h>

#define POLICY(fields)                                                                             \
    "{policy: {idle_timeout_s: 60, " fields "}, node_types: [{name: w, resources: {CPU: 1}}], "
#define NODE(fields) POLICY("") "nodes: [{id: a, type: w, " fields "}]}"
#define EMPTY NODE("idle_s: 0")
#define PENDING NODE("state: pending")
#define CALM POLICY("") "nodes: []}"
#define FAILING POLICY("") "launch_failures: [w, w]}"

static scaleplan_tracker *tracker;
static scaleplan_problem *problem;

static void start(void) {
    tracker = scaleplan_tracker_new(NULL);
}

static void finish(void) {
    scaleplan_tracker_free(tracker);
    scaleplan_problem_free(problem);
}

TestSuite(tracker, .init = start, .fini = finish);

/* Observes a fresh snapshot, and returns the first entry of one of its lists. */
static const scaleplan_record *observe(const char *text, double now_s, scaleplan_field list) {
    scaleplan_problem_free(problem);
    problem = problem_from(text);
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_tracker_observe(tracker, problem, now_s, &error);
    cr_assert_eq(status, SCALEPLAN_OK, "%s", scaleplan_error_message(error));
    return scaleplan_record_at(scaleplan_problem_root(problem), list, 0);
}

static double idle_at(double now_s, const char *text) {
    return scaleplan_record_number(observe(text, now_s, SCALEPLAN_FIELD_NODES),
                                   SCALEPLAN_FIELD_IDLE_S);
}

static bool failed_at(double now_s, const char *text) {
    return scaleplan_record_number(observe(text, now_s, SCALEPLAN_FIELD_NODES),
                                   SCALEPLAN_FIELD_STATE) == SCALEPLAN_STATE_FAILED;
}

static bool held_at(double now_s, const char *text) {
    return scaleplan_record_number(observe(text, now_s, SCALEPLAN_FIELD_NODE_TYPES),
                                   SCALEPLAN_FIELD_AVAILABLE) == 0;
}

Test(tracker, times_a_node_from_when_it_was_first_seen_empty) {
    cr_expect_eq(idle_at(1.7e9 + 0.1, EMPTY), 0);
    cr_expect_eq(idle_at(1.7e9 + 10.3, EMPTY), 10.2);
    cr_expect_eq(idle_at(1.7e9 + 60.1, NODE("idle_s: 0, workloads: [{daemon: true}]")), 60);
}

Test(tracker, anything_but_an_empty_running_node_restarts_the_timer) {
    const char *const breaks[] = {NODE("state: running"),
                                  NODE("idle_s: 0, used: {CPU: 1}"),
                                  NODE("idle_s: 0, workloads: [{id: x}]"),
                                  NODE("idle_s: 0, state: pending"),
                                  NODE("idle_s: 7"),
                                  CALM};
    for (int i = 0; i < 6; i++) {
        idle_at(100 * i, EMPTY);
        idle_at(100 * i + 10, breaks[i]);
        cr_expect_eq(idle_at(100 * i + 20, EMPTY), 0, "%s", breaks[i]);
    }
}

Test(tracker, times_no_other_node) {
    for (int now_s = 0; now_s < 20; now_s += 10) {
        cr_expect(isnan(idle_at(now_s, NODE("state: running"))));
        cr_expect_eq(idle_at(now_s + 1, NODE("idle_s: 7")), 7);
    }
}

Test(tracker, a_long_gap_or_a_clock_that_goes_back_restarts_the_timers) {
    idle_at(0, EMPTY);
    cr_expect_eq(idle_at(600, EMPTY), 600);
    cr_expect_eq(idle_at(1201, EMPTY), 0);
    cr_expect_eq(idle_at(1301, EMPTY), 100);
    cr_expect_eq(idle_at(1300, EMPTY), 0);
    failed_at(2000, PENDING);
    cr_expect_not(failed_at(2000 + 1801, PENDING));
}

Test(tracker, the_gap_that_is_stale_follows_the_timeout_or_the_policy) {
    const char *patient = "{node_types: [{name: w, resources: {}, idle_timeout_s: 3600}], nodes: "
                          "[{id: a, type: w, idle_s: 0}]}";
    idle_at(0, patient);
    cr_expect_eq(idle_at(7200, patient), 7200);
    cr_expect_eq(idle_at(7231, POLICY("stale_after_s: 30") "nodes: [{id: a, type: w, idle_s: 0}]}"),
                 0);
}

Test(tracker, fails_a_node_that_stays_pending) {
    cr_expect_not(failed_at(0, PENDING));
    cr_expect_not(failed_at(899, PENDING));
    cr_expect(failed_at(900, PENDING));
    const scaleplan_record *node =
        observe(NODE("state: pending, message: no quota"), 910, SCALEPLAN_FIELD_NODES);
    cr_expect_str_eq(scaleplan_record_text(node, SCALEPLAN_FIELD_MESSAGE),
                     "still pending after the launch timeout of 900 s: no quota");
    cr_expect_not(scaleplan_record_has(node, SCALEPLAN_FIELD_IDLE_S));
    cr_expect_not(failed_at(920, EMPTY));
}

Test(tracker, the_hold_doubles_up_to_ten_times) {
    const double holds[] = {180, 360, 720, 1440, 1800, 1800};
    double now_s = 0;
    for (size_t i = 0; i < sizeof holds / sizeof holds[0]; i++) {
        cr_expect(held_at(now_s, FAILING));
        cr_expect(held_at(now_s + holds[i] - 1, CALM));
        now_s += holds[i];
        cr_expect_not(held_at(now_s, CALM));
    }
    held_at(now_s + 1800, FAILING);
    cr_expect_not(held_at(now_s + 1800 + 180, CALM), "a quiet spell ends the run of failures");
}

Test(tracker, a_clock_that_goes_back_does_not_hold_a_type_for_long) {
    held_at(1e9, FAILING);
    cr_expect(held_at(0, CALM));
    cr_expect_not(held_at(180, CALM));
}

Test(tracker, can_be_saved_and_restored) {
    const char *both = POLICY("") "nodes: [{id: a, type: w, idle_s: 0}], launch_failures: [w]}";
    idle_at(1.7e9 + 0.25, both);
    char *saved = NULL;
    cr_assert_eq(scaleplan_json_write(scaleplan_tracker_root(tracker), &saved, NULL), SCALEPLAN_OK);
    scaleplan_tracker_free(tracker);
    start();
    read_yaml(scaleplan_tracker_root(tracker), saved);
    scaleplan_text_free(saved);
    cr_expect_eq(idle_at(1.7e9 + 30, EMPTY), 29.75);
    cr_expect(held_at(1.7e9 + 31, CALM));
}

Test(tracker, a_saved_state_that_makes_no_sense_keeps_nodes) {
    read_yaml(scaleplan_tracker_root(tracker), "{nodes: [{id: a, idle_since_s: -1e9}]}");
    cr_expect_eq(idle_at(0, EMPTY), 0);
    scaleplan_tracker_free(tracker);
    start();
    read_yaml(scaleplan_tracker_root(tracker), "{time_s: 0, nodes: [{id: a, idle_since_s: 500}]}");
    cr_expect_eq(idle_at(1, EMPTY), 0);
}

Test(tracker, a_failed_round_changes_nothing) {
    idle_at(0, EMPTY);
    cr_expect_eq(scaleplan_tracker_observe(tracker, problem, NAN, NULL), SCALEPLAN_ERROR_INVALID);
    scaleplan_problem *bad = problem_from(POLICY("") "nodes: [{id: a, type: unlisted}]}");
    cr_expect_eq(scaleplan_tracker_observe(tracker, bad, 5, NULL), SCALEPLAN_ERROR_INVALID);
    cr_expect_eq(scaleplan_tracker_observe(NULL, problem, 5, NULL), SCALEPLAN_ERROR_MEMORY);
    scaleplan_problem_free(bad);
    cr_expect_eq(idle_at(10, EMPTY), 10);
}

Test(tracker, hands_the_last_packing_to_the_next_round) {
    const char *work = POLICY("") "demands: [{id: job, resources: {CPU: 0.5}, count: 4}]}";
    cr_expect_null(observe(work, 0, SCALEPLAN_FIELD_LAST_PACKING));
    scaleplan_plan *plan = NULL;
    cr_assert_eq(scaleplan_solve(problem, NULL, &plan, NULL), SCALEPLAN_OK);
    cr_assert_eq(scaleplan_tracker_remember(tracker, problem, plan, NULL), SCALEPLAN_OK);
    scaleplan_plan_free(plan);
    for (int now_s = 10; now_s <= 20; now_s += 10) {
        const scaleplan_record *placement = scaleplan_record_at(
            observe(work, now_s, SCALEPLAN_FIELD_LAST_PACKING), SCALEPLAN_FIELD_PLACEMENTS, 0);
        cr_expect_str_eq(scaleplan_record_text(placement, SCALEPLAN_FIELD_TYPE), "w");
        cr_expect_eq(scaleplan_record_number(placement, SCALEPLAN_FIELD_COUNT), 2);
    }
}
