/* Gangs, and the hosts of replicas. */
#include "judge.h"

#define GANG(fields)                                                                               \
    "node_types: [{name: w, resources: {CPU: 4}, labels: {zone: x}}, {name: bare, resources: "     \
    "{CPU: 4}}], nodes: [{id: a, type: w}, {id: b, type: w}, {id: c, type: w, labels: {zone: "     \
    "y}}], gangs: [{id: g, bundles: [{id: p}, {id: q}], " fields "}]"
#define ON(first, second)                                                                          \
    "placements: [{node: " first ", demands: {p: 1}}, {node: " second ", demands: {q: 1}}]"
#define BOTH_ON(node) "placements: [{node: " node ", demands: {p: 1, q: 1}}]"
#define PAIR(fields)                                                                               \
    "node_types: [{name: w, resources: {CPU: 4}}], gangs: [{id: g, bundles: [{id: p, count: "      \
    "2}], " fields "}]"
#define TWO_NEW(load) "launch: [{type: w, count: 2}], placements: [{type: w, " load "}]"

Test(gangs, whole_or_not_at_all) {
    ACCEPTS(GANG("strategy: PACK"), ON("a", "b"));
    ACCEPTS(GANG("strategy: PACK"), "unmet: [{id: g}]");
    FINDS("gang-partial", GANG("strategy: PACK"), "placements: [{node: a, demands: {p: 1}}]");
    FINDS("gang-partial", GANG("strategy: PACK"), ON("a", "b") ", unmet: [{id: g}]");
    FINDS("count", GANG("strategy: PACK"), "unmet: [{id: g, count: 2}]");
    FINDS("unknown-id", GANG("strategy: PACK"), "unmet: [{id: g}, {id: p}]");
}

Test(gangs, strict_pack) {
    ACCEPTS(GANG("strategy: STRICT_PACK, placed: [a]"), BOTH_ON("a"));
    FINDS("gang-pack", GANG("strategy: STRICT_PACK, placed: [a]"), BOTH_ON("b"));
    FINDS("gang-pack", GANG("strategy: STRICT_PACK"), ON("a", "b"));
    FINDS("gang-pack", PAIR("strategy: STRICT_PACK"), TWO_NEW("count: 2, demands: {p: 1}"));
}

Test(gangs, strict_spread) {
    ACCEPTS(GANG("strategy: SPREAD"), BOTH_ON("a"));
    ACCEPTS(GANG("strategy: STRICT_SPREAD, placed: [c]"), ON("a", "b"));
    ACCEPTS(PAIR("strategy: STRICT_SPREAD"), TWO_NEW("count: 2, demands: {p: 1}"));
    FINDS("gang-spread", GANG("strategy: STRICT_SPREAD"), BOTH_ON("a"));
    FINDS("gang-spread", GANG("strategy: STRICT_SPREAD, placed: [b]"), ON("a", "b"));
    FINDS("gang-spread", PAIR("strategy: STRICT_SPREAD"), TWO_NEW("demands: {p: 2}"));
}

Test(gangs, within_a_label) {
    ACCEPTS(GANG("within: zone, placed: [b]"), ON("a", "b"));
    FINDS("gang-within", GANG("within: zone"), ON("a", "c"));
    FINDS("gang-within", GANG("within: zone, placed: [c]"), ON("a", "b"));
    FINDS("gang-within", GANG("within: rack"), BOTH_ON("a"));
}

Test(gangs, within_a_replica_of_one_host_is_one_node) {
    ACCEPTS(GANG("within: replica, placed: [a]"), BOTH_ON("a"));
    FINDS("gang-within", GANG("within: replica"), ON("a", "b"));
    FINDS("gang-within", GANG("within: replica, placed: [b]"), BOTH_ON("a"));
    FINDS("gang-within", PAIR("within: replica"), TWO_NEW("count: 2, demands: {p: 1}"));
}

#define SLICE                                                                                      \
    "node_types: [{name: s, hosts: 2, resources: {TPU: 4}, replica_resources: {lead: 1}}], "
#define SLICES(count, placements)                                                                  \
    "launch: [{type: s, count: " count "}], placements: [" placements "]"

Test(gangs, within_a_new_replica) {
#define JOB                                                                                        \
    SLICE "gangs: [{id: g, within: replica, bundles: [{id: p, count: 2, resources: {TPU: 4}}]}]"
    ACCEPTS(JOB, SLICES("2", "{type: s, replica: r, count: 2, demands: {p: 1}}"));
    ACCEPTS(JOB, SLICES("1", "{type: s, count: 2, demands: {p: 1}}"));
    FINDS("gang-within", JOB, SLICES("2", "{type: s, count: 2, demands: {p: 1}}"));
    FINDS("gang-within", JOB,
          SLICES("2", "{type: s, replica: r, replicas: 2, count: 2, demands: {p: 1}}"));
    FINDS("gang-within", JOB,
          SLICES("2",
                 "{type: s, replica: r, demands: {p: 1}}, {type: s, replica: t, demands: {p: 1}}"));
}

Test(replicas, a_group_has_so_many_hosts) {
#define THREE SLICE "demands: [{id: d, count: 3, resources: {TPU: 4}}]"
    ACCEPTS(THREE, SLICES("3", "{type: s, replica: r, replicas: 3, count: 3, demands: {d: 1}}"));
    FINDS("replica-hosts", THREE, SLICES("2", "{type: s, replica: r, count: 3, demands: {d: 1}}"));
    FINDS("replica-hosts", THREE,
          SLICES("2", "{type: s, replica: r, replicas: 2, count: 3, demands: {d: 1}}"));
    FINDS("not-launched", THREE,
          SLICES("2", "{type: s, replica: r, replicas: 3, count: 3, demands: {d: 1}}"));
}

Test(replicas, one_host_of_a_new_replica_has_its_resources) {
#define LEADS SLICE "demands: [{id: d, count: 2, resources: {lead: 1}}]"
    ACCEPTS(
        LEADS,
        SLICES("2",
               "{type: s, replica: r, replicas: 2, count: 2, first_host: true, demands: {d: 1}}"));
    ACCEPTS(LEADS, SLICES("2", "{type: s, count: 2, demands: {d: 1}}"));
    FINDS("not-launched", LEADS, SLICES("1", "{type: s, count: 2, demands: {d: 1}}"));
    FINDS("replica-hosts", LEADS, SLICES("2", "{type: s, replica: r, count: 2, demands: {d: 1}}"));
}

Test(replicas, which_listed_host_has_its_resources) {
#define HOSTS(a, b)                                                                                \
    SLICE "nodes: [{id: a, type: s, replica: r, " a "}, {id: b, type: s, replica: r, " b           \
          "}], demands: [{id: d, resources: {lead: 0.5}}]"
#define D_ON(node) "placements: [{node: " node ", demands: {d: 1}}]"
    ACCEPTS(HOSTS("idle_s: 0", "idle_s: 0"), D_ON("a"));
    FINDS("capacity", HOSTS("idle_s: 0", "idle_s: 0"), D_ON("b"));
    ACCEPTS(HOSTS("used: {TPU: 1}", "used: {lead: 0.5}"), D_ON("b"));
    FINDS("capacity", HOSTS("idle_s: 0", "workloads: [{resources: {lead: 0.5}}]"), D_ON("a"));
    FINDS("capacity", HOSTS("resources: {TPU: 4}", "idle_s: 0"), D_ON("a"));
}
