/* Any bytes as a plan, for a problem that has one of everything. */
#include "fuzz.h"

static const char cluster[] =
    "policy: {idle_timeout_s: 60, max_nodes: 9, limits: {GPU: 16}, max_price: 50, max_launch: 6,\n"
    "         max_terminate: 3, consolidate: {max_nodes: 2, min_saving: 0.1}}\n"
    "node_types:\n"
    "- {name: c, price: 1, resources: {CPU: 8}, min: 1, max: 4, ordered: 5, labels: {zone: a}}\n"
    "- {name: g, price: 4, resources: {CPU: 8, GPU: 2.5}, accelerator_type: T4, available: 2}\n"
    "- {name: s, price: 2, resources: {TPU: 4}, hosts: 2, replica_resources: {lead: 1},\n"
    "   taints: [{key: tpu}]}\n"
    "nodes:\n"
    "- {id: h, type: c, head: true, used: {CPU: 2}}\n"
    "- {id: i, type: c, idle_s: 90}\n"
    "- {id: p, type: c, state: pending}\n"
    "- {id: u, type: g, used: {GPU: [0.5, 0.25]}}\n"
    "- {id: w, type: g, workloads: [{id: m, count: 2, resources: {GPU: 0.4}, movable: true}]}\n"
    "- {id: a, type: s, replica: r, idle_s: 90}\n"
    "- {id: b, type: s, replica: r, idle_s: 0, state: failed}\n"
    "demands:\n"
    "- {id: d, count: 3, resources: {CPU: 2}, max_per_node: 2, selector: {zone: a}}\n"
    "- {id: e, count: 2, resources: {GPU: 0.5}, accelerator_type: T4}\n"
    "- {id: z, count: 0, spread: [{key: zone}, {key: node}], affinity: [{key: zone}],\n"
    "   anti_affinity: [{key: node, selector: {app: web}}]}\n"
    "gangs:\n"
    "- {id: j, within: replica, strategy: STRICT_SPREAD,\n"
    "   bundles: [{id: t, count: 2, resources: {TPU: 4}, tolerations: [{key: tpu}]}]}\n"
    "floors: [{id: f, resources: {CPU: 8}}]\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static scaleplan_problem *problem;
    if (!problem)
        problem = problem_from(cluster);
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    scaleplan_record *root = scaleplan_plan_root(plan);
    scaleplan_error *error = NULL;
    if (accepted(scaleplan_json_read(root, "input", (const char *)data, size, &error), &error)) {
        scaleplan_report *report = NULL;
        char *text = NULL;
        REQUIRE(scaleplan_verify(problem, plan, &report, NULL) == SCALEPLAN_OK);
        check_text(scaleplan_text_report(report, &text, NULL), &text);
        check_text(scaleplan_text_plan(problem, plan, &text, NULL), &text);
        check_text(scaleplan_text_status(problem, plan, &text, NULL), &text);
        scaleplan_report_free(report);
    }
    scaleplan_plan_free(plan);
    return 0;
}
