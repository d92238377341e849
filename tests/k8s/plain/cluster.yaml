# One of nearly everything that the reader knows.
apiVersion: v1
kind: Node
metadata:
  labels: {agentpool: p}
  name: n
spec:
  taints:
  - {key: k, value: v, effect: NoExecute}
status:
  allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  labels: {app: a, pod-template-hash: '1'}
  ownerReferences:
  - {kind: ReplicaSet, name: d-1, controller: true}
  name: p
spec:
  containers:
  - name: c
    resources:
      requests: {cpu: 1}
      limits: {nvidia.com/gpu: 1}
    ports:
    - {hostPort: 80, protocol: TCP}
  nodeName: n
  initContainers:
  - name: c
    resources:
      requests: {cpu: 1}
    restartPolicy: Always
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {app: a}
        namespaces: [default]
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: k
            operator: In
            values: [v]
  tolerations:
  - {key: k, operator: Equal, value: v, effect: NoExecute}
  volumes:
  - emptyDir: {}
  nodeSelector: {size: small}
status:
  containerStatuses:
  - name: c
    allocatedResources: {cpu: 2}
---
apiVersion: v1
kind: Pod
metadata:
  ownerReferences:
  - {kind: DaemonSet, name: s, controller: true}
  name: q
spec:
  containers:
  - name: c
    resources:
      requests: {cpu: 1}
  nodeName: n
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec:
  replicas: 3
  template:
    metadata:
      labels: {app: a}
    spec:
      containers:
      - name: c
        resources:
          requests: {cpu: 1}
          limits: {nvidia.com/gpu: 1}
        ports:
        - {hostPort: 80, protocol: TCP}
      initContainers:
      - name: c
        resources:
          requests: {cpu: 1}
        restartPolicy: Always
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: a}
            namespaces: [default]
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: k
                operator: In
                values: [v]
      tolerations:
      - {key: k, operator: Equal, value: v, effect: NoExecute}
      volumes:
      - emptyDir: {}
      nodeSelector: {size: small}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: s}
spec:
  template:
    metadata: {}
    spec:
      containers:
      - name: c
        resources:
          requests: {cpu: 1}
---
apiVersion: v1
kind: PodDisruptionBudget
metadata: {name: b}
spec:
  selector:
    matchLabels: {app: a}
    matchExpressions:
    - key: k
      operator: In
      values: [v]
  minAvailable: 50%
---
apiVersion: v1
kind: Node
metadata:
  labels: {agentpool: g, node.kubernetes.io/instance-type: g5.xlarge}
  name: m
spec: {}
status:
  allocatable: {cpu: 3920m, memory: 15Gi, pods: '58', nvidia.com/gpu: 1}
  conditions:
  - {type: Ready, status: Unknown}
---
apiVersion: v1
kind: Pod
metadata: {name: shy}
spec:
  containers:
  - name: c
    resources:
      requests: {nvidia.com/gpu: 1}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {app: a}
  schedulerName: other
  tolerations:
  - {operator: Exists, effect: NoExecute}
---
apiVersion: v1
kind: Pod
metadata:
  ownerReferences:
  - {kind: ReplicaSet, name: e-1, controller: true}
  name: d
spec:
  containers:
  - name: c
    resources:
      requests: {cpu: 1}
---
apiVersion: v1
kind: LimitRange
metadata: {name: l}
---
apiVersion: v1
kind: CronJob
metadata: {}
---
apiVersion: v1
kind: PriorityClass
metadata: {name: high}
value: 1
