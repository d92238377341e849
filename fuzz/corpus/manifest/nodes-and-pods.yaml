apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: a
      creationTimestamp: "2023-11-14T20:00:00Z"
      labels: {karpenter.sh/nodepool: gpu, topology.kubernetes.io/zone: z1, nvidia.com/gpu.product: Tesla-T4}
    spec:
      taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
    status:
      allocatable: {cpu: 7910m, memory: 30Gi, pods: "58", nvidia.com/gpu: "2"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-1
      namespace: shop
      labels: {app: web}
      ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]
    spec:
      nodeName: a
      containers: [{name: c, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: train, namespace: ml}
    spec:
      priority: 10
      nodeSelector: {topology.kubernetes.io/zone: z1}
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      overhead: {cpu: 100m}
      initContainers: [{name: i, restartPolicy: Always, resources: {requests: {cpu: 1}}}]
      containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1, cpu: 2}}}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: generation, operator: NotIn, values: ["4"]}]
    status:
      phase: Pending
      conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec: {selector: {matchLabels: {app: web}}}
status: {disruptionsAllowed: 1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  template:
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: batch}
spec:
  parallelism: 3
  completions: 5
  template:
    spec:
      containers: [{name: c, resources: {requests: {cpu: 3}}}]
