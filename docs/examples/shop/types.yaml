node_types:
- {name: small-a, price: 0.192, max: 2, resources: {CPU: 4, memory: 16Gi}, labels: {pool: small, topology.kubernetes.io/zone: a}}
- {name: large-b, price: 0.768, max: 2, resources: {CPU: 16, memory: 64Gi}, labels: {pool: large, topology.kubernetes.io/zone: b}}
