policy: {idle_timeout_s: 60}
node_types:
  - {name: cpu, price: 0.384, resources: {CPU: 8, memory: 32Gi}, max: 50}
  - {name: a10g, price: 1.006, resources: {CPU: 4, memory: 16Gi, GPU: 1}, accelerator_type: A10G, max: 5}
nodes:
  - {id: n1, type: cpu, used: {CPU: 6500m}}
  - {id: n2, type: cpu, idle_s: 300}
demands:
  - {id: embed, count: 3, resources: {CPU: 1, GPU: 0.5}, accelerator_type: A10G}
