# What explanations say, beyond cases/explaining.yaml. The answers are model-labelled.

memory reads in Gi:
  problem:
    node_types: [{name: w, resources: {CPU: 8, memory: 32Gi}}]
    demands: [{id: d, resources: {CPU: 16, memory: 48.5Gi}}]
  unmet: {d: too_large}
  says: [has CPU 8 and memory 32Gi, Raise w to CPU 16 and memory 48.5Gi]

odd amounts of memory round toward what is enough:
  problem:
    node_types: [{name: w, resources: {memory: 4000000001}}]
    demands: [{id: d, resources: {memory: 4000000002}}]
  unmet: {d: too_large}
  says: [has 3.72Gi, Raise w to memory 3.73Gi]

memory without its unit:
  problem:
    node_types: [{name: w, resources: {memory: 16}}]
    demands: [{id: d, resources: {memory: 4Gi}}]
  unmet: {d: too_large}
  says: [has 16 bytes]

each type is short of something else:
  problem:
    node_types:
      - {name: cores, resources: {CPU: 64, memory: 16Gi}}
      - {name: ram, resources: {CPU: 4, memory: 256Gi}}
    demands: [{id: d, resources: {CPU: 32, memory: 64Gi}}]
  unmet: {d: too_large}
  says: ["the nearest type, cores, has 16Gi", "ram has enough memory, but only CPU 4"]

too large, and at its max too:
  problem:
    node_types: [{name: w, resources: {CPU: 2}, max: 1}]
    demands: [{id: d, count: 3, resources: {CPU: 3}}]
  unmet: {d: too_large}
  says: [Raise w to CPU 3, Raise the max of w to 3]

names that are no resources:
  problem:
    node_types:
      - {name: g, resources: {GPU: 1, spot: 0}, accelerator_type: A10G, labels: {zone: a}}
    demands: [{id: d, resources: {A10G: 1, zone: 1, count: 2, nvidia.com/gpu: 1, spot: 1, TPU: 4}}]
  unmet: {d: unknown_resource}
  says: [A10G is an accelerator, zone is a label, count is a field, Ask for GPU, g lists spot as 0,
         Offer TPU 4]

a misspelt accelerator:
  problem:
    node_types: [{name: g, resources: {GPU: 1}, accelerator_type: H100}]
    demands: [{id: d, resources: {GPU: 1}, accelerator_type: h100}]
  unmet: {d: no_match}
  says: [Did you mean H100]

a misspelt label and a misspelt value:
  problem:
    node_types: [{name: w, resources: {CPU: 1}, labels: {region: us-east, market: spot}}]
    demands: [{id: d, selector: {regoin: us-east, market: Spot}}]
  unmet: {d: no_match}
  says: [did you mean region, Did you mean market=spot]

every taint is named:
  problem:
    node_types: [{name: w, resources: {CPU: 1}, taints: [{key: a, value: x}, {key: b}, {key: c}]}]
    demands: [{id: d, tolerations: [{key: b}]}]
  unmet: {d: no_match}
  says: [toleration for a=x., toleration for c.]

every limit is named:
  problem:
    policy: {max_nodes: 2, max_price: 5, limits: {memory: 16Gi}}
    node_types: [{name: w, price: 2.5, resources: {CPU: 1, memory: 8Gi}, max: 2}]
    demands: [{id: d, count: 3, resources: {CPU: 1}}]
  launch: {w: 2}
  unmet: {d: [at_limit, 1]}
  says: ["Raise the max of w to 3, max_nodes to 3, max_price to 7.5 and limits.memory to 24Gi."]

failed and draining nodes take up the max:
  problem:
    node_types: [{name: w, resources: {CPU: 1}, max: 2}]
    nodes:
      - {id: a, type: w, state: failed, message: ImagePullBackOff, used: {CPU: 1}}
      - {id: b, type: w, state: draining}
    demands: [{id: d, resources: {CPU: 1}}]
  unmet: {d: at_limit}
  says: ["a (failed: ImagePullBackOff)", b (draining), max of w to 3]

a figure leaves room for work of a higher priority:
  problem:
    node_types: [{name: w, resources: {CPU: 1}, max: 1}]
    demands:
      - {id: high, priority: 1, count: 3, resources: {CPU: 1}}
      - {id: low, count: 4, resources: {CPU: 1}}
  launch: {w: 1}
  unmet: {high: [at_limit, 2], low: [at_limit, 4]}
  says: [max of w to 3., max of w to 7. That includes room for other unmet work]

