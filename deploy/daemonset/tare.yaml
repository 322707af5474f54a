# Generated from deploy/helm by `make generate`. Do not edit.
---
# Source: tare/templates/quota.yaml
# GKE admits a pod of a critical priority class only where a quota names that class.
apiVersion: v1
kind: ResourceQuota
metadata: {name: tare-critical-pods, namespace: "tare-system"}
spec:
  hard: {pods: 1M}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: ["system-node-critical","system-cluster-critical"]}
---
# Source: tare/templates/agent-access.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: tare-agent, namespace: "tare-system"}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: tare-reporter, namespace: "tare-system"}
---
# Source: tare/templates/crd-nodereport.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodereports.tare.dev
  annotations:
    # Deleting a CRD would delete every policy and sizing with it.
    helm.sh/resource-policy: keep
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
        - {name: Restart-Safe, type: boolean, jsonPath: .status.restart.safe}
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
                    values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    late:
                      description: The node was past its start when it came under this policy, so it is not a new node.
                      type: boolean
                    protect: {type: object, properties: {mode: {type: string}}}
                    rollout:
                      description: The policy's rollout settings that the agent acts on. What is absent is off.
                      type: object
                      properties:
                        acceptPendingEdits: {type: boolean}
                        cordon: {type: string}
                        minReadySeconds: {type: integer}
                        drain:
                          type: object
                          properties: {when: {type: string}, timeoutSeconds: {type: integer}, deleteEmptyDirData: {type: boolean}}
                leave:
                  description: The grant, which lets the agent change the node once. One with no revision is only to be returned.
                  type: object
                  properties:
                    nodeUID: {type: string}
                    revision: {type: string}
                    attempt: {type: integer}
                    whileTainted:
                      description: The grant takes no place in the budget, so it holds only under the startup taint.
                      type: boolean
                measure:
                  type: array
                  items:
                    type: object
                    properties:
                      workload: {type: string}
                      namespace: {type: string}
                      selector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      forbidsRestart:
                        description: Their sizing forbids a restart, so no drain takes these pods.
                        type: boolean
            status:
              type: object
              properties:
                nodeUID: {type: string, maxLength: 64}
                state: {type: string, enum: [InSync, Pending, Applying, Blocked, Failed, Drifted, NoPolicy]}
                reason: {type: string, maxLength: 64}
                message: {type: string, maxLength: 4096}
                observedRevision: {type: string, maxLength: 64}
                appliedRevision: {type: string, maxLength: 64}
                attempt: {type: integer}
                loadedDigest:
                  description: An observing agent's note of what the kubelet loaded, for the next agent on the node.
                  type: string
                  maxLength: 64
                reportedAt: {type: string, format: date-time}
                observing:
                  description: The agent runs with --observe-only, and changes nothing.
                  type: boolean
                restart:
                  description: Whether the node and its pods would survive a restart of the kubelet now.
                  type: object
                  properties:
                    safe: {type: boolean}
                    findings:
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          reason: {type: string, maxLength: 64}
                          message: {type: string, maxLength: 1024}
                          pods: {type: array, maxItems: 32, items: {type: string, maxLength: 320}}
                drain:
                  description: The pods that the agent asks the reporter to evict, while it holds a grant.
                  type: object
                  properties:
                    pods:
                      type: array
                      maxItems: 1024
                      items:
                        type: object
                        properties:
                          namespace: {type: string, maxLength: 63}
                          name: {type: string, maxLength: 253}
                          uid: {type: string, maxLength: 64}
                protection:
                  description: Present while the daemons use more memory than is reserved.
                  type: object
                  properties:
                    state: {type: string, enum: [Observing, Enforcing]}
                    withheldBytes: {description: How far the pods' memory limit is below the kubelet's., type: integer}
                    message: {description: "Why the agent does not enforce, or cannot.", type: string, maxLength: 1024}
                capacity: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                allocatable: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                daemonSetRequests: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                current:
                  type: object
                  properties:
                    policy: {type: string}
                    capacity: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    kubeReserved: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    systemReserved: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    evictionHard: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    hugePages: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    allocatable: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                planned:
                  type: object
                  properties:
                    policy: {type: string}
                    capacity: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    kubeReserved: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    systemReserved: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    evictionHard: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    hugePages: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    allocatable: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                daemons:
                  description: Everything outside pods. `suggested` is advice for both reservations together, from this node alone.
                  type: object
                  properties:
                    used: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    peak: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                    suggested: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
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
                    history:
                      description: 14 days of the daemons' use. An entry is one day in UTC, and one range of pod counts.
                      type: array
                      maxItems: 128
                      items:
                        type: object
                        properties:
                          date: {type: string, maxLength: 10}
                          pods: {type: integer}
                          seconds: {type: integer}
                          used: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                          kube: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                          peakCpuMillis: {type: integer}
                          lastingMemoryBytes: {type: integer}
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
                      slowestBytesPerSecond: {type: integer}
                      fastestBytesPerSecond: {type: integer}
                      horizonSeconds: {type: integer}
---
# Source: tare/templates/crd-reservationpolicy.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reservationpolicies.tare.dev
  annotations:
    # Deleting a CRD would delete every policy and sizing with it.
    helm.sh/resource-policy: keep
