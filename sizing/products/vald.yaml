# Vald 1.8, with the names and the fixed resources of its chart.
roles:
  agent:
    sizing: NodeShare
    holdsData: true
    pool: agent
    fallbackPool: general
    valuesPath: agent
    target: {kind: StatefulSet, name: vald-agent, container: vald-agent}
    config:
      podsPerNode: 2
      resourceRatio: 0.6
      # An agent may burst into its neighbours' CPU. A memory limit would kill it, and lose its shard, as the index grows.
      share:
        resources: [cpu, memory]
        limits: {cpu: NodeShare, memory: None}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions: [{key: app, operator: In, values: [vald-agent]}]
  gateway-lb:
    sizing: Follow
    follow: {role: agent, min: 0.5, max: 2}
    valuesPath: gateway.lb
    target: {kind: Deployment, name: vald-lb-gateway, container: vald-lb-gateway}
    config:
      resources:
        requests: {cpu: 200m, memory: 150Mi}
        limits: {cpu: 2000m, memory: 700Mi}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions: [{key: app, operator: In, values: [vald-lb-gateway]}]
  discoverer:
    sizing: Fixed
    valuesPath: discoverer
    target: {kind: Deployment, name: vald-discoverer, container: vald-discoverer}
    config:
      resources:
        requests: {cpu: 200m, memory: 65Mi}
        limits: {cpu: 600m, memory: 200Mi}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions: [{key: app, operator: In, values: [vald-discoverer]}]
  manager-index:
    sizing: Fixed
    optional: true
    valuesPath: manager.index
    valuesReplicasKey: replicas
    target: {kind: Deployment, name: vald-manager-index, container: vald-manager-index}
    config:
      resources:
        requests: {cpu: 200m, memory: 80Mi}
        limits: {cpu: 1000m, memory: 500Mi}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions: [{key: app, operator: In, values: [vald-manager-index]}]
