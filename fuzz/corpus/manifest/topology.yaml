# Spread, affinity and volumes. The tests of damage and of failed allocations read it too.
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {karpenter.sh/nodepool: pool, topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: 8}}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {karpenter.sh/nodepool: pool, topology.kubernetes.io/zone: b}}
status: {allocatable: {cpu: 8}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: a1}
spec: {drivers: [{name: disk, allocatable: {count: 2}}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: default, labels: {team: shop}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: disk
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: topology.gke.io/zone, values: [a, b]}]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: old, labels: {topology.kubernetes.io/zone: a__b}}
spec: {csi: {driver: disk}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-db-1}
spec: {volumeName: old, accessModes: [ReadWriteOncePod]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: logs, annotations: {volume.kubernetes.io/selected-node: a1}}
---
apiVersion: v1
kind: Pod
metadata: {name: cache, labels: {app: cache}}
spec:
  nodeName: a1
  volumes: [{name: logs, persistentVolumeClaim: {claimName: logs}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}
        namespaceSelector: {matchLabels: {team: shop}}
        mismatchLabelKeys: [app]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  ordinals: {start: 1}
  volumeClaimTemplates: [{metadata: {name: data}}]
  template:
    metadata: {labels: {app: db}}
    spec:
      topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 2
        minDomains: 2
        nodeTaintsPolicy: Honor
        labelSelector: {matchLabels: {app: db}}
        matchLabelKeys: [controller-revision-hash]
---
apiVersion: batch/v1
kind: Job
metadata: {name: index}
spec:
  template:
    spec:
      volumes:
      - name: scratch
        ephemeral: {volumeClaimTemplate: {spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}, namespaces: [default]}
---
apiVersion: v1
kind: Pod
metadata: {name: held}
spec: {volumes: [{name: gone, persistentVolumeClaim: {claimName: gone}}]}
