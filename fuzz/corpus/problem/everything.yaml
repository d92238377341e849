version: 1
revision: "7"
policy:
  {idle_timeout_s: 60, max_nodes: 12, limits: {GPU: 16}, max_price: 80, max_launch: 8, max_terminate: 2,
   effort: fast, devices: [GPU, TPU], consolidate: {max_nodes: 1, min_saving: 0.1}}
node_types:
  - &cpu {name: cpu, price: 0.4, resources: {CPU: 8, memory: 32Gi}, min: 1, max: 5, labels: {zone: a, gen: "6"}}
  - {<<: *cpu, name: spot, price: 0.1, min: 0, available: 1, priority: 1, ordered: 1, idle_timeout_s: 5}
  - {name: gpu, price: 4, resources: {CPU: 8, GPU: 2.5}, accelerator_type: T4, taints: [{key: gpu, value: x}]}
  - {name: slice, price: 2, resources: {TPU: 4}, hosts: 2, replica_resources: {lead: 1}}
nodes:
  - {id: h, type: cpu, head: true, used: {CPU: 1500m}}
  - {id: i, type: cpu, idle_s: 90, outdated: true}
  - {id: u, type: gpu, used: {GPU: [0.5, 0.25]}, protected: true}
  - {id: w, type: gpu, workloads: [{id: m, resources: {CPU: 1}, movable: true}, {daemon: true}]}
  - {id: a, type: slice, replica: r, state: pending}
  - {id: x, type: gone, resources: {CPU: 1}, state: failed, message: NotReady}
demands:
  - {id: d, count: 3, resources: {CPU: 2}, max_per_node: 2, selector: [{zone: [a, b]}, {gen: {gt: 5}}]}
  - {count: 5, resources: {GPU: 0.5}, accelerator_type: [T4], tolerations: [{key: gpu}], priority: 1}
  - {resources: {gpu: 1}, selector: {zone: {not: [a]}, rack: {exists: false}}}
gangs:
  - {id: j, within: replica, strategy: STRICT_SPREAD, bundles: [{count: 2, resources: {TPU: 4}}]}
  - {within: zone, placed: [h], strategy: STRICT_PACK, bundles: [{resources: {CPU: 1}}]}
floors: [{count: 2, resources: {CPU: 8}}]
launch_failures: [spot]