spec:
  group: tare.dev
  scope: Cluster
  names: {kind: ReservationPolicy, plural: reservationpolicies, singular: reservationpolicy, categories: [tare]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Preset, type: string, jsonPath: .spec.preset}
        - {name: Mode, type: string, jsonPath: .spec.rollout.mode}
        - {name: Nodes, type: integer, jsonPath: .status.nodes.total}
        - {name: InSync, type: integer, jsonPath: .status.nodes.inSync}
        - {name: Pending, type: integer, jsonPath: .status.nodes.pending}
        - {name: Blocked, type: integer, jsonPath: .status.nodes.blocked}
        - {name: Failed, type: integer, jsonPath: .status.nodes.failed}
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Revision, type: string, jsonPath: .status.revision, priority: 1}
        - {name: Adaptive, type: string, jsonPath: .status.recommendation.reason, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: What the selected nodes reserve for their daemons, and how a change reaches them.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: >-
                    has(self.preset) || has(self.cpu) || has(self.memory) || has(self.pids) || has(self.storage) || has(self.maxPods) ||
                    has(self.kubeReserved) || has(self.systemReserved) || has(self.evictionHard) ||
                    self.rollout.mode == "Restore"
                  message: sets nothing; name a preset, a rule or a fixed value
              properties:
                nodeSelector:
                  description: A label selector. Absent means every node.
                  type: object
                  properties:
                    matchLabels: {type: object, additionalProperties: {type: string}}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values: {type: array, items: {type: string}}
                priority:
                  description: The highest wins a node. A tie changes nothing and is reported.
                  type: integer
                  minimum: -1000000000
                  maximum: 1000000000
                preset:
                  description: A vendor's rules to start from; see `tare policies`.
                  type: string
                  enum: [ack, ack-legacy, aks, aks-hardened, aks-legacy, eks, gke, gke-1.37, openshift, openshift-4.21, vke]
                cpu:
                  description: base + perPod x maxPods + the tiers, then the bounds, the split and the rounding. Replaces the preset's rule.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.base) || has(self.perPod) || has(self.percent) || has(self.tiers)
                      message: needs at least one of base, perPod, percent and tiers
                    - rule: "!(has(self.percent) && has(self.tiers))"
                      message: percent cannot stand beside tiers; make it the last tier
                    - rule: "!has(self.tiers) || (!has(self.tiers[size(self.tiers) - 1].upTo) && self.tiers.exists_one(t, !has(t.upTo)))"
                      message: the last tier, and only the last, must be open-ended
                    - rule: "!has(self.tiers) || size(self.tiers) < 3 || (type(self.tiers[0].upTo) == int ? double(self.tiers[0].upTo) : quantity(self.tiers[0].upTo).asApproximateFloat()) < (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 4 || (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat()) < (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 5 || (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat()) < (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 6 || (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat()) < (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 7 || (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat()) < (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 8 || (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat()) < (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 9 || (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat()) < (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 10 || (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat()) < (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 11 || (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat()) < (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 12 || (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat()) < (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 13 || (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat()) < (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 14 || (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat()) < (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 15 || (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat()) < (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 16 || (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat()) < (type(self.tiers[14].upTo) == int ? double(self.tiers[14].upTo) : quantity(self.tiers[14].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                  properties:
                    base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                    perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                    percent: {type: number, minimum: 0, maximum: 100}
                    tiers:
                      description: Marginal rates, from small to large. The last has no upTo.
                      type: array
                      minItems: 1
                      maxItems: 16
                      items:
                        type: object
                        required: [percent]
                        properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    min: {x-kubernetes-preserve-unknown-fields: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    max: {x-kubernetes-preserve-unknown-fields: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    caps:
                      description: More upper bounds, each a sum like the rule's own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    floors:
                      description: Lower bounds that apply after max and caps. Each is a sum like the rule's own, under caps of its own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}, percent: {type: number, minimum: 0, maximum: 100}}
                          caps:
                            type: array
                            maxItems: 16
                            items:
                              type: object
                              properties:
                                base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                                perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                                percent: {type: number, minimum: 0, maximum: 100}
                                tiers:
                                  description: Marginal rates, from small to large. The last has no upTo.
                                  type: array
                                  minItems: 1
                                  maxItems: 16
                                  items:
                                    type: object
                                    required: [percent]
                                    properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    manyPods:
                      description: An extra amount on nodes whose maxPods is above a count.
                      type: object
                      required: [above, add]
                      properties: {above: {type: integer, minimum: 0, maximum: 1000000}, add: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}}
                    smallMachine:
                      description: A fixed result on machines up to a size.
                      type: object
                      required: [upTo, reserve]
                      properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}, reserve: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}}
                    round:
                      description: Units for the machine's total, for each tier's amount, and for each side's share.
                      type: object
                      properties:
                        total: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                        tiers: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                        to: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                        mode: {type: string, enum: [Down, Nearest]}
                    split:
                      description: The percentage of a rule's result that each side gets. Default half each, or the preset's.
                      type: object
                      required: [kube, system]
                      properties: {kube: {type: number, minimum: 0, maximum: 100}, system: {type: number, minimum: 0, maximum: 100}}
                      x-kubernetes-validations:
                        - {rule: self.kube + self.system > 99.9999999 && self.kube + self.system < 100.0000001, message: must add up to 100}
                memory:
                  description: base + perPod x maxPods + the tiers, then the bounds, the split and the rounding. Replaces the preset's rule.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.base) || has(self.perPod) || has(self.percent) || has(self.tiers)
                      message: needs at least one of base, perPod, percent and tiers
                    - rule: "!(has(self.percent) && has(self.tiers))"
                      message: percent cannot stand beside tiers; make it the last tier
                    - rule: "!has(self.tiers) || (!has(self.tiers[size(self.tiers) - 1].upTo) && self.tiers.exists_one(t, !has(t.upTo)))"
                      message: the last tier, and only the last, must be open-ended
                    - rule: "!has(self.tiers) || size(self.tiers) < 3 || (type(self.tiers[0].upTo) == int ? double(self.tiers[0].upTo) : quantity(self.tiers[0].upTo).asApproximateFloat()) < (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 4 || (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat()) < (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 5 || (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat()) < (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 6 || (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat()) < (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 7 || (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat()) < (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 8 || (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat()) < (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 9 || (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat()) < (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 10 || (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat()) < (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 11 || (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat()) < (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 12 || (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat()) < (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 13 || (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat()) < (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 14 || (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat()) < (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 15 || (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat()) < (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 16 || (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat()) < (type(self.tiers[14].upTo) == int ? double(self.tiers[14].upTo) : quantity(self.tiers[14].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                  properties:
                    base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                    perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                    percent: {type: number, minimum: 0, maximum: 100}
                    tiers:
                      description: Marginal rates, from small to large. The last has no upTo.
                      type: array
                      minItems: 1
                      maxItems: 16
                      items:
                        type: object
                        required: [percent]
                        properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    min: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    max: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    caps:
                      description: More upper bounds, each a sum like the rule's own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    floors:
                      description: Lower bounds that apply after max and caps. Each is a sum like the rule's own, under caps of its own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                          caps:
                            type: array
                            maxItems: 16
                            items:
                              type: object
                              properties:
                                base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                                perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                                percent: {type: number, minimum: 0, maximum: 100}
                                tiers:
                                  description: Marginal rates, from small to large. The last has no upTo.
                                  type: array
                                  minItems: 1
                                  maxItems: 16
                                  items:
                                    type: object
                                    required: [percent]
                                    properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    manyPods:
                      description: An extra amount on nodes whose maxPods is above a count.
                      type: object
                      required: [above, add]
                      properties: {above: {type: integer, minimum: 0, maximum: 1000000}, add: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}}
                    smallMachine:
                      description: A fixed result on machines up to a size.
                      type: object
                      required: [upTo, reserve]
                      properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, reserve: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}}
                    round:
                      description: Units for the machine's total, for each tier's amount, and for each side's share.
                      type: object
                      properties:
                        total: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                        tiers: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                        to: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                        mode: {type: string, enum: [Down, Nearest]}
                    split:
                      description: The percentage of a rule's result that each side gets. Default half each, or the preset's.
                      type: object
                      required: [kube, system]
                      properties: {kube: {type: number, minimum: 0, maximum: 100}, system: {type: number, minimum: 0, maximum: 100}}
                      x-kubernetes-validations:
                        - {rule: self.kube + self.system > 99.9999999 && self.kube + self.system < 100.0000001, message: must add up to 100}
                pids:
                  description: base + perPod x maxPods + the tiers, then the bounds, the split and the rounding. Replaces the preset's rule.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.base) || has(self.perPod) || has(self.percent) || has(self.tiers)
                      message: needs at least one of base, perPod, percent and tiers
                    - rule: "!(has(self.percent) && has(self.tiers))"
                      message: percent cannot stand beside tiers; make it the last tier
                    - rule: "!has(self.tiers) || (!has(self.tiers[size(self.tiers) - 1].upTo) && self.tiers.exists_one(t, !has(t.upTo)))"
                      message: the last tier, and only the last, must be open-ended
                    - rule: "!has(self.tiers) || size(self.tiers) < 3 || (type(self.tiers[0].upTo) == int ? double(self.tiers[0].upTo) : quantity(self.tiers[0].upTo).asApproximateFloat()) < (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 4 || (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat()) < (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 5 || (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat()) < (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 6 || (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat()) < (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 7 || (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat()) < (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 8 || (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat()) < (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 9 || (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat()) < (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 10 || (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat()) < (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 11 || (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat()) < (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 12 || (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat()) < (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 13 || (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat()) < (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 14 || (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat()) < (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 15 || (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat()) < (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 16 || (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat()) < (type(self.tiers[14].upTo) == int ? double(self.tiers[14].upTo) : quantity(self.tiers[14].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                  properties:
                    base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                    perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                    percent: {type: number, minimum: 0, maximum: 100}
                    tiers:
                      description: Marginal rates, from small to large. The last has no upTo.
                      type: array
                      minItems: 1
                      maxItems: 16
                      items:
                        type: object
                        required: [percent]
                        properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    min: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    max: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    caps:
                      description: More upper bounds, each a sum like the rule's own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    floors:
                      description: Lower bounds that apply after max and caps. Each is a sum like the rule's own, under caps of its own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}, percent: {type: number, minimum: 0, maximum: 100}}
                          caps:
                            type: array
                            maxItems: 16
                            items:
                              type: object
                              properties:
                                base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                                perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                                percent: {type: number, minimum: 0, maximum: 100}
                                tiers:
                                  description: Marginal rates, from small to large. The last has no upTo.
                                  type: array
                                  minItems: 1
                                  maxItems: 16
                                  items:
                                    type: object
                                    required: [percent]
                                    properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    manyPods:
                      description: An extra amount on nodes whose maxPods is above a count.
                      type: object
                      required: [above, add]
                      properties: {above: {type: integer, minimum: 0, maximum: 1000000}, add: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}}
                    smallMachine:
                      description: A fixed result on machines up to a size.
                      type: object
                      required: [upTo, reserve]
                      properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}, reserve: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}}
                    round:
                      description: Units for the machine's total, for each tier's amount, and for each side's share.
                      type: object
                      properties:
                        total: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                        tiers: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                        to: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM])$'}
                        mode: {type: string, enum: [Down, Nearest]}
                    split:
                      description: The percentage of a rule's result that each side gets. Default half each, or the preset's.
                      type: object
                      required: [kube, system]
                      properties: {kube: {type: number, minimum: 0, maximum: 100}, system: {type: number, minimum: 0, maximum: 100}}
                      x-kubernetes-validations:
                        - {rule: self.kube + self.system > 99.9999999 && self.kube + self.system < 100.0000001, message: must add up to 100}
                storage:
                  description: base + perPod x maxPods + the tiers, then the bounds, the split and the rounding. Replaces the preset's rule.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.base) || has(self.perPod) || has(self.percent) || has(self.tiers)
                      message: needs at least one of base, perPod, percent and tiers
                    - rule: "!(has(self.percent) && has(self.tiers))"
                      message: percent cannot stand beside tiers; make it the last tier
                    - rule: "!has(self.tiers) || (!has(self.tiers[size(self.tiers) - 1].upTo) && self.tiers.exists_one(t, !has(t.upTo)))"
                      message: the last tier, and only the last, must be open-ended
                    - rule: "!has(self.tiers) || size(self.tiers) < 3 || (type(self.tiers[0].upTo) == int ? double(self.tiers[0].upTo) : quantity(self.tiers[0].upTo).asApproximateFloat()) < (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 4 || (type(self.tiers[1].upTo) == int ? double(self.tiers[1].upTo) : quantity(self.tiers[1].upTo).asApproximateFloat()) < (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 5 || (type(self.tiers[2].upTo) == int ? double(self.tiers[2].upTo) : quantity(self.tiers[2].upTo).asApproximateFloat()) < (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 6 || (type(self.tiers[3].upTo) == int ? double(self.tiers[3].upTo) : quantity(self.tiers[3].upTo).asApproximateFloat()) < (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 7 || (type(self.tiers[4].upTo) == int ? double(self.tiers[4].upTo) : quantity(self.tiers[4].upTo).asApproximateFloat()) < (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 8 || (type(self.tiers[5].upTo) == int ? double(self.tiers[5].upTo) : quantity(self.tiers[5].upTo).asApproximateFloat()) < (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 9 || (type(self.tiers[6].upTo) == int ? double(self.tiers[6].upTo) : quantity(self.tiers[6].upTo).asApproximateFloat()) < (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 10 || (type(self.tiers[7].upTo) == int ? double(self.tiers[7].upTo) : quantity(self.tiers[7].upTo).asApproximateFloat()) < (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 11 || (type(self.tiers[8].upTo) == int ? double(self.tiers[8].upTo) : quantity(self.tiers[8].upTo).asApproximateFloat()) < (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 12 || (type(self.tiers[9].upTo) == int ? double(self.tiers[9].upTo) : quantity(self.tiers[9].upTo).asApproximateFloat()) < (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 13 || (type(self.tiers[10].upTo) == int ? double(self.tiers[10].upTo) : quantity(self.tiers[10].upTo).asApproximateFloat()) < (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 14 || (type(self.tiers[11].upTo) == int ? double(self.tiers[11].upTo) : quantity(self.tiers[11].upTo).asApproximateFloat()) < (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 15 || (type(self.tiers[12].upTo) == int ? double(self.tiers[12].upTo) : quantity(self.tiers[12].upTo).asApproximateFloat()) < (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                    - rule: "!has(self.tiers) || size(self.tiers) < 16 || (type(self.tiers[13].upTo) == int ? double(self.tiers[13].upTo) : quantity(self.tiers[13].upTo).asApproximateFloat()) < (type(self.tiers[14].upTo) == int ? double(self.tiers[14].upTo) : quantity(self.tiers[14].upTo).asApproximateFloat())"
                      message: tiers must be listed from small to large
                  properties:
                    base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                    perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                    percent: {type: number, minimum: 0, maximum: 100}
                    tiers:
                      description: Marginal rates, from small to large. The last has no upTo.
                      type: array
                      minItems: 1
                      maxItems: 16
                      items:
                        type: object
                        required: [percent]
                        properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    min: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    max: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    caps:
                      description: More upper bounds, each a sum like the rule's own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    floors:
                      description: Lower bounds that apply after max and caps. Each is a sum like the rule's own, under caps of its own.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                          percent: {type: number, minimum: 0, maximum: 100}
                          tiers:
                            description: Marginal rates, from small to large. The last has no upTo.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items:
                              type: object
                              required: [percent]
                              properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                          caps:
                            type: array
                            maxItems: 16
                            items:
                              type: object
                              properties:
                                base: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                                perPod: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                                percent: {type: number, minimum: 0, maximum: 100}
                                tiers:
                                  description: Marginal rates, from small to large. The last has no upTo.
                                  type: array
                                  minItems: 1
                                  maxItems: 16
                                  items:
                                    type: object
                                    required: [percent]
                                    properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, percent: {type: number, minimum: 0, maximum: 100}}
                    manyPods:
                      description: An extra amount on nodes whose maxPods is above a count.
                      type: object
                      required: [above, add]
                      properties: {above: {type: integer, minimum: 0, maximum: 1000000}, add: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}}
                    smallMachine:
                      description: A fixed result on machines up to a size.
                      type: object
                      required: [upTo, reserve]
                      properties: {upTo: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}, reserve: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}}
                    round:
                      description: Units for the machine's total, for each tier's amount, and for each side's share.
                      type: object
                      properties:
                        total: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                        tiers: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                        to: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                        mode: {type: string, enum: [Down, Nearest]}
                    split:
                      description: The percentage of a rule's result that each side gets. Default half each, or the preset's.
                      type: object
                      required: [kube, system]
                      properties: {kube: {type: number, minimum: 0, maximum: 100}, system: {type: number, minimum: 0, maximum: 100}}
                      x-kubernetes-validations:
                        - {rule: self.kube + self.system > 99.9999999 && self.kube + self.system < 100.0000001, message: must add up to 100}
                split:
                  description: The percentage of a rule's result that each side gets. Default half each, or the preset's.
                  type: object
                  required: [kube, system]
                  properties: {kube: {type: number, minimum: 0, maximum: 100}, system: {type: number, minimum: 0, maximum: 100}}
                  x-kubernetes-validations:
                    - {rule: self.kube + self.system > 99.9999999 && self.kube + self.system < 100.0000001, message: must add up to 100}
                maxPods:
                  description: A ceiling. It lowers a node's own maxPods, and never raises it.
                  type: integer
                  minimum: 1
                  maximum: 1000000
                defaultMaxPods:
                  description: For a machine that has no kubelet to ask.
                  type: integer
                  minimum: 1
                  maximum: 1000000
                kubeReserved:
                  description: Fixed amounts, or percentages of the total. Each wins over any rule.
                  type: object
                  properties:
                    cpu: {x-kubernetes-preserve-unknown-fields: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    ephemeral-storage: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    memory: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 320, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%|[1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) [+] [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) per [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)|[1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)(; [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) (above|from) [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)){1,8})$'}
                    pid: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                systemReserved:
                  description: Fixed amounts, or percentages of the total. Each wins over any rule.
                  type: object
                  properties:
                    cpu: {x-kubernetes-preserve-unknown-fields: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    ephemeral-storage: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    memory: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 320, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%|[1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) [+] [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) per [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)|[1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)(; [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) (above|from) [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)){1,8})$'}
                    pid: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                evictionHard:
                  description: Hard eviction thresholds. 0% turns a signal off; 0 would stop the kubelet.
                  type: object
                  properties:
                    memory.available:
                      maxLength: 320
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%|[1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)
                        [+] [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) per [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)|[1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)(;
                        [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T) (above|from) [1-9][0-9]{0,8}(Ki|Mi|Gi|Ti|k|M|G|T)){1,8})$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    pid.available:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    nodefs.available:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    nodefs.inodesFree:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    imagefs.available:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    imagefs.inodesFree:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    containerfs.available:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                    containerfs.inodesFree:
                      maxLength: 32
                      maximum: 1000000000000000000
                      minimum: 0
                      pattern: ^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self > 0 : !self.matches('^[0.]+[A-Za-z]*$')"
                          message: would stop the kubelet; write 0% to turn the signal off
                maxReservedPercent: {type: number, minimum: 0, maximum: 100}
                adaptive:
                  description: Learn the rules for CPU, memory and PIDs from what the nodes' daemons use.
                  type: object
                  properties:
                    mode:
                      description: Recommend, the default, only writes status. Apply makes each accepted recommendation a revision.
                      type: string
                      enum: [Recommend, Apply]
                    minHistory:
                      maxLength: 32
                      pattern: ^(0|[0-9]{1,8}([.][0-9]+)?(ms|s|m|h|d)([0-9]{1,8}([.][0-9]+)?(ms|s|m|h))*)$
                      type: string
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
                    cpu:
                      description: Bounds on both reservations together.
                      type: object
                      properties:
                        min: {x-kubernetes-preserve-unknown-fields: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                        max: {x-kubernetes-preserve-unknown-fields: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    memory:
                      description: Bounds on both reservations together.
                      type: object
                      properties:
                        min: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                        max: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P)|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                    pids:
                      description: Bounds on both reservations together.
                      type: object
                      properties:
                        min: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                        max: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,15}|[0-9]{1,9}[kM]|100%|[0-9]{1,2}(\.[0-9]{1,9})?%)$'}
                protect:
                  description: What a node's agent does when the daemons use more memory than is reserved.
                  type: object
                  properties:
                    mode:
                      description: Observe, the default, only reports. Enforce keeps new pods away and lowers the pods' memory limit.
                      type: string
                      enum: [Observe, Enforce]
                rollout:
                  type: object
                  default: {}
                  properties:
                    mode: {type: string, default: NewNodes, enum: [Observe, NewNodes, AllNodes, Restore]}
                    maxUnavailable: {x-kubernetes-int-or-string: true, minimum: 1, maximum: 1000000, pattern: '^([1-9][0-9]?|100)%$'}
                    failureBudget:
                      description: >-
                        How many nodes may have an inconclusive attempt at one revision before the rollout halts. The default
                        is 5%, and a percentage allows at least one. Harm that the change did halts the rollout at once.
                      x-kubernetes-int-or-string: true
                      minimum: 0
                      maximum: 1000000
                      pattern: '^([1-9][0-9]?|100)%$'
                    cordon:
                      description: WhenDraining, the default, cordons a node only to evict pods, and otherwise taints it.
                      type: string
                      enum: [WhenDraining, Always]
                    minReadySeconds: {type: integer, minimum: 0, maximum: 86400}
                    paused: {type: boolean}
                    acceptPendingEdits:
                      description: Restart a kubelet even if it would load edits that someone else has made.
                      type: boolean
                    drain:
                      description: Whether pods are evicted before the kubelet restarts.
                      type: object
                      properties:
                        when:
                          description: Never is the default. IfNeeded evicts only the pods that block the change.
                          type: string
                          enum: [Never, IfNeeded, Always]
                        timeout: {type: string, maxLength: 32, pattern: '^(0|[0-9]{1,8}([.][0-9]+)?(ms|s|m|h|d)([0-9]{1,8}([.][0-9]+)?(ms|s|m|h))*)$'}
                        autoscaled:
                          description: An autoscaler adds nodes for Pending pods. By default true only for Karpenter's nodes.
                          type: boolean
                        deleteEmptyDirData:
                          description: Also evict pods with an emptyDir volume, whose data is then lost.
                          type: boolean
                    windows:
                      description: Maintenance windows. A change begins only while one is open. Absent means any time.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        required: [schedule, duration]
                        properties:
                          schedule:
                            description: When the window opens, in cron's five fields.
                            type: string
                            maxLength: 256
                            pattern: '^ *([-*,/0-9A-Za-z]+ +){4}[-*,/0-9A-Za-z]+ *$'
                          duration: {type: string, maxLength: 32, pattern: '^(0|[0-9]{1,8}([.][0-9]+)?(ms|s|m|h|d)([0-9]{1,8}([.][0-9]+)?(ms|s|m|h))*)$'}
                          timeZone:
                            description: A name such as Europe/Berlin. The default is UTC.
                            type: string
                            maxLength: 64
                            pattern: '^[A-Z][-+/_0-9A-Za-z]*$'
                    topologyKey:
                      description: A Node label, such as topology.kubernetes.io/zone. One value of it changes at a time.
                      type: string
                      minLength: 1
                      maxLength: 317
                    podDisruptionBudgets:
                      description: >-
                        BestEffort, the default, changes nodes together only within their pods' budgets, but always lets
                        one node change alone. With Strict, even one node waits.
                      type: string
                      enum: [BestEffort, Strict, Ignore]
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                conditions: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object, required: [type, status], properties: {type: {type: string}, status: {type: string}, reason: {type: string}, message: {type: string}, observedGeneration: {type: integer}, lastTransitionTime: {type: string, format: date-time}}}}
                revision: {type: string}
                revisionSince: {type: string, format: date-time}
                proven: {type: boolean}
                lastChangeEnded: {type: string, format: date-time}
                lastChangeWatched:
                  description: The agent of the last change has waited for minReadySeconds, so the reporter does not.
                  type: boolean
                zone:
                  description: The value of topologyKey that was last granted.
                  type: string
                halt:
                  description: The node whose failure has stopped this revision. Nodes that failed beside it are in `others`.
                  type: object
                  properties:
                    node: {type: string}
                    nodeUID: {type: string}
                    revision: {type: string}
                    reason: {type: string}
                    approval: {type: string}
                    since: {type: string, format: date-time}
                    others:
                      type: array
                      items:
                        type: object
                        properties:
                          node: {type: string}
                          nodeUID: {type: string}
                          revision: {type: string}
                          reason: {type: string}
                          approval: {type: string}
                          since: {type: string, format: date-time}
                recommendation:
                  description: What an adaptive policy has learned.
                  type: object
                  properties:
                    reason: {type: string}
                    message: {type: string}
                    historySeconds: {type: integer}
                    nodes: {type: integer}
                    reportingNodes: {type: integer}
                    fit: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    rules: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    applied: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    largestNode: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    specRules: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    mostPods: {type: integer}
                    groups: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                    warnings: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                    setAside: {type: array, items: {type: string}}
                    history:
                      description: A few summaries of each day of the daemons' use, kept for when their nodes have gone.
                      type: array
                      items:
                        type: object
                        properties:
                          node: {type: string}
                          instanceType: {type: string}
                          pool: {type: string}
                          capacity: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                          maxPods: {type: integer}
                          observedSince: {type: string, format: date-time}
                          history:
                            description: 14 days of the daemons' use. An entry is one day in UTC, and one range of pod counts.
                            type: array
                            maxItems: 128
                            items:
                              type: object
                              properties:
                                date: {type: string, maxLength: 10}
                                pods: {type: integer}
                                seconds: {type: integer}
                                used: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                                kube: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                                peakCpuMillis: {type: integer}
                                lastingMemoryBytes: {type: integer}
                history:
                  description: A few summaries of each day of the daemons' use, kept for when their nodes have gone.
                  type: array
                  items:
                    type: object
                    properties:
                      node: {type: string}
                      instanceType: {type: string}
                      pool: {type: string}
                      capacity: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                      maxPods: {type: integer}
                      observedSince: {type: string, format: date-time}
                      history:
                        description: 14 days of the daemons' use. An entry is one day in UTC, and one range of pod counts.
                        type: array
                        maxItems: 128
                        items:
                          type: object
                          properties:
                            date: {type: string, maxLength: 10}
                            pods: {type: integer}
                            seconds: {type: integer}
                            used: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                            kube: {type: object, properties: {cpuMillis: {type: integer}, memoryBytes: {type: integer}, pids: {type: integer}, storageBytes: {type: integer}}}
                            peakCpuMillis: {type: integer}
                            lastingMemoryBytes: {type: integer}
                failures:
                  description: The nodes on which this revision has failed or was inconclusive, also after they are deleted.
                  type: array
                  items:
                    type: object
                    properties: {node: {type: string}, nodeUID: {type: string}, reason: {type: string}}
                evicted:
                  description: Drains whose pods may not all have been replaced yet, with the UIDs of those pods' controllers.
                  type: array
                  items:
                    type: object
                    properties:
                      node: {type: string}
                      owners: {type: array, items: {type: string}}
                      since: {type: string, format: date-time}
                      ended: {type: string, format: date-time}
                retries:
                  description: Nodes that could not be drained and changed, and when each is tried again.
                  type: array
                  items:
                    type: object
                    properties:
                      node: {type: string}
                      nodeUID: {type: string}
                      approval: {type: string}
                      failures: {type: integer}
                      notBefore: {type: string, format: date-time}
                nodes: {type: object, additionalProperties: {type: integer}}
                grants:
                  description: The nodes that may change now.
                  type: array
                  items:
                    type: object
                    properties:
                      node: {type: string}
                      nodeUID: {type: string}
                      revision: {type: string}
                      attempt: {type: integer}
                      outsideBudget: {type: boolean}
                      withheld: {type: boolean}
                      grantedAt: {type: string, format: date-time}
