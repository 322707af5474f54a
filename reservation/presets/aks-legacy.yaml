apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: aks-legacy
  annotations:
    tare.dev/description: Azure AKS before 1.29
    tare.dev/source: https://github.com/MicrosoftDocs/azure-aks-docs, articles/aks/node-resource-reservations.md
    tare.dev/vendor-memory: nominal
    tare.dev/unconfirmed: both PID values, which come from nodes and not from the documentation
spec:
  split: {kube: 100, system: 0}
  cpu:
    tiers:
      - {upTo: 1, percent: 6}
      - {upTo: 2, percent: 4}
      - {upTo: 4, percent: 2}
      - {percent: 1}
  memory:
    tiers:
      - {upTo: 4Gi, percent: 25}
      - {upTo: 8Gi, percent: 20}
      - {upTo: 16Gi, percent: 10}
      - {upTo: 128Gi, percent: 6}
      - {percent: 2}
  pids: {base: 1000}
  evictionHard:
    memory.available: 750Mi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
    pid.available: "2000"
