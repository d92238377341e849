node_types:
- {name: small, price: 0.2, resources: {CPU: 4, memory: 16Gi}, labels: {pool: small}}
- {name: large, price: 0.7, resources: {CPU: 16, memory: 64Gi}, labels: {pool: large}}
- name: gpu
  price: 1.1
  resources: {CPU: 4, memory: 16Gi, GPU: 1}
  labels: {pool: gpu}
  taints: [{key: nvidia.com/gpu}]
