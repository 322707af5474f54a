apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: ack
  annotations:
    tare.dev/description: Alibaba ACK 1.28 and later
    tare.dev/source: https://www.alibabacloud.com/help/en/ack/ack-managed-and-ack-dedicated/user-guide/resource-reservation-policy
    tare.dev/vendor-memory: MemTotal
    tare.dev/unconfirmed: the PIDs, and how an odd total is halved
spec:
  split: {kube: 50, system: 50}
  cpu:
    tiers:
      - {upTo: 1, percent: 6}
      - {upTo: 2, percent: 1}
      - {upTo: 4, percent: 0.5}
      - {percent: 0.25}
  memory:
    base: 255Mi
    perPod: 11Mi
    max: 25%
  pids: {base: 2000}
  evictionHard:
    memory.available: 300Mi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
    imagefs.available: 15%
