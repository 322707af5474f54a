# A stand-in for Vald's agent, sized by hand, whose index is a memory-mapped file that grows by 1 MiB a second.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: vald-agent
spec:
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: vald-agent}
  template:
    metadata:
      labels: {app: vald-agent, app.kubernetes.io/component: agent}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: vald-agent
          image: localhost/grow:lab
          command: [grow, /index/vectors, "10240", "16", "1", "600"]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: index, mountPath: /index}
      volumes:
        - {name: index, emptyDir: {}}
---
apiVersion: tare.dev/v1alpha1
kind: WorkloadSizing
metadata:
  name: vald
spec:
  product: vald
  mode: Apply
  roles:
    agent:
      config: {maxReplicas: 8, allowRestart: true}
    gateway-lb: {enabled: false}
    discoverer: {enabled: false}
