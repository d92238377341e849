/* What policy.adaptive learns, and what that does to a run. */
#include "runs.h"
#include "support/generate.h"

#define SMALL "node_types: [{name: small, price: 1, resources: {CPU: 4}}]"
#define PLAIN "{policy: {idle_timeout_s: 60}, " SMALL "}"
#define ADAPTIVE(fields) "{policy: {idle_timeout_s: 60, adaptive: {" fields "}}, " SMALL "}"

/* A job that fills a node arrives every ten minutes for a day, and runs for `duration_s`. */
static scaleplan_sim *steady_arrivals(const char *problem, const char *settings, int duration_s) {
    char trace[4096] = "submit_s,duration_s,CPU\n";
    for (int i = 0; i < 144; i++)
        snprintf(trace + strlen(trace), 24, "%d,%d,4\n", 600 * i, duration_s);
    return replayed(problem, settings, trace);
}

static double figure_of(scaleplan_sim *sim, const char *name) {
    double figure = scaleplan_sim_figure(sim, name);
    scaleplan_sim_free(sim);
    return figure;
}

/* Six arrivals an hour, each saved 100 s at 45 times the price of a node, pay for one spare. Only
 * the jobs of the first hour wait, and the spare outlasts the last by about ln(7.5) hours. */
Test(adaptive, a_spare_ends_the_waits_and_goes_when_the_work_does) {
    scaleplan_sim *plain = steady_arrivals(PLAIN, "boot_s=100", 300);
    EXPECT_FIGURE(plain, "wait_s.mean", 100);
    scaleplan_sim_free(plain);
    scaleplan_sim *sim = steady_arrivals(ADAPTIVE(""), "boot_s=100", 300);
    cr_expect_float_eq(scaleplan_sim_figure(sim, "wait_s.mean"), 7 * 100.0 / 144, 1e-6);
    EXPECT_FIGURE(sim, "peak_nodes", 2);
    EXPECT_FIGURE(sim, "terminations", scaleplan_sim_figure(sim, "launches"));
    cr_expect_float_eq(scaleplan_sim_figure(sim, "duration_s") / 3600, 24 + 2.0, 0.2);
    scaleplan_sim_free(sim);
}

Test(adaptive, the_dial_and_the_boot_time_decide_whether_a_spare_pays) {
    const char *const unpaid[] = {ADAPTIVE("wait_cost: 0"), ADAPTIVE("wait_cost: 5"),
                                  ADAPTIVE("boot_s: 10")};
    for (size_t i = 0; i < 3; i++)
        cr_expect_eq(figure_of(steady_arrivals(unpaid[i], "boot_s=100", 300), "wait_s.mean"), 100);
    cr_expect_eq(figure_of(steady_arrivals(ADAPTIVE(""), "boot_s=10", 300), "wait_s.mean"), 10);
}

Test(adaptive, a_scheduler_that_ignores_the_plan_gets_the_plain_bill) {
    /* Each node is still there, and empty, when the next job comes. */
    const char *const settings = "boot_s=100 placer=spread";
    cr_expect_eq(figure_of(steady_arrivals(ADAPTIVE(""), settings, 470), "cost"),
                 figure_of(steady_arrivals(PLAIN, settings, 470), "cost"));
}

#define THIN(policy)                                                                               \
    "{policy: {idle_timeout_s: 0, consolidate: {}" policy "}, node_types: ["                       \
    "{name: small, price: 1, resources: {CPU: 4}}, {name: big, price: 2, resources: {CPU: 16}}]}"

Test(adaptive, work_moves_only_once_its_age_promises_a_saving) {
    const char *const brief = "submit_s,duration_s,CPU\n0,10,12\n0,300,4\n";
    const char *const lasting = "submit_s,duration_s,CPU\n0,10,12\n0,90000,4\n";
    const char *const settings = "boot_s=100 restart_s=200";
    cr_expect_eq(figure_of(replayed(THIN(""), settings, brief), "moves"), 1);
    cr_expect_eq(figure_of(replayed(THIN(", adaptive: {}"), settings, brief), "moves"), 0);
    cr_expect_eq(figure_of(replayed(THIN(", adaptive: {}"), settings, lasting), "moves"), 1);
    cr_expect_eq(
        figure_of(replayed(THIN(", adaptive: {wait_cost: 1000}"), settings, lasting), "moves"), 0);
}

#define LEARNED                                                                                    \
    "{time_s: 9000, history: {time_s: 9000, since_s: 0, job_price: 1, followed: 0.9, node_types: " \
    "[{name: small, boot_s: 80, spares: [{arrivals: 8}, {arrivals: 0.5}, {arrivals: 2}]}]}}"

/* Checks the idle timeout and the spares that a tracker with that state gives a problem. */
static void expect_observed(const char *state, double now_s, double timeout_s, double spares) {
    scaleplan_tracker *tracker = scaleplan_tracker_new(NULL);
    read_yaml(scaleplan_tracker_root(tracker), state);
    scaleplan_problem *problem = problem_from(ADAPTIVE(""));
    MUST(scaleplan_tracker_observe(tracker, problem, now_s, &error));
    const scaleplan_record *root = scaleplan_problem_root(problem);
    const scaleplan_record *entry = scaleplan_record_at(
        scaleplan_record_at(root, SCALEPLAN_FIELD_FORECAST, 0), SCALEPLAN_FIELD_SPARES, 0);
    cr_expect_eq(entry ? scaleplan_record_number(entry, SCALEPLAN_FIELD_COUNT) : 0, spares, "at %g",
                 now_s);
    cr_expect_eq(scaleplan_record_number(scaleplan_record_at(root, SCALEPLAN_FIELD_POLICY, 0),
                                         SCALEPLAN_FIELD_IDLE_TIMEOUT_S),
                 timeout_s, "at %g", now_s);
    scaleplan_problem_free(problem);
    scaleplan_tracker_free(tracker);
}

