/* What one node may hold. */
#include "judge.h"

#define CPU4 "node_types: [{name: w, resources: {CPU: 4}}], "
#define ONE_D "demands: [{id: d, resources: {CPU: 1}}]"
#define D_ON_A "placements: [{node: a, demands: {d: 1}}]"
#define D_ON_NEW "launch: [{type: w, count: 1}], placements: [{type: w, demands: {d: 1}}]"

Test(loads, an_empty_plan_serves_an_empty_problem) {
    ACCEPTS(CPU4, "version: 1");
    FINDS("count", CPU4 ONE_D, "version: 1");
}

Test(loads, capacity_is_exact) {
#define TENTHS(count)                                                                              \
    "node_types: [{name: w, resources: {CPU: 1}}], demands: [{id: d, count: " count                \
    ", resources: {CPU: 0.1}}]"
    ACCEPTS(TENTHS("10"),
            "launch: [{type: w, count: 1}], placements: [{type: w, demands: {d: 10}}]");
    FINDS("capacity", TENTHS("11"),
          "launch: [{type: w, count: 1}], placements: [{type: w, demands: {d: 11}}]");
}

Test(loads, running_work_takes_room) {
    ACCEPTS(CPU4 "nodes: [{id: a, type: w, used: {CPU: 3}}], " ONE_D, D_ON_A);
    FINDS("capacity", CPU4 "nodes: [{id: a, type: w, used: {CPU: 3.0001}}], " ONE_D, D_ON_A);
    FINDS("capacity",
          CPU4 "nodes: [{id: a, type: w, workloads: [{count: 3, resources: {CPU: 1}}, {daemon: "
               "true, resources: {CPU: 0.5}}]}], " ONE_D,
          D_ON_A);
}

Test(loads, an_overused_resource_blocks_only_work_that_asks_for_it) {
    ACCEPTS(CPU4 "nodes: [{id: a, type: w, used: {disk: 9}}], demands: [{id: d, resources: {CPU: "
                 "1, disk: 0}}]",
            D_ON_A);
}

Test(loads, a_nodes_resources_replace_its_types) {
    ACCEPTS(CPU4 "nodes: [{id: a, type: gone, resources: {CPU: 1}}], " ONE_D, D_ON_A);
    FINDS("capacity", CPU4 "nodes: [{id: a, type: w, resources: {disk: 1}}], " ONE_D, D_ON_A);
}

Test(loads, huge_counts_do_not_overflow) {
    ACCEPTS("node_types: [{name: w, price: 1e9, resources: {memory: 4e14}}], demands: [{id: d, "
            "count: 1000000000, resources: {memory: 4e14}}]",
            "launch: [{type: w, count: 1000000000}], cost: {launch: 1e18}, placements: [{type: w, "
            "count: 1000000000, demands: {d: 1}}]");
    FINDS("capacity",
          "node_types: [{name: w, resources: {memory: 4e14}}], demands: [{id: d, count: "
          "1000000000, resources: {memory: 4e14}}]",
          "launch: [{type: w, count: 1}], placements: [{type: w, demands: {d: 1000000000}}]");
    FINDS("max-price",
          "policy: {max_price: 1e18}, node_types: [{name: w, price: 1e9, hosts: 65536, resources: "
          "{CPU: 1}}]",
          "launch: [{type: w, count: 9e15}, {type: w, count: 9e15}]");
    FINDS("count", CPU4 "demands: [{id: d}]",
          "launch: [{type: w, count: 9e15}], placements: [{type: w, count: 9e15, demands: {d: "
          "9e15}}]");
}

