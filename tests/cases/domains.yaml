# Spread, affinity and anti-affinity in the planner's own format. Each cost is the optimum, and is
# model-labelled. A small node has 4 CPUs, and costs 0.10 in zone a, 0.13 in b and 0.17 in c.

one zone is the only domain until another has a node:
  problem:
    node_types: &zones
      - &a {name: small-a, price: 0.1, resources: {CPU: 4}, labels: {zone: a}}
      - &b {name: small-b, price: 0.13, resources: {CPU: 4}, labels: {zone: b}}
      - &c {name: small-c, price: 0.17, resources: {CPU: 4}, labels: {zone: c}}
    demands:
      - {id: web, count: 6, resources: {CPU: 1}, spread: [{key: zone}]}
  cost: 0.2
  unmet: 0

min_domains opens three zones:
  problem:
    node_types: *zones
    demands:
      - {id: web, count: 3, resources: {CPU: 1}, spread: [{key: zone, min_domains: 3}]}
  cost: 0.4
  unmet: 0

a launch for other work opens a domain:
  # One web fits beside db, so a1 may take only two. The fourth is cheapest in b.
  problem:
    node_types: *zones
    nodes:
      - {id: a1, type: small-a}
    demands:
      - {id: web, count: 4, resources: {CPU: 1}, spread: [{key: zone}]}
      - {id: db, resources: {CPU: 3}, selector: {zone: c}}
  cost: 0.3
  unmet: 0

new copies go to the zones that lag:
  problem:
    node_types: *zones
    nodes:
      - {id: a1, type: small-a, workloads: [{id: web, count: 3, resources: {CPU: 0.5}}]}
      - {id: b1, type: small-b, workloads: [{id: web, resources: {CPU: 4}}]}
      - {id: c1, type: small-c, used: {CPU: 4}}
    demands:
      - {id: web, count: 3, resources: {CPU: 0.5}, spread: [{key: zone}]}
  cost: 0.3
  unmet: 0

a zone at its max holds the others back:
  problem:
    node_types: [*a, *b, {name: small-c, price: 0.17, max: 1, resources: {CPU: 4}, labels: {zone: c}}]
    nodes: &full
      - {id: a1, type: small-a, used: {CPU: 4}}
      - {id: b1, type: small-b, used: {CPU: 4}}
      - {id: c1, type: small-c, used: {CPU: 4}}
    demands:
      - {id: web, count: 6, resources: {CPU: 1}, spread: [{key: zone}]}
  cost: 0.23
  unmet: 4
  mentions: [zone=c has 0, Raise the max of small-c to 2]

a limit on nodes is shared out evenly:
  problem:
    node_types: *zones
    nodes: *full
    demands:
      - {id: web, count: 30, resources: {CPU: 2}, spread: [{key: zone}]}
    policy: {max_nodes: 9}
  cost: 0.8
  unmet: 18

spread over zones and nodes together:
  problem:
    node_types: *zones
    nodes: *full
    demands:
      - {id: web, count: 6, resources: {CPU: 0.5}, spread: [{key: zone}, {key: node}]}
  cost: 0.8
  unmet: 0

spread over nodes launches nothing while every node has room:
  problem:
    node_types: *zones
    nodes:
      - {id: a1, type: small-a, workloads: [{id: web, resources: {CPU: 0.1}}]}
      - {id: a2, type: small-a}
      - {id: b1, type: small-b}
    demands:
      - {id: web, count: 100, resources: {CPU: 0.1}, spread: [{key: node}]}
  cost: 0
  unmet: 0

anti-affinity over zones allows one copy in each:
  problem:
    node_types: *zones
    demands:
      - {id: db, count: 4, resources: {CPU: 1}, anti_affinity: [{key: zone}]}
  cost: 0.4
  unmet: 1
  mentions: [Its anti_affinity allows none in zone=, another value of zone]

