apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: md
  annotations:
    scaleplan/price: "1.2"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "6"
    capacity.cluster-autoscaler.kubernetes.io/gpu-count: "1"
    capacity.cluster-autoscaler.kubernetes.io/labels: tier=gpu
    capacity.cluster-autoscaler.kubernetes.io/taints: "own=gpu:NoSchedule"
spec:
  clusterName: one
  replicas: 4
  template:
    metadata: {labels: {node-role.kubernetes.io/worker: ""}}
    spec:
      infrastructureRef: {kind: AWSMachineTemplate, name: t}
      taints: [{key: more, effect: NoExecute}]
status: {readyReplicas: 3}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: t}
spec: {template: {spec: {instanceType: m5.xlarge}}}
status: {capacity: {cpu: 4, memory: 16Gi}, nodeInfo: {architecture: amd64}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: empty}
spec: {clusterName: two}
status: {nodeRefs: [{name: gone}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: m, labels: {cluster.x-k8s.io/deployment-name: md}}
status: {nodeRef: {name: n1}}
---
apiVersion: v1
kind: Node
metadata: {name: n1, labels: {topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: 4, memory: 15Gi, pods: 50, nvidia.com/gpu: 1}}
---
apiVersion: v1
kind: Node
metadata:
  name: n2
  labels: {topology.kubernetes.io/zone: b}
  annotations: {cluster.x-k8s.io/owner-name: md-x7k2p, cluster.x-k8s.io/cluster-namespace: default}
status: {allocatable: {cpu: 4, memory: 15Gi, pods: 50}}
---
apiVersion: v1
kind: Pod
metadata: {name: w}
spec:
  nodeSelector: {topology.kubernetes.io/zone: b}
  tolerations: [{operator: Exists}]
  containers: [{name: c, resources: {requests: {cpu: 3, ephemeral-storage: 1Gi}}}]