a paused type is the last to be raised:
  problem:
    node_types:
      - {name: paused, price: 1, resources: {CPU: 1}, max: 0}
      - {name: w, price: 2, resources: {CPU: 1}, max: 1}
    demands: [{id: d, count: 2, resources: {CPU: 1}}]
  launch: {w: 1}
  unmet: {d: at_limit}
  says: [max of w to 2, paused (max 0)]

one type is sold out and the other at its max:
  problem:
    node_types:
      - {name: spot, resources: {CPU: 1}, available: 0}
      - {name: reserved, resources: {CPU: 1}, max: 1}
    demands: [{id: d, count: 2, resources: {CPU: 1}}]
  launch: {reserved: 1}
  unmet: {d: unavailable}
  says: [spot (none available), max of reserved to 2]

only a full node matches:
  problem:
    node_types: [{name: w, resources: {CPU: 1}}]
    nodes: [{id: n1, type: w, labels: {disk: ssd}, used: {CPU: 1}}]
    demands: [{id: d, resources: {CPU: 1}, selector: {disk: ssd}}]
  unmet: {d: at_limit}
  says: [only node n1]

a min behind a limit:
  problem:
    policy: {max_nodes: 2}
    node_types: [{name: w, resources: {CPU: 1}, min: 3}]
  launch: {w: 2}
  unmet: {"min:w": [at_limit, 1]}
  says: [min of 3, max_nodes to 3]

what is deferred says what holds it:
  problem:
    policy: {max_launch: 2}
    node_types: [{name: w, resources: {CPU: 1}}]
    demands: [{id: d, count: 5, resources: {CPU: 1}}]
  launch: {w: 2}
  unmet: {d: [deferred, 3]}
  says: [3 more nodes of w, max_launch is 2]

a gang counts on the idle nodes:
  problem:
    node_types: [{name: g, resources: {GPU: 8}, max: 3}]
    nodes: [{id: a, type: g, idle_s: 0}, {id: b, type: g, idle_s: 0}, {id: c, type: g, used: {GPU: 1}}]
    gangs: [{id: job, bundles: [{count: 4, resources: {GPU: 8}}]}]
  unmet: {job: at_limit}
  says: [2 more nodes of g, max of g to 5]

a gang counts on the nodes that a min launches:
  problem:
    node_types: [{name: g, resources: {GPU: 8}, min: 3, max: 3}]
    gangs: [{id: job, bundles: [{count: 4, resources: {GPU: 8}}]}]
  launch: {g: 3}
  unmet: {job: at_limit}
  says: [max of g to 4]

a spread gang does not count on the nodes that it is on:
  problem:
    node_types: [{name: w, resources: {CPU: 8}, max: 2}]
    nodes: [{id: a, type: w, used: {CPU: 1}}, {id: b, type: w, used: {CPU: 1}}]
    gangs: [{id: job, strategy: STRICT_SPREAD, placed: [a], bundles: [{count: 2, resources: {CPU: 1}}]}]
  unmet: {job: at_limit}
  says: [max of w to 3]

too few are available for the whole gang:
  problem:
    node_types: [{name: g, resources: {GPU: 8}, available: 2}]
    gangs: [{id: job, bundles: [{count: 3, resources: {GPU: 8}}]}]
  unmet: {job: unavailable}
  says: [g has 2 available, until g has 3 available]

a gang's bundle is named:
  problem:
    node_types: [{name: w, resources: {CPU: 4}}]
    gangs: [{id: job, bundles: [{resources: {CPU: 1}}, {id: trainer, resources: {CPU: 6}}]}]
  unmet: {job: too_large}
  says: [bundle trainer needs CPU 6]

packed shares take a device each:
  problem:
    node_types: [{name: g, resources: {GPU: 2}}]
    gangs: [{id: job, strategy: STRICT_PACK, bundles: [{count: 3, resources: {GPU: 0.6}}]}]
  unmet: {job: too_large}
  says: [Raise g to GPU 3, PACK]

packed against its own max_per_node:
  problem:
    node_types: [{name: w, resources: {CPU: 8}}]
    gangs: [{id: job, strategy: STRICT_PACK, bundles: [{id: b, count: 3, max_per_node: 2}]}]
  unmet: {job: too_large}
  says: [max_per_node of b to 3]

