# Generated from deploy/helm by `make generate`. Do not edit.
---
# Source: tare/templates/crd-reservationpolicy.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reservationpolicies.tare.dev
  labels:
    app.kubernetes.io/managed-by: Helm
  annotations:
    meta.helm.sh/release-name: tare
    meta.helm.sh/release-namespace: tare-system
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
