/* Small runs whose bills and waits are worked out in the comments. A node that costs 3600 an hour
 * costs 1 a second. Unless a test says otherwise, nodes boot in 60 s and rounds are 10 s apart. */
#include "runs.h"

#define TYPE(name, fields) "{name: " name ", price: 3600, resources: {CPU: 4}, " fields "}"
#define CLUSTER(policy, types, rest)                                                               \
    "{policy: {idle_timeout_s: 100, " policy "}, node_types: [" types "], " rest "}"
#define PLAIN CLUSTER("", TYPE("w", ""), "")
#define ONE_NODE CLUSTER("", TYPE("w", "max: 1"), "")
#define CPU "submit_s,duration_s,CPU\n"

static scaleplan_sim *sim;

static void finish(void) {
    scaleplan_sim_free(sim);
}

TestSuite(bills, .fini = finish, .timeout = 60);

static void expect(double cost, double mean_wait_s, double launches, double finished) {
    EXPECT_FIGURE(sim, "cost", cost);
    EXPECT_FIGURE(sim, "wait_s.mean", mean_wait_s);
    EXPECT_FIGURE(sim, "launches", launches);
    EXPECT_FIGURE(sim, "finished", finished);
}

Test(bills, a_node_is_billed_while_it_boots_works_and_idles) {
    sim = replayed(PLAIN, "", CPU "0,1000,4");
    expect(60 + 1000 + 100, 60, 1, 1);
    EXPECT_FIGURE(sim, "terminations", 1);
    EXPECT_FIGURE(sim, "duration_s", 1160);
}

/* Launched at 30, up at 75, placed at 90, done at 190, due at 290, removed at 300. */
Test(bills, the_planner_acts_only_on_its_ticks) {
    sim = replayed(PLAIN, "interval_s=30 boot_s=45", CPU "1,100,4");
    expect(300 - 30, 89, 1, 1);
}

/* The same, but placed at 75; done at 175, due at 275. */
Test(bills, another_scheduler_does_not_wait_for_a_tick) {
    sim = replayed(PLAIN, "interval_s=30 boot_s=45 placer=first-fit", CPU "1,100,4");
    expect(300 - 30, 74, 1, 1);
}

/* The first node is idle from 160 to 200, and goes at 400; the third job needs a new one. */
Test(bills, an_idle_node_is_reused_until_its_timeout) {
    sim = replayed(PLAIN, "", CPU "0,100,4\n200,100,4\n500,100,4");
    expect(400 + 260, (60 + 0 + 60) / 3.0, 2, 3);
    EXPECT_FIGURE(sim, "wait_s.p50", 60);
    EXPECT_FIGURE(sim, "peak_nodes", 1);
}

/* They start at 60, 160, ... 960. */
Test(bills, copies_queue_under_a_max) {
    sim = replayed(ONE_NODE, "", "submit_s,duration_s,CPU,count\n0,100,4,10");
    expect(60 + 1000 + 100, 510, 1, 10);
    EXPECT_FIGURE(sim, "wait_s.p50", 460);
    EXPECT_FIGURE(sim, "wait_s.p99", 960);
}

/* The short job starts at 60 and the long one at 70. */
Test(bills, priority_goes_first_with_any_placer) {
    const char *const placers[] = {"placer=plan", "placer=spread", "placer=first-fit"};
    for (size_t i = 0; i < 3; i++) {
        scaleplan_sim_free(sim);
        sim = replayed(ONE_NODE, placers[i],
                       "submit_s,duration_s,CPU,priority\n0,500,4,-1\n0,10,4,5");
        expect(60 + 510 + 100, 65, 1, 2);
    }
}

#define TWO_IDLE                                                                                   \
    CLUSTER("", TYPE("w", ""), "nodes: [{id: a, type: w, idle_s: 0}, {id: b, type: w, idle_s: 0}]")

Test(bills, spreading_keeps_both_nodes_busy) {
    sim = replayed(TWO_IDLE, "placer=spread", CPU "0,1000,1\n0,1000,1");
    expect(1100 + 1100, 0, 0, 2);
}

Test(bills, first_fit_lets_one_go) {
    sim = replayed(TWO_IDLE, "placer=first-fit", CPU "0,1000,1\n0,1000,1");
    expect(1100 + 100, 0, 0, 2);
}

Test(bills, cpu_work_keeps_off_accelerators) {
    sim =
        replayed(CLUSTER("", TYPE("w", "") ", {name: g, price: 36000, resources: {CPU: 4, GPU: 1}}",
                         "nodes: [{id: a, type: g, idle_s: 0}, {id: b, type: w, idle_s: 0}]"),
                 "placer=first-fit", CPU "0,1000,1");
    expect(10 * 100 + 1100, 0, 0, 1);
}

