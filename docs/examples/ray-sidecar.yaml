# A RayCluster whose autoscaler is scaleplan. It needs KubeRay 1.7 or later.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: demo, namespace: default}
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    image: my-ray-with-scaleplan
    command: [python, -m, scaleplan.ray, kuberay]
    args:
      - --cluster-name=$(RAY_CLUSTER_NAME)
      - --cluster-namespace=$(RAY_CLUSTER_NAMESPACE)
      - --prices=/etc/scaleplan/ray-prices.yaml
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers:
          - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: 2, memory: 8Gi}}}
  workerGroupSpecs:
    - groupName: cpu
      maxReplicas: 20
      rayStartParams: {}
      template:
        spec:
          containers:
            - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: 8, memory: 30Gi}}}
    - groupName: a10g
      maxReplicas: 5
      labels: {ray.io/accelerator-type: A10G}
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.54.0-gpu
              resources: {limits: {cpu: 4, memory: 15Gi, nvidia.com/gpu: 1}}
