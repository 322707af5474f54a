{{- $critical := list }}
{{- range list "system-node-critical" "system-cluster-critical" }}
{{- if has . (list $.Values.agent.priorityClassName $.Values.reporter.priorityClassName) }}
{{- $critical = append $critical . }}
{{- end }}
{{- end }}
{{- /* A quota limits everyone's pods in its namespace, and kube-system needs none. */}}
{{- if and $critical (dig "resourceQuota" "enabled" true .Values.AsMap) (ne .Release.Namespace "kube-system") -}}
# GKE admits a pod of a critical priority class only where a quota names that class.
apiVersion: v1
kind: ResourceQuota
metadata: {name: tare-critical-pods, namespace: {{ quote .Release.Namespace }}}
spec:
  hard: {pods: 1M}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: {{ toJson $critical }}}
{{- end }}
