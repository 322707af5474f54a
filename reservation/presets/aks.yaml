apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: aks
  annotations:
    tare.dev/description: Azure AKS 1.29 and later
    tare.dev/source: https://github.com/MicrosoftDocs/azure-aks-docs, articles/aks/node-resource-reservations.md
    tare.dev/vendor-memory: nominal
    tare.dev/unconfirmed: both PID values, which come from nodes and not from the documentation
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
    base: 50Mi
    perPod: 20Mi
    max: 25%
  pids: {base: 1000}
  evictionHard:
    memory.available: 100Mi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
    pid.available: "2000"