---
# Source: tare/templates/crd-workloadsizing.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadsizings.tare.dev
  annotations:
    # Deleting a CRD would delete every policy and sizing with it.
    helm.sh/resource-policy: keep
spec:
  group: tare.dev
  scope: Namespaced
  names: {kind: WorkloadSizing, plural: workloadsizings, singular: workloadsizing, categories: [tare]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: Current, type: string, jsonPath: .status.current}
        - {name: Planned, type: string, jsonPath: .status.planned}
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Sizes and places a workload's roles from the nodes that they may run on.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                product: {type: string, enum: [vald]}
                mode: {type: string, default: Recommend, enum: [Recommend, Apply]}
                stabilization:
                  description: How long a larger or a smaller pool must last before the plan follows. Default 5m and 30m.
                  type: object
                  properties: {up: {type: string, maxLength: 32, pattern: '^(0|[0-9]{1,8}([.][0-9]+)?(ms|s|m|h|d)([0-9]{1,8}([.][0-9]+)?(ms|s|m|h))*)$'}, down: {type: string, maxLength: 32, pattern: '^(0|[0-9]{1,8}([.][0-9]+)?(ms|s|m|h|d)([0-9]{1,8}([.][0-9]+)?(ms|s|m|h))*)$'}}
                forecastHorizon: {type: string, maxLength: 32, pattern: '^(0|[0-9]{1,8}([.][0-9]+)?(ms|s|m|h|d)([0-9]{1,8}([.][0-9]+)?(ms|s|m|h))*)$'}
                pools:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      nodeSelector: {type: object, additionalProperties: {type: string}}
                      tolerations: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                      machines:
                        description: Declared, instead of counted.
                        type: object
                        required: [count]
                        properties:
                          count: {type: integer, minimum: 0, maximum: 100000}
                          cpu: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,9}m|[0-9]{1,6}(\.[0-9]{1,3})?)$'}
                          memory: {x-kubernetes-int-or-string: true, minimum: 0, maximum: 1000000000000000000, maxLength: 32, pattern: '^([0-9]{1,18}|[0-9]{1,9}(\.[0-9]{1,9})?(Ki|Mi|Gi|k|M|G|e[0-9])|[0-9]{1,6}(\.[0-9]{1,9})?(Ti|T)|[0-9]{1,3}(Pi|P))$'}
                roles:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      enabled: {type: boolean}
                      sizing: {type: string, enum: [NodeShare, Follow, Fixed]}
                      follow:
                        type: object
                        required: [role, min, max]
                        properties:
                          role: {type: string}
                          min: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 100}
                          max: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 100}
                      holdsData: {type: boolean}
                      optional: {type: boolean}
                      component: {type: string}
                      fallbackPool: {type: string}
                      valuesPath: {type: string}
                      valuesReplicasKey: {type: string}
                      pool: {type: string}
                      target:
                        description: A workload in the sizing's own namespace.
                        type: object
                        properties:
                          kind: {type: string, enum: [StatefulSet, Deployment, DaemonSet]}
                          name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'}
                          container: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'}
                      config:
                        type: object
                        properties:
                          podsPerNode: {type: integer, minimum: 1, maximum: 1000}
                          resourceRatio: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1}
                          share:
                            description: Which resources a NodeShare sets, and how their limits follow the requests. Default both, and KeepRatio.
                            type: object
                            properties:
                              resources: {type: array, minItems: 1, items: {type: string, enum: [cpu, memory]}}
                              limits:
                                type: object
                                properties:
                                  cpu: {type: string, enum: [KeepRatio, Keep, Request, NodeShare, None]}
                                  memory: {type: string, enum: [KeepRatio, Keep, Request, NodeShare, None]}
                          maxReplicas: {type: integer, minimum: 1, maximum: 1000000}
                          replicas: {type: integer, minimum: 1, maximum: 1000000}
                          allowRestart: {type: boolean}
                          allowScaleDown: {type: boolean}
                          inPlace:
                            description: Resize a StatefulSet's running pods, and replace none. It needs Kubernetes 1.33.
                            type: boolean
                          shrinkToFit:
                            description: Plan the smaller of resourceRatio and what fits, also in the allocatable that a policy is going to leave.
                            type: boolean
                          topologyKey: {type: string, minLength: 1}
                          resources: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          affinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      roleGroups:
                        type: object
                        additionalProperties:
                          type: object
                          properties:
                            pool: {type: string}
                            target:
                              description: A workload in the sizing's own namespace.
                              type: object
                              properties:
                                kind: {type: string, enum: [StatefulSet, Deployment, DaemonSet]}
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'}
                                container: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'}
                            config:
                              type: object
                              properties:
                                podsPerNode: {type: integer, minimum: 1, maximum: 1000}
                                resourceRatio: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1}
                                share:
                                  description: Which resources a NodeShare sets, and how their limits follow the requests. Default both, and KeepRatio.
                                  type: object
                                  properties:
                                    resources: {type: array, minItems: 1, items: {type: string, enum: [cpu, memory]}}
                                    limits:
                                      type: object
                                      properties:
                                        cpu: {type: string, enum: [KeepRatio, Keep, Request, NodeShare, None]}
                                        memory: {type: string, enum: [KeepRatio, Keep, Request, NodeShare, None]}
                                maxReplicas: {type: integer, minimum: 1, maximum: 1000000}
                                replicas: {type: integer, minimum: 1, maximum: 1000000}
                                allowRestart: {type: boolean}
                                allowScaleDown: {type: boolean}
                                inPlace:
                                  description: Resize a StatefulSet's running pods, and replace none. It needs Kubernetes 1.33.
                                  type: boolean
                                shrinkToFit:
                                  description: Plan the smaller of resourceRatio and what fits, also in the allocatable that a policy is going to leave.
                                  type: boolean
                                topologyKey: {type: string, minLength: 1}
                                resources: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                affinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                conditions: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object, required: [type, status], properties: {type: {type: string}, status: {type: string}, reason: {type: string}, message: {type: string}, observedGeneration: {type: integer}, lastTransitionTime: {type: string, format: date-time}}}}
                current: {type: string}
                planned: {type: string}
                warnings:
                  type: array
                  items: {type: object, properties: {reason: {type: string}, message: {type: string}}}
                groups:
                  type: array
                  items:
                    type: object
                    properties:
                      role: {type: string}
                      group: {type: string}
                      pool: {type: string}
                      target: {type: string}
                      targetUID: {type: string}
                      contested: {type: boolean}
                      forbidsRestart: {type: boolean}
                      measuredSince: {type: string, format: date-time}
                      current: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      planned: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      settled: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      written: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      selector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      forecast: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      placed: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      diff: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      resize: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      shrunk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      blocks: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
