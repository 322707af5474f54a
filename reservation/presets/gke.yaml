apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: gke
  annotations:
    tare.dev/description: Google GKE before 1.37
    tare.dev/source: https://github.com/GoogleCloudPlatform/cluster-autoscaler, pkg/cloudprovider/gke/reserved.go
    tare.dev/vendor-memory: nominal
    tare.dev/unconfirmed: pid.available, which was seen on one node only
spec:
  split: {kube: 100, system: 0}
  defaultMaxPods: 110
  cpu:
    tiers:
      - {upTo: 1, percent: 6}
      - {upTo: 2, percent: 1}
      - {upTo: 4, percent: 0.5}
      - {percent: 0.25}
    manyPods: {above: 110, add: 400m}
  memory:
    # Google's documentation puts the bounds at whole GiB; its code and its nodes use these.
    tiers:
      - {upTo: 4000Mi, percent: 25}
      - {upTo: 8000Mi, percent: 20}
      - {upTo: 16000Mi, percent: 10}
      - {upTo: 128000Mi, percent: 6}
      - {percent: 2}
    smallMachine: {upTo: 1000Mi, reserve: 255Mi}
    round: {total: 1Mi}
  storage:
    base: 6Gi
    percent: 35
    max: 100Gi
    caps: [{percent: 50}]
    round: {total: 1Gi, to: 1Gi}
  evictionHard:
    memory.available: 100Mi
    nodefs.available: 10%
    nodefs.inodesFree: 5%
    pid.available: 10%
