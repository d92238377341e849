/* What may be launched, and what a plan says of itself. */
#include "judge.h"

#define CLUSTER(policy, type)                                                                      \
    "policy: {idle_timeout_s: 1, " policy                                                          \
    "}, node_types: [{name: w, price: 2, accelerator_type: T4, resources: {GPU: 4}, " type         \
    "}, {name: c, price: 0, resources: {CPU: 1}}], nodes: [{id: h, type: w, head: true}, {id: a, " \
    "type: w, idle_s: 5}, {id: d, type: w, state: draining}]"
#define LAUNCH(count) "launch: [{type: w, count: " count "}]"
#define END_A ", terminate: [{node: a, reason: idle}]"

Test(limits, max_counts_draining_and_ordered_replicas_but_not_the_head) {
    ACCEPTS(CLUSTER("", "max: 3"), LAUNCH("1"));
    FINDS("max", CLUSTER("", "max: 3"), LAUNCH("2"));
    FINDS("max", CLUSTER("", "max: 3, ordered: 3"), LAUNCH("1"));
    ACCEPTS(CLUSTER("", "max: 3"), LAUNCH("2") END_A);
}

Test(limits, max_nodes_counts_hosts) {
    ACCEPTS(CLUSTER("max_nodes: 3", ""), LAUNCH("1"));
    FINDS("max-nodes", CLUSTER("max_nodes: 3", ""), LAUNCH("2"));
    FINDS("max-nodes", "policy: {max_nodes: 3}, node_types: [{name: w, hosts: 4, resources: {}}]",
          LAUNCH("1"));
}

Test(limits, resources_and_price_count_the_head) {
    ACCEPTS(CLUSTER("limits: {GPU: 16, 'accelerator_type:T4': 4}, max_price: 8", ""), LAUNCH("1"));
    FINDS("limits", CLUSTER("limits: {GPU: 15.9}", ""), LAUNCH("1"));
    FINDS("limits", CLUSTER("limits: {'accelerator_type:T4': 3}", ""), LAUNCH("1"));
    FINDS("limits", CLUSTER("limits: {lead: 3}", "replica_resources: {lead: 1}"), LAUNCH("1"));
    FINDS("max-price", CLUSTER("max_price: 7.99", ""), LAUNCH("1"));
}

Test(limits, a_limit_blocks_only_what_adds_to_it) {
    ACCEPTS(CLUSTER("limits: {GPU: 0}, max_price: 1", "max: 0"), "launch: [{type: c, count: 1}]");
    FINDS("limits", CLUSTER("limits: {CPU: 0}", ""), "launch: [{type: c, count: 1}]");
}

Test(limits, available_and_max_launch) {
    ACCEPTS(CLUSTER("max_launch: 2", "available: 2"), LAUNCH("2"));
    FINDS("available", CLUSTER("", "available: 1"), LAUNCH("2"));
    FINDS("max-launch", CLUSTER("max_launch: 1", ""), LAUNCH("2"));
    FINDS("max-launch", CLUSTER("max_launch: 0", ""), LAUNCH("1"));
    ACCEPTS("policy: {max_launch: 1}, node_types: [{name: w, hosts: 4, resources: {}}]",
            LAUNCH("1"));
}

Test(limits, a_min_is_met_or_listed_as_unmet) {
    ACCEPTS(CLUSTER("", "min: 3"), LAUNCH("2"));
    ACCEPTS(CLUSTER("", "min: 3"), LAUNCH("1") ", unmet: [{id: 'min:w', count: 1}]");
    FINDS("min", CLUSTER("", "min: 3"), LAUNCH("1"));
    FINDS("min", CLUSTER("", "min: 3"), LAUNCH("2") ", unmet: [{id: 'min:w'}]");
    FINDS(
        "min",
        "node_types: [{name: w, min: 1, resources: {}}], nodes: [{id: a, type: w, outdated: true}]",
        "version: 1");
}

Test(figures, targets) {
    ACCEPTS(CLUSTER("", "ordered: 4"), LAUNCH("2") END_A ", targets: {w: 4}");
    FINDS("targets", CLUSTER("", ""), LAUNCH("2") ", targets: {w: 4}");
    FINDS("targets", CLUSTER("", ""), LAUNCH("2") ", targets: {c: 0}");
}

