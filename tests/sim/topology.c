/* Spread and affinity, under each placer and in a fresh start. */
#include "runs.h"

#include "support/fields.h"

#define ZONES                                                                                      \
    "node_types: [{name: a, price: 1, resources: {CPU: 8}, labels: {zone: a}}, {name: b, price: "  \
    "2, "                                                                                          \
    "resources: {CPU: 8}, labels: {zone: b}}]"
#define TWO_NODES "{" ZONES ", nodes: [{id: a0, type: a, idle_s: 0}, {id: b0, type: b, idle_s: 0}]}"

static const char *const placers[] = {"placer=plan", "placer=spread", "placer=first-fit"};

/* The zones of the starts so far: a node's id begins with its zone. */
static char zones[32];

static void note_start(void *context, scaleplan_sim_event event, double time_s, const char *node,
                       const char *job) {
    (void)context, (void)time_s, (void)job;
    if (event == SCALEPLAN_SIM_STARTED && strlen(zones) + 1 < sizeof zones)
        zones[strlen(zones)] = node[0];
}

/* The demands arrive `gap_s` apart, and each runs for 1,000 s. */
static scaleplan_sim *run(const char *cluster, const char *placer, const char *work, double gap_s) {
    scaleplan_sim *sim = sim_from(cluster, placer);
    memset(zones, 0, sizeof zones);
    scaleplan_sim_set_observer(sim, note_start, NULL);
    scaleplan_problem *jobs = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(jobs);
    read_yaml(root, work);
    for (size_t i = 0; i < COUNT(root, DEMANDS); i++)
        MUST(scaleplan_sim_submit(sim, AT(root, DEMANDS, i), gap_s * (double)i, 1000, &error));
    scaleplan_problem_free(jobs);
    MUST(scaleplan_sim_advance(sim, 900, &error));
    return sim;
}

Test(topology, a_spread_keeps_zones_level_at_every_start) {
    for (size_t p = 0; p < 3; p++) {
        scaleplan_sim_free(
            run(TWO_NODES, placers[p],
                "{demands: [{id: web, count: 3, resources: {CPU: 1}, spread: [{key: zone}]}, {id: "
                "web, count: 3, resources: {CPU: 0.5}, spread: [{key: zone}]}]}",
                100));
        cr_assert_eq(strlen(zones), 6, "%s: %s", placers[p], zones);
        for (size_t i = 0; i < 6; i += 2)
            cr_expect_neq(zones[i], zones[i + 1], "%s: %s", placers[p], zones);
    }
}

Test(topology, running_work_keeps_others_out_of_its_zone) {
    for (size_t p = 0; p < 3; p++) {
        scaleplan_sim_free(
            run("{" ZONES "}", placers[p],
                "{demands: [{resources: {CPU: 1}, anti_affinity: [{key: zone, selector: {app: "
                "web}}]}, {resources: {CPU: 1}, labels: {app: web}}]}",
                300));
        cr_expect_str_eq(zones, "ab", "%s: %s", placers[p], zones);
    }
}

Test(topology, work_waits_for_the_company_that_it_needs) {
    for (size_t p = 0; p < 3; p++) {
        scaleplan_sim_free(
            run(TWO_NODES, placers[p],
                "{demands: [{resources: {CPU: 1}, affinity: [{key: zone, selector: {app: db}}]}, "
                "{resources: {CPU: 1}, labels: {app: db}, selector: {zone: b}}]}",
                300));
        cr_expect_str_eq(zones, "bb", "%s: %s", placers[p], zones);
    }
}

/* Under every placer, the work starts in these zones, in any order. */
static void expect_starts(const char *cluster, const char *work, const char *expected) {
    for (size_t p = 0; p < 3; p++) {
        scaleplan_sim_free(run(cluster, placers[p], work, 100));
        int surplus[128] = {0};
        for (const char *zone = zones; *zone; zone++)
            surplus[(size_t)*zone]++;
        for (const char *zone = expected; *zone; zone++)
            surplus[(size_t)*zone]--;
        cr_expect(!surplus['a'] && !surplus['b'], "%s started %s in \"%s\", not \"%s\"", placers[p],
                  work, zones, expected);
    }
}

/* The nodes a0 and b0, with more fields for their types. No other can be launched. */
#define FIXED(a, b)                                                                                \
    "{node_types: [{name: a, max: 1, resources: {CPU: 8}, " a                                      \
    "}, {name: b, max: 1, resources: {CPU: 8}, " b                                                 \
    "}], nodes: [{id: a0, type: a, idle_s: 0}, {id: b0, type: b, idle_s: 0}]}"
#define IN_A "labels: {zone: a}"
#define IN_B "labels: {zone: b}"
#define THREE(rules) "{demands: [{id: web, count: 3, resources: {CPU: 1}, " rules "}]}"