Test(loads, the_three_spellings_of_an_accelerator_imply_each_other) {
#define ALL_SPELLINGS                                                                              \
    "demands: [{id: d, accelerator_type: [T4, A10G], resources: {'accelerator_type:A10G': 1}, "    \
    "selector: {ray.io/accelerator-type: A10G}}]"
    ACCEPTS("node_types: [{name: w, resources: {}, accelerator_type: A10G}], " ALL_SPELLINGS,
            D_ON_NEW);
    ACCEPTS("node_types: [{name: w, resources: {'accelerator_type:V100': 1, "
            "'accelerator_type:A10G': 1}}], " ALL_SPELLINGS,
            D_ON_NEW);
    ACCEPTS("node_types: [{name: w, resources: {}, labels: {ray.io/accelerator-type: "
            "A10G}}], " ALL_SPELLINGS,
            D_ON_NEW);
    ACCEPTS("node_types: [{name: w, resources: {'accelerator_type:A': 1, 'accelerator_type:B': "
            "1}}], demands: [{id: d, accelerator_type: B}]",
            D_ON_NEW);
    FINDS("accelerator", CPU4 "demands: [{id: d, accelerator_type: A10G}]", D_ON_NEW);
    FINDS(
        "accelerator",
        "node_types: [{name: w, resources: {}, accelerator_type: A10G}], nodes: [{id: a, type: w, "
        "labels: {ray.io/accelerator-type: T4}}], demands: [{id: d, accelerator_type: [A10G, L4]}]",
        D_ON_A);
}

Test(loads, selectors) {
#define SELECTING(selector)                                                                        \
    "node_types: [{name: w, resources: {}, labels: {zone: b, gen: '5', low: '-2', odd: 5x}}], "    \
    "nodes: [{id: a, type: w, labels: {zone: a}}], demands: [{id: d, selector: " selector "}]"
    ACCEPTS(SELECTING("{zone: a, gen: ['4', '5']}"), D_ON_A);
    ACCEPTS(SELECTING("[{zone: c}, {rack: {not: [x]}}]"), D_ON_A);
    ACCEPTS(SELECTING("{zone: {exists: true}, rack: {exists: false}}"), D_ON_A);
    ACCEPTS(SELECTING("{gen: {gt: 4}, low: {lt: -1}}"), D_ON_A);
    FINDS("selector", SELECTING("{zone: b}"), D_ON_A);
    FINDS("selector", SELECTING("{zone: {not: [a]}}"), D_ON_A);
    FINDS("selector", SELECTING("{rack: {exists: true}}"), D_ON_A);
    FINDS("selector", SELECTING("{zone: {exists: false}}"), D_ON_A);
    FINDS("selector",
          SELECTING(
              "[{gen: {gt: 5}}, {gen: {lt: 5}}, {odd: {gt: 0}}, {zone: {lt: 9}}, {rack: {lt: 9}}]"),
          D_ON_A);
}

Test(loads, taints) {
#define TOLERATING(list)                                                                           \
    "node_types: [{name: w, resources: {}, taints: [{key: gpu, value: x}, {key: spot}]}], nodes: " \
    "[{id: a, type: w, taints: []}], demands: [{id: d, tolerations: " list "}]"
    ACCEPTS(TOLERATING("[{key: gpu}, {key: spot, value: ''}]"), D_ON_NEW);
    ACCEPTS(TOLERATING("[{}]"), D_ON_NEW);
    ACCEPTS(TOLERATING("[]"), D_ON_A);
    FINDS("taint", TOLERATING("[{key: gpu, value: x}]"), D_ON_NEW);
    FINDS("taint", TOLERATING("[{key: gpu, value: y}, {key: spot}]"), D_ON_NEW);
}

Test(loads, max_per_node_counts_workloads_of_the_same_id) {
#define BESIDE(id)                                                                                 \
    CPU4 "nodes: [{id: a, type: w, workloads: [{id: " id "}]}], demands: [{id: d, max_per_node: "  \
         "1}]"
    ACCEPTS(BESIDE("other"), D_ON_A);
    FINDS("max-per-node", BESIDE("d"), D_ON_A);
    FINDS("max-per-node", CPU4 "demands: [{id: d, count: 3, max_per_node: 2}]",
          "launch: [{type: w, count: 1}], placements: [{type: w, demands: {d: 3}}]");
}

Test(loads, only_nodes_that_stay_and_are_sound_take_work) {
    ACCEPTS(CPU4 "nodes: [{id: a, type: w, state: pending}], " ONE_D, D_ON_A);
    FINDS("node-unusable", CPU4 "nodes: [{id: a, type: w, state: draining}], " ONE_D, D_ON_A);
    FINDS("node-unusable", CPU4 "nodes: [{id: a, type: w, state: failed}], " ONE_D, D_ON_A);
    FINDS("node-unusable", CPU4 "nodes: [{id: a, type: w, outdated: true}], " ONE_D, D_ON_A);
    FINDS("node-unusable",
          CPU4 "policy: {idle_timeout_s: 1}, nodes: [{id: a, type: w, idle_s: 1}], " ONE_D,
          D_ON_A ", terminate: [{node: a, reason: idle}]");
}

