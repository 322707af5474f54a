{{/* A role and its binding: cluster-wide, unless `in` names a namespace. */}}
{{- define "tare.grant" }}
{{- $kind := empty .in | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {name: {{ .name }}{{ with .in }}, namespace: {{ quote . }}{{ end }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
{{- range .to }}
  - {kind: ServiceAccount, name: {{ . }}, namespace: {{ quote $.home }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {name: {{ .name }}{{ with .in }}, namespace: {{ quote . }}{{ end }}}
rules:
{{- end }}
{{- $home := .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: tare-agent, namespace: {{ quote $home }}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tare-reporter, namespace: {{ quote $home }}}
{{- include "tare.grant" (dict "name" "tare-agent" "to" (list "tare-agent") "home" $home) }}
  - {apiGroups: [tare.dev], resources: [nodereports], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [nodereports/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
{{- include "tare.grant" (dict "name" "tare-reporter" "to" (list "tare-reporter") "home" $home) }}
  - {apiGroups: [tare.dev], resources: [nodereports], verbs: [list, watch, create, patch]}
  - {apiGroups: [tare.dev], resources: [reservationpolicies], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [reservationpolicies/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch, patch]}
{{- include "tare.grant" (dict "name" "tare-events" "in" "default" "to" (list "tare-agent" "tare-reporter") "home" $home) }}
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- include "tare.grant" (dict "name" "tare-election" "in" $home "to" (list "tare-reporter") "home" $home) }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [tare-reporter], verbs: [get, update, patch]}
{{- range .Values.reporter.namespaces | default (list "") }}
{{- include "tare.grant" (dict "name" "tare-sizing" "in" . "to" (list "tare-reporter") "home" $home) }}
  - {apiGroups: [tare.dev], resources: [workloadsizings], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [workloadsizings/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [statefulsets, deployments, daemonsets], verbs: [get, list, watch, patch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, patch]}
  - {apiGroups: [vald.vdaas.org], resources: [valdreleases, valdoperatorreleases], verbs: [get, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
