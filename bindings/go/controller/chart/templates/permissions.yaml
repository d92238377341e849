apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Name }}}
rules:
- {verbs: [list, watch], apiGroups: [""], resources: [nodes, pods, namespaces, persistentvolumes, persistentvolumeclaims]}
- {verbs: [list, watch], apiGroups: [apps], resources: [daemonsets]}
- {verbs: [list, watch], apiGroups: [policy], resources: [poddisruptionbudgets]}
- {verbs: [list, watch], apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers]}
- {verbs: [list, watch], apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]}
- {verbs: [list, watch], apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io, scheduling.run.ai], resources: [podgroups]}
- {verbs: [list, watch], apiGroups: [karpenter.sh], resources: [nodepools, nodeclaims]}
- {verbs: [list, watch], apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses]}
- {verbs: [list, watch], apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machines]}
- {verbs: [create], apiGroups: [""], resources: [events]}
{{- if or .Values.launch .Values.remove }}
- {verbs: [get], apiGroups: [""], resources: [nodes]}
- {verbs: [get], apiGroups: [cluster.x-k8s.io], resources: [machinedeployments]}
- {verbs: [patch], apiGroups: [cluster.x-k8s.io], resources: [machinedeployments/scale, machines]}
{{- end }}
{{- if .Values.launch }}
- {verbs: [get, create], apiGroups: [karpenter.sh], resources: [nodeclaims]}
{{- end }}
{{- if or .Values.remove .Values.drain }}
- {verbs: [patch], apiGroups: [""], resources: [nodes]}
- {verbs: [delete], apiGroups: [karpenter.sh], resources: [nodeclaims]}
{{- end }}
{{- if .Values.drain }}
- {verbs: [create], apiGroups: [""], resources: [pods/eviction]}
{{- end }}
{{- if .Values.steer }}
- {verbs: [patch], apiGroups: [""], resources: [pods]}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
rules:
- {verbs: [get, update], apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ .Release.Name }}]}
- {verbs: [get, patch], apiGroups: [""], resources: [configmaps], resourceNames: [{{ .Release.Name }}-state]}
{{- range list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  name: {{ $.Release.Name }}
  {{- if eq . "Role" }}
  namespace: {{ $.Release.Namespace }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ . }}, name: {{ $.Release.Name }}}
subjects: [{kind: ServiceAccount, name: {{ $.Release.Name }}, namespace: {{ $.Release.Namespace }}}]
{{- end }}
