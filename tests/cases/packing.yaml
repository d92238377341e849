# What to launch. Each case is a problem and what its plan must say; see run_cases.py.
# `launch`, `terminate` and `unmet` are exact, and empty where a case leaves them out.

an accelerator type scales from zero:
  problem:
    node_types:
      - {name: t4, price: 0.526, resources: {CPU: 4, GPU: 1}, accelerator_type: T4}
      - {name: a10g, price: 1.006, resources: {CPU: 4, GPU: 1}, accelerator_type: A10G, max: 5}
    demands: [{resources: {GPU: 1}, accelerator_type: A10G}]
  launch: {a10g: 1}

a type may declare its accelerator as a resource:
  problem:
    node_types:
      - {name: plain, price: 0.5, resources: {GPU: 1}}
      - {name: a10g, price: 1, resources: {GPU: 1, "accelerator_type:A10G": 1}}
    demands: [{resources: {GPU: 1}, accelerator_type: [L4, A10G]}]
  launch: {a10g: 1}

a demand may ask for its accelerator as a resource:
  problem:
    node_types:
      - {name: plain, price: 0.5, resources: {GPU: 4}}
      - {name: a10g, price: 1, resources: {GPU: 4}, accelerator_type: A10G}
    demands: [{count: 4, resources: {GPU: 1, "accelerator_type:A10G": 0.001}}]
  launch: {a10g: 1}

a custom resource scales from zero:
  problem:
    node_types:
      - {name: general, resources: {CPU: 8}}
      - {name: tiles, resources: {CPU: 8, TileBuilder: 2}}
    demands: [{count: 5, resources: {CPU: 1, TileBuilder: 1}}]
  launch: {tiles: 3}

two small nodes can beat one big one:
  problem:
    node_types:
      - {name: small, price: 0.1348, resources: {CPU: 3.5}}
      - {name: big, price: 0.2903, resources: {CPU: 7.5}}
    demands: [{count: 2, resources: {CPU: 3}}]
  launch: {small: 2}
  fields: {cost.launch: 0.2696}

the tail goes on a smaller type:
  problem:
    node_types:
      - {name: small, price: 0.2, resources: {CPU: 4}}
      - {name: big, price: 0.7, resources: {CPU: 16}}
    demands: [{count: 18, resources: {CPU: 1}}]
  launch: {big: 1, small: 1}

decimals are exact:
  problem:
    node_types: [{name: w, resources: {CPU: 1, memory: 1Gi}}]
    demands: [{count: 10, resources: {CPU: 0.1}}, {count: 4, resources: {memory: 256Mi}}]
  launch: {w: 1}

zero is the same as absent:
  problem:
    node_types: [{name: w, resources: {CPU: 1, GPU: 0}}]
    demands: [{resources: {CPU: 1000m, GPU: 0, is_spot: 0}}]
  launch: {w: 1}

an exact fit on running nodes launches nothing:
  problem:
    node_types: [{name: w, resources: {CPU: 32}}]
    nodes: [{id: a, type: w, idle_s: 0}, {id: b, type: w, used: {CPU: 8}}]
    demands: [{count: 56, resources: {CPU: 1}}]

a pending node is capacity:
  problem:
    node_types: [{name: g, resources: {CPU: 16, GPU: 1}}]
    nodes: [{id: a, type: g, state: pending}]
    demands: [{count: 2, resources: {GPU: 1}}]
  launch: {g: 1}

a share lives on one device:
  problem:
    node_types: [{name: g, resources: {GPU: 2}}]
    demands: [{count: 3, resources: {GPU: 0.6}}]
  launch: {g: 2}

leftovers of two devices do not add up:
  problem:
    node_types: [{name: g, resources: {GPU: 2}}]
    nodes: [{id: a, type: g, used: {GPU: [0.6, 0.6]}}]
    demands: [{resources: {GPU: 0.6}}]
  launch: {g: 1}

a small job takes the rest of a GPU and a whole one gets a node:
  problem:
    node_types: [{name: g, resources: {CPU: 4, GPU: 1}, max: 3}]
    nodes: [{id: a, type: g, used: {CPU: 1, GPU: 0.8}}]
    demands: [{resources: {GPU: 0.2}}, {resources: {GPU: 1}}]
  launch: {g: 1}

a node may offer part of a device:
  problem:
    node_types: [{name: slice, resources: {CPU: 1, GPU: 0.4}}]
    demands: [{resources: {GPU: 0.4}}]
  launch: {slice: 1}

without prices, CPU work spares accelerators:
  problem:
    node_types:
      - {name: a-gpu, resources: {CPU: 4, GPU: 1}}
      - {name: b-neuron, resources: {CPU: 4, neuron_cores: 2}}
      - {name: c-cpu, resources: {CPU: 8}}
    demands: [{resources: {CPU: 4}}]
  launch: {c-cpu: 1}
  fields: {cost.estimated: true}

sparing accelerators is only a preference:
  problem:
    node_types: [{name: g, resources: {CPU: 4, GPU: 1}}]
    demands: [{resources: {CPU: 1}}]
  launch: {g: 1}

