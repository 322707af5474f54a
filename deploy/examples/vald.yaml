# Vald on two pools. The agents' machines are declared, so `tare size` needs no cluster; drop that line to count them.
apiVersion: tare.dev/v1alpha1
kind: WorkloadSizing
metadata:
  name: vald
spec:
  product: vald
  mode: Recommend
  pools:
    general:
      nodeSelector: {pool: general}
    agent:
      nodeSelector: {pool: vectors}
      machines: {count: 3, cpu: 16, memory: 32Gi}
  roles:
    agent:
      config: {podsPerNode: 2, resourceRatio: 0.6, maxReplicas: 40}
