apiVersion: v1
kind: Node
metadata: {name: a1, labels: {pool: small, topology.kubernetes.io/zone: a}}
status:
  allocatable: {cpu: 4, memory: 16Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {pool: large, topology.kubernetes.io/zone: b}}
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: b2, labels: {pool: large, topology.kubernetes.io/zone: b}}
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6c9f-k2x8p
  namespace: shop
  labels: {app: web, pod-template-hash: 6c9f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6c9f, controller: true}]
spec: {nodeName: a1, containers: [{name: main, resources: {requests: {cpu: 2, memory: 2Gi}}}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6c9f-q7m4d
  namespace: shop
  labels: {app: web, pod-template-hash: 6c9f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6c9f, controller: true}]
spec: {nodeName: b1, containers: [{name: main, resources: {requests: {cpu: 2, memory: 2Gi}}}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: ledger-6c9f-w5n9t
  namespace: shop
  labels: {app: ledger, pod-template-hash: 6c9f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ledger-6c9f, controller: true}]
spec: {nodeName: b2, containers: [{name: main, resources: {requests: {cpu: 1, memory: 2Gi}}}]}
status: {phase: Running}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: keep-one-up, namespace: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: ledger}}}
status: {disruptionsAllowed: 0}
