apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: llm, namespace: ml}
spec:
  leaderWorkerTemplate:
    size: 4
    workerTemplate:
      spec:
        containers: [{name: server, resources: {limits: {cpu: 90, nvidia.com/gpu: 8}}}]
---
node_types:
- {name: h100, price: 55.04, resources: {CPU: 192, memory: 2Ti, GPU: 8}, max: 3}