packed bundles that want different nodes:
  problem:
    node_types:
      - {name: a, resources: {CPU: 8}, labels: {os: linux}}
      - {name: b, resources: {CPU: 8}, labels: {os: windows}}
    gangs:
      - {id: job, strategy: STRICT_PACK, bundles: [{selector: {os: linux}}, {selector: {os: windows}}]}
  unmet: {job: no_match}
  says: [must stay together, os is windows]

a slice with too few hosts:
  problem:
    node_types: [{name: v4, resources: {TPU: 4}, hosts: 2, replica_resources: {slice: 1}}]
    gangs: [{id: job, within: replica, bundles: [{resources: {slice: 1}}, {count: 4, resources: {TPU: 4}}]}]
  unmet: {job: too_large}
  says: [has 2 hosts where it needs 4]

a slice that would do, at its max:
  problem:
    node_types: [{name: v4, resources: {TPU: 4}, hosts: 2, replica_resources: {slice: 1}, max: 0}]
    gangs: [{id: job, within: replica, bundles: [{resources: {slice: 1}}, {count: 2, resources: {TPU: 4}}]}]
  unmet: {job: at_limit}
  says: [1 replica of v4, max of v4 to 1]

no zone has both kinds of node:
  problem:
    node_types:
      - {name: cpu, resources: {CPU: 8}, labels: {zone: a}}
      - {name: gpu, resources: {GPU: 8}, labels: {zone: b}}
    gangs: [{id: job, within: zone, bundles: [{resources: {CPU: 1}}, {resources: {GPU: 1}}]}]
  unmet: {job: no_match}
  says: [within one zone, "fits cpu, in a", "fits gpu, in b"]

nothing has the label that a gang stays within:
  problem:
    node_types: [{name: w, resources: {CPU: 8}, labels: {rack-id: r1}}]
    gangs: [{id: job, within: rack_id, bundles: [{resources: {CPU: 1}}]}]
  unmet: {job: no_match}
  says: [did you mean rack-id]

a gang is held to the zone of its other bundles:
  problem:
    node_types:
      - {name: a, resources: {GPU: 1}, labels: {zone: a}, max: 1}
      - {name: b, resources: {GPU: 1}, labels: {zone: b}}
    nodes: [{id: n1, type: a, used: {GPU: 1}}]
    gangs: [{id: job, within: zone, placed: [n1], bundles: [{resources: {GPU: 1}}]}]
  unmet: {job: at_limit}
  says: [in zone=a, max of a to 2]

a packed gang is held to its full node:
  problem:
    node_types: [{name: g, resources: {GPU: 2}}]
    nodes: [{id: n1, type: g, used: {GPU: 2}}]
    gangs: [{id: job, strategy: STRICT_PACK, placed: [n1], bundles: [{resources: {GPU: 1}}]}]
  unmet: {job: at_limit}
  says: [on node n1, without placed]

a node that a raised limit brings back takes up the max:
  problem:
    policy: {max_nodes: 1}
    node_types: [{name: cpu, resources: {CPU: 1}}, {name: g, resources: {GPU: 1}, max: 1}]
    nodes:
      - {id: a, type: cpu, used: {CPU: 1}}
      - {id: b, type: g, state: pending, taints: [{key: broken}]}
    demands: [{id: d, resources: {GPU: 1}}]
  terminate: [b]
  unmet: {d: at_limit}
  says: [max of g to 2 and max_nodes to 3]

memory keeps the unit that it was typed in:
  problem:
    node_types: [{name: w, resources: {memory: 15000Mi, ephemeral-storage: 20G, hugepages-2Mi: 512Mi}}]
    demands: [{id: d, resources: {memory: 16Gi, ephemeral-storage: 50G, hugepages-2Mi: 1Gi}}]
  unmet: {d: too_large}
  says: [memory 15000Mi, ephemeral-storage 20G, hugepages-2Mi 512Mi, ephemeral-storage 50G]

nothing at all is on offer:
  problem: {node_types: [], demands: [{id: d}]}
  unmet: {d: no_match}
  says: [no node types or nodes]

