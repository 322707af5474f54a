{{- define "tare.labels" -}}
app.kubernetes.io/name: tare
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The parts of a pod that both programs share. Each takes the values, the program's own part of them, and its name. */}}
{{- define "tare.podMetadata" -}}
labels: {{- include "tare.labels" .name | nindent 2 }}
{{- with .own.podLabels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with .own.podAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "tare.pod" -}}
enableServiceLinks: false
priorityClassName: {{ .own.priorityClassName | quote }}
nodeSelector: {{- toYaml .own.nodeSelector | nindent 2 }}
tolerations: {{- toYaml .own.tolerations | nindent 2 }}
{{- with .all.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
  - name: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "tare.container" -}}
{{- $image := .all.image -}}
image: {{ printf "%s:%s%s" $image.repository $image.tag (empty $image.digest | ternary "" (print "@" $image.digest)) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{- toYaml .own.resources | nindent 2 }}
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 30
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  timeoutSeconds: 5
args:
  - --log-level={{ .all.log.level }}
  - --log-format={{ .all.log.format }}
{{- range .own.extraArgs }}
  - {{ quote . }}
{{- end }}
{{- end }}

{{/* An affinity that also excludes Fargate and virtual nodes. Terms are alternatives, so each must exclude them. */}}
{{- define "tare.onMachinesOnly" -}}
{{- $machines := list
      (dict "key" "eks.amazonaws.com/compute-type" "operator" "NotIn" "values" (list "fargate"))
      (dict "key" "type" "operator" "NotIn" "values" (list "virtual-kubelet")) }}
{{- $affinity := default dict . | deepCopy }}
{{- $nodes := $affinity.nodeAffinity | default dict }}
{{- $terms := ($nodes.requiredDuringSchedulingIgnoredDuringExecution).nodeSelectorTerms | default (list dict) }}
{{- range $terms }}
{{- $_ := set . "matchExpressions" (concat (.matchExpressions | default list) $machines) }}
{{- end }}
{{- $_ := set $nodes "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" $terms) }}
{{- set $affinity "nodeAffinity" $nodes | toYaml }}
{{- end }}
