# These are made here because a right to create cannot be limited to one name.
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-state, namespace: {{ .Release.Namespace }}}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
