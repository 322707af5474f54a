apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: openshift
  annotations:
    tare.dev/description: Red Hat OpenShift 4.17 to 4.20, with auto-sizing
    tare.dev/source: https://github.com/openshift/machine-config-operator, templates/common/_base/files/kubelet-auto-sizing.yaml at bb24bd50
    tare.dev/vendor-memory: MemTotal
spec:
  split: {kube: 0, system: 100}
  defaultMaxPods: 250
  cpu:
    base: 60m
    tiers:
      - {upTo: 1, percent: 0}
      - {percent: 1.2}
    min: 500m
    round: {to: 10m, mode: Nearest}
  memory:
    tiers:
      - {upTo: 4Gi, percent: 25}
      - {upTo: 8Gi, percent: 20}
      - {upTo: 16Gi, percent: 10}
      - {upTo: 128Gi, percent: 6}
      - {percent: 2}
    round: {total: 1Gi, to: 1Gi, mode: Nearest}
  storage: {base: 1Gi}
