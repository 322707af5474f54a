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

{{- define "tare.admissionBinding" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: {{ . }}}
spec: {policyName: {{ . }}, validationActions: [Deny]}
{{- end }}
