/* The ideal bill, against figures from arithmetic. A node of `one` costs 1 a second. */
#include "runs.h"

#include <stdlib.h>

#define ONE "{name: one, price: 3600, resources: {CPU: 1}"
#define FOUR "{name: four, price: 10800, resources: {CPU: 4}"
#define CLUSTER(one, four, rest)                                                                   \
    "{policy: {idle_timeout_s: 50}, node_types: [" ONE one "}, " FOUR four "}]" rest "}"
#define HEADER "submit_s,duration_s,CPU,count\n"

static void expect_ideal(const char *problem, const char *trace, double ideal) {
    scaleplan_sim *sim = replayed(problem, "boot_s=60 restart_s=30", trace);
    EXPECT_FIGURE(sim, "ideal_cost", ideal);
    EXPECT_FIGURE(sim, "ideal_error", 0);
    cr_expect_geq(scaleplan_sim_figure(sim, "cost"), ideal);
    scaleplan_sim_free(sim);
}

Test(ideal, work_is_repacked_at_every_instant) {
    expect_ideal(CLUSTER("", "", ""), HEADER "0,300,1,1\n100,100,1,3\n1000,10,1,2",
                 100 + 3 * 100 + 100 + 2 * 10);
}

Test(ideal, what_never_runs_costs_nothing) {
    expect_ideal(CLUSTER("", ", max: 0", ""), HEADER "0,100,1,1\n0,100,9,1\n0,100,2,1", 100);
    expect_ideal(CLUSTER("", "", ""), HEADER, 0);
}

Test(ideal, limits_hold_unless_work_would_wait) {
    expect_ideal(CLUSTER("", ", max: 0", ""), HEADER "0,100,1,4", 400);
    expect_ideal(CLUSTER(", max: 2", ", max: 0", ""), HEADER "0,100,1,4", 300);
}

Test(ideal, a_gang_keeps_its_strategy) {
    expect_ideal(CLUSTER("", "", ""),
                 "submit_s,duration_s,CPU,count,gang,strategy\n0,100,1,2,g,STRICT_PACK", 300);
}

Test(ideal, a_head_is_paid_for_and_offers_its_room) {
    scaleplan_sim *sim = replayed(CLUSTER("", "", ", nodes: [{id: h, type: four, head: true}]"), "",
                                  HEADER "500,100,1,4");
    EXPECT_FIGURE(sim, "ideal_cost", 3 * 600);
    scaleplan_sim_free(sim);
}

Test(ideal, it_follows_the_clock_and_is_written_only_on_request) {
    scaleplan_sim *sim = sim_from(CLUSTER("", "", ""), "boot_s=60");
    add_trace(sim, HEADER "0,1000,1,1");
    MUST(scaleplan_sim_advance(sim, 160, &error));
    char *plain = written(sim, SCALEPLAN_SIM_JSON);
    cr_expect(!strstr(plain, "ideal"));
    scaleplan_text_free(plain);
    MUST(scaleplan_sim_set(sim, "ideal", "True", &error));
    expect_written(sim, SCALEPLAN_SIM_JSON, "\"ideal_cost\": 100,");
    expect_written(sim, SCALEPLAN_SIM_TEXT, "bill ÷ ideal 1.60");
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    expect_written(sim, SCALEPLAN_SIM_JSON, "\"ideal_cost\": 1000,");
    scaleplan_sim_free(sim);
}

/* Bursts of 1 to 8 copies, one after another: each four cost 3, and any other 1. */
Test(ideal, a_long_run_is_sampled_within_its_error) {
    enum {
        JOBS = 1500,
        ROW = 32
    };
    char *trace = calloc(JOBS + 1, ROW), *end = trace + sprintf(trace, HEADER);
    double exact = 0;
    for (unsigned job = 0, random = 1; job < JOBS; job++) {
        random = random * 1664525 + 1013904223;
        unsigned copies = 1 + (random >> 29), duration_s = 10 + (random >> 16) % 90,
                 fours = copies / 4;
        end += sprintf(end, "%u,%u,1,%u\n", job * 100, duration_s, copies);
        exact += duration_s * (3 * fours + copies % 4);
    }
    scaleplan_sim *sim = replayed(CLUSTER("", "", ""), "", trace);
    double margin = scaleplan_sim_figure(sim, "ideal_error");
    cr_expect(margin > 0 && margin < 0.02 * exact);
    cr_expect_float_eq(scaleplan_sim_figure(sim, "ideal_cost"), exact, margin);
    scaleplan_sim_free(sim);
    free(trace);
}