without prices, one GPU does not launch eight:
  problem:
    node_types: [{name: eight, resources: {GPU: 8}}, {name: one, resources: {GPU: 1}}]
    demands: [{resources: {GPU: 1}}]
  launch: {one: 1}

CPU work fills the room that a GPU node has left:
  problem:
    node_types:
      - {name: cpu, price: 0.8, resources: {CPU: 16}}
      - {name: gpu, price: 1.6, resources: {CPU: 16, GPU: 1}}
    nodes: [{id: head, type: cpu, head: true}]
    gangs: [{id: job, bundles: [{count: 30, resources: {CPU: 1}}, {resources: {CPU: 1, GPU: 1}}]}]
  launch: {gpu: 1}

a type at its max gives way to the next:
  problem:
    node_types:
      - {name: spot, price: 0.3, resources: {GPU: 1}, max: 2}
      - {name: on-demand, price: 1, resources: {GPU: 1}}
    nodes: [{id: a, type: spot, used: {GPU: 1}}]
    demands: [{count: 3, resources: {GPU: 1}}]
  launch: {spot: 1, on-demand: 2}

a scarce type is saved for the demand that needs it:
  problem:
    node_types:
      - {name: reserved, price: 1, resources: {GPU: 1}, accelerator_type: A100, max: 1}
      - {name: other, price: 2, resources: {GPU: 1}, accelerator_type: L40S}
    demands: [{id: any, resources: {GPU: 1}}, {id: picky, resources: {GPU: 1}, accelerator_type: A100}]
  launch: {reserved: 1, other: 1}

selectors and taints:
  problem:
    node_types:
      - {name: spot-a, price: 1, resources: {CPU: 4}, labels: {zone: a}, taints: [{key: spot}]}
      - {name: plain-a, price: 2, resources: {CPU: 4}, labels: {zone: a}}
      - {name: plain-b, price: 3, resources: {CPU: 4}, labels: {zone: b}}
    demands:
      - {count: 3, resources: {CPU: 4}, tolerations: [{key: spot}]}
      - {count: 2, resources: {CPU: 4}}
      - {resources: {CPU: 4}, selector: {zone: {not: [a]}}, tolerations: [{key: spot}]}
  launch: {spot-a: 3, plain-a: 2, plain-b: 1}

max_per_node spreads replicas:
  problem:
    node_types: [{name: small, price: 1, resources: {CPU: 2}}, {name: big, price: 2, resources: {CPU: 16}}]
    demands: [{count: 6, resources: {CPU: 1}, max_per_node: 2}]
  launch: {small: 3}

STRICT_PACK needs one node and STRICT_SPREAD one each:
  problem:
    node_types: [{name: one, price: 1, resources: {GPU: 1}}, {name: four, price: 5, resources: {GPU: 4}}]
    gangs:
      - {id: packed, strategy: STRICT_PACK, bundles: [{count: 3, resources: {GPU: 1}}]}
      - {id: spread, strategy: STRICT_SPREAD, bundles: [{count: 3, resources: {GPU: 1}}]}
  launch: {four: 1, one: 2}

a million copies:
  problem:
    node_types: [{name: w, resources: {CPU: 64, memory: 2Ti}}]
    demands: [{count: 1000000, resources: {CPU: 2, memory: 64Gi}}]
  launch: {w: 31250}

a type's idle timeout overrides the policy's:
  problem:
    policy: {idle_timeout_s: 86400}
    node_types: [{name: cpu, resources: {CPU: 4}}, {name: gpu, resources: {GPU: 1}, idle_timeout_s: 60}]
    nodes: [{id: c, type: cpu, idle_s: 120}, {id: g, type: gpu, idle_s: 60}, {id: h, type: gpu, idle_s: 59}]
  terminate: [g]

a node that holds work of no size is busy:
  problem:
    policy: {idle_timeout_s: 0}
    node_types: [{name: w, resources: {CPU: 4}}]
    nodes: [{id: quiet-actor, type: w}, {id: contradictory, type: w, used: {CPU: 1}, idle_s: 500}]

nothing to do:
  problem: {node_types: []}

each bundle on one node must tolerate its taints:
  problem:
    node_types: [{name: w, resources: {CPU: 4}}]
    nodes: [{id: a, type: w, taints: [{key: reserved}]}]
    demands: [{tolerations: [{key: reserved}]}]
    gangs: [{strategy: STRICT_PACK, bundles: [{resources: {CPU: 1}}, {tolerations: [{key: reserved}]}]}]
  launch: {w: 1}

the bound counts whole nodes of the types that the work can use:
  problem:
    node_types:
      - {name: cpu, price: 0.384, resources: {CPU: 8}}
      - {name: gpu, price: 1.006, resources: {CPU: 4, GPU: 1}}
    demands: [{count: 2, resources: {CPU: 1}}, {count: 3, resources: {CPU: 1, GPU: 0.5}}]
  launch: {gpu: 2}
  fields: {cost.lower_bound: 2.012}
