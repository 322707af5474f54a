apiVersion: v1
kind: Namespace
metadata:
  name: tare-system
  labels:
    # The agent needs hostPID and host paths.
    pod-security.kubernetes.io/enforce: privileged