# Source: tare/templates/agent-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tare-agent}
rules:
  - {apiGroups: [tare.dev], resources: [nodereports], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [nodereports/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tare-reporter}
rules:
  - {apiGroups: [tare.dev], resources: [nodereports], verbs: [list, watch, create, patch]}
  - {apiGroups: [tare.dev], resources: [reservationpolicies], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [reservationpolicies/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch, patch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tare-sizing}
rules:
  - {apiGroups: [tare.dev], resources: [workloadsizings], verbs: [list, watch]}
  - {apiGroups: [tare.dev], resources: [workloadsizings/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [statefulsets, deployments, daemonsets], verbs: [get, list, watch, patch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, patch]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [list]}
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [list]}
  - {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list]}
  - {apiGroups: [""], resources: [pods, pods/resize], verbs: [patch]}
  - {apiGroups: [vald.vdaas.org], resources: [valdreleases, valdoperatorreleases], verbs: [get, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
# Source: tare/templates/agent-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tare-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tare-agent}
subjects:
  - {kind: ServiceAccount, name: tare-agent, namespace: "tare-system"}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tare-reporter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tare-reporter}
subjects:
  - {kind: ServiceAccount, name: tare-reporter, namespace: "tare-system"}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tare-sizing}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tare-sizing}
subjects:
  - {kind: ServiceAccount, name: tare-reporter, namespace: "tare-system"}
