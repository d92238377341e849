/* Spread, affinity and anti-affinity. */
#include "judge.h"

#define TYPE(zone) "{name: " zone ", resources: {CPU: 4}, labels: {zone: " zone "}}"
#define TYPES(more)                                                                                \
    "node_types: [" TYPE("a") ", " TYPE("b") ", {name: bare, resources: {CPU: 4}}" more "]"
#define CLUSTER(nodes, demands) TYPES("") ", nodes: [" nodes "], demands: [" demands "]"
#define NODE(id, type, workloads) "{id: " id ", type: " type ", workloads: [" workloads "]}, "
#define TWO(in_a, in_b) NODE("a1", "a", in_a) NODE("b1", "b", in_b)
#define ON(node, demands) "{node: " node ", demands: {" demands "}}, "
#define PUT(placements) "placements: [" placements "]"
#define WEB(count, rules) "{id: web, count: " count ", labels: {app: web}, " rules "}, "
#define BY_ZONE "spread: [{key: zone}]"
#define BOTH_IN_A PUT(ON("a1", "web: 2"))
#define ONE_IN_A PUT(ON("a1", "web: 1"))
#define ONE_EACH PUT(ON("a1", "web: 1") ON("b1", "web: 1"))

Test(spread, keeps_domains_level) {
    ACCEPTS(CLUSTER(TWO("", ""), WEB("2", BY_ZONE)), ONE_EACH);
    FINDS("spread", CLUSTER(TWO("", ""), WEB("2", BY_ZONE)), BOTH_IN_A);
    ACCEPTS(CLUSTER(TWO("", ""), WEB("2", "spread: [{key: zone, max_skew: 2}]")), BOTH_IN_A);
    FINDS("spread", CLUSTER(NODE("a1", "bare", ""), WEB("1", BY_ZONE)), ONE_IN_A);
}

Test(spread, counts_running_work_that_is_not_ending) {
    ACCEPTS(CLUSTER(TWO("", "{id: web, count: 9}"), WEB("2", BY_ZONE)), BOTH_IN_A);
    FINDS("spread", CLUSTER(TWO("{id: web}", ""), WEB("1", BY_ZONE)), ONE_IN_A);
    ACCEPTS(CLUSTER(TWO("{id: web, terminating: true}", ""), WEB("1", BY_ZONE)), ONE_IN_A);
#define OF_DB WEB("2", "spread: [{key: zone, selector: {app: db}}]")
    ACCEPTS(CLUSTER(TWO("{labels: {app: db}}", ""), OF_DB), BOTH_IN_A);
    FINDS("spread", CLUSTER(TWO("{count: 2, labels: {app: db}}", ""), OF_DB), BOTH_IN_A);
}

Test(spread, domains_are_those_that_the_plan_leaves) {
#define LONE CLUSTER(NODE("a1", "a", ""), WEB("2", BY_ZONE))
    ACCEPTS(LONE, BOTH_IN_A);
    FINDS("spread", LONE, "launch: [{type: b, count: 1}], " BOTH_IN_A);
    FINDS("spread", CLUSTER(NODE("a1", "a", ""), WEB("2", "spread: [{key: zone, min_domains: 2}]")),
          BOTH_IN_A);
#define FAILED                                                                                     \
    CLUSTER(NODE("a1", "a", "") "{id: b1, type: b, state: failed, idle_s: 0}", WEB("2", BY_ZONE))
    FINDS("spread", FAILED, BOTH_IN_A);
    ACCEPTS(FAILED, "terminate: [{node: b1, reason: failed}], " BOTH_IN_A);
    FINDS(
        "spread",
        TYPES(", {name: c, resources: {CPU: 4}, ordered: 1, labels: {zone: c}}") ", nodes: [" NODE(
            "a1", "a", "") "], demands: [" WEB("2", BY_ZONE) "]",
        BOTH_IN_A);
}

Test(spread, among_chooses_the_nodes) {
    ACCEPTS(CLUSTER(TWO("", ""), WEB("2", "selector: {zone: a}, " BY_ZONE)), BOTH_IN_A);
    FINDS("spread",
          CLUSTER(TWO("", ""), WEB("2", "selector: {zone: a}, spread: [{key: zone, among: {}}]")),
          BOTH_IN_A);
#define TAINTED NODE("a1", "a", "") "{id: b1, type: b, taints: [{key: x}]}"
    FINDS("spread", CLUSTER(TAINTED, WEB("2", BY_ZONE)), BOTH_IN_A);
    ACCEPTS(CLUSTER(TAINTED, WEB("2", "spread: [{key: zone, among: {tolerated: true}}]")),
            BOTH_IN_A);
#define WITH_BARE NODE("a1", "a", "") NODE("x", "bare", "")
    FINDS("spread", CLUSTER(WITH_BARE, WEB("2", "spread: [{key: node}]")), BOTH_IN_A);
    ACCEPTS(CLUSTER(WITH_BARE, WEB("2", "spread: [{key: node}, {key: zone}]")), BOTH_IN_A);
}

Test(spread, each_new_node_is_a_domain) {
#define NEW(launched)                                                                              \
    "launch: [{type: a, count: " launched "}], " PUT("{type: a, count: 5000, demands: {web: 2}}")
    ACCEPTS(CLUSTER("", WEB("10000", "spread: [{key: node}]")), NEW("5000"));
    FINDS("spread", CLUSTER("", WEB("4", "spread: [{key: node}]")),
          "launch: [{type: a, count: 3}], " PUT("{type: a, count: 2, demands: {web: 2}}"));
    ACCEPTS(CLUSTER("", WEB("10000", "spread: [{key: node, max_skew: 2}]")), NEW("5001"));
}

