# Changes every database node, but only on Saturday nights, one zone at a time, and never beyond a PodDisruptionBudget.
apiVersion: tare.dev/v1alpha1
kind: ReservationPolicy
metadata:
  name: databases
spec:
  nodeSelector:
    matchLabels: {pool: databases}
  preset: gke
  rollout:
    mode: AllNodes
    maxUnavailable: 10%
    minReadySeconds: 300
    podDisruptionBudgets: Strict
    topologyKey: topology.kubernetes.io/zone
    windows:
      - {schedule: "0 22 * * sat", duration: 6h, timeZone: Europe/Berlin}
    drain: {when: IfNeeded, timeout: 15m}
