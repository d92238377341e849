# One of each kind of workload, autoscaler and claim. The tests of damage and of failed allocations
# read it too.
apiVersion: v1
kind: Node
metadata: {name: gpu, labels: {karpenter.sh/nodepool: gpu, zone: a}}
status: {allocatable: {cpu: 64, memory: 256Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1-a
  labels: {pod-template-hash: "1"}
  ownerReferences: [{kind: ReplicaSet, name: web-1, controller: true}]
spec:
  nodeName: gpu
  containers: [{name: main, image: "web:1"}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: large}]
status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: held}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  strategy: {rollingUpdate: {maxSurge: 50%}}
  template:
    spec:
      containers: [{name: main, image: "web:2"}]
      resourceClaims: [{name: gpu, resourceClaimName: shared}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 4}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: absent}
spec: {scaleTargetRef: {name: absent}, maxReplicaCount: 4}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec: {extendedResourceName: nvidia.com/gpu, selectors: [{cel: {expression: device.driver == 'gpu'}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu}
spec:
  driver: gpu
  nodeName: gpu
  pool: {name: gpu, generation: 1}
  devices: [{name: a, attributes: {model: {string: A100}}, capacity: {memory: {value: 40Gi}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: large}
spec:
  spec:
    devices:
      requests:
      - firstAvailable:
        - deviceClassName: gpu
          selectors:
          - cel:
              expression: >-
                device.attributes['gpu'].model.lowerAscii().matches('^a.*0$') &&
                device.capacity['gpu'].memory.compareTo(quantity('16Gi')) > 0
        - {deviceClassName: other, count: 2}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: held}
spec: {devices: {requests: [{exactly: {deviceClassName: gpu}}]}}
status: {allocation: {devices: {results: [{driver: gpu, pool: gpu, device: a}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: shared}
spec: {devices: {requests: [{exactly: {deviceClassName: gpu, allocationMode: All}}]}}
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: llm, annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: zone}}
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    workerTemplate: {spec: {containers: [], resourceClaims: [{name: gpu, resourceClaimTemplateName: large}]}}
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: slices}
spec:
  replicatedJobs:
  - name: workers
    replicas: 2
    template:
      spec:
        parallelism: 2
        template:
          metadata:
            annotations: {kueue.x-k8s.io/podset-slice-required-topology: zone, kueue.x-k8s.io/podset-slice-size: "3"}
          spec: {containers: []}
---
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata: {name: wrapped}
spec:
  components:
  - template:
      apiVersion: kubeflow.org/v1
      kind: PyTorchJob
      metadata: {name: tune}
      spec:
        elasticPolicy: {minReplicas: 2}
        pytorchReplicaSpecs: {Worker: {replicas: 3, template: {spec: {containers: []}}}}
---
apiVersion: disaggregatedset.x-k8s.io/v1
kind: DisaggregatedSet
metadata: {name: serve}
spec: {roles: [{name: decode, spec: {leaderWorkerTemplate: {workerTemplate: {spec: {containers: []}}}}}]}
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: ring}
spec: {runPolicy: {suspend: true}, mpiReplicaSpecs: {Worker: {template: {spec: {containers: []}}}}}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: torch}
spec: {mlPolicy: {numNodes: 2}, template: {spec: {replicatedJobs: [{name: node}]}}}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: train}
spec: {runtimeRef: {name: torch}, trainer: {resourcesPerNode: {limits: {cpu: 2}}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: tasks}
spec: {tasks: [{name: a, replicas: 3, minAvailable: 2, template: {spec: {containers: []}}}]}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: etl}
spec: {driver: {memory: 1g}, executor: {instances: 2, cores: 2, gpu: {name: nvidia.com/gpu, quantity: 1}}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: group}
spec: {minMember: 2}
---
apiVersion: scheduling.k8s.io/v1alpha1
kind: Workload
metadata: {name: work}
spec: {podGroups: [{name: a, policy: {gang: {minCount: 2}}}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: queued}
spec: {suspend: true, completions: 3, template: {spec: {workloadRef: {name: work, podGroup: a}}}}
status: {failedIndexes: 0-1}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: queued}
template: {spec: {containers: []}}
---
apiVersion: autoscaling.x-k8s.io/v1
kind: ProvisioningRequest
metadata: {name: queued}
spec: {podSets: [{count: 1, podTemplateRef: {name: queued}}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {jobTemplate: {spec: {template: {spec: {containers: []}}}}}
---
apiVersion: agents.x-k8s.io/v1alpha1
kind: Sandbox
metadata: {name: box}
spec: {podTemplate: {metadata: {annotations: {scheduling.k8s.io/group-name: group}}, spec: {containers: []}}}
---
apiVersion: example.org/v1
kind: Database
metadata: {name: db, uid: "1"}
spec: {resources: {requests: {cpu: 1}}}
