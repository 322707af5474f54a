# For a plain Prometheus that runs in the cluster.
rule_files:
  - alerts.yaml
scrape_configs:
  - job_name: tare
    # Tare's namespace, pod and container labels name what it measured, not the agent.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [tare-system]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: tare;metrics
        action: keep
