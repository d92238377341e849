{{- if and .Values.drain (not .Values.launch) }}
{{- fail "drain needs launch, since drained work may need a new node" }}
{{- end }}
{{- $policy := merge (deepCopy .Values.policy) (dict "scheduler" (ternary "follows" "blind" .Values.steer)) }}
{{- if .Values.drain }}
{{- $policy = merge $policy (dict "consolidate" .Values.consolidate) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-files, namespace: {{ .Release.Namespace }}}
data:
  chart-policy.json: {{ dict "policy" $policy | toJson | quote }}
  {{- range $name, $text := .Values.files }}
  {{ quote $name }}: {{ toJson $text }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: scaleplan, app.kubernetes.io/instance: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: scaleplan, app.kubernetes.io/instance: {{ .Release.Name }}}
      # It must not drain the Node that it runs on.
      annotations: {{ merge (dict "cluster-autoscaler.kubernetes.io/safe-to-evict" "false") .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: files, configMap: {name: {{ .Release.Name }}-files}}]
      containers:
      - name: controller
        image: {{ required "set image to the controller's image; docs/install.md says how to build it" .Values.image | quote }}
        args:
        - -namespace={{ .Release.Namespace }}
        - -name={{ .Release.Name }}
        - -metrics=:8080
        - -probes=:8081
        {{- range list "launch" "remove" "drain" "steer" }}
        {{- if get $.Values . }}
        - -{{ . }}
        {{- end }}
        {{- end }}
        {{- range .Values.args }}
        - {{ quote . }}
        {{- end }}
        - /etc/scaleplan/chart-policy.json
        {{- range $name, $_ := .Values.files }}
        - {{ printf "/etc/scaleplan/%s" $name | quote }}
        {{- end }}
        ports: [{name: metrics, containerPort: 8080}, {name: probes, containerPort: 8081}]
        livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5}
        readinessProbe: {httpGet: {path: /readyz, port: probes}, timeoutSeconds: 5}
        resources: {{ toJson .Values.resources }}
        volumeMounts: [{name: files, mountPath: /etc/scaleplan, readOnly: true}]
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
