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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tare-reporter}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - name: by-the-reporter
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:tare-reporter"
  validations:
    - expression: >-
        object.spec.?taints.orValue([]) ==
          oldObject.spec.?taints.orValue([]).filter(t, t.key != "startup-taint.cluster-autoscaler.kubernetes.io/tare")
        {{- range list "metadata.?labels" "metadata.?annotations" "metadata.?ownerReferences" "metadata.?finalizers" "spec.?unschedulable" "spec.?podCIDRs" "spec.?providerID" "spec.?externalID" "spec.?configSource" }}
        && object.{{ . }} == oldObject.{{ . }}
        {{- end }}
      message: the reporter may only remove Tare's startup taint from a Node
      reason: Forbidden
{{- range list "tare-agent" "tare-reporter" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: {{ . }}}
spec: {policyName: {{ . }}, validationActions: [Deny]}
{{- end }}
