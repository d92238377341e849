node_types:
- {name: small-a, price: 0.10, resources: {CPU: 4}, labels: {topology.kubernetes.io/zone: a}}
- {name: small-b, price: 0.13, resources: {CPU: 4}, labels: {topology.kubernetes.io/zone: b}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, resources: {requests: {cpu: 1}}}]
      topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        minDomains: 2
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
