apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: openshift-4.21
  annotations:
    tare.dev/description: Red Hat OpenShift 4.21 and later
    tare.dev/source: https://github.com/openshift/machine-config-operator, templates/common/_base/files/kubelet-auto-sizing.yaml at 0570cb0d
    tare.dev/vendor-memory: MemTotal
    tare.dev/unconfirmed: the memory rule, which is read from the script and has no published values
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
    base: 1Gi
    tiers:
      - {upTo: 8Gi, percent: 0}
      - {upTo: 120Gi, percent: 6}
      - {percent: 2}
    round: {total: 1Gi, to: 1Gi, mode: Nearest}
  storage: {base: 1Gi}
