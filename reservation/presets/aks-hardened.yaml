apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: aks-hardened
  annotations:
    tare.dev/description: Azure AKS with node hardening, without Azure CNI
    tare.dev/source: https://github.com/Azure/karpenter-provider-azure, pkg/providers/instancetype/nodehardening.go
    tare.dev/vendor-memory: nominal
    tare.dev/unconfirmed: that nodes get these values, as the feature is a preview and the code only mirrors AKS's own
spec:
  split: {kube: 100, system: 0}
  defaultMaxPods: 250
  cpu:
    tiers:
      - {upTo: 1, percent: 6}
      - {upTo: 2, percent: 4}
      - {upTo: 4, percent: 2}
      - {percent: 1}
  memory:
    # The base and the tiers make the larger of 250Mi and 2%.
    base: 250Mi
    tiers:
      - {upTo: 12500Mi, percent: 0}
      - {percent: 2}
    perPod: 35Mi
    max: 25%
    round: {total: 1Mi}
  systemReserved:
    cpu: 100m
    # With Azure CNI it starts at 300Mi.
    memory: 200Mi + 100Mi per 32Gi
    ephemeral-storage: 1Gi
  evictionHard:
    memory.available: 250Mi; 375Mi above 8Gi; 512Mi from 32Gi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
