{{/* The schemas of what the daemons use, and of what is learned from it. */}}

{{- define "tare.daemons" -}}
description: Everything outside pods. `suggested` is advice for both reservations together, from this node alone.
type: object
properties:
  used: {{ include "tare.resources" . }}
  peak: {{ include "tare.resources" . }}
  suggested: {{ include "tare.resources" . }}
  observedSince: {type: string, format: date-time}
  services:
    description: The largest users of memory, CPU and PIDs outside pods, the largest user of memory first.
    type: array
    maxItems: 16
    items:
      type: object
      properties:
        name: {type: string, maxLength: 256}
        cpuMillis: {type: integer}
        memoryBytes: {type: integer}
        pids: {type: integer}
  memoryPressurePercent:
    description: The share of the last minute in which all of the kubelet's slice that had work waited for memory.
    type: integer
  majorFaultsPerSecond: {description: Outside pods in the last minute., type: integer}
  history: {{- include "tare.history" . | nindent 4 }}
{{- end }}

{{- define "tare.history" -}}
description: 14 days of the daemons' use. An entry is one day in UTC, and one range of pod counts.
type: array
maxItems: 128
items:
  type: object
  properties:
    date: {type: string, maxLength: 10}
    pods: {type: integer}
    seconds: {type: integer}
    used: {{ include "tare.resources" . }}
    kube: {{ include "tare.resources" . }}
    peakCpuMillis: {type: integer}
    lastingMemoryBytes: {type: integer}
{{- end }}

{{- define "tare.adaptive" -}}
description: Learn the rules for CPU, memory and PIDs from what the nodes' daemons use.
type: object
properties:
  mode:
    description: Recommend, the default, only writes status. Apply makes each accepted recommendation a revision.
    type: string
    enum: [Recommend, Apply]
  minHistory:
    {{- include "tare.duration" . | fromYaml | toYaml | nindent 4 }}
    description: The history that it takes to lower a value. The default is 7d.
    x-kubernetes-validations:
      # CEL's durations have no days, so the days are read as hours, 24 times over.
      - rule: >-
          (self.contains('d')
          ? 24 * duration(self.split('d')[0] + 'h').getSeconds() + duration(self.split('d')[1] + '0s').getSeconds()
          : duration(self).getSeconds()) <= 336 * 3600
        message: must be at most 14d (336h), which is all the history that is kept
  headroomPercent: {description: Added to the daemons' use. The default is 25., type: integer, minimum: 0, maximum: 400}
  exclude:
    description: Days in UTC whose history does not count, each as 2026-03-01 or 2026-03-01..2026-03-04.
    type: array
    maxItems: 32
    items: {type: string, maxLength: 22, pattern: '^[0-9]{4}-[0-9]{2}-[0-9]{2}([.][.][0-9]{4}-[0-9]{2}-[0-9]{2})?$'}
  {{- range $resource, $unit := dict "cpu" "cpu" "memory" "bytes" "pids" "count" }}
  {{ $resource }}:
    description: Bounds on both reservations together.
    type: object
    properties:
      min: {{ include "tare.amountOrPercent" $unit }}
      max: {{ include "tare.amountOrPercent" $unit }}
  {{- end }}
{{- end }}

{{- define "tare.recommendation" -}}
description: What an adaptive policy has learned.
type: object
properties:
  reason: {type: string}
  message: {type: string}
  historySeconds: {type: integer}
  nodes: {type: integer}
  reportingNodes: {type: integer}
  fit: {{ include "tare.free" . }}
  rules: {{ include "tare.free" . }}
  applied: {{ include "tare.free" . }}
  largestNode: {{ include "tare.free" . }}
  specRules: {{ include "tare.free" . }}
  mostPods: {type: integer}
  groups: {type: array, items: {{ include "tare.free" . }}}
  warnings: {type: array, items: {{ include "tare.free" . }}}
  setAside: {type: array, items: {type: string}}
  history: {{- include "tare.keptHistory" . | nindent 4 }}
{{- end }}

{{- define "tare.keptHistory" -}}
description: A few summaries of each day of the daemons' use, kept for when their nodes have gone.
type: array
items:
  type: object
  properties:
    node: {type: string}
    instanceType: {type: string}
    pool: {type: string}
    capacity: {{ include "tare.resources" . }}
    maxPods: {type: integer}
    observedSince: {type: string, format: date-time}
    history: {{- include "tare.history" . | nindent 6 }}
{{- end }}
