apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: p
  annotations: {scaleplan/limits: "cpu=64,nodes=9"}
spec:
  weight: 5
  limits: {cpu: 0}
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 1h30m
    budgets:
    - {nodes: 20%}
    - {nodes: "0", reasons: [Empty], schedule: "*/5 9-17 * jan,feb mon-fri", duration: 8h}
  template:
    metadata: {labels: {team: a}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: c}
      requirements:
      - {key: karpenter.k8s.aws/instance-generation, operator: Gte, values: ["4"], minValues: 2}
      - {key: karpenter.k8s.aws/instance-local-nvme, operator: DoesNotExist}
      - {key: tier, operator: In, values: [x, z]}
      taints: [{key: own, value: v, effect: NoSchedule}]
      startupTaints: [{key: warming, effect: NoExecute}]
status: {resources: {cpu: 8}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: static}
spec: {replicas: 1, template: {spec: {}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: c}
spec:
  amiSelectorTerms: [{alias: bottlerocket@latest}]
  blockDeviceMappings: [{deviceName: /dev/xvdb, ebs: {volumeSize: 80Gi}}]
  kubelet: {maxPods: 50, systemReserved: {cpu: 100m}, evictionHard: {memory.available: 5%}}
status: {subnets: [{zone: a}, {zone: b}]}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: coming, labels: {karpenter.sh/nodepool: p}}
spec:
  requirements: [{key: tier, operator: In, values: [x]}]
  resources: {requests: {cpu: 1, pods: 1}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: joined}
status: {providerID: "aws:///a/i-1", lastPodEventTime: "2026-03-02T00:05:00Z"}
---
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {karpenter.sh/nodepool: p, node.kubernetes.io/instance-type: m5.xlarge}
spec: {providerID: "aws:///a/i-1", taints: [{key: warming, effect: NoExecute}]}
status: {capacity: {cpu: 4, memory: 15Gi}, allocatable: {cpu: 3920m, memory: 14Gi, pods: 50}}
---
apiVersion: v1
kind: Pod
metadata: {name: w}
spec:
  nodeSelector: {tier: z, karpenter.sh/capacity-type: spot}
  tolerations: [{key: own, operator: Exists}]
  containers: [{name: c, resources: {requests: {cpu: 3}}}]
