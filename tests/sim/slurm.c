/* Each way that sacct prints the same jobs must give the same run. */
#include "runs.h"

#define PROBLEM                                                                                    \
    "{policy: {idle_timeout_s: 0}, node_types: [{name: c, price: 3600, resources: {CPU: 8, "       \
    "memory: 16Gi}}, {name: g, price: 36000, accelerator_type: A100, resources: {CPU: 8, memory: " \
    "16Gi, GPU: 2}}, {name: t, price: 18000, accelerator_type: T4, resources: {CPU: 8, memory: "   \
    "16Gi, GPU: 1}}]}"

#define HEADER "JobID|Submit|Elapsed|AllocTRES\n"

static void expect_cost(const char *trace, double cost, const char *note) {
    scaleplan_sim *sim = replayed(PROBLEM, "boot_s=0", trace);
    cr_expect_float_eq(scaleplan_sim_figure(sim, "cost"), cost, 1e-6, "%s cost %g", trace,
                       scaleplan_sim_figure(sim, "cost"));
    EXPECT_FIGURE(sim, "unfinished", 0);
    expect_written(sim, SCALEPLAN_SIM_JSON, note);
    scaleplan_sim_free(sim);
}

/* Two whole nodes of g for ten minutes, and a day later one of c for 26 hours. An idle node goes in
 * the next round, 10 s on. */
Test(slurm, in_each_layout) {
    const char *const traces[] = {
        HEADER "7|2025-03-04T09:00:00|00:10:00|billing=16,cpu=16,gres/gpu=4,mem=32G,node=2\n"
               "7.batch|2025-03-04T09:00:09|00:10:00|cpu=8,gres/gpu=2,mem=16G,node=1\n"
               "8_1|2025-03-05T09:00:00|1-02:00:00|cpu=1,mem=500M,node=1\n",
        "JobID|JobName|Submit|Start|End|Priority|ReqTRES|\n"
        "7|a|2025-03-04T09:00:00|2025-03-04T12:00:00|2025-03-04T12:10:00|4294901759|"
        "cpu=16,gres/gpu:a100=4,gres/gpu=4,gres/gpumem=80G,mem=0.03125T,node=2|\n"
        "8|b|2025-03-05T09:00:00|2025-03-05T09:00:00|2025-03-06T11:00:00|7|cpu=1,node=1|\n"
        "9|c|2025-03-05T09:00:00|2025-03-05T09:00:00|Unknown|7|cpu=8,node=1|\n",
        "JobID|Submit|ElapsedRaw|NCPUS|NNodes|ReqMem|AllocGRES\n"
        "7|1741078800|600|16|2|2Gc|gpu:4\n8|1741165200|93600|1|1|16Gn|\n",
        "$ sacct -o JobID,Submit,Elapsed,AllocTRES%40\n"
        "JobID                     Submit    Elapsed                                AllocTRES \n"
        "------------ ------------------- ---------- ---------------------------------------- \n"
        "7            2025-03-04T09:00:00      10:00         cpu=16,gres/gpu=4,mem=32G,node=2 \n"
        "7.extern_lo+ 2025-03-04T09:00:00   00:10:00                                          \n"
        "8            2025-03-05T09:00:00 1-02:00:00                             cpu=1,node=1 \n",
    };
    for (size_t i = 0; i < sizeof traces / sizeof *traces; i++)
        expect_cost(traces[i], 2 * 10 * 610 + 93610, "\"launches\": 3");
}

Test(slurm, a_gpu_type_counts_if_the_problem_has_it) {
    expect_cost(HEADER "1|2025-03-04|00:01:00|gres/gpu:a100=1,gres/gpu=1", 700, "\"ignored\": []");
    expect_cost(HEADER "1|2025-03-04|00:01:00|gres/gpu:big=1", 350, "GPU type big");
}

Test(slurm, what_is_left_out_is_noted) {
    expect_cost(HEADER "1|2025-03-04|00:01:00|cpu=1\n2_[1-9]|2025-03-01|00:00:00|", 70,
                "jobs that never ran");
    expect_cost("JobID|Submit|Elapsed|AllocCPUS\n1|2025-03-04|00:01:00|1", 70, "any GPUs");
}

Test(slurm, mistakes_come_with_the_command) {
    const char *const cases[][2] = {
        {"JobID           JobName  AllocCPUS \n------------ ---------- ---------- \n"
         "7                 train          4 \n",
         "Its headings are 'JobID', 'JobName', 'AllocCPUS'."},
        {HEADER "7|2025-03-04|00:01:00|billing=4+",
         "trace:2: AllocTRES: 'billing=4+' is cut short"},
        {HEADER "7|2025-03-04|00:01:00|cpu=many", "is not as sacct writes it"},
        {"Submit|Elapsed|AllocTRES\n2025-03-04|00:01:00|cpu=1", "without JobID"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scaleplan_sim *sim = sim_from(PROBLEM, "");
        scaleplan_error *error = NULL;
        scaleplan_sim_read_trace(sim, "trace", cases[i][0], strlen(cases[i][0]), &error);
        const char *message = error ? scaleplan_error_message(error) : "no error";
        cr_expect(strstr(message, cases[i][1]) && strstr(message, "sacct"), "%s", message);
        scaleplan_error_free(error);
        scaleplan_sim_free(sim);
    }
}