running work repels work that has no rule:
  problem:
    node_types: *zones
    nodes:
      - id: a1
        type: small-a
        workloads: [{id: guard, resources: {CPU: 1}, anti_affinity: [{key: zone, selector: {app: web}}]}]
    demands:
      - {id: web, resources: {CPU: 1}, labels: {app: web}}
  cost: 0.13
  unmet: 0

two workloads keep off each other's nodes, but not their own:
  problem:
    node_types: *zones
    demands:
      - {id: noisy, count: 5, resources: {CPU: 1}, labels: {app: noisy}}
      - {id: quiet, count: 3, resources: {CPU: 1}, anti_affinity: [{key: node, selector: {app: noisy}}]}
  cost: 0.3
  unmet: 0

a group goes to the zone that holds all of it:
  problem:
    node_types: [{name: small-a, price: 0.1, max: 2, resources: {CPU: 4}, labels: {zone: a}}, *b, *c]
    demands:
      - {id: ring, count: 3, resources: {CPU: 3}, affinity: [{key: zone}]}
  cost: 0.39
  unmet: 0

affinity follows other waiting work:
  problem:
    node_types: *zones
    demands:
      - {id: api, resources: {CPU: 3}, affinity: [{key: zone, selector: {app: store}}]}
      - {id: store, resources: {CPU: 3}, labels: {app: store}, selector: {zone: b}}
  cost: 0.26
  unmet: 0

affinity for work that is nowhere says so:
  problem:
    node_types: *zones
    demands:
      - {id: api, resources: {CPU: 1}, affinity: [{key: zone, selector: {app: store}}]}
  cost: 0
  unmet: 1
  mentions: [app is store, no_match]

a gang that cannot bind whole is left out whole:
  problem:
    node_types: *zones
    gangs:
      - {id: quorum, bundles: [{id: voter, count: 4, resources: {CPU: 1}, anti_affinity: [{key: zone}]}]}
  cost: 0
  unmet: 1
  mentions: [bundle voter]

consolidation keeps a spread:
  problem:
    node_types: [*a, *b, *c, {name: large-c, price: 0.68, resources: {CPU: 16}, labels: {zone: c}}]
    nodes:
      - {id: a1, type: small-a, workloads: [&web {id: web, resources: {CPU: 1}, movable: true, spread: [{key: zone, min_domains: 3}]}]}
      - {id: b1, type: small-b, workloads: [*web]}
      - {id: c1, type: large-c, workloads: [*web]}
    policy: {consolidate: {max_nodes: 1}}
  cost: 0.17
  drain: [c1]

max_launch defers the copies that would not bind yet:
  problem:
    node_types: *zones
    nodes: *full
    demands:
      - {id: web, count: 12, resources: {CPU: 1}, spread: [{key: zone}]}
    policy: {max_launch: 2}
  cost: 0.23
  unmet: 10
  mentions: [deferred]

each node of an api gets a cache:
  problem:
    node_types: *zones
    demands:
      - {id: api, count: 40, resources: {CPU: 3}, affinity: [{key: node, selector: {app: cache}}]}
      - {id: cache, count: 40, resources: {CPU: 0.5}, labels: {app: cache}}
  cost: 4
  unmet: 0

copies that must share a node take one that holds them all:
  problem:
    node_types: [*a, {name: large-a, price: 0.5, resources: {CPU: 16}, labels: {zone: a}}]
    nodes:
      - {id: a1, type: small-a}
    demands:
      - {id: ring, count: 14, resources: {CPU: 1}, affinity: [{key: node}]}
  cost: 0.5
  unmet: 0

no launch opens a domain that costs more copies than it serves:
  # The lone copy needs a zone without web, and a second zone would hold web to one copy.
  problem:
    node_types: [*a, *b]
    demands:
      - {id: web, count: 4, resources: {CPU: 1}, spread: [{key: zone}], anti_affinity: [{key: zone, selector: {app: lone}}]}
      - {id: lone, resources: {CPU: 1}, labels: {app: lone}}
  cost: 0.1
  unmet: 1