long lists are cut short:
  problem:
    node_types:
      - {name: a, resources: {GPU: 1}, accelerator_type: T4}
      - {name: b, resources: {GPU: 1}, accelerator_type: L4}
      - {name: c, resources: {GPU: 1}, accelerator_type: A10G}
      - {name: d, resources: {GPU: 1}, accelerator_type: L40S}
      - {name: e, resources: {CPU: 1}, taints: [{key: a}, {key: b}, {key: c}, {key: d}, {key: e}, {key: f}, {key: g}, {key: h}, {key: i}, {key: j}]}
    demands:
      - {id: names, resources: {r1: 1, r2: 1, r3: 1, r4: 1, r5: 1, r6: 1, r7: 1, r8: 1, r9: 1}}
      - {id: model, accelerator_type: [MI300X, Gaudi2, Trainium, Inferentia]}
      - {id: both, resources: {CPU: 1, GPU: 1}}
    gangs:
      - {id: job, bundles: [{resources: {GPU: 2}}, {resources: {GPU: 3}}, {resources: {GPU: 4}}, {resources: {GPU: 5}}, {resources: {GPU: 6}}]}
  unmet: {names: unknown_resource, model: no_match, both: no_match, job: too_large}
  says: [r8 and 1 more, Trainium or 1 more, "T4, L4, A10G and 1 more", "only on a, b, c and 1 more",
         3 more causes, 2 more of its bundles]

only a node matches, and it is too small:
  problem:
    node_types: [{name: w, resources: {CPU: 64}}]
    nodes: [{id: n1, type: old, resources: {CPU: 4, licence: 1}}]
    demands: [{id: d, resources: {CPU: 8, licence: 1}}]
  unmet: {d: too_large}
  says: ["largest matching node, n1, has 4", Add a type like node n1 with CPU 8]

the nodes that match take no work:
  problem:
    node_types: [{name: w, resources: {CPU: 1}}]
    nodes:
      - {id: a, type: w, labels: {disk: ssd}, outdated: true}
      - {id: b, type: w, labels: {disk: ssd}, state: draining}
      - {id: c, type: w, labels: {disk: ssd}, state: failed}
      - {id: d, type: w, labels: {disk: ssd}, state: draining}
    demands: [{id: job, selector: {disk: ssd}}]
    floors: [{id: floor, selector: {disk: ssd}}]
  unmet: {job: at_limit, floor: at_limit}
  says: ["a (outdated), b (draining), c (failed) and more", no more room]

a failed node is named before those that will leave anyway:
  problem:
    node_types: [{name: w, resources: {CPU: 1}, available: 0}]
    nodes:
      - {id: a, type: w, state: draining}
      - {id: b, type: w, state: draining}
      - {id: c, type: w, state: failed, message: InsufficientCapacity, used: {CPU: 1}}
    demands: [{id: d, resources: {CPU: 1}}]
  unmet: {d: unavailable}
  says: ["c (failed: InsufficientCapacity)", and 1 more]

a paused type needs a price too:
  problem:
    node_types: [{name: w, price: 1, resources: {CPU: 1}}, {name: g, resources: {GPU: 1}, max: 0}]
    demands: [{id: d, resources: {GPU: 1}}]
  unmet: {d: at_limit}
  says: [max of g to 1, Give g a price]

nothing may be launched:
  problem:
    policy: {max_launch: 0}
    node_types: [{name: w, resources: {CPU: 1}}]
    demands: [{id: d, resources: {CPU: 1}}]
  unmet: {d: deferred}
  says: [max_launch is 0]

withdrawn orders come back under a raised limit:
  problem:
    policy: {max_nodes: 1}
    node_types: [{name: cpu, resources: {CPU: 1}, ordered: 3}, {name: g, resources: {GPU: 1}}]
    nodes: [{id: a, type: cpu, used: {CPU: 1}}]
    demands: [{id: d, resources: {GPU: 1}}]
  unmet: {d: at_limit}
  says: [max_nodes to 4]

a quota on an accelerator:
  problem:
    policy: {limits: {"accelerator_type:H100": 1}}
    node_types: [{name: g, resources: {GPU: 8}, accelerator_type: H100}]
    demands: [{id: d, count: 3, resources: {GPU: 8}}]
  launch: {g: 1}
  unmet: {d: [at_limit, 2]}
  says: ["limits.accelerator_type:H100 to 3"]

a gang counts on untouched devices alone:
  problem:
    node_types: [{name: g, resources: {GPU: 4}, max: 2}]
    nodes:
      - {id: a, type: g, used: {GPU: [0.2, 0.2]}}
      - {id: b, type: g, workloads: [{id: w, count: 2, resources: {GPU: 0.6}}]}
    gangs: [{id: job, bundles: [{count: 9, resources: {GPU: 1}}]}]
  unmet: {job: at_limit}
  says: [max of g to 4]

