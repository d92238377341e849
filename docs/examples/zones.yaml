node_types:
  - {name: small-a, price: 0.10, resources: {CPU: 4}, labels: {zone: a}}
  - {name: small-b, price: 0.13, resources: {CPU: 4}, labels: {zone: b}}
  - {name: small-c, price: 0.17, resources: {CPU: 4}, labels: {zone: c}}
nodes:
  - {id: a1, type: small-a, workloads: [{id: web, count: 2, resources: {CPU: 1}}]}
  - {id: b1, type: small-b, workloads: [{id: web, resources: {CPU: 1}}]}
  - {id: c1, type: small-c, used: {CPU: 4}}
demands:
  - {id: web, count: 3, resources: {CPU: 1}, spread: [{key: zone, max_skew: 1}]}
