# Every field that the Ray layer reads, for tests that damage each in turn.
kind: List
items:
- kind: RayService
  metadata: {name: s, namespace: ml}
  spec:
    serveConfigV2:
      target_capacity: 100
      applications:
      - name: app
        deployments:
        - name: Actor
          num_replicas: 2
          max_replicas_per_node: 1
          ray_actor_options:
            num_cpus: 1
            num_gpus: 0.5
            memory: 1000
            resources: '{"Rendrer": 1}'
            accelerator_type: a10g
            label_selector: {zone: "in(a,b)", ray.io/node-group: gpu}
            fallback_strategy: [{label_selector: {zone: "!c"}}]
        - name: Group
          autoscaling_config: {min_replicas: 2, max_replicas: 3}
          placement_group_bundles: [{CPU: 1}, {CPU: 99}]
          placement_group_strategy: STRICT_PACK
          placement_group_bundle_label_selector: [{zone: a}]
        - {name: InCode, gang_scheduling_config: {gang_size: 1}}
      - name: llm
        args:
          llm_configs:
          - model_loading_config: {model_id: m}
            accelerator_type: L4
            engine_kwargs: {tensor_parallel_size: 2, pipeline_parallel_size: 1, data_parallel_size: 2}
            deployment_config: {ray_actor_options: {num_cpus: 1}}
          - {use_cpu: true, placement_group_config: {bundles: [{CPU: 1}], strategy: PACK}}
          - {placement_group_config: {bundle_per_worker: {TPU: 1}}, accelerator_config: {topology: 1x1}}
    rayClusterConfig: {headGroupSpec: {}}
  status:
    activeServiceStatus:
      rayClusterName: train
      applicationStatuses: {app: {status: DEPLOYING, serveDeploymentStatuses: {Actor: {status: UPDATING}}}}
- kind: RayJob
  metadata: {name: j, namespace: ml}
  spec:
    clusterSelector: {ray.io/cluster: train}
    entrypointNumCpus: 1
    entrypointNumGpus: 1
    entrypointResources: '{"Renderer": 5}'
- kind: RayCluster
  metadata:
    name: train
    namespace: ml
    resourceVersion: "7"
    ownerReferences: [{kind: RayService, name: s}]
    annotations: {ray.io/overwrite-container-cmd: "true"}
  spec:
    enableInTreeAutoscaling: true
    suspend: false
    autoscalerOptions:
      idleTimeoutSeconds: 5
      upscalingMode: Conservative
      resources: {requests: {nvidia.com/gpu: 1}}
    headGroupSpec:
      rayStartParams: {num-cpus: "0.5", labels: x}
      template: {spec: {containers: [{name: ray, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
    workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 1
      maxReplicas: 9
      priority: 1
      idleTimeoutSeconds: 1
      labels: {zone: a}
      scaleStrategy: {workersToDelete: [leaving]}
      rayStartParams: {resources: '"{\"Renderer\": 1, \"A10G\": 1}"'}
      template:
        metadata: {annotations: {scaleplan/price: "2"}}
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                - matchExpressions: [{key: nvidia.com/gpu.product, operator: In, values: [NVIDIA-L4]}]
          containers: [{name: ray, resources: {limits: {cpu: 4, memory: 1Gi, nvidia.com/gpu: 2}}}]
    - groupName: tpu
      replicas: 1
      numOfHosts: 2
      resources: {cpu: "2", Half: "0.5"}
      template:
        metadata: {annotations: {scaleplan/price: "5"}}
        spec:
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu-v4-podslice
            cloud.google.com/gke-tpu-topology: 2x2x2
          containers: [{name: ray, resources: {limits: {google.com/tpu: 4}}}]
- kind: Pod
  metadata:
    name: train-gpu-worker-m5c8z
    namespace: ml
    labels: {ray.io/cluster: train, ray.io/node-type: worker, ray.io/group: gpu}
  spec: {nodeName: n, containers: [{name: ray}]}
  status: {phase: Running, podIP: 10.0.0.1, containerStatuses: [{name: ray, state: {running: {}}}]}
- kind: Pod
  metadata: {name: leaving, deletionTimestamp: x, labels: {ray.io/cluster: train, ray.io/group: gpu}}
- kind: Pod
  metadata: {name: stuck, labels: {ray.io/cluster: train, ray.io/group: gpu}}
  status:
    phase: Pending
    conditions:
    - {type: PodScheduled, reason: Unschedulable, message: m, lastTransitionTime: "2025-03-04T09:12:00Z"}
- kind: Pod
  metadata:
    name: host
    labels: {ray.io/cluster: train, ray.io/group: tpu, ray.io/worker-group-replica-name: r}
  status: {phase: Running, initContainerStatuses: [{state: {waiting: {reason: PodInitializing}}}]}
