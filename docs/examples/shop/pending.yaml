apiVersion: v1
kind: Pod
metadata: {name: report, namespace: shop}
spec:
  nodeSelector: {pool: lagre}
  containers: [{name: main, resources: {requests: {cpu: 1}}}]
status:
  phase: Pending
  conditions:
  - type: PodScheduled
    status: "False"
    message: "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector."
---
apiVersion: v1
kind: Pod
metadata: {name: import, namespace: shop}
spec:
  nodeSelector: {pool: small}
  containers: [{name: main, resources: {requests: {cpu: 3}}}]
status:
  phase: Pending
  conditions:
  - type: PodScheduled
    status: "False"
    message: "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't match Pod's node affinity/selector."
