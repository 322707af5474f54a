{{- define "tare.labels" -}}
app.kubernetes.io/name: tare
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The parts of a pod that both programs share. Takes the values, and the program's own part of them. */}}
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
image: {{ printf "%s:%s" .all.image.repository .all.image.tag | quote }}
imagePullPolicy: {{ .all.image.pullPolicy }}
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