/* 0.8 of a GPU is free in all, but on no one device: the third starts at 160. */
Test(bills, shares_stay_on_one_device) {
    sim = replayed(CLUSTER("", "{name: g, price: 3600, resources: {GPU: 2}, max: 1}", ""),
                   "placer=spread", "submit_s,duration_s,GPU,count\n0,100,0.6,3");
    expect(60 + 200 + 100, (60 + 60 + 160) / 3.0, 1, 3);
}

/* Best fit in the order given would put both shares of 0.4 on one device, and strand one of 0.3. */
Test(bills, the_plans_devices_are_followed) {
    sim = replayed(CLUSTER("", "{name: g, price: 3600, resources: {GPU: 2}}", ""), "",
                   "submit_s,duration_s,GPU,count\n0,100,0.4,2\n0,100,0.3,4");
    expect(260, 60, 1, 6);
}

/* Its second node is up at 80, and until then it leaves the first one empty. */
Test(bills, a_gang_starts_whole) {
    sim = replayed(CLUSTER("", TYPE("w", ""), "nodes: [{id: a, type: w, idle_s: 0}]"), "",
                   "submit_s,duration_s,CPU,gang\n0,100,4,g\n20,200,4,g");
    expect(380 + 360, 60, 1, 2);
}

Test(bills, placers_keep_a_gangs_strategy) {
    sim = replayed(TWO_IDLE, "placer=first-fit",
                   "submit_s,duration_s,CPU,count,gang,strategy\n0,500,1,2,g,STRICT_SPREAD");
    expect(600 + 600, 0, 0, 2);
    scaleplan_sim_free(sim);
    sim = replayed(TWO_IDLE, "placer=spread",
                   "submit_s,duration_s,CPU,count,gang,strategy\n0,500,1,2,g,strict_pack");
    expect(600 + 100, 0, 0, 2);
}

Test(bills, the_hosts_of_a_replica_come_and_go_together) {
    sim = replayed(
        CLUSTER("", TYPE("slice", "hosts: 4, replica_resources: {head: 1}"), ""), "placer=spread",
        "submit_s,duration_s,CPU,head,count,gang,within\n0,100,4,1,1,g,replica\n0,100,4,,1,g,");
    expect(4 * 260, 60, 4, 2);
    EXPECT_FIGURE(sim, "terminations", 4);
}

Test(bills, max_per_node_counts_what_runs) {
    sim = replayed(PLAIN, "",
                   "id,submit_s,duration_s,CPU,max_per_node\nweb,0,1000,1,1\nweb,100,900,1,1");
    expect(1160 + 1060, 60, 2, 2);
}

/* All three are billed until the job is done at 500. */
Test(bills, the_problems_own_nodes_keep_their_load) {
    sim = replayed(
        CLUSTER("", TYPE("w", ""),
                "nodes: [{id: h, type: w, head: true, used: {CPU: 3}}, {id: a, type: w, "
                "workloads: [{id: db, resources: {CPU: 4}}]}, {id: b, type: w, used: {CPU: 2}}],"
                "demands: [{resources: {CPU: 4}, count: 9}]"),
        "", CPU "0,500,2");
    expect(3 * 500, 0, 0, 1);
    EXPECT_FIGURE(sim, "terminations", 0);
}

/* The draining one goes at once, the failed one in the first round, and the last at 260. */
Test(bills, the_problems_own_nodes_go_on_with_their_lives) {
    sim = replayed(CLUSTER("", TYPE("w", ""),
                           "nodes: [{id: a, type: w, state: draining, idle_s: 0}, {id: b, type: w, "
                           "state: failed, idle_s: 0}, {id: w-1, type: w, state: pending}]"),
                   "", CPU "0,100,4\n0,100,4");
    expect(260 + 260, 60, 1, 2);
}

Test(bills, a_min_is_billed_until_the_last_event) {
    sim = replayed(CLUSTER("", TYPE("w", "min: 2"), ""), "", CPU "1000,50,4");
    expect(2 * 1050, 0, 2, 1);
}

/* Seen at 30, up at 90, placed at 120, done at 220; idle for 100 s at 320, which is seen at 350. */
Test(bills, lag_delays_each_decision_but_launches_nothing_twice) {
    sim = replayed(PLAIN, "lag_s=30", CPU "0,100,4");
    expect(350 - 30, 120, 1, 1);
}

