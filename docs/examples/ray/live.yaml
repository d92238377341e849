# What `kubectl get raycluster,pods -o yaml` prints, shortened.
apiVersion: v1
kind: List
items:
- apiVersion: ray.io/v1
  kind: RayCluster
  metadata: {name: train, namespace: ml, resourceVersion: "48211"}
  spec:
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers: [{name: ray, resources: {limits: {cpu: 2, memory: 8Gi}}}]
    workerGroupSpecs:
    - groupName: cpu
      replicas: 1
      minReplicas: 0
      maxReplicas: 10
      template:
        metadata: {annotations: {scaleplan/price: "0.384"}}
        spec:
          containers: [{name: ray, resources: {limits: {cpu: 8, memory: 32Gi}}}]
    - groupName: gpu
      replicas: 1
      minReplicas: 0
      maxReplicas: 4
      template:
        metadata: {annotations: {scaleplan/price: "1.006"}}
        spec:
          containers: [{name: ray, resources: {limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: train-head-x2k4q
    namespace: ml
    labels: {ray.io/cluster: train, ray.io/node-type: head, ray.io/group: headgroup}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: train-cpu-worker-7hd9w
    namespace: ml
    labels: {ray.io/cluster: train, ray.io/node-type: worker, ray.io/group: cpu}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: train-gpu-worker-m5c8z
    namespace: ml
    labels: {ray.io/cluster: train, ray.io/node-type: worker, ray.io/group: gpu}
  status: {phase: Running}
