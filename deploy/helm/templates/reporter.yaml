{{- $parts := dict "all" .Values "own" .Values.reporter "name" "reporter" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tare-reporter
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "tare.labels" "reporter" | nindent 4 }}
spec:
  replicas: {{ .Values.reporter.replicas }}
  selector:
    matchLabels: {{- include "tare.labels" "reporter" | nindent 6 }}
  template:
    metadata: {{- include "tare.podMetadata" $parts | nindent 6 }}
    spec:
      serviceAccountName: tare-reporter
      {{- include "tare.pod" $parts | nindent 6 }}
      {{- with .Values.reporter.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "tare.labels" "reporter" | nindent 14 }}
      containers:
        - name: reporter
          command: [/usr/bin/tare-reporter]
          {{- include "tare.container" $parts | nindent 10 }}
            {{- range .Values.reporter.namespaces }}
            - --namespace={{ . }}
            {{- end }}
          {{- with .Values.reporter.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9472}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