/* The report of 100 has both idle for long enough, but by 130 one has work. */
Test(bills, a_stale_plan_removes_no_node_that_has_work) {
    sim = replayed(TWO_IDLE, "lag_s=30 placer=first-fit", CPU "110,1000,4");
    expect(130 + 1240, 0, 0, 1);
    EXPECT_FIGURE(sim, "stale_terminations", 1);
}

/* Refused at 0, which the tracker hears at 10; held until 190; refused again; held from 200 to 560.
 */
Test(bills, a_stock_out_backs_off) {
    sim = sim_from(PLAIN, "");
    MUST(scaleplan_sim_stock_out(sim, "w", 0, 300, &error));
    add_trace(sim, CPU "0,100,4");
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    expect(260, 620, 1, 1);
    EXPECT_FIGURE(sim, "launch_failures", 2);
}

Test(bills, a_stock_out_falls_back_on_a_dearer_type) {
    sim = sim_from(
        CLUSTER("", TYPE("w", "") ", {name: dear, price: 7200, resources: {CPU: 4}}", ""), "");
    MUST(scaleplan_sim_stock_out(sim, "w", 0, 300, &error));
    add_trace(sim, CPU "0,100,4");
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    expect(2 * 260, 70, 1, 1);
}

/* Each interruption costs the wait for a tick, which is no node's time, and one more boot. */
Test(bills, interrupted_work_resumes) {
    sim = replayed(PLAIN, "interruptions_per_hour=10 interval_s=0.001", CPU "0,36000,4");
    double lost = scaleplan_sim_figure(sim, "interruptions");
    cr_expect(lost > 70 && lost < 130, "%g", lost);
    cr_expect_float_eq(scaleplan_sim_figure(sim, "cost"), 36000 + 100 + 60 * (lost + 1), 1);
    EXPECT_FIGURE(sim, "finished", 1);
    scaleplan_sim_free(sim);
    sim = replayed(PLAIN, "interruptions_per_hour=10 spot_types=,", CPU "0,36000,4");
    EXPECT_FIGURE(sim, "interruptions", 0);
}

/* From 160 the big node holds only the small job, which moves at 220 and loses 30 s. */
Test(bills, consolidation_moves_work_once_its_new_node_is_up) {
    const char *problem =
        CLUSTER("consolidate: {max_nodes: 1}",
                TYPE("w", "") ", {name: big, price: 10800, resources: {CPU: 16}}", "");
    sim = replayed(problem, "restart_s=30", CPU "0,100,12\n0,1000,4");
    expect(3 * 220 + (1060 + 30 + 100 - 160), 60, 2, 2);
    EXPECT_FIGURE(sim, "moves", 1);
    scaleplan_sim_free(sim);
    sim = replayed(problem, "", "submit_s,duration_s,CPU,movable\n0,100,12,\n0,1000,4,no");
    expect(3 * 1160, 60, 1, 2);
}

Test(bills, what_never_ran_says_why) {
    sim = replayed(CLUSTER("", TYPE("w", "") ", {name: g, resources: {GPU: 1}, max: 0}", ""), "",
                   "id,submit_s,duration_s,CPU,GPU,count\nhuge,0,9,5,,2\nok,0,100,1,,\nlate,50,9,5,"
                   ",1\ngpu,0,9,,1,");
    expect(260, 60, 1, 1);
    EXPECT_FIGURE(sim, "unfinished", 4);
    expect_written(sim, SCALEPLAN_SIM_JSON,
                   "{\"id\": \"huge\", \"count\": 3, \"reason\": \"too_large\"");
    expect_written(sim, SCALEPLAN_SIM_JSON,
                   "{\"id\": \"gpu\", \"count\": 1, \"reason\": \"at_limit\"");
    expect_written(sim, SCALEPLAN_SIM_TEXT, "huge ×3");
}

