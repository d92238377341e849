/* Consolidation: what may be drained, and where its work goes. */
#include "judge.h"

#define THIN(consolidate, a)                                                                       \
    "policy: {" consolidate                                                                        \
    "}, node_types: [{name: small, price: 1, resources: {CPU: 4, GPU: 1}}, {name: big, price: 5, " \
    "resources: {CPU: 16, GPU: 2}}], nodes: [{id: a, type: big, " a                                \
    "}, {id: b, type: big, idle_s: 0}]"
#define ALLOWED "consolidate: {max_nodes: 1}"
#define WEB(fields)                                                                                \
    "workloads: [{id: agent, daemon: true}, {id: web, count: 2, resources: {CPU: 2}, " fields "}]"
#define MOVABLE WEB("movable: true")
#define MOVE_TO(type, moved)                                                                       \
    "drain: [{node: a}], launch: [{type: " type ", count: 1}], placements: [{type: " type          \
    ", moved: [" moved "]}]"
#define ALL_WEB "{from: a, id: web, count: 2}"

Test(drain, needs_the_policy_and_its_budget) {
    ACCEPTS(
        THIN(ALLOWED, MOVABLE),
        MOVE_TO("small", ALL_WEB) ", targets: {big: 1, small: 1}, cost: {before: 10, after: 6}");
    FINDS("drain-budget", THIN("", MOVABLE), MOVE_TO("small", ALL_WEB));
    FINDS("drain-budget", THIN("consolidate: {max_nodes: 0}", MOVABLE), MOVE_TO("small", ALL_WEB));
}

Test(drain, only_work_that_is_known_and_movable) {
    FINDS("not-movable", THIN(ALLOWED, WEB("movable: false")), MOVE_TO("small", ALL_WEB));
    FINDS("not-movable", THIN(ALLOWED, "used: {CPU: 1}"), "drain: [{node: a}]");
    FINDS("protected", THIN(ALLOWED, "protected: true, " MOVABLE), MOVE_TO("small", ALL_WEB));
    FINDS("draining", THIN(ALLOWED, "state: draining, " MOVABLE), MOVE_TO("small", ALL_WEB));
}

Test(drain, moves_all_the_work_and_no_other) {
    FINDS("moved", THIN(ALLOWED, MOVABLE), MOVE_TO("small", "{from: a, id: web}"));
    FINDS("moved", THIN(ALLOWED, MOVABLE),
          MOVE_TO("small",
                  ALL_WEB ", {from: a, id: agent}, {from: a, id: x}, {from: a, id: x, index: 1}"));
    FINDS("moved", THIN(ALLOWED, MOVABLE), "placements: [{node: b, moved: [" ALL_WEB "]}]");
#define TWINS "workloads: [{id: x, movable: true}, {id: x, movable: true}]"
    ACCEPTS(THIN(ALLOWED, TWINS),
            MOVE_TO("small", "{from: a, id: x, index: 0}, {from: a, id: x, index: 1}"));
    FINDS("moved", THIN(ALLOWED, TWINS), MOVE_TO("small", "{from: a, id: x, count: 2}"));
}

Test(drain, moved_work_obeys_the_rules_of_any_work) {
    FINDS("max-per-node", THIN(ALLOWED, WEB("movable: true, max_per_node: 1")),
          MOVE_TO("small", ALL_WEB));
    FINDS("selector", THIN(ALLOWED, WEB("movable: true, selector: {zone: x}")),
          MOVE_TO("small", ALL_WEB));
    FINDS("node-unusable", THIN(ALLOWED, MOVABLE),
          "drain: [{node: a}], placements: [{node: a, moved: [" ALL_WEB "]}]");
#define SHARES "workloads: [{id: m, count: 2, movable: true, resources: {GPU: 0.6}}]"
#define TO_B(first, second)                                                                        \
    "drain: [{node: a}], placements: [{node: b, moved: [{from: a, id: m, devices: {GPU: " first    \
    "}}, {from: a, id: m, devices: {GPU: " second "}}]}]"
    ACCEPTS(THIN(ALLOWED, SHARES), TO_B("0", "1"));
    FINDS("device-capacity", THIN(ALLOWED, SHARES), TO_B("1", "1"));
}

Test(drain, saves_money) {
    ACCEPTS(THIN("consolidate: {min_saving: 0.8}", MOVABLE), MOVE_TO("small", ALL_WEB));
    ACCEPTS(THIN("consolidate: {min_saving_per_hour: 4}", MOVABLE), MOVE_TO("small", ALL_WEB));
    FINDS("saving", THIN("consolidate: {min_saving_per_hour: 4.01}", MOVABLE),
          MOVE_TO("small", ALL_WEB));
    FINDS("saving", THIN("consolidate: {min_saving: 0.81}", MOVABLE), MOVE_TO("small", ALL_WEB));
    FINDS("saving", THIN(ALLOWED, MOVABLE), MOVE_TO("big", ALL_WEB));
}

Test(drain, waits_until_the_work_is_unchanged) {
#define WAITS "consolidate: {after_s: 60}"
    ACCEPTS(THIN(WAITS, "unchanged_s: 60, " MOVABLE), MOVE_TO("small", ALL_WEB));
    FINDS("drain-early", THIN(WAITS, "unchanged_s: 59, " MOVABLE), MOVE_TO("small", ALL_WEB));
    FINDS("drain-early", THIN(WAITS, MOVABLE), MOVE_TO("small", ALL_WEB));
#define OWN_WAIT(seconds)                                                                          \
    "policy: {" WAITS                                                                              \
    "}, node_types: [{name: t, resources: {CPU: 4}, consolidate_after_s: " seconds                 \
    "}], nodes: [{id: a, type: t, unchanged_s: 30, " MOVABLE "}, {id: b, type: t}]"
#define ALL_TO_B "drain: [{node: a}], placements: [{node: b, moved: [" ALL_WEB "]}]"
    ACCEPTS(OWN_WAIT("30"), ALL_TO_B);
    FINDS("drain-early", OWN_WAIT("31"), ALL_TO_B);
}
