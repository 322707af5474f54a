{{- $agent := .Values.agent }}
{{- $parts := dict "all" .Values "own" $agent "name" "agent" }}
{{- $paths := concat $agent.hostPaths.readOnly $agent.hostPaths.writable | uniq }}
{{- if not $agent.observeOnly }}{{ $paths = append $paths $agent.hostPaths.dbus }}{{ end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tare-agent
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "tare.labels" "agent" | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "tare.labels" "agent" | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata: {{- include "tare.podMetadata" $parts | nindent 6 }}
    spec:
      serviceAccountName: tare-agent
      # To see the kubelet's process, the machine's PID capacity, and the mappings of measured pods.
      hostPID: true
      {{- include "tare.pod" $parts | nindent 6 }}
      affinity: {{- include "tare.onMachinesOnly" $agent.affinity | nindent 8 }}
      containers:
        - name: agent
          command: [/usr/bin/tare-agent]
          {{- include "tare.container" $parts | nindent 10 }}
            - --host-root=/host
            {{- if $agent.observeOnly }}
            - --observe-only
            {{- end }}
          env:
            # The allocator's per-thread caches would pin scattered pages as pods come and go. Its fast bins only add
            # work, as every sample merges them again.
            - {name: GLIBC_TUNABLES, value: "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- with $agent.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: 9471}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The default labels and profiles keep a container from the host's files and from D-Bus.
            seLinuxOptions: {type: spc_t}
            {{- if not $agent.observeOnly }}
            appArmorProfile: {type: Unconfined}
            {{- end }}
            capabilities:
              drop: [ALL]
              {{- if not $agent.observeOnly }}
              # To read other users' mappings, and to find the size of the files behind them.
              add: [SYS_PTRACE, DAC_READ_SEARCH]
              {{- end }}
          volumeMounts:
            {{- range $index, $path := $paths }}
            - name: host-{{ $index }}
              mountPath: /host{{ eq $path $agent.hostPaths.dbus | ternary "/run/dbus" $path }}
              {{- if and (not $agent.observeOnly) (has $path $agent.hostPaths.writable) }}
              # So that a volume which the kubelet unmounts does not stay mounted in here.
              mountPropagation: HostToContainer
              {{- else }}
              readOnly: true
              recursiveReadOnly: IfPossible
              {{- end }}
            {{- end }}
      volumes:
        {{- range $index, $path := $paths }}
        - name: host-{{ $index }}
          hostPath: {path: {{ $path }}}
        {{- end }}