Test(bills, the_caller_may_own_the_clock_and_the_ends) {
    sim = sim_from(PLAIN, "");
    scaleplan_problem *work = problem_from("{demands: [{id: job, resources: {CPU: 4}}]}");
    const scaleplan_record *job =
        scaleplan_record_at(scaleplan_problem_root(work), SCALEPLAN_FIELD_DEMANDS, 0);
    MUST(scaleplan_sim_advance(sim, 25, &error));
    cr_expect(isinf(scaleplan_sim_next_s(sim)));
    cr_expect_eq(scaleplan_sim_submit(sim, job, 24, 1, NULL), SCALEPLAN_ERROR_INVALID);
    cr_expect_eq(scaleplan_sim_submit(sim, job, 25, NAN, NULL), SCALEPLAN_ERROR_INVALID);
    cr_expect_eq(scaleplan_sim_submit(sim, scaleplan_problem_root(work), 25, 1, NULL),
                 SCALEPLAN_ERROR_INVALID);
    cr_expect_eq(scaleplan_sim_set(sim, "boot_s", "1", NULL), SCALEPLAN_ERROR_INVALID);
    MUST(scaleplan_sim_submit(sim, job, 25, INFINITY, &error));
    scaleplan_problem_free(work);
    cr_expect_eq(scaleplan_sim_finish(sim, "job", NULL), SCALEPLAN_ERROR_INVALID);
    MUST(scaleplan_sim_advance(sim, 500, &error));
    expect(500 - 30, 65, 1, 0);
    cr_expect_eq(scaleplan_sim_advance(sim, 499, NULL), SCALEPLAN_ERROR_INVALID);
    MUST(scaleplan_sim_finish(sim, "job", &error));
    while (isfinite(scaleplan_sim_next_s(sim)))
        MUST(scaleplan_sim_advance(sim, scaleplan_sim_next_s(sim), &error));
    expect(600 - 30, 65, 1, 1);
}

static scaleplan_status plan_once(void *context, const scaleplan_problem *problem,
                                  scaleplan_plan *plan) {
    if (!scaleplan_record_count(scaleplan_problem_root(problem), SCALEPLAN_FIELD_NODES))
        read_yaml(scaleplan_plan_root(plan), context);
    return SCALEPLAN_OK;
}

Test(bills, another_planner_may_take_the_seat) {
    sim = sim_from(PLAIN, "placer=spread");
    scaleplan_sim_set_planner(sim, plan_once, "{launch: [{type: w, count: 3}]}");
    add_trace(sim, CPU "0,100,1");
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    expect(3 * 160, 60, 3, 1);
}

Test(bills, a_plan_that_names_nothing_known_ends_the_run) {
    char *const plans[] = {"{launch: [{type: x, count: 1}]}",
                           "{terminate: [{node: x, reason: idle}]}", "{drain: [{node: x}]}"};
    for (size_t i = 0; i < 3; i++) {
        scaleplan_sim_free(sim);
        sim = sim_from(PLAIN, "");
        scaleplan_sim_set_planner(sim, plan_once, plans[i]);
        scaleplan_error *error = NULL;
        cr_expect_eq(scaleplan_sim_advance(sim, INFINITY, &error), SCALEPLAN_ERROR_INVALID);
        cr_expect(strstr(scaleplan_error_message(error), "'x'"));
        scaleplan_error_free(error);
        cr_expect_neq(scaleplan_sim_advance(sim, INFINITY, NULL), SCALEPLAN_OK);
    }
}

static scaleplan_status flap(void *context, const scaleplan_problem *problem,
                             scaleplan_plan *plan) {
    const scaleplan_record *node =
        scaleplan_record_at(scaleplan_problem_root(problem), SCALEPLAN_FIELD_NODES, 0);
    if (!node)
        return plan_once(context, problem, plan);
    return scaleplan_record_set_text(
        scaleplan_record_add(scaleplan_plan_root(plan), SCALEPLAN_FIELD_TERMINATE),
        SCALEPLAN_FIELD_NODE, scaleplan_record_text(node, SCALEPLAN_FIELD_ID));
}

Test(bills, a_planner_that_never_settles_is_given_up) {
    sim = sim_from(PLAIN, "");
    scaleplan_sim_set_planner(sim, flap, "{launch: [{type: w, count: 1}]}");
    cr_expect_eq(scaleplan_sim_advance(sim, INFINITY, NULL), SCALEPLAN_ERROR_LIMIT);
}

Test(bills, bad_settings_are_refused) {
    sim = sim_from(PLAIN, "");
    const char *const bad[][3] = {
        {"boot", "1", "not a setting"},          {"bot_s", "1", "Did you mean boot_s?"},
        {"interval_s", "0", "from 0.001"},       {"launch_failure_rate", "1", "to 0.99"},
        {"placer", "best", "first-fit"},         {"spot_types", "w,x", "no node type 'x'"},
        {"rename_accelerators", "G2", "OLD=NEW"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        scaleplan_error *error = NULL;
        cr_assert_eq(scaleplan_sim_set(sim, bad[i][0], bad[i][1], &error), SCALEPLAN_ERROR_INVALID);
        cr_expect(strstr(scaleplan_error_message(error), bad[i][2]), "%s",
                  scaleplan_error_message(error));
        scaleplan_error_free(error);
    }
    cr_expect_eq(scaleplan_sim_stock_out(sim, "w", 0, INFINITY, NULL), SCALEPLAN_ERROR_INVALID);
    cr_expect(isnan(scaleplan_sim_figure(sim, "bill")));
}
