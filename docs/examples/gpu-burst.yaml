# A burst of GPU work arrives on a running cluster. Prices are per node and hour.
policy: {idle_timeout_s: 300, max_nodes: 60}

node_types:
  - {name: cpu, price: 0.768, resources: {CPU: 16, memory: 64Gi}, max: 20}
  - {name: t4, price: 0.526, resources: {CPU: 4, memory: 16Gi, GPU: 1}, accelerator_type: T4, max: 10}
  - {name: a10g, price: 1.212, resources: {CPU: 8, memory: 32Gi, GPU: 1}, accelerator_type: A10G, max: 10}
  - {name: a10g-x4, price: 5.672, resources: {CPU: 48, memory: 192Gi, GPU: 4}, accelerator_type: A10G, max: 4}
  - {name: a100-x8, price: 32.77, resources: {CPU: 96, memory: 1152Gi, GPU: 8}, accelerator_type: A100, max: 2}

nodes:
  - {id: head, type: cpu, head: true, used: {CPU: 12, memory: 20Gi}}
  - {id: serve-1, type: a10g, used: {CPU: 3, memory: 12Gi, GPU: 0.5}}
  - {id: serve-2, type: a10g, state: pending}
  - {id: etl-1, type: cpu, idle_s: 420}
  - {id: old-1, type: a100-x8, idle_s: 1260, outdated: true}

demands:
  - {id: embed, count: 14, resources: {CPU: 1, memory: 4Gi, GPU: 0.25}}
  - {id: chat, count: 5, resources: {CPU: 4, memory: 24Gi, GPU: 1}, accelerator_type: A10G}
  - {id: etl, count: 12, resources: {CPU: 2, memory: 6Gi}}
  - {id: finetune, resources: {CPU: 32, memory: 256Gi, GPU: 16}, accelerator_type: A100}
