policy: {consolidate: {after_s: 60}}
node_types:
- {name: a, price: 1, resources: {CPU: 4}, labels: {zone: a}}
- {name: b, price: 2, resources: {CPU: 8}, labels: {zone: b}, taints: [{key: reserved}]}
nodes:
- id: n1
  type: a
  unchanged_s: 90
  workloads:
  - {id: db, movable: true, labels: {app: db}, anti_affinity: [{key: node, selector: {app: web}}]}
  - {id: web, terminating: true, labels: {app: web}}
demands:
- id: web
  count: 5
  resources: {CPU: 1}
  labels: {app: web}
  tolerations: [{key: reserved}]
  spread: [{key: zone, min_domains: 2, among: {tolerated: true}}, {key: node, max_skew: 2}]
- {id: cache, count: 2, affinity: [{key: zone, selector: {app: db}}], anti_affinity: [{key: node}]}