---
# Source: tare/templates/agent-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tare-agent-leases, namespace: "kube-node-lease"}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tare-events, namespace: "default"}
rules:
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tare-election, namespace: "tare-system"}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [tare-reporter], verbs: [get, update, patch]}
---
# Source: tare/templates/agent-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tare-agent-leases, namespace: "kube-node-lease"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tare-agent-leases}
subjects:
  - {kind: ServiceAccount, name: tare-agent, namespace: "tare-system"}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tare-events, namespace: "default"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tare-events}
subjects:
  - {kind: ServiceAccount, name: tare-agent, namespace: "tare-system"}
  - {kind: ServiceAccount, name: tare-reporter, namespace: "tare-system"}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tare-election, namespace: "tare-system"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tare-election}
subjects:
  - {kind: ServiceAccount, name: tare-reporter, namespace: "tare-system"}
---
# Source: tare/templates/agent.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tare-agent
  namespace: "tare-system"
  labels:
    app.kubernetes.io/name: tare
    app.kubernetes.io/component: agent
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: tare
      app.kubernetes.io/component: agent
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tare
        app.kubernetes.io/component: agent
    spec:
      serviceAccountName: tare-agent
      # To see the kubelet's process, the machine's PID capacity, and the mappings of measured pods.
      hostPID: true
      enableServiceLinks: false
      priorityClassName: "system-node-critical"
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
      containers:
        - name: agent
          command: [/usr/bin/tare-agent]
          image: "localhost/tare:dev"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 64Mi
            requests:
              cpu: 2m
              memory: 16Mi
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          args:
            - --log-level=info
            - --log-format=text
            - --host-root=/host
          env:
            # The allocator's per-thread caches would pin scattered pages as pods come and go. Its fast bins only add
            # work, as every sample merges them again.
            - {name: GLIBC_TUNABLES, value: "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: metrics, containerPort: 9471}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The default labels and profiles keep a container from the host's files and from D-Bus.
            seLinuxOptions: {type: spc_t}
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              # To read other users' mappings, and to find the size of the files behind them.
              add: [SYS_PTRACE, DAC_READ_SEARCH]
          volumeMounts:
            - name: host-0
              mountPath: /host/proc
              readOnly: true
              recursiveReadOnly: IfPossible
            - name: host-1
              mountPath: /host/sys
              readOnly: true
              recursiveReadOnly: IfPossible
            - name: host-2
              mountPath: /host/usr
              readOnly: true
              recursiveReadOnly: IfPossible
            - name: host-3
              mountPath: /host/etc
              # So that a volume which the kubelet unmounts does not stay mounted in here.
              mountPropagation: HostToContainer
            - name: host-4
              mountPath: /host/var/lib
              # So that a volume which the kubelet unmounts does not stay mounted in here.
              mountPropagation: HostToContainer
            - name: host-5
              mountPath: /host/run/dbus
              readOnly: true
              recursiveReadOnly: IfPossible
      volumes:
        - name: host-0
          hostPath: {path: /proc}
        - name: host-1
          hostPath: {path: /sys}
        - name: host-2
          hostPath: {path: /usr}
        - name: host-3
          hostPath: {path: /etc}
        - name: host-4
          hostPath: {path: /var/lib}
        - name: host-5
          hostPath: {path: /run/dbus}
---
# Source: tare/templates/reporter.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tare-reporter
  namespace: "tare-system"
  labels:
    app.kubernetes.io/name: tare
    app.kubernetes.io/component: reporter
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: tare
      app.kubernetes.io/component: reporter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tare
        app.kubernetes.io/component: reporter
    spec:
      serviceAccountName: tare-reporter
      enableServiceLinks: false
      priorityClassName: "system-cluster-critical"
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - key: startup-taint.cluster-autoscaler.kubernetes.io/tare
          operator: Exists
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tare
              app.kubernetes.io/component: reporter
      containers:
        - name: reporter
          command: [/usr/bin/tare-reporter]
          image: "localhost/tare:dev"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 10m
              memory: 32Mi
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          args:
            - --log-level=info
            - --log-format=text
          ports:
            - {name: metrics, containerPort: 9472}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
---
# Source: tare/templates/agent-access.yaml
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
      expression: request.userInfo.username == "system:serviceaccount:tare-system:tare-agent"
  validations:
    - expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]) == [request.name]
      message: an agent may write only the report of the node that it runs on
      reason: Forbidden
