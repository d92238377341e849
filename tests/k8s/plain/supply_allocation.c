#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/k8s.h>

#include "failing_malloc.h"

static scaleplan_status read_groups(const void *manifests, char **text) {
    static const char prices[] = "name,vcpu,memory_gib,price\nm5.xlarge,4,16,0.192\n";
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_set_option(loader, "now", "1772452800", NULL);
    scaleplan_loader_add_bytes(loader, "prices.csv", prices, strlen(prices), NULL);
    scaleplan_loader_add_file(loader, manifests, NULL);
    scaleplan_loader_set(loader, "policy.consolidate.max_nodes=2", NULL);
    scaleplan_problem *problem = NULL;
    scaleplan_report *report = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_k8s_lint(loader, problem, &report, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_write(scaleplan_problem_root(problem), text, NULL);
    scaleplan_report_free(report);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

static void fail_each(const char *manifests, const char *expected) {
    char *text = NULL;
    cr_assert(read_groups(manifests, &text) == SCALEPLAN_OK && strstr(text, expected));
    free(text);
    cr_assert(fail_each_allocation(read_groups, manifests) > 500);
}

Test(allocation, with_nodepools) {
    fail_each(SEEDS "/karpenter.yaml", "p/m5.xlarge/b/spot/z");
}

Test(allocation, with_a_group_of_machines_that_is_split) {
    fail_each(SEEDS "/cluster-api.yaml", "min:md");
}
