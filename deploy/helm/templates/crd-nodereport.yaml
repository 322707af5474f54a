{{- define "tare.accounts" -}}
type: object
properties:
  policy: {type: string}
  {{- range list "capacity" "kubeReserved" "systemReserved" "evictionHard" "hugePages" "allocatable" }}
  {{ . }}: {{ include "tare.resources" . }}
  {{- end }}
{{- end -}}

{{ include "tare.crd" "nodereports" }}
spec:
  group: tare.dev
  scope: Cluster
  names: {kind: NodeReport, plural: nodereports, singular: nodereport, categories: [tare]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Policy, type: string, jsonPath: .spec.policy.name}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Reason, type: string, jsonPath: .status.reason}
        - {name: Reported, type: date, jsonPath: .status.reportedAt}
        - {name: Revision, type: string, jsonPath: .status.appliedRevision, priority: 1}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: One node against its policy. The reporter writes the spec, and the node's agent the status.
          type: object
          properties:
            spec:
              type: object
              properties:
                nodeUID: {type: string}
                policy:
                  type: object
                  properties:
                    name: {type: string}
                    revision: {type: string}
                    values: {{ include "tare.free" . }}
                    late:
                      description: The node was past its start when it came under this policy, so it is not a new node.
                      type: boolean
                leave:
                  description: Leave to change, once.
                  type: object
                  properties: {nodeUID: {type: string}, revision: {type: string}, attempt: {type: integer}}
                measure:
                  type: array
                  items:
                    type: object
                    properties: {workload: {type: string}, namespace: {type: string}, selector: {{ include "tare.free" . }}}
            status:
              type: object
              properties:
                nodeUID: {type: string, maxLength: 64}
                state: {type: string, enum: [InSync, Pending, Applying, Blocked, Failed, Drifted]}
                reason: {type: string, maxLength: 64}
                message: {type: string, maxLength: 4096}
                observedRevision: {type: string, maxLength: 64}
                appliedRevision: {type: string, maxLength: 64}
                attempt: {type: integer}
                reportedAt: {type: string, format: date-time}
                capacity: {{ include "tare.resources" . }}
                allocatable: {{ include "tare.resources" . }}
                daemonSetRequests: {{ include "tare.resources" . }}
                current: {{- include "tare.accounts" . | nindent 18 }}
                planned: {{- include "tare.accounts" . | nindent 18 }}
                daemons:
                  description: Everything outside pods. `suggested` is advice for both reservations together.
                  type: object
                  properties:
                    used: {{ include "tare.resources" . }}
                    peak: {{ include "tare.resources" . }}
                    suggested: {{ include "tare.resources" . }}
                    observedSince: {type: string, format: date-time}
                workloads:
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    properties:
                      name: {type: string, maxLength: 1024}
                      pods: {type: integer}
                      memoryBytes: {type: integer}
                      largestPodBytes: {type: integer}
                      growthBytesPerSecond: {type: integer}