---
# Source: tare/templates/agent-access.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tare-agent-cordon}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - name: by-the-agent
      expression: request.userInfo.username == "system:serviceaccount:tare-system:tare-agent"
  variables:
    - {name: now, expression: 'object.metadata.?annotations.orValue({})'}
    - {name: before, expression: 'oldObject.metadata.?annotations.orValue({})'}
    - {name: isMarked, expression: '"tare.dev/cordon" in variables.now'}
    - {name: wasMarked, expression: '"tare.dev/cordon" in variables.before'}
    - {name: isCordoned, expression: 'object.spec.?unschedulable.orValue(false)'}
    - {name: wasCordoned, expression: 'oldObject.spec.?unschedulable.orValue(false)'}
    - {name: ownKeys, expression: '["tare.dev/cordon", "tare.dev/taint"]'}
    - {name: taintKey, expression: '"status-taint.cluster-autoscaler.kubernetes.io/tare"'}
    - {name: taintKeys, expression: '[variables.taintKey, variables.taintKey + "-protection"]'}
    - {name: ownTaints, expression: 'object.spec.?taints.orValue([]).filter(t, t.key in variables.taintKeys)'}
  validations:
    - expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]) == [request.name]
      message: an agent may taint or cordon only the node that it runs on
      reason: Forbidden
    - expression: >-
        variables.now.all(key, key in variables.ownKeys || (key in variables.before && variables.before[key] == variables.now[key]))
        && variables.before.all(key, key in variables.ownKeys || key in variables.now)
        && object.spec.?taints.orValue([]).filter(t, !(t.key in variables.taintKeys))
          == oldObject.spec.?taints.orValue([]).filter(t, !(t.key in variables.taintKeys))
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.spec.?podCIDRs == oldObject.spec.?podCIDRs
        && object.spec.?providerID == oldObject.spec.?providerID
        && object.spec.?externalID == oldObject.spec.?externalID
        && object.spec.?configSource == oldObject.spec.?configSource
      message: an agent may change only Tare's taints, spec.unschedulable and their two annotations on its Node
      reason: Forbidden
    - expression: >-
        variables.ownTaints.all(t, t.effect == "NoSchedule" && t.?value.orValue("") == ""
          && (t.key != variables.taintKey || "tare.dev/taint" in variables.now))
      message: an agent may taint only with the effect NoSchedule, and for a change only with the annotation tare.dev/taint
      reason: Forbidden
    - expression: >-
        (variables.isCordoned == variables.wasCordoned && variables.now[?"tare.dev/cordon"] == variables.before[?"tare.dev/cordon"])
        || (variables.isMarked
          ? variables.isCordoned && !variables.wasCordoned
          : variables.wasMarked && (variables.wasCordoned || !variables.isCordoned))
      message: an agent may cordon only with its annotation, and lift only a cordon that has it
      reason: Forbidden