Test(topology, with_too_few_domains_each_takes_only_the_skew) {
    expect_starts(FIXED(IN_A, IN_B), THREE("spread: [{key: zone, min_domains: 3}]"), "ab");
}

Test(topology, a_spread_is_among_the_nodes_that_its_work_selects_unless_it_says) {
    expect_starts(FIXED(IN_A, IN_B), THREE("selector: {zone: a}, spread: [{key: zone}]"), "aaa");
    expect_starts(
        FIXED(IN_A, IN_B),
        THREE("selector: {zone: a}, spread: [{key: zone, among: {selector: {zone: [a, b]}}}]"),
        "a");
}

Test(topology, a_tainted_zone_holds_a_spread_back_unless_only_tolerated_nodes_count) {
    const char *cluster = FIXED(IN_A, IN_B ", taints: [{key: dedicated}]");
    expect_starts(cluster, THREE("spread: [{key: zone}]"), "a");
    expect_starts(cluster, THREE("spread: [{key: zone, among: {tolerated: true}}]"), "aaa");
}

Test(topology, a_node_without_the_key_passes_only_an_anti_affinity) {
    const char *cluster = FIXED("labels: {}", IN_B);
    expect_starts(cluster, THREE("spread: [{key: zone}]"), "bbb");
    expect_starts(cluster, THREE("affinity: [{key: zone}]"), "bbb");
    expect_starts(cluster, THREE("selector: {zone: {not: [b]}}, anti_affinity: [{key: zone}]"),
                  "aaa");
}

Test(topology, copies_that_refuse_each_other_take_a_node_each) {
    expect_starts(FIXED(IN_A, IN_A), THREE("anti_affinity: [{key: node}]"), "ab");
}

Test(topology, kinds_of_accelerator_are_domains) {
    expect_starts(FIXED("accelerator_type: T4", "accelerator_type: L4"),
                  THREE("anti_affinity: [{key: ray.io/accelerator-type}]"), "ab");
}

Test(topology, a_spread_counts_only_the_work_that_it_selects) {
    expect_starts(FIXED(IN_A, IN_B),
                  "{demands: [{id: db, count: 2, resources: {CPU: 1}, selector: {zone: a}}, {id: "
                  "web, count: 4, resources: {CPU: 1}, spread: [{key: zone}]}]}",
                  "aaaabb");
}

Test(topology, rules_of_two_kinds_both_hold) {
    expect_starts(FIXED(IN_A, IN_B),
                  "{demands: [{resources: {CPU: 1}, labels: {app: db}, selector: {zone: b}}, {id: "
                  "web, count: 3, resources: {CPU: 1}, spread: [{key: zone}], affinity: [{key: "
                  "zone, selector: {app: db}}]}, {resources: {CPU: 1}, selector: {zone: a}}]}",
                  "abb");
}

Test(topology, work_that_is_spread_over_nodes_leaves_a_drained_one) {
#define WEB "workloads: [{id: web, movable: true, resources: {CPU: 1}, spread: [{key: node}]}]"
    for (size_t p = 0; p < 3; p++) {
        scaleplan_sim *sim =
            run("{policy: {consolidate: {}}, " ZONES ", nodes: [{id: a0, type: a, " WEB
                "}, {id: b0, type: b, " WEB "}]}",
                placers[p], "{}", 0);
        cr_expect_str_eq(zones + strlen(zones) - (*zones != 0), "a", "%s: %s", placers[p], zones);
        EXPECT_FIGURE(sim, "moves", 1);
        EXPECT_FIGURE(sim, "launches", 0);
        EXPECT_FIGURE(sim, "terminations", 1);
        scaleplan_sim_free(sim);
    }
}

Test(topology, a_fresh_start_keeps_unlike_copies_of_one_id_apart) {
    scaleplan_problem
        *unpacked = NULL,
        *problem = problem_from(
            "{" ZONES ", nodes: [{id: n, type: a, workloads: [{id: db, resources: {CPU: 1}, "
            "anti_affinity: [{key: zone}]}, {id: old, terminating: true, resources: {CPU: "
            "8}}]}, {id: m, type: b, workloads: [{id: db, resources: {CPU: 2}}]}]}");
    scaleplan_plan *plan = NULL;
    MUST(scaleplan_problem_unpack(problem, &unpacked, NULL, &error));
    MUST(scaleplan_solve(unpacked, NULL, &plan, &error));
    cr_expect_float_eq(NUMBER(AT(scaleplan_plan_root(plan), COST, 0), LAUNCH), 1 + 2, 1e-9);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(unpacked);
    scaleplan_problem_free(problem);
}
