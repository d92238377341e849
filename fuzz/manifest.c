/* Any bytes as manifests: what loads is linted, solved and turned into a patch. */
#include "fuzz.h"

#include <scaleplan/k8s.h>

static const char groups[] = "cluster_name: c\n"
                             "head_node_type: headgroup\n"
                             "available_node_types:\n"
                             "  headgroup: {resources: {CPU: 2}}\n"
                             "  small: {resources: {CPU: 4}, max_workers: 5}\n";

/* One figure in a manifest can ask for 100,000 records, which take a minute under the sanitizers
 * and reach no other code than a thousand do. */
static bool is_small(const scaleplan_problem *problem) {
    const scaleplan_record *root = scaleplan_problem_root(problem);
    return scaleplan_record_count(root, SCALEPLAN_FIELD_NODES) +
               scaleplan_record_count(root, SCALEPLAN_FIELD_GANGS) <=
           1000;
}

static void plan_and_patch(scaleplan_loader *loader, scaleplan_problem *problem) {
    scaleplan_error *error = NULL;
    scaleplan_report *report = NULL;
    char *text = NULL;
    REQUIRE(scaleplan_k8s_lint(loader, problem, &report, NULL) == SCALEPLAN_OK);
    check_text(scaleplan_text_report(report, &text, NULL), &text);
    scaleplan_report_free(report);

    scaleplan_plan *plan = solve_briefly(problem);
    if (!plan)
        return;
    REQUIRE(scaleplan_loader_annotate(loader, problem, plan, NULL) == SCALEPLAN_OK);
    check_text(scaleplan_text_plan(problem, plan, &text, NULL), &text);
    accepted(scaleplan_k8s_patch(loader, problem, plan, &text, &report, &error), &error);
    scaleplan_text_free(text);
    scaleplan_report_free(report);
    scaleplan_plan_free(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem = NULL;
    scaleplan_error *error = NULL;
    scaleplan_loader_set_option(loader, "now", "1700000000", NULL);
    /* The output of `ray status` means nothing without the groups that it speaks of. */
    if (size && *data == '=')
        scaleplan_loader_add_bytes(loader, "groups", groups, sizeof groups - 1, NULL);
    scaleplan_loader_add_bytes(loader, "input", (const char *)data, size, NULL);
    if (accepted(scaleplan_loader_finish(loader, &problem, &error), &error) && is_small(problem))
        plan_and_patch(loader, problem);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return 0;
}