---
# Source: tare/templates/reporter-access.yaml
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
      expression: request.userInfo.username == "system:serviceaccount:tare-system:tare-reporter"
  validations:
    - expression: >-
        ["startup-taint.cluster-autoscaler.kubernetes.io/tare", "status-taint.cluster-autoscaler.kubernetes.io/tare",
          "status-taint.cluster-autoscaler.kubernetes.io/tare-protection"].exists(key,
          object.spec.?taints.orValue([]) == oldObject.spec.?taints.orValue([]).filter(t, t.key != key))
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?annotations == oldObject.metadata.?annotations
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.spec.?unschedulable == oldObject.spec.?unschedulable
        && object.spec.?podCIDRs == oldObject.spec.?podCIDRs
        && object.spec.?providerID == oldObject.spec.?providerID
        && object.spec.?externalID == oldObject.spec.?externalID
        && object.spec.?configSource == oldObject.spec.?configSource
      message: the reporter may only remove one of Tare's taints from a Node
      reason: Forbidden
---
# Source: tare/templates/reporter-access.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tare-reporter-pods}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/resize]}
  matchConditions:
    - name: by-the-reporter
      expression: request.userInfo.username == "system:serviceaccount:tare-system:tare-reporter"
  variables:
    - {name: labels, expression: "object.metadata.?labels.orValue({})"}
    - {name: old, expression: "oldObject.metadata.?labels.orValue({})"}
  validations:
    - expression: >-
        oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == "StatefulSet")
        && (request.?subResource.orValue("") == "resize" || object.spec == oldObject.spec)
        && variables.labels.size() == variables.old.size()
        && variables.old.all(key, key in variables.labels && (key == "controller-revision-hash" || variables.labels[key] == variables.old[key]))
        && object.metadata.?annotations == oldObject.metadata.?annotations
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
      message: the reporter may only resize a StatefulSet's pod, and set its label controller-revision-hash
      reason: Forbidden
