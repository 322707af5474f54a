# For the Prometheus operator.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tare
  namespace: tare-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: tare
  podMetricsEndpoints:
    - port: metrics
      # Tare's namespace, pod and container labels name what it measured, not the agent.
      honorLabels: true
