# More of consolidation, and launching in waves. The answers are model-labelled.

several nodes give way to one, though none saves anything alone:
  problem:
    policy: &on {idle_timeout_s: 600, consolidate: {max_nodes: 5}}
    node_types: [{name: small, price: 2, resources: {CPU: 4}}, {name: big, price: 5, resources: {CPU: 12}}]
    nodes:
      - {id: a, type: small, workloads: &full [{id: web, resources: {CPU: 4}, movable: true}]}
      - {id: b, type: small, workloads: *full}
      - {id: c, type: small, workloads: *full}
  launch: {big: 1}
  drain: [a, b, c]

one of the nearly empty nodes stays, for the others' work:
  problem:
    policy: *on
    node_types: &types [{name: small, price: 1, resources: {CPU: 4}}, {name: big, price: 5, resources: {CPU: 16}}]
    nodes:
      - &a {id: a, type: small, workloads: &one [{id: web, resources: {CPU: 1}, movable: true}]}
      - &b {id: b, type: small, workloads: *one}
      - &c {id: c, type: small, workloads: *one}
      - {id: d, type: small, workloads: *one}
  drain: 3

an idle node that will time out is not free room:
  problem: {policy: *on, node_types: *types, nodes: [*a, {id: idle, type: small, idle_s: 5}]}

an idle head is:
  problem: {policy: *on, node_types: *types, nodes: [*a, {id: h, type: small, idle_s: 5, head: true}]}
  drain: [a]

idle nodes still go:
  problem: {policy: *on, node_types: *types, nodes: [*a, *b, {id: idle, type: big, idle_s: 900}]}
  terminate: [idle]
  drain: 1

a min keeps its nodes:
  problem: {policy: *on, node_types: [{name: small, price: 1, resources: {CPU: 4}, min: 2}], nodes: [*a, *b, *c]}
  drain: 1

so does a floor:
  problem: {policy: *on, node_types: *types, nodes: [*a, *b], floors: [{resources: {CPU: 4}, count: 2}]}

waiting work keeps its room:
  problem: {policy: *on, node_types: *types, nodes: [*a, *b], demands: [{resources: {CPU: 3}, count: 2}]}

nothing moves while an earlier drain waits for its node:
  problem:
    policy: *on
    node_types: *types
    nodes: [*a, *b, {id: new, type: small, state: pending}, {id: old, type: big, state: draining, workloads: *one}]
  not_drained: {a: unsettled}

a draining node uses up the budget:
  problem:
    policy: {consolidate: {max_nodes: 2}}
    node_types: *types
    nodes: [*a, *b, *c, {id: going, type: small, state: draining}]
  drain: 1

the new nodes must fit under the limit beside the old:
  problem:
    policy: {max_nodes: 1, consolidate: {max_nodes: 1}}
    node_types: *types
    nodes: [{id: a, type: big, workloads: *one}]

copies that keep apart stay apart:
  problem:
    policy: *on
    node_types: *types
    nodes:
      - {id: a, type: big, workloads: &apart [{id: web, resources: {CPU: 1}, max_per_node: 1, movable: true}]}
      - {id: b, type: big, workloads: *apart}
      - {id: c, type: small, workloads: *apart}
  launch: {small: 2}
  drain: [a, b]

shares move to devices that hold them, and daemons stay behind:
  problem:
    policy: *on
    node_types: [{name: two, price: 2, resources: {GPU: 2, CPU: 4}}, {name: eight, price: 8, resources: {GPU: 8, CPU: 4}}]
    nodes:
      - id: a
        type: eight
        workloads:
          - {id: log, resources: {CPU: 4}, daemon: true}
          - {id: model, resources: {GPU: 0.6}, count: 3, movable: true}
          - {id: model, resources: {GPU: 0.4}, count: 4, movable: true}
  launch: {two: 2}
  drain: [a]

a burst of sixteen nodes is not delayed:
  problem:
    policy: &blind {scheduler: blind}
    node_types: &small [{name: small, price: 1, resources: {CPU: 4}}]
    demands: [{id: x, resources: {CPU: 3}, count: 16}, {id: y, resources: {CPU: 1}, count: 16}]
  launch: {small: 16}

nor is a burst of like copies:
  problem: {policy: *blind, node_types: *small, demands: [{resources: {CPU: 1}, count: 400}]}
  launch: {small: 100}

a large mixed burst comes in waves, the largest copies last:
  problem:
    policy: *blind
    node_types: *types
    demands: &burst [{id: large, resources: {CPU: 16}, count: 10}, {id: little, resources: {CPU: 1}, count: 200}]
  launch: {small: 50, big: 3}
  unmet: {large: [deferred, 7]}

the next wave waits for the first:
  problem:
    policy: *blind
    node_types: [{name: small, price: 1, resources: {CPU: 4}, ordered: 50}, {name: big, price: 5, resources: {CPU: 16}, ordered: 3}]
    demands: *burst
  unmet: {large: [deferred, 7]}

though it is not quite the wave that would be launched now:
  problem:
    policy: *blind
    node_types: [{name: small, price: 1, resources: {CPU: 4}, ordered: 50}, {name: big, price: 5, resources: {CPU: 16}, ordered: 1}]
    demands: *burst
  unmet: {large: [deferred, 9]}

a min does not wait:
  problem:
    policy: *blind
    node_types: [{name: small, price: 1, resources: {CPU: 4}}, {name: big, price: 5, resources: {CPU: 16}, min: 10}]
    demands: *burst
  launch: {small: 50, big: 10}
