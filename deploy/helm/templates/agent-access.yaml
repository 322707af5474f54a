{{- $home := .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: tare-agent, namespace: {{ quote $home }}}
{{- include "tare.grant" (dict "name" "tare-agent" "to" (list "tare-agent") "home" $home) }}
  - {apiGroups: [tare.dev], resources: [nodereports], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [nodereports/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tare-agent}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [tare.dev], apiVersions: ["*"], operations: [UPDATE], resources: [nodereports/status]}
  matchConditions:
    - name: by-the-agent
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:tare-agent"
  validations:
    - expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]) == [request.name]
      message: an agent may write only the report of the node that it runs on
      reason: Forbidden
{{- include "tare.admissionBinding" "tare-agent" }}
