#cloud-config
# For a kubeadm node. Set the URL and the checksum, and put your own `kubeadm join` last.
# On Container-Optimized OS, whose /usr/local is read-only, set TARE_BIN=/var/lib/toolbox/tare.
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
      TARE_BIN=/usr/local/bin/tare
      TARE_POLICY=/etc/tare/policy.yaml
  - path: /etc/systemd/system/kubelet.service.d/20-tare.conf
    content: |
      [Service]
      Environment=TARE_BIN=tare TARE_POLICY=vke
      EnvironmentFile=-/etc/default/tare
      ExecStartPre=-/usr/bin/timeout --kill-after=2 20 /usr/bin/env ${TARE_BIN} apply --no-restart --hook --policy ${TARE_POLICY}
runcmd:
  - |
    (
      TARE_URL=https://example.com/your/copy/of/tare
      TARE_SHA256=its-checksum
      set -eu
      curl -fsSL -o /tmp/tare.download "$TARE_URL"
      echo "$TARE_SHA256  /tmp/tare.download" | sha256sum --check
      install -D -m 755 /tmp/tare.download "$(sed -n 's/^TARE_BIN=//p' /etc/default/tare)"
    )
  - systemctl daemon-reload
