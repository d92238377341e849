# Quotas, pools and min_priority. The answers are model-labelled, and small enough to check by hand.

a quota spans types, and the rest goes elsewhere:
  problem:
    node_types:
      - {name: spot-a, price: 1, resources: {CPU: 4}, labels: {capacity: spot}}
      - {name: spot-b, price: 1.1, resources: {CPU: 4}, labels: {capacity: spot}, min: 1}
      - {name: on-demand, price: 3, resources: {CPU: 4}}
    quotas: [{name: spot, selector: {capacity: spot}, max_nodes: 3}]
    demands: [{count: 5, resources: {CPU: 4}}]
  launch: {spot-a: 2, spot-b: 1, on-demand: 2}

quotas overlap:
  problem:
    node_types:
      - {name: spot-a, price: 1, resources: {CPU: 4}, labels: {zone: a}}
      - {name: spot-b, price: 2, resources: {CPU: 4}, labels: {zone: b}}
      - {name: on-demand-a, price: 3, resources: {CPU: 4}, labels: {zone: a}}
    quotas:
      - {name: spot, types: [spot-a, spot-b], max_nodes: 2}
      - {name: zone-a, selector: {zone: a}, limits: {CPU: 8}}
    demands: [{count: 4, resources: {CPU: 4}}]
  launch: {spot-b: 2, on-demand-a: 2}

a quota counts capacity, and the nodes that exist, and its hint is enough:
  problem:
    node_types: [{name: m, price: 1, resources: {CPU: 3.9}, capacity: {CPU: 4}}]
    nodes: [{id: n1, type: m, used: {CPU: 3}}]
    quotas: [{name: general, limits: {CPU: 11.8}}]
    demands: [{id: web, count: 2, resources: {CPU: 3}}]
  launch: {m: 1}
  unmet: {web: [at_limit, 1]}
  says: ["the quota general has CPU 8, and its limits.CPU is 11.8", "Raise limits.CPU of the quota general to 12."]

a passed quota removes idle nodes, and no busy one:
  problem:
    node_types: [{name: a, price: 1, resources: {CPU: 4}}, {name: b, price: 1, resources: {CPU: 4}}]
    nodes: [{id: busy, type: a}, {id: idle, type: a, idle_s: 1}, {id: other, type: b, idle_s: 9}]
    quotas: [{name: none, types: [a], max_nodes: 0}]
  terminate: [idle]

a quota's misspelt type is refused:
  problem:
    node_types: [{name: general, resources: {CPU: 4}}]
    quotas: [{name: q, types: [generall], max_nodes: 1}]
  refused: ["quotas[0].types", 'Did you mean "general"?']

a quota's budget needs prices:
  problem:
    node_types: [{name: general, resources: {CPU: 4}}]
    quotas: [{name: q, max_price: 1}]
  refused: ["quotas[0].max_price"]

a pool's target is the total of its types:
  problem:
    node_types:
      - {name: general/spot, pool: general, price: 1, resources: {CPU: 4}}
      - {name: general/on-demand, pool: general, price: 3, resources: {CPU: 4}}
    nodes: [{id: n1, type: general/on-demand, used: {CPU: 4}}]
    demands: [{count: 2, resources: {CPU: 4}}]
  launch: {general/spot: 2}
  fields: {targets: {general: 3}}

work below min_priority takes free room, and no more:
  problem:
    policy: {min_priority: 0}
    node_types:
      - {name: small, price: 1, resources: {CPU: 4}}
      - {name: large, price: 1.5, resources: {CPU: 16}}
    nodes: [{id: n1, type: small, used: {CPU: 3}}]
    demands:
      - {id: web, resources: {CPU: 2}}
      - {id: filler, count: 9, priority: -1, resources: {CPU: 1}}
  launch: {small: 1}
  unmet: {filler: [at_limit, 6]}
  says: [min_priority is 0]
  warns: [held]
