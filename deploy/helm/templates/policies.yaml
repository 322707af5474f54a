{{- range $name, $spec := .Values.policies }}
---
apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata: {name: {{ quote $name }}}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
