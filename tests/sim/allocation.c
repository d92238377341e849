#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include <scaleplan/io.h>
#include <scaleplan/sim.h>

#include "failing_malloc.h"

#define PRICES "name,vcpu,gpus,arch,price\nsmall,4,0,amd64,1\nbig,16,2,amd64,5\narm,4,0,arm64,1\n"
#define CLUSTER                                                                                    \
    "{policy: {idle_timeout_s: 10, consolidate: {max_nodes: 2}}, nodes: [{id: a, type: big, "      \
    "workloads: [{id: web, resources: {CPU: 1}, movable: true}]}, {id: b, type: small, used: "     \
    "{CPU: 3}}]}"

static scaleplan_status load(scaleplan_problem **problem) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_set_option(loader, "reserve", "CPU=10%", NULL);
    scaleplan_loader_set_option(loader, "where", "arch=amd*", NULL);
    scaleplan_loader_add_bytes(loader, "prices", PRICES, strlen(PRICES), NULL);
    scaleplan_loader_add_bytes(loader, "cluster", CLUSTER, strlen(CLUSTER), NULL);
    scaleplan_status status = scaleplan_loader_finish(loader, problem, NULL);
    scaleplan_loader_free(loader);
    return status;
}

static scaleplan_status simulate(const void *context, char **text) {
    static const char *const settings[][2] = {{"placer", "spread"}, {"lag_s", "5"},
                                              {"name", "run"},      {"rename_accelerators", "A=B"},
                                              {"ideal", "true"},    {"column", "ignore=note"}};
    scaleplan_problem *problem = NULL;
    scaleplan_sim *sim = NULL;
    scaleplan_status status = load(&problem);
    if (!status)
        status = scaleplan_sim_new(problem, &sim, NULL);
    for (size_t i = 0; i < sizeof settings / sizeof *settings && !status; i++)
        status = scaleplan_sim_set(sim, settings[i][0], settings[i][1], NULL);
    if (!status)
        status = scaleplan_sim_stock_out(sim, "small", 0, 10, NULL);
    if (!status)
        status = scaleplan_sim_read_trace(sim, "trace", context, strlen(context), NULL);
    if (!status)
        status = scaleplan_sim_advance(sim, INFINITY, NULL);
    for (scaleplan_sim_format format = SCALEPLAN_SIM_TEXT; format <= SCALEPLAN_SIM_HTML && !status;
         format++) {
        scaleplan_text_free(*text);
        status = scaleplan_sim_write((scaleplan_sim *[]){sim, sim}, 2, format, text, NULL);
    }
    scaleplan_sim_free(sim);
    scaleplan_problem_free(problem);
    return status;
}

static scaleplan_status unpack(const void *context, char **text) {
    (void)context;
    scaleplan_problem *problem = NULL, *unpacked = NULL;
    scaleplan_status status = load(&problem);
    if (!status)
        status = scaleplan_problem_unpack(problem, &unpacked, &(double){0}, NULL);
    if (!status)
        status = scaleplan_json_write(scaleplan_problem_root(unpacked), text, NULL);
    scaleplan_problem_free(unpacked);
    scaleplan_problem_free(problem);
    return status;
}

static void check(scaleplan_status (*work)(const void *, char **), const char *trace) {
    char *text = NULL;
    cr_assert_eq(work(trace, &text), SCALEPLAN_OK);
    scaleplan_text_free(text);
    cr_assert_gt(fail_each_allocation(work, trace), 100);
}

Test(allocation, a_run_from_a_table) {
    check(simulate,
          "submit_s,duration_s,CPU,GPU,gang,accelerator_type\n0,20,1,0.5,,\n0,20,3,,g,\n0,9,1,,,A");
}

Test(allocation, a_run_from_sacct) {
    check(simulate,
          "JobID|Submit|Elapsed|AllocTRES|User\n1|2025-01-01|00:00:20|cpu=2,mem=1G,node=2|\n"
          "2|2025-01-01|00:00:20|gres/gpu:a=1|\n3|2025-01-01|00:00:00||");
}

static scaleplan_status plan_on_exports(const void *context, char **text) {
    (void)context;
    const char *const lists[] = {
        "{InstanceTypes: [{InstanceType: m, VCpuInfo: {DefaultVCpus: 4}}, {InstanceType: dear}]}",
        "{SpotPriceHistory: [{InstanceType: m, AvailabilityZone: a, SpotPrice: 1}]}",
        "name,region,cpu,seats,fee\nm,east,4,1,2\nm,west,4,1,3\n,west,4,1,3"};
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_loader_set_option(loader, "column", "price=fee,disk=absent", NULL);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        scaleplan_loader_add_bytes(loader, "list", lists[i], strlen(lists[i]), NULL);
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, NULL);
    if (!status)
        status = scaleplan_solve(problem, NULL, &plan, NULL);
    if (!status)
        status = scaleplan_loader_annotate(loader, problem, plan, NULL);
    if (!status)
        status = scaleplan_json_write(scaleplan_plan_root(plan), text, NULL);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

Test(allocation, a_plan_on_exports) {
    check(plan_on_exports, NULL);
}

Test(allocation, a_run_from_pods) {
    check(simulate,
          "{kind: List, items: [{metadata: {creationTimestamp: 2025-01-01}, spec: {containers: "
          "[{}]}, status: {phase: Failed, containerStatuses: [{state: {terminated: "
          "{startedAt: 2025-01-01, finishedAt: 2025-01-02}}}]}}]}");
}

/* The first round has the problem's forecast, and later ones the tracker's. */
static scaleplan_status adapt(const void *context, char **text) {
    const char *const cluster =
        "{policy: {adaptive: {}}, forecast: {spares: [{type: small}]}, node_types: [{name: small, "
        "price: 1, resources: {CPU: 4}}, {name: big, price: 99, resources: {CPU: 16}}], nodes: "
        "[{id: a, type: big, used: {CPU: 1}}]}";
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_sim *sim = NULL;
    scaleplan_status status = scaleplan_json_read(scaleplan_problem_root(problem), "cluster",
                                                  cluster, strlen(cluster), NULL);
    if (!status)
        status = scaleplan_sim_new(problem, &sim, NULL);
    if (!status)
        status = scaleplan_sim_read_trace(sim, "trace", context, strlen(context), NULL);
    if (!status)
        status = scaleplan_sim_advance(sim, INFINITY, NULL);
    if (!status)
        status = scaleplan_sim_write(&sim, 1, SCALEPLAN_SIM_TEXT, text, NULL);
    scaleplan_sim_free(sim);
    scaleplan_problem_free(problem);
    return status;
}

Test(allocation, an_adaptive_run) {
    check(adapt, "submit_s,duration_s,CPU\n0,20,4\n3700,20,4\n");
}

Test(allocation, unpacking) {
    check(unpack, NULL);
}
