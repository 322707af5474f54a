#cloud-config
# For a kubeadm node. Set the two variables, and put your own `kubeadm join` last.
write_files:
  - path: /etc/tare/policy.yaml
    content: |
      apiVersion: tare.dev/v1alpha1
      kind: ReservationPolicy
      metadata: {name: workers}
      spec:
        preset: vke
  - path: /etc/default/tare
    content: |
      TARE_POLICY=/etc/tare/policy.yaml
  - path: /etc/systemd/system/kubelet.service.d/20-tare.conf
    content: |
      [Service]
      Environment=TARE_POLICY=vke
      EnvironmentFile=-/etc/default/tare
      ExecStartPre=-/usr/bin/timeout --kill-after=2 20 /usr/bin/env tare apply --no-restart --hook --policy ${TARE_POLICY}
runcmd:
  - |
    (
      TARE_URL=https://example.com/your/copy/of/tare
      TARE_SHA256=its-checksum
      set -eu
      curl -fsSL -o /tmp/tare.download "$TARE_URL"
      echo "$TARE_SHA256  /tmp/tare.download" | sha256sum --check
      install -m 755 /tmp/tare.download /usr/local/bin/tare
    )
  - systemctl daemon-reload
