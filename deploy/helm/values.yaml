# Build the image with `make image` or the Dockerfile, and push it where your nodes can pull it.
image:
  repository: localhost/tare
  tag: dev
  pullPolicy: IfNotPresent
  pullSecrets: []

log:
  level: info
  format: text

agent:
  # Measures and reports only: every host path is read-only, and there is no D-Bus and no SYS_PTRACE.
  observeOnly: false
  # The host's folders that the agent sees. On GKE add /home/kubernetes to `writable`.
  hostPaths:
    readOnly: [/proc, /sys, /usr]
    writable: [/etc, /var/lib]
    dbus: /run/dbus
  extraArgs: []
  priorityClassName: system-node-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  resources:
    # See docs/performance.md. The limit leaves room for processes with very many mappings.
    requests: {cpu: 2m, memory: 16Mi}
    limits: {memory: 64Mi}

reporter:
  replicas: 2
  # Size workloads only in these namespaces, with rights only there. Empty means all.
  namespaces: []
  extraArgs: []
  priorityClassName: system-cluster-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    # The reporter lifts this taint, so it must be able to run under it.
    - key: startup-taint.cluster-autoscaler.kubernetes.io/tare
      operator: Exists
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}

# ReservationPolicies by name, each a spec. Add them after the first install, which brings their CRD.
policies: {}

monitoring:
  # For the Prometheus operator.
  podMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboards: false
  labels: {}
