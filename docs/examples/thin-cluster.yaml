node_types:
  - {name: small, price: 0.192, resources: {CPU: 4, memory: 16Gi}}
  - {name: large, price: 1.536, resources: {CPU: 32, memory: 128Gi}}
nodes:
  - id: n1
    type: large
    workloads:
      - {id: web, count: 3, resources: {CPU: 2, memory: 4Gi}, movable: true}
  - id: n2
    type: small
    workloads:
      - {id: db, resources: {CPU: 2, memory: 12Gi}}
