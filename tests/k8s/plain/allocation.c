#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/k8s.h>

#include "failing_malloc.h"

typedef struct trial {
    const char *more; /* a second input */
    bool lint;
} trial;

static scaleplan_status read_cluster(const void *context, char **text) {
    const trial *asked = context;
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_add_file(loader, CLUSTER, NULL);
    scaleplan_loader_add_bytes(loader, "more", asked->more, strlen(asked->more), NULL);
    scaleplan_problem *problem = NULL;
    scaleplan_report *report = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, NULL);
    if (status == SCALEPLAN_OK && asked->lint)
        status = scaleplan_k8s_lint(loader, problem, &report, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_write(
            report ? scaleplan_report_root(report) : scaleplan_problem_root(problem), text, NULL);
    scaleplan_report_free(report);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

static void fail_each(trial asked, const char *expected) {
    char *text = NULL;
    cr_assert(read_cluster(&asked, &text) == SCALEPLAN_OK && strstr(text, expected));
    free(text);
    cr_assert(fail_each_allocation(read_cluster, &asked) > 500);
}

Test(allocation, with_types_from_nodes) {
    fail_each((trial){"policy: {}", false}, "A10G");
}

Test(allocation, with_types_from_a_file) {
    fail_each(
        (trial){"node_types: [{name: t, resources: {CPU: 4}, labels: {agentpool: p}}]", false},
        "hostPort:80/TCP");
}

Test(allocation, with_a_pod_that_avoids_every_daemon) {
    fail_each((trial){"{kind: Pod, apiVersion: v1, metadata: {name: shy}, spec: {affinity: "
                      "{podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                      "[{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}}}",
                      false},
              "with the daemon default/s");
}

#define LIKE_POD(name)                                                                             \
    "{\"kind\": \"Pod\", \"metadata\": {\"name\": \"" name "\", \"labels\": {\"app\": \"" name     \
    "\"}}, \"spec\": {\"nodeName\": \"n\"}}"

Test(allocation, with_like_pods_in_a_json_list) {
    fail_each(
        (trial){"{\"kind\": \"List\", \"items\": [" LIKE_POD("first") ", " LIKE_POD("second") "]}",
                false},
        "default/second");
}

Test(allocation, with_findings) {
    fail_each((trial){"policy: {}", true}, "gpu-without-limit");
}

/* With its plan, whose warnings and hints the reader adds. */
static scaleplan_status plan_file(const void *context, char **text) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_add_file(loader, context, NULL);
    scaleplan_loader_set(loader, "policy.max_nodes=2", NULL);
    scaleplan_problem *problem = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_solve(problem, NULL, &plan, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_loader_annotate(loader, problem, plan, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_write(scaleplan_plan_root(plan), text, NULL);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

Test(allocation, with_workloads_and_claims) {
    cr_assert(fail_each_allocation(plan_file, SEEDS "/workloads.yaml") > 500);
}

Test(allocation, with_rules_and_volumes) {
    cr_assert(fail_each_allocation(plan_file, SEEDS "/topology.yaml") > 500);
}