among many shapes, a gang leaves the cheapest zone to work that needs it:
  # train in b, serve in a, and the thirty others on the one cpu.
  problem:
    node_types:
      - {name: gpu-a, price: 1.0, max: 4, resources: {GPU: 1}, labels: {zone: a}}
      - {name: gpu-b, price: 1.01, max: 4, resources: {GPU: 1}, labels: {zone: b}}
      - {name: cpu, price: 1, resources: {CPU: 500}}
    gangs:
      - {id: train, within: zone, bundles: [{count: 4, resources: {GPU: 1}}]}
    demands: [
      {id: serve, count: 4, resources: {GPU: 1}, selector: {zone: a}},
      {resources: {CPU: 1}}, {resources: {CPU: 2}}, {resources: {CPU: 3}},
      {resources: {CPU: 4}}, {resources: {CPU: 5}}, {resources: {CPU: 6}},
      {resources: {CPU: 7}}, {resources: {CPU: 8}}, {resources: {CPU: 9}},
      {resources: {CPU: 10}}, {resources: {CPU: 11}}, {resources: {CPU: 12}},
      {resources: {CPU: 13}}, {resources: {CPU: 14}}, {resources: {CPU: 15}},
      {resources: {CPU: 16}}, {resources: {CPU: 17}}, {resources: {CPU: 18}},
      {resources: {CPU: 19}}, {resources: {CPU: 20}}, {resources: {CPU: 21}},
      {resources: {CPU: 22}}, {resources: {CPU: 23}}, {resources: {CPU: 24}},
      {resources: {CPU: 25}}, {resources: {CPU: 26}}, {resources: {CPU: 27}},
      {resources: {CPU: 28}}, {resources: {CPU: 29}}, {resources: {CPU: 30}},
    ]
  cost: 9.04
  unmet: 0

a launch keeps the level of a spread over nodes:
  # Small nodes are cheaper by the CPU, but one of them would hold every node to five copies.
  problem:
    node_types: [*a, {name: large-a, price: 0.9, resources: {CPU: 32}, labels: {zone: a}}]
    nodes: [{id: n1, type: large-a}, {id: n2, type: large-a}, {id: n3, type: large-a}]
    demands:
      - {id: web, count: 128, resources: {CPU: 1}, spread: [{key: node}]}
  cost: 0.9
  unmet: 0

a floor takes no spread:
  problem:
    node_types: *zones
    floors: [{resources: {CPU: 1}, spread: [{key: zone}]}]
  refused: [a floor takes no spread]

too many copies with rules are refused:
  problem:
    node_types: *zones
    demands:
      - {id: web, count: 60000, resources: {CPU: 1}, labels: {app: web}}
      - {id: api, count: 60000, resources: {CPU: 1}, affinity: [{key: zone, selector: {app: web}}]}
  refused: [more than 100000 waiting copies]

labels that no rule selects set no limit:
  problem:
    node_types: [{name: vast, price: 1, resources: {CPU: 1000000}, labels: {zone: a}}]
    demands:
      - {id: batch, count: 3999996, resources: {CPU: 1}, labels: {app: batch}}
      - {id: web, count: 4, resources: {CPU: 1}, spread: [{key: zone}]}
  cost: 4
  unmet: 0

a spread that no node can meet takes nothing from other work:
  problem:
    node_types: [{name: pair, price: 1, hosts: 2, resources: {CPU: 4}}]
    demands:
      - {id: web, resources: {CPU: 1}, spread: [{key: zone}]}
      - {id: batch, resources: {CPU: 2}}
    gangs:
      - {id: none, strategy: STRICT_PACK, bundles: [{count: 0, resources: {CPU: 1}}]}
  cost: 2
  unmet: 1
  mentions: ["needs the label zone, which pair lacks"]
