# kube-scheduler places the Pods, and knows nothing of the plan.
policy: {scheduler: blind, idle_timeout_s: 300}
node_types:
- {name: cpu, price: 0.384, max: 20, resources: {CPU: 8, memory: 32Gi}, labels: {pool: cpu}}
- name: gpu
  price: 1.006
  max: 5
  resources: {CPU: 4, memory: 16Gi, GPU: 1}
  labels: {pool: gpu}
  taints: [{key: nvidia.com/gpu}]
