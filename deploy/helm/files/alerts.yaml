# Each alert has an entry of the same name in docs/runbook.md.
groups:
  - name: tare
    rules:
      - alert: TareDaemonsNearReservation
        expr: |
          max by (node) (tare_node_daemons_memory_bytes)
            / (sum by (node) (max by (node, by) (tare_node_reserved_memory_bytes{by=~"kube|system"})) > 0) > 0.9 <= 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Daemons on {{ $labels.node }} use over 90% of their memory reservation."
      - alert: TareDaemonsOverReservation
        expr: |
          max by (node) (tare_node_daemons_memory_bytes)
            > sum by (node) (max by (node, by) (tare_node_reserved_memory_bytes{by=~"kube|system"}))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Daemons on {{ $labels.node }} use more memory than is reserved for them."
      - alert: TareNodeFailed
        expr: |
          max by (node) (tare_node_state{state="Failed"}) == 1
            unless on (node) tare_node_info{reason="RollbackFailed"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A change of {{ $labels.node }} was rolled back, and its rollout is halted."
      - alert: TareRollbackFailed
        expr: max by (node) (last_over_time(tare_node_info{reason="RollbackFailed"}[10m])) == 1
        labels: {severity: critical}
        annotations:
          summary: "A change of {{ $labels.node }} failed, and its rollback did not bring the node back."
      - alert: TareRestartUnsafe
        expr: min by (node) (tare_node_restart_safe) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} or its pods would not survive a restart of the kubelet."
      - alert: TareNodeDrifted
        expr: max by (node) (tare_node_state{state="Drifted"} or tare_node_info{reason="KeepsBeingUndone"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Something undid the reservation of {{ $labels.node }}, and it is not back."
      - alert: TareRolloutStalled
        expr: max by (policy) (tare_rollout_condition{condition="Stalled"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A node of the policy {{ $labels.policy }} has a grant to change and does not answer."
      - alert: TareReportStale
        expr: max by (policy) (tare_rollout_nodes{state="Unknown"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Nodes of the policy {{ $labels.policy }} have no recent report."
      - alert: TareNodeForecastFull
        expr: min by (node) (tare_node_seconds_until_full) < 24 * 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Pods will fill the memory of {{ $labels.node }} within a day."
      - alert: TareMappingsNearLimit
        expr: |
          max by (node, namespace, pod, container) (tare_container_mappings)
            / on (node) group_left max by (node) (tare_node_max_mappings) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} has over 80% of the mappings that a process may."
      - alert: TareSizingDoesNotFit
        expr: max by (namespace, sizing) (tare_sizing_condition{condition="Fits"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The plan of {{ $labels.namespace }}/{{ $labels.sizing }} does not fit its nodes."
      - alert: TareSizingContested
        expr: max by (namespace, sizing) (tare_sizing_condition{condition="Contested"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Something else manages a target of {{ $labels.namespace }}/{{ $labels.sizing }}."
