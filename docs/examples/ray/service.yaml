apiVersion: ray.io/v1
kind: RayService
metadata:
  name: captions
spec:
  serveConfigV2: |
    applications:
    - name: captions
      import_path: captions:app
      deployments:
      - name: Decoder
        num_replicas: 2
        ray_actor_options: {num_cpus: 1}
      - name: Model
        autoscaling_config: {min_replicas: 3, max_replicas: 12}
        ray_actor_options: {num_cpus: 1, num_gpus: 0.5, accelerator_type: A10G}
  rayClusterConfig:
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
          - name: head
            resources:
              limits: {cpu: 2, memory: 8Gi}
    workerGroupSpecs:
    - groupName: cpu
      maxReplicas: 10
      template:
        metadata:
          annotations: {scaleplan/price: "0.384"}
        spec:
          containers:
          - name: worker
            resources:
              limits: {cpu: 8, memory: 32Gi}
    - groupName: a10g
      maxReplicas: 4
      rayStartParams:
        resources: "'{\"accelerator_type:A10G\": 1}'"
      template:
        metadata:
          annotations: {scaleplan/price: "1.006"}
        spec:
          containers:
          - name: worker
            resources:
              limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}
