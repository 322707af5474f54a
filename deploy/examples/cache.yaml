# Roles of your own: a cache that fills its nodes, and a proxy whose autoscaler follows it.
apiVersion: tare.dev/v1alpha1
kind: WorkloadSizing
metadata:
  name: cache
spec:
  pools:
    general:
      machines: {count: 4, cpu: 8, memory: 64Gi}
  roles:
    memcached:
      sizing: NodeShare
      holdsData: true
      target: {kind: StatefulSet, name: memcached}
      config: {podsPerNode: 1, resourceRatio: 0.8, maxReplicas: 16}
    proxy:
      sizing: Follow
      follow: {role: memcached, min: 0.5, max: 3}
      target: {kind: Deployment, name: mcrouter}
      config:
        resources:
          requests: {cpu: 500m, memory: 256Mi}
