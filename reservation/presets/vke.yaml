apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: vke
  annotations:
    tare.dev/description: Volcengine and BytePlus VKE
    tare.dev/source: https://docs.byteplus.com/en/docs/vke/Node-resource-reservation-policies
    tare.dev/vendor-memory: nominal
    tare.dev/unconfirmed: the rounding, and eviction signals other than memory
spec:
  split: {kube: 50, system: 50}
  cpu:
    base: 100m
    tiers:
      - {upTo: 4, percent: 0}
      - {upTo: 64, percent: 2.5}
      - {upTo: 128, percent: 1.25}
      - {percent: 0.5}
  memory:
    tiers:
      - {upTo: 4Gi, percent: 25}
      - {upTo: 8Gi, percent: 20}
      - {upTo: 16Gi, percent: 10}
      - {upTo: 128Gi, percent: 6}
      - {percent: 2}
  pids: {base: 2000}
  evictionHard:
    memory.available: 300Mi
