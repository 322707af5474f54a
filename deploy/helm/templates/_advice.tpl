{{/* The schemas of what the daemons use, and of what is learned from it. */}}

{{- define "tare.daemons" -}}
description: Everything outside pods. `suggested` is advice for both reservations together.
type: object
properties:
  used: {{ include "tare.resources" . }}
  peak: {{ include "tare.resources" . }}
  suggested: {{ include "tare.resources" . }}
  observedSince: {type: string, format: date-time}
{{- end }}
