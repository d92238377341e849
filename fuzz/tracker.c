/* Any bytes as a saved tracker: whatever it claims, it never makes a busy node idle. */
#include "fuzz.h"

static const char cluster[] =
    "policy: {idle_timeout_s: 60, adaptive: {}}\n"
    "node_types: [{name: c, resources: {CPU: 8}}, {name: g, resources: {GPU: 1}}]\n"
    "nodes: [{id: busy, type: c}, {id: idle, type: c, idle_s: 0},\n"
    "        {id: late, type: g, state: pending}]\n"
    "launch_failures: [g]\n";

static void observe(scaleplan_tracker *tracker, double now_s) {
    static scaleplan_problem *snapshot;
    if (!snapshot)
        snapshot = problem_from(cluster);
    scaleplan_problem *problem = scaleplan_problem_clone(snapshot);
    REQUIRE(scaleplan_tracker_observe(tracker, problem, now_s, NULL) == SCALEPLAN_OK);
    REQUIRE(scaleplan_problem_validate(problem, NULL) == SCALEPLAN_OK);
    const scaleplan_record *busy =
        scaleplan_record_at(scaleplan_problem_root(problem), SCALEPLAN_FIELD_NODES, 0);
    REQUIRE(!scaleplan_record_has(busy, SCALEPLAN_FIELD_IDLE_S));
    scaleplan_plan *plan = NULL;
    REQUIRE(scaleplan_solve(problem, NULL, &plan, NULL) == SCALEPLAN_OK);
    REQUIRE(scaleplan_tracker_remember(tracker, problem, plan, NULL) == SCALEPLAN_OK);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scaleplan_tracker *tracker = scaleplan_tracker_new(NULL), *copy = scaleplan_tracker_new(NULL);
    scaleplan_error *error = NULL;
    if (accepted(scaleplan_json_read(scaleplan_tracker_root(tracker), "input", (const char *)data,
                                     size, &error),
                 &error)) {
        observe(tracker, 1000);
        observe(tracker, 1010);
        check_round_trip(scaleplan_tracker_root(tracker), scaleplan_tracker_root(copy));
    }
    scaleplan_tracker_free(copy);
    scaleplan_tracker_free(tracker);
    return 0;
}