a slice's hosts are too small and too few:
  problem:
    node_types: [{name: v4, resources: {TPU: 4}, hosts: 2, max: 0}]
    gangs: [{id: job, within: replica, bundles: [{count: 3, resources: {TPU: 8}}]}]
  unmet: {job: too_large}
  says: [hosts of v4 to 3, v4 to TPU 8, max of v4 to 1]

no number of hosts gives two of a replica's resource:
  problem:
    node_types: [{name: v4, resources: {TPU: 4}, hosts: 2, replica_resources: {slice: 1}}]
    gangs: [{id: job, within: replica, bundles: [{count: 2, resources: {slice: 1}}]}]
  unmet: {job: too_large}
  says: [cannot hold all its bundles]

a gang is held to its full replica:
  problem:
    node_types: [{name: v4, resources: {TPU: 4}, hosts: 2}]
    nodes: [{id: a, type: v4, replica: r, used: {TPU: 4}}, {id: b, type: v4, replica: r, used: {TPU: 4}}]
    gangs: [{id: job, within: replica, placed: [a], bundles: [{resources: {TPU: 4}}]}]
  unmet: {job: at_limit}
  says: [the replica of node a]

gangs whose placed nodes rule the rest out:
  problem:
    node_types:
      - {name: cpu, resources: {CPU: 8}, labels: {zone: a}}
      - {name: gpu, resources: {CPU: 64, GPU: 8}, labels: {zone: b, rack: r1}}
    nodes: [{id: n1, type: cpu, used: {CPU: 1}}]
    gangs:
      - {id: zone, within: zone, placed: [n1], bundles: [{resources: {GPU: 1}}]}
      - {id: rack, within: rack, placed: [n1], bundles: [{resources: {GPU: 1}}]}
      - {id: node, strategy: STRICT_PACK, placed: [n1], bundles: [{resources: {GPU: 1}}]}
      - {id: size, strategy: STRICT_PACK, placed: [n1], bundles: [{resources: {CPU: 16}}]}
  unmet: {zone: no_match, rack: no_match, node: no_match, size: too_large}
  says: [hold it to zone=a, node n1 has no such label, join its other bundles on node n1, without placed]

a second head is never advised:
  problem:
    node_types: [{name: headgroup, max: 0, resources: {CPU: 16}}, {name: cpu, resources: {CPU: 8}}]
    nodes: [{id: h, type: headgroup, head: true, used: {CPU: 16}}]
    demands: [{id: d, resources: {CPU: 12}}]
  unmet: {d: at_limit}
  says: [only node h (the head), Raise cpu to CPU 12]

no type is singled out for a label that any could have:
  problem:
    node_types:
      - {name: first, price: 9, resources: {CPU: 8}, labels: {zone: b}}
      - {name: second, price: 1, resources: {CPU: 8}, labels: {zone: a}}
    demands:
      - {id: d, resources: {CPU: 1}, selector: {disk: nvme}}
      - {id: e, resources: {CPU: 1}, selector: {zone: c}}
  unmet: {d: no_match, e: no_match}
  says: [Add a node type with disk=nvme, "zone is c, which no type or node has; they have", Add a node type with zone=c]

of equally near types the cheapest is named:
  problem:
    node_types:
      - {name: dear, price: 9, resources: {CPU: 8}, accelerator_type: A10G, taints: [{key: k}]}
      - {name: cheap, price: 1, resources: {CPU: 8}, accelerator_type: A10G, taints: [{key: k}]}
    demands:
      - {id: d, resources: {CPU: 16}, tolerations: [{key: k}]}
      - {id: e, resources: {CPU: 1}}
      - {id: f, accelerator_type: A10g, tolerations: [{key: k}]}
  unmet: {d: too_large, e: no_match, f: no_match}
  says: [Raise cheap to CPU 16, taint k of cheap, "A10G, which cheap has"]

the spread that a launch would hold back is named:
  # A node in zone b is too small for web, and would leave it one copy.
  problem:
    node_types:
      - {name: large-a, price: 1, resources: {CPU: 8}, labels: {zone: a}}
      - {name: small-b, price: 1, resources: {CPU: 1}, labels: {zone: b}}
    demands:
      - {id: web, count: 4, resources: {CPU: 2}, spread: [{key: zone}]}
      - {id: db, resources: {CPU: 1}, selector: {zone: b}}
  launch: {large-a: 1}
  unmet: {db: at_limit}
  says: [zone=b would be an empty domain for the spread of web over zone, has 4 in zone=a]
