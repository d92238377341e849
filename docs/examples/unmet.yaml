# Five demands that cannot be met, each for another reason.
node_types:
  - {name: cpu, price: 0.38, resources: {CPU: 8, memory: 32Gi, TileWorker: 1}, max: 2}
  - {name: a10g, price: 1.01, resources: {CPU: 4, memory: 16Gi, GPU: 1}, accelerator_type: A10G,
     taints: [{key: nvidia.com/gpu}]}
  - {name: h100, price: 98.32, resources: {CPU: 192, memory: 2Ti, GPU: 8}, accelerator_type: H100,
     taints: [{key: reserved}], available: 0}
nodes:
  - {id: n1, type: cpu, used: {CPU: 8}}
  - {id: n2, type: cpu, state: draining}
demands:
  - {id: tiles, resources: {TileWroker: 1}}
  - {id: embed, resources: {GPU: 1}, accelerator_type: A10G}
  - {id: join, resources: {CPU: 2, memory: 48Gi}}
  - {id: train, resources: {GPU: 8}, tolerations: [{key: reserved}]}
  - {id: etl, count: 5, resources: {CPU: 4}}
