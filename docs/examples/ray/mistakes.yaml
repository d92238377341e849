apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: render
spec:
  autoscalerOptions:
    resources:
      limits: {cpu: 500m, memory: 512Mi, nvidia.com/gpu: 1}
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers:
        - name: head
          resources:
            limits: {cpu: 2, memory: 8Gi}
  workerGroupSpecs:
  - groupName: tiles
    maxReplicas: 5
    rayStartParams:
      resources: '{"Renderer": 1}'
    template:
      spec:
        containers:
        - name: worker
          resources:
            limits: {cpu: 8, memory: 16Gi}
  - groupName: l4
    maxReplicas: 2
    template:
      spec:
        nodeSelector:
          cloud.google.com/gke-accelerator: nvidia-l4
        containers:
        - name: worker
          resources:
            limits: {cpu: 4, memory: 16Gi}
            requests: {nvidia.com/gpu: 1}
