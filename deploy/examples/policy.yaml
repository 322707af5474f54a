# The default preset for the pool "workers", with a memory rule of our own. New nodes take it by themselves.
apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: workers
spec:
  nodeSelector:
    matchLabels: {pool: workers}
  preset: vke
  memory:
    tiers:
      - {upTo: 8Gi, percent: 20}
      - {percent: 3}
    perPod: 2Mi
    max: 12Gi
  kubeReserved: {cpu: 500m}
  evictionHard: {memory.available: 500Mi}
  rollout: {mode: NewNodes, maxUnavailable: 1, minReadySeconds: 30}
