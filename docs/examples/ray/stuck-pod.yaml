apiVersion: v1
kind: Pod
metadata:
  name: train-gpu-worker-t6v2n
  namespace: ml
  labels: {ray.io/cluster: train, ray.io/node-type: worker, ray.io/group: gpu}
status:
  phase: Pending
  conditions:
  - type: PodScheduled
    status: "False"
    reason: Unschedulable
    message: "0/3 nodes are available: 3 Insufficient nvidia.com/gpu."
    lastTransitionTime: "2025-03-04T09:12:00Z"
