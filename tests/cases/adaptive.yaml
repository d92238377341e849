# policy.adaptive in one plan. The forecasts are given; tests/sim/adaptive.c learns them.

off unless asked for:
  problem:
    node_types: &types
      - {name: small, price: 1, resources: {CPU: 4, GPU: 1}}
      - {name: big, price: 32, resources: {CPU: 64, GPU: 8}}
    nodes: &busy-big [{id: a, type: big, used: {GPU: 4}}]
    demands: &one-gpu [{id: job, resources: {GPU: 1}}]
    forecast: &one-spare {spares: [{type: small, count: 1, arrivals: 3, next_change_s: 500}]}
  never: [choices]

work passes over a dear slot, and the bound says that it need not:
  problem: {policy: &on {adaptive: {}}, node_types: *types, nodes: *busy-big, demands: *one-gpu}
  launch: {small: 1}
  fields: {cost.lower_bound: 0}
  mentions: ["job passes over room on big: its share of that node is worth 4/h, and a whole small costs 1/h."]

a slot that costs no more than a node is taken:
  problem: {policy: *on, node_types: *types, nodes: *busy-big, demands: [{resources: {CPU: 2}}]}

a dear slot is taken where a limit allows no launch:
  problem: {policy: {adaptive: {}, max_nodes: 1}, node_types: *types, nodes: *busy-big, demands: *one-gpu}
  never: [dear_slot]

a dear slot is taken under a blind scheduler, and no spare is held:
  problem:
    policy: {adaptive: {}, scheduler: blind}
    node_types: *types
    nodes: *busy-big
    demands: *one-gpu
    forecast: *one-spare
  mentions: [The scheduler is blind]

the cheaper of two free slots is taken, though the other fits better:
  problem:
    policy: *on
    node_types: *types
    nodes: [{id: dear, type: big, used: {CPU: 63}}, {id: cheap, type: small, used: {CPU: 1}}]
    demands: [{id: job, resources: {CPU: 1}}]
  fields: {placements: [{node: cheap, demands: {job: 1}}]}

a missing spare is launched:
  problem: {policy: *on, node_types: *types, forecast: *one-spare}
  launch: {small: 1}
  fields: {cost.launch: 1.0, cost.lower_bound: 0, next_change_s: 500}
  mentions: ["1 spare small: 3 arrivals an hour needed one. This plan launches 1."]

the newest idle node is the spare, and the rest go:
  problem:
    policy: &at-once {adaptive: {}, idle_timeout_s: 0}
    node_types: *types
    nodes: [{id: a, type: small, idle_s: 50}, {id: b, type: small, idle_s: 5}, {id: c, type: big, idle_s: 1}]
    forecast: *one-spare
  terminate: [a, c]
  kept: {b: spare}

work takes a running spare before one that boots:
  problem:
    policy: *at-once
    node_types: *types
    nodes: [{id: up, type: small, idle_s: 5}, {id: booting, type: small, state: pending}]
    demands: *one-gpu
    forecast: *one-spare
  kept: {up: needed}

a spare gives way to work under a limit:
  problem:
    policy: {adaptive: {}, idle_timeout_s: 0, max_nodes: 1}
    node_types: *types
    nodes: [{id: a, type: small, idle_s: 5}]
    demands: [{resources: {GPU: 8}}]
    forecast: *one-spare
  launch: {big: 1}
  terminate: [a]
  mentions: [leave 1 for later]

spares stay within max, available and max_launch:
  problem:
    policy: {adaptive: {}, max_launch: 5}
    node_types:
      - {name: a, price: 1, resources: {CPU: 1}, max: 1}
      - {name: b, price: 1, resources: {CPU: 1}, available: 2}
      - {name: c, price: 1, resources: {CPU: 1}}
    forecast: {spares: [{type: a, count: 9}, {type: b, count: 9}, {type: c, count: 9}, {type: gone, count: 9}]}
  launch: {a: 1, b: 2, c: 2}

no spare is launched for work below min_priority to take:
  problem:
    policy: {adaptive: {}, min_priority: 0}
    node_types: *types
    demands: [{id: filler, resources: {GPU: 1}, priority: -1}]
    forecast: *one-spare
  unmet: 1

a spare does not use up max_terminate:
  problem:
    policy: {adaptive: {}, idle_timeout_s: 0, max_terminate: 1}
    node_types: *types
    nodes: [{id: a, type: small, idle_s: 900}, {id: b, type: big, idle_s: 5}]
    forecast: *one-spare
  terminate: [b]
  kept: {a: spare}

a spare of several hosts is a whole replica:
  problem:
    policy: *at-once
    node_types: [{name: slice, price: 1, hosts: 2, resources: {TPU: 4}}]
    nodes: [{id: a, type: slice, replica: r, idle_s: 5}, {id: b, type: slice, replica: r, idle_s: 5}]
    forecast: {spares: [{type: slice, count: 2}]}
  launch: {slice: 1}
  kept: {a: spare, b: spare}
