apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: eks
  annotations:
    tare.dev/description: Amazon EKS
    tare.dev/source: https://github.com/awslabs/amazon-eks-ami, nodeadm/internal/kubelet/config.go
    tare.dev/vendor-memory: unused
spec:
  split: {kube: 100, system: 0}
  defaultMaxPods: 110
  cpu:
    tiers:
      - {upTo: 1, percent: 6}
      - {upTo: 2, percent: 1}
      - {upTo: 4, percent: 0.5}
      - {percent: 0.25}
  memory: {base: 255Mi, perPod: 11Mi}
  storage: {base: 1Gi}
  evictionHard:
    memory.available: 100Mi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