---
# Source: tare/templates/uninstall-check.yaml
# Once the reporter is gone, nothing may lift an agent's taint. So while a Node has one, this policy keeps
# what the reporter needs from being deleted. It also denies the Lease below, which Helm creates before it deletes anything.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tare-uninstall-check}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: Node}
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "tare-system"}}
    resourceRules:
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [leases], resourceNames: [tare-uninstall-check]}
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [namespaces], resourceNames: ["tare-system"]}
      - apiGroups: ["", apps, rbac.authorization.k8s.io]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [serviceaccounts, deployments, clusterroles, clusterrolebindings, roles, rolebindings]
        resourceNames: [tare-reporter, tare-election]
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [customresourcedefinitions]
        resourceNames: [nodereports.tare.dev, reservationpolicies.tare.dev]
  validations:
    - expression: '!params.spec.?taints.orValue([]).exists(t, t.key == "status-taint.cluster-autoscaler.kubernetes.io/tare")'
      messageExpression: >-
        "Tare is changing the node " + params.metadata.name + ", which would keep its taint. " +
        "Run `tare rollout pause POLICY`, wait until the taint is lifted, and uninstall again"
      reason: Forbidden
    - expression: '!params.spec.?taints.orValue([]).exists(t, t.key == "status-taint.cluster-autoscaler.kubernetes.io/tare-protection")'
      messageExpression: >-
        "Tare is protecting the node " + params.metadata.name + ", which would keep its taint. " +
        "Set its policy's protect.mode to Observe, wait until the taint is lifted, and uninstall again"
      reason: Forbidden
---
# Source: tare/templates/agent-access.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tare-agent}
spec: {policyName: tare-agent, validationActions: [Deny]}
---
# Source: tare/templates/agent-access.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tare-agent-cordon}
spec: {policyName: tare-agent-cordon, validationActions: [Deny]}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tare-reporter}
spec: {policyName: tare-reporter, validationActions: [Deny]}
---
# Source: tare/templates/reporter-access.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tare-reporter-pods}
spec: {policyName: tare-reporter-pods, validationActions: [Deny]}
---
# Source: tare/templates/uninstall-check.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tare-uninstall-check}
spec:
  policyName: tare-uninstall-check
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
