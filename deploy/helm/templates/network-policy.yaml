{{- $policy := .Values.networkPolicy | default dict }}
{{- if $policy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: tare, namespace: {{ quote .Release.Namespace }}}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tare}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: metrics}]
      {{- with $policy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    - ports:
        {{- range ($policy.apiServer).ports | default (list 443 6443) }}
        - {port: {{ . }}}
        {{- end }}
      {{- with ($policy.apiServer).to }}
      to: {{- toYaml . | nindent 8 }}
      {{- end }}
    # Some clusters give pods the API server's name, not its address.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
{{- end }}
