policy: {idle_timeout_s: 120}
node_types:
  - {name: cpu, price: 0.384, resources: {CPU: 8, memory: 32Gi}}
  - {name: a10g, price: 1.006, resources: {CPU: 4, memory: 16Gi, GPU: 1}, accelerator_type: A10G}
  - {name: a100, price: 32.77, resources: {CPU: 96, memory: 1152Gi, GPU: 8}, accelerator_type: A100, max: 2}