Test(loads, new_nodes_must_be_launched_or_ordered) {
#define ORDERED(count)                                                                             \
    "node_types: [{name: w, resources: {CPU: 1}, ordered: " count                                  \
    "}], nodes: [{id: a, type: w}], " ONE_D
    FINDS("not-launched", CPU4 ONE_D, "placements: [{type: w, demands: {d: 1}}]");
    ACCEPTS(ORDERED("2"), "placements: [{type: w, ordered: true, demands: {d: 1}}]");
    FINDS("not-launched", ORDERED("1"), "placements: [{type: w, ordered: true, demands: {d: 1}}]");
}

Test(loads, names_must_be_known) {
    FINDS("unknown-type", CPU4, "launch: [{type: x, count: 1}]");
    FINDS("unknown-type", CPU4,
          "cancel: [{type: x, count: 1}], placements: [{type: x}], targets: {x: 1}");
    FINDS("unknown-node", CPU4,
          "terminate: [{node: x, reason: idle}], drain: [{node: x}], placements: [{node: x}], "
          "kept: [{node: x, reason: min}]");
    FINDS("unknown-id", CPU4, D_ON_NEW);
    FINDS("unknown-id", CPU4, "unmet: [{id: x}, {id: 'min:x'}]");
    FINDS("unknown-id", CPU4 "floors: [{id: d, count: 0}]", D_ON_NEW);
}

Test(loads, entries_must_be_whole) {
#define WITH_A CPU4 "nodes: [{id: a, type: w}], demands: [{id: d, count: 0}]"
    FINDS("incomplete", WITH_A, "launch: [{type: w, count: 0}]");
    FINDS("incomplete", WITH_A,
          "placements: [{node: a, type: w}, {demands: {d: 1}}, {type: w, count: 0}]");
    FINDS("incomplete", WITH_A, "placements: [{node: a, count: 2}]");
    FINDS("incomplete", WITH_A, "placements: [{node: a, demands: {d: 0}}]");
    FINDS("incomplete", WITH_A, "unmet: [{id: d, count: 0}]");
    FINDS("repeated", WITH_A, "placements: [{node: a}, {node: a}]");
}

Test(loads, placed_and_unmet_add_up) {
#define THREE CPU4 "demands: [{id: d, count: 3}]"
    ACCEPTS(THREE, D_ON_NEW ", unmet: [{id: d, count: 2}]");
    FINDS("count", THREE, D_ON_NEW ", unmet: [{id: d, count: 1}]");
    FINDS("count", THREE, D_ON_NEW ", unmet: [{id: d, count: 3}]");
}

Test(loads, floors_are_held_on_nodes_emptied_of_all_but_daemons) {
#define FLOOR(node)                                                                                \
    CPU4 "nodes: [{id: a, type: w, " node                                                          \
         "}], floors: [{id: f, count: 4, max_per_node: 4, resources: {CPU: 1}}]"
#define HELD "floor_placements: [{node: a, demands: {f: 4}}]"
    ACCEPTS(FLOOR("used: {CPU: 4}"), HELD);
    ACCEPTS(FLOOR("workloads: [{id: f, resources: {CPU: 4}}]"), HELD);
    FINDS("capacity", FLOOR("workloads: [{daemon: true, resources: {CPU: 0.1}}]"), HELD);
    FINDS("node-unusable", FLOOR("outdated: true"), HELD);
    FINDS("count", FLOOR("idle_s: 0"), "version: 1");
    FINDS("not-launched", FLOOR("idle_s: 0"), "floor_placements: [{type: w, demands: {f: 4}}]");
    ACCEPTS(FLOOR("idle_s: 0") ", " ONE_D,
            D_ON_NEW ", floor_placements: [{type: w, demands: {f: 4}}]");
}