Test(figures, kept) {
    ACCEPTS(CLUSTER("", "min: 1"), "kept: [{node: a, reason: min}]");
    FINDS("kept", CLUSTER("", ""), "kept: [{node: a, reason: min}]" END_A);
    FINDS("kept", CLUSTER("", ""), "kept: [{node: h, reason: head}, {node: d, reason: min}]");
}

Test(figures, cost) {
    ACCEPTS(CLUSTER("", "ordered: 3"),
            LAUNCH("2") END_A ", cost: {launch: 4, lower_bound: 4, before: 8, after: 10}");
    FINDS("cost", CLUSTER("", ""), LAUNCH("2") ", cost: {launch: 3.999}");
    FINDS("cost", CLUSTER("", ""), LAUNCH("2") ", cost: {before: 4}");
    FINDS("cost", CLUSTER("", ""), LAUNCH("2") ", cost: {after: 6}");
    FINDS("bound", CLUSTER("", ""), LAUNCH("2") ", cost: {lower_bound: 4.001}");
#define UNPRICED "node_types: [{name: w, resources: {CPU: 1}}]"
    ACCEPTS(UNPRICED, LAUNCH("1") ", cost: {launch: 7, estimated: true}");
    FINDS("bound", UNPRICED, LAUNCH("1") ", cost: {launch: 7, lower_bound: 8}");
}

Test(figures, revision) {
    ACCEPTS("revision: r1, " UNPRICED, "revision: r1");
    FINDS("revision", "revision: r1, " UNPRICED, "revision: r0");
}

Test(findings, a_plan_built_without_its_required_fields_is_judged_not_followed) {
    scaleplan_problem *problem = problem_from("{" CLUSTER("", "") "}");
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    const scaleplan_field lists[] = {SCALEPLAN_FIELD_LAUNCH, SCALEPLAN_FIELD_TERMINATE,
                                     SCALEPLAN_FIELD_DRAIN,  SCALEPLAN_FIELD_PLACEMENTS,
                                     SCALEPLAN_FIELD_UNMET,  SCALEPLAN_FIELD_KEPT};
    for (size_t i = 0; i < 1200; i++)
        scaleplan_record_add(scaleplan_plan_root(plan), lists[i % 6]);
    scaleplan_report *report = NULL;
    cr_assert_eq(scaleplan_verify(problem, plan, &report, NULL), SCALEPLAN_OK);
    const scaleplan_record *root = scaleplan_report_root(report);
    cr_assert_eq(scaleplan_record_count(root, SCALEPLAN_FIELD_FINDINGS), 1001);
    for (size_t i = 0; i <= 1000; i++)
        cr_expect_str_eq(
            scaleplan_record_text(scaleplan_record_at(root, SCALEPLAN_FIELD_FINDINGS, i),
                                  SCALEPLAN_FIELD_CODE),
            i < 1000 ? "incomplete" : "too-many");
    scaleplan_report_free(report);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}

Test(limits, a_quota_counts_only_its_types_and_by_their_capacity) {
    ACCEPTS(CLUSTER("", "") ", quotas: [{name: q, types: [c], max_nodes: 0}]", LAUNCH("9"));
    ACCEPTS(CLUSTER("", "") ", quotas: [{name: q, selector: {zone: a}, max_nodes: 0}]",
            LAUNCH("9"));
    FINDS(
        "max-nodes",
        CLUSTER("", "labels: {zone: a}") ", quotas: [{name: q, selector: {zone: a}, max_nodes: 2}]",
        LAUNCH("1"));
    FINDS("max-price", CLUSTER("", "") ", quotas: [{name: q, max_price: 7}]", LAUNCH("1"));
    ACCEPTS(CLUSTER("limits: {GPU: 16}",
                    "capacity: {GPU: 5}") ", quotas: [{name: q, limits: {GPU: 20}}]",
            LAUNCH("1"));
    FINDS("limits", CLUSTER("", "capacity: {GPU: 5}") ", quotas: [{name: q, limits: {GPU: 19}}]",
          LAUNCH("1"));
}

Test(limits, only_a_pool_has_a_target) {
    ACCEPTS(CLUSTER("", "pool: c"), LAUNCH("1") ", targets: {c: 2}");
    FINDS("targets", CLUSTER("", "pool: c"), LAUNCH("1") ", targets: {c: 0}");
    FINDS("targets", CLUSTER("", "pool: c"), LAUNCH("1") ", targets: {w: 2}");
}
