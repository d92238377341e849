/* What may be terminated and cancelled. */
#include "judge.h"

#define NODE(fields)                                                                               \
    "policy: {idle_timeout_s: 60}, node_types: [{name: w, resources: {CPU: 4}}], nodes: [{id: a, " \
    "type: w, " fields "}]"
#define END(node, reason) "{node: " node ", reason: " reason "}, "
#define ENDS(list) "terminate: [" list "]"
#define END_A(reason) ENDS(END("a", reason))

Test(terminate, never_a_busy_node) {
    ACCEPTS(NODE("idle_s: 60, used: {CPU: 0}"), END_A("idle"));
    ACCEPTS(NODE("idle_s: 60, workloads: [{daemon: true}, {count: 0}]"), END_A("idle"));
    FINDS("busy", NODE("state: running"), END_A("idle"));
    FINDS("busy", NODE("idle_s: 60, used: {CPU: 1m}"), END_A("idle"));
    FINDS("busy", NODE("idle_s: 60, workloads: [{id: x}]"), END_A("idle"));
    FINDS("busy", NODE("state: failed"), END_A("failed"));
    FINDS("busy", NODE("state: pending, outdated: true, used: {CPU: 1}"), END_A("outdated"));
}

Test(terminate, never_the_head_nor_a_protected_or_draining_node) {
    FINDS("head", NODE("idle_s: 60, head: true"), END_A("idle"));
    FINDS("protected", NODE("idle_s: 60, protected: true"), END_A("idle"));
    FINDS("draining", NODE("idle_s: 60, state: draining"), END_A("idle"));
    FINDS("repeated", NODE("idle_s: 60"), ENDS(END("a", "idle") END("a", "idle")));
}

Test(terminate, only_after_the_timeout) {
    FINDS("idle-timeout", NODE("idle_s: 59.9"), END_A("idle"));
    FINDS("idle-timeout",
          "node_types: [{name: w, resources: {}}], nodes: [{id: a, type: w, idle_s: 1e9}]",
          END_A("idle"));
    FINDS("idle-timeout",
          "policy: {idle_timeout_s: 1}, node_types: [{name: w, resources: {}, idle_timeout_s: 9}], "
          "nodes: [{id: a, type: w, idle_s: 5}]",
          END_A("idle"));
}

Test(terminate, for_a_true_reason) {
    ACCEPTS(NODE("state: failed, idle_s: 0"), END_A("failed"));
    ACCEPTS(NODE("state: pending, outdated: true"), END_A("outdated"));
    FINDS("terminate-reason", NODE("idle_s: 60"), END_A("failed"));
    FINDS("terminate-reason", NODE("idle_s: 60"), END_A("outdated"));
    FINDS("terminate-reason", NODE("state: pending, idle_s: 60"), END_A("idle"));
    FINDS("not-over-limit", NODE("idle_s: 60"), END_A("over_limit"));
}

Test(terminate, a_replica_goes_whole) {
#define SLICE(type, b)                                                                             \
    "policy: {idle_timeout_s: 1, max_terminate: 1}, node_types: [{name: s, hosts: 2, resources: "  \
    "{}}], nodes: [{id: a, type: " type                                                            \
    ", resources: {}, replica: r, idle_s: 9}, {id: b, type: " type                                 \
    ", resources: {}, replica: r, " b "}]"
    ACCEPTS(SLICE("s", "idle_s: 9"), ENDS(END("a", "idle") END("b", "idle")));
    ACCEPTS(SLICE("s", "state: failed, idle_s: 0"), ENDS(END("a", "failed") END("b", "failed")));
    ACCEPTS(SLICE("s", "state: draining, idle_s: 0"), END_A("idle"));
    FINDS("replica-split", SLICE("s", "idle_s: 9"), END_A("idle"));
    FINDS("replica-split", SLICE("deleted", "used: {TPU: 1}"), END_A("idle"));
    FINDS("replica-split", SLICE("s", "state: draining, used: {TPU: 1}"), END_A("idle"));
}

#define THREE(policy, type)                                                                        \
    "policy: {idle_timeout_s: 60, " policy                                                         \
    "}, node_types: [{name: w, price: 1, resources: {CPU: 4}, " type                               \
    "}], nodes: [{id: a, type: w, idle_s: 90}, {id: b, type: w, idle_s: 70}, {id: p, type: w, "    \
    "state: pending}]"
#define OVER(node) END(node, "over_limit")

Test(terminate, at_most_max_terminate) {
    ACCEPTS(THREE("max_terminate: 2", ""), ENDS(END("a", "idle") END("b", "idle")));
    FINDS("max-terminate", THREE("max_terminate: 1", ""), ENDS(END("a", "idle") END("b", "idle")));
    FINDS("max-terminate", THREE("max_terminate: 0", ""), END_A("idle"));
}

#define QUOTA(most) "quotas: [{name: q, max_terminate: " most "}], " THREE("", "")

Test(terminate, at_most_a_quotas_max_terminate) {
    ACCEPTS(QUOTA("2"), ENDS(END("a", "idle") END("b", "idle")));
    FINDS("max-terminate", QUOTA("1"), ENDS(END("a", "idle") END("b", "idle")));
}

Test(terminate, not_below_the_min) {
    ACCEPTS(THREE("", "min: 2"), END_A("idle"));
    FINDS("min", THREE("", "min: 3"), END_A("idle"));
    FINDS("min", THREE("", "min: 3"), END_A("idle") ", unmet: [{id: 'min:w'}]");
    ACCEPTS(THREE("max_nodes: 2", "min: 3"), ENDS(OVER("p")) ", unmet: [{id: 'min:w'}]");
}

Test(over_limit, each_limit_is_an_excuse) {
    ACCEPTS(THREE("", "max: 2"), ENDS(OVER("p")));
    ACCEPTS(THREE("max_nodes: 1", ""), ENDS(OVER("a") OVER("p")));
    ACCEPTS(THREE("max_price: 2.5", ""), ENDS(OVER("p")));
    ACCEPTS(THREE("limits: {CPU: 11}", ""), ENDS(OVER("p")));
    FINDS("not-over-limit", THREE("limits: {CPU: 12, GPU: 0}", ""), ENDS(OVER("p")));
    FINDS("not-over-limit", THREE("", "max: 2"), ENDS(OVER("a") OVER("p")));
}

Test(over_limit, a_draining_node_puts_no_other_over) {
    FINDS("not-over-limit",
          "node_types: [{name: w, resources: {}, max: 1}], nodes: [{id: a, type: w, idle_s: 0}, "
          "{id: b, type: w, state: draining}]",
          ENDS(OVER("a")));
}

Test(over_limit, orders_go_first_then_pending_nodes_then_the_longest_idle) {
    FINDS("over-limit-order", THREE("", "max: 2"), ENDS(OVER("a")));
    FINDS("over-limit-order", THREE("", "max: 1"), ENDS(OVER("p") OVER("b")));
    FINDS("over-limit-order", THREE("", "max: 3, ordered: 4"), ENDS(OVER("p")));
    ACCEPTS(THREE("", "max: 2, ordered: 5"),
            ENDS(OVER("p")) ", cancel: [{type: w, count: 2}], targets: {w: 2}");
}

Test(over_limit, only_what_is_ordered_and_too_much_is_cancelled) {
    FINDS("cancel", THREE("", "max: 1, ordered: 4"), "cancel: [{type: w, count: 2}]");
    FINDS("not-over-limit", THREE("", "max: 4, ordered: 5"), "cancel: [{type: w, count: 2}]");
}