/* One arrival an hour is worth just the price of a node here. */
Test(adaptive, a_spare_that_does_not_pay_is_held_if_the_next_makes_up_for_it) {
    expect_observed(LEARNED, 9010, 0, 3);
}

Test(adaptive, idle_nodes_go_from_a_cluster_where_nothing_ever_started) {
    expect_observed("{time_s: 9000, history: {time_s: 9000, since_s: 0}}", 9010, 0, 0);
}

Test(adaptive, idle_timeouts_hold_where_the_history_cannot_be_trusted) {
    expect_observed("{}", 9010, 60, 0);
    expect_observed("{version: 1, time_s: 9000, nodes: [{id: a, idle_since_s: 1}]}", 9010, 60, 0);
    expect_observed(LEARNED, 8000, 60, 0);
    expect_observed(LEARNED, 9601, 60, 0);
}

static double unmet_copies(const scaleplan_record *plan) {
    double copies = 0;
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET); i++)
        copies += scaleplan_record_number(scaleplan_record_at(plan, SCALEPLAN_FIELD_UNMET, i),
                                          SCALEPLAN_FIELD_COUNT);
    return copies;
}

static double cost_of(const scaleplan_record *plan, scaleplan_field field) {
    return scaleplan_record_number(scaleplan_record_at(plan, SCALEPLAN_FIELD_COST, 0), field);
}

static void ask_for_spares(scaleplan_record *root, uint64_t seed) {
    scaleplan_record_add(scaleplan_record_add(root, SCALEPLAN_FIELD_POLICY),
                         SCALEPLAN_FIELD_ADAPTIVE);
    scaleplan_record *forecast = scaleplan_record_add(root, SCALEPLAN_FIELD_FORECAST);
    for (size_t t = 0; t < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); t++) {
        const scaleplan_record *type = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, t);
        scaleplan_record *spares = scaleplan_record_add(forecast, SCALEPLAN_FIELD_SPARES);
        scaleplan_record_set_text(spares, SCALEPLAN_FIELD_TYPE,
                                  scaleplan_record_text(type, SCALEPLAN_FIELD_NAME));
        scaleplan_record_set_number(spares, SCALEPLAN_FIELD_COUNT, (double)((seed + t) % 4));
    }
}

static scaleplan_plan *solved(const scaleplan_problem *problem, uint64_t seed) {
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_solve(problem, NULL, &plan, &error);
    cr_assert_eq(status, SCALEPLAN_OK, "seed %llu: %s", (unsigned long long)seed,
                 scaleplan_error_message(error));
    return plan;
}

/* A solve verifies its plan. The plain plan is one of those that the bound speaks of. */
Test(adaptive, random_plans_verify_and_their_bounds_hold, .timeout = 600) {
    size_t seen[SCALEPLAN_CHOICE_BLIND + 1] = {0};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        scaleplan_problem *problem = generate_mixed(NULL, seed);
        scaleplan_plan *plain = solved(problem, seed);
        ask_for_spares(scaleplan_problem_root(problem), seed);
        scaleplan_plan *plan = solved(problem, seed);
        const scaleplan_record *before = scaleplan_plan_root(plain);
        const scaleplan_record *after = scaleplan_plan_root(plan);
        if (unmet_copies(before) == 0 && unmet_copies(after) == 0)
            cr_expect_leq(cost_of(after, SCALEPLAN_FIELD_LOWER_BOUND),
                          cost_of(before, SCALEPLAN_FIELD_LAUNCH) + 1e-9, "seed %llu",
                          (unsigned long long)seed);
        for (size_t i = 0; i < scaleplan_record_count(after, SCALEPLAN_FIELD_CHOICES); i++)
            seen[(size_t)scaleplan_record_number(
                scaleplan_record_at(after, SCALEPLAN_FIELD_CHOICES, i), SCALEPLAN_FIELD_REASON)]++;
        scaleplan_plan_free(plain);
        scaleplan_plan_free(plan);
        scaleplan_problem_free(problem);
    }
    for (size_t reason = 0; reason <= SCALEPLAN_CHOICE_BLIND; reason++)
        cr_expect_gt(seen[reason], 0, "no choice had reason %zu", reason);
}

/* Once the first two have ended, the shares are on two devices where one would do. */
Test(adaptive, a_node_is_drained_however_its_shares_are_seated) {
    scaleplan_sim *sim = replayed(
        "{policy: {idle_timeout_s: 0, consolidate: {}, adaptive: {}}, node_types: [{name: one, "
        "price: 6, resources: {GPU: 1}}, {name: two, price: 10, resources: {GPU: 2}}]}",
        "", "submit_s,duration_s,GPU,count\n0,100,0.6,2\n0,90000,0.4,2\n");
    cr_expect_eq(figure_of(sim, "moves"), 2);
}
