apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: ack-legacy
  annotations:
    tare.dev/description: Alibaba ACK 1.20 to 1.27
    tare.dev/source: https://www.alibabacloud.com/help/en/ack/ack-managed-and-ack-dedicated/user-guide/resource-reservation-policy
    tare.dev/vendor-memory: MemTotal
    tare.dev/unconfirmed: whether nodes round each tier, as the published totals do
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
    round: {total: 1Mi, tiers: 1Mi}
  pids: {base: 2000}
  evictionHard:
    memory.available: 300Mi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
    imagefs.available: 15%