Test(spread, moved_work_counts_where_it_goes) {
#define DRAINED                                                                                    \
    "policy: {consolidate: {}}, " CLUSTER(                                                         \
        TWO("", "{id: web}") NODE("a2", "a", WEB("1", "movable: true, " BY_ZONE)), "")
#define MOVE(to) "drain: [{node: a2}], " PUT("{node: " to ", moved: [{from: a2, id: web}]}")
    ACCEPTS(DRAINED, MOVE("a1"));
    FINDS("spread", DRAINED, MOVE("b1"));
}

Test(spread, a_node_is_a_domain_until_a_plan_drains_it) {
#define BY_NODE WEB("1", "movable: true, spread: [{key: node}]")
#define HOSTS(...)                                                                                 \
    "policy: {consolidate: {max_nodes: 2}}, " CLUSTER(                                             \
        NODE("a1", "a", BY_NODE) NODE("a2", "a", BY_NODE) __VA_ARGS__, "")
    ACCEPTS(HOSTS(""), MOVE("a1"));
    FINDS("spread", HOSTS("{id: a3, type: a, state: draining}"), MOVE("a1"));
}

#define NEAR(app) "affinity: [{key: zone, selector: {app: " app "}}]"
#define DB(rules) "{id: db, labels: {app: db}, " rules "}, "

Test(affinity, needs_company_running_or_planned) {
    ACCEPTS(CLUSTER(TWO(DB("terminating: true"), ""), WEB("1", NEAR("db"))), ONE_IN_A);
    FINDS("affinity", CLUSTER(TWO("", DB("")), WEB("1", NEAR("db"))), ONE_IN_A);
    ACCEPTS(CLUSTER(TWO("", ""), WEB("1", NEAR("db")) DB("")), PUT(ON("a1", "web: 1, db: 1")));
    FINDS("affinity", CLUSTER(NODE("a1", "bare", DB("")), WEB("1", NEAR("db"))), ONE_IN_A);
#define TWO_TERMS                                                                                  \
    WEB("1", "affinity: [{key: zone, selector: {app: db}}, {key: zone, selector: {tier: x}}]")
    FINDS("affinity", CLUSTER(TWO(DB("") "{labels: {tier: x}}", ""), TWO_TERMS), ONE_IN_A);
    ACCEPTS(CLUSTER(TWO("{labels: {app: db, tier: x}}", ""), TWO_TERMS), ONE_IN_A);
}

Test(affinity, only_the_first_copy_goes_alone) {
    ACCEPTS(CLUSTER(TWO("", ""), WEB("2", NEAR("web"))), BOTH_IN_A);
    FINDS("affinity", CLUSTER(TWO("", ""), WEB("2", NEAR("web"))), ONE_EACH);
    FINDS("affinity", CLUSTER(TWO("", WEB("1", "")), WEB("2", NEAR("web"))), BOTH_IN_A);
    ACCEPTS(CLUSTER(TWO("", "") NODE("x", "bare", WEB("1", "")), WEB("2", NEAR("web"))), BOTH_IN_A);
}

Test(anti_affinity, is_mutual) {
#define APART(key) "anti_affinity: [{key: " key "}]"
#define NO_WEB "anti_affinity: [{key: zone, selector: {app: web}}]"
    ACCEPTS(CLUSTER(TWO("", ""), WEB("2", APART("zone"))), ONE_EACH);
    FINDS("anti-affinity", CLUSTER(TWO("", ""), WEB("2", APART("node"))), BOTH_IN_A);
    ACCEPTS(CLUSTER(NODE("a1", "bare", ""), WEB("2", APART("zone"))), BOTH_IN_A);
    FINDS("anti-affinity",
          CLUSTER(TWO("{id: web, terminating: true}", ""), WEB("1", APART("zone"))), ONE_IN_A);
    FINDS("anti-affinity", CLUSTER(TWO("", "") NODE("a2", "a", DB(NO_WEB)), WEB("1", "")),
          ONE_IN_A);
    /* Work that already runs together is not the plan's fault. */
    ACCEPTS(CLUSTER(TWO("", DB(NO_WEB) WEB("1", "")), WEB("1", "")), ONE_IN_A);
}

Test(binding_order, must_exist) {
    FINDS("binding-order", CLUSTER(TWO("", ""), WEB("1", NEAR("db")) DB(NEAR("web"))),
          PUT(ON("a1", "web: 1, db: 1")));
    /* The work that has no rule must wait, though it is listed first. */
#define PLAIN_WEB(rules) "{id: plain, labels: {app: web}, " rules "}, "
#define LEVEL WEB("1", "spread: [{key: zone, selector: {app: web}}], ")
    ACCEPTS(CLUSTER(TWO("", ""), PLAIN_WEB("") LEVEL), PUT(ON("a1", "plain: 1, web: 1")));
    ACCEPTS(CLUSTER(TWO("", ""), PLAIN_WEB("") WEB("1", NEAR("web"))),
            PUT(ON("a1", "plain: 1") ON("b1", "web: 1")));
    /* Its affinity needs the other bound first, and its spread needs it bound last. */
    FINDS("binding-order",
          CLUSTER(TWO("", ""),
                  PLAIN_WEB("") WEB(
                      "1", "spread: [{key: zone, selector: {app: web}}], affinity: [{key: node, "
                           "selector: {role: x}}]") "{id: x, labels: {app: web, role: x}}"),
          PUT(ON("a1", "plain: 1, web: 1, x: 1")));
}
