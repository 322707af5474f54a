"""An agent does not read a quiet node's files again, and still notices whatever would stop a new kubelet."""

from itertools import count

from harness import objects
from harness.api import NODES, POLICIES, REPORTS
from harness.hosts import Host
from harness.idle import wait_for_checks
from harness.tools import GI, eventually

MAIN = "/etc/kubernetes/kubelet/config.json"


def test_a_check_stands_until_something_that_it_read_changes(cluster, api, fleet, reporter, daemon, tmp_path):
    host = Host(tmp_path / "a-root-whose-path-is-too-long-for-the-address-of-a-socket", "eks")
    host.show_all()
    host.write("/etc/systemd/system/kubelet.service", f"[Service]\nExecStart=/usr/bin/kubelet --config={MAIN}\n")
    host.write(MAIN, '{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}')
    host.write("/etc/hostname", "a\n")
    host.run_kubelet(f"--config={MAIN}")
    fleet.join("a", cpu="4", memory="16Gi")
    api.create(POLICIES, objects.policy())
    flags = ["--node-name=a", "--observe-only", "--check-interval=100ms", "--sample-interval=50ms", "--window=2s"]
    agent = daemon("tare-agent", cluster.kubeconfig, host.flag, *flags).ready()

    def status():
        return api.get(f"{REPORTS}/a")["status"]

    beats = count()

    def comes_to_rest():
        """Though the Node is written to, as by a kubelet's heartbeat."""
        assert status()["restart"]["safe"], status()["restart"]
        before = agent.metrics().one("tare_node_whole_checks_total")
        api.patch(f"{NODES}/a", {"metadata": {"annotations": {"example.com/beat": str(next(beats))}}})
        wait_for_checks(agent)
        return agent.metrics().one("tare_node_whole_checks_total") == before

    def notices(change, cause):
        eventually(comes_to_rest)
        before = agent.metrics().one("tare_node_whole_checks_total")
        change()
        wait_for_checks(agent)  # far fewer than it takes for a whole check to come round anyway
        assert agent.metrics().one("tare_node_whole_checks_total") > before
        assert cause in str(status())

    notices(lambda: api.patch(f"{NODES}/a", {"metadata": {"labels": {"example.com/rack": "7"}}}), "")
    notices(lambda: host.write("/proc/swaps", "Filename Type\n/dev/sdb partition\n"), "swap is on")
    host.write("/proc/swaps", "")
    notices(lambda: host.write("/proc/meminfo", f"MemTotal: {32 * GI // 1024} kB\n"), str(32 * GI))
    drop_in = "/usr/local/lib/systemd/system/kubelet.service.d/new.conf"  # in folders that do not exist yet
    notices(lambda: host.write(drop_in, "[Service]\nExecStartPre=/missing\n"), "/missing")
    (host / drop_in).unlink()
    text = (host / MAIN).read_text()
    notices(lambda: host.write(MAIN, text.replace("}", ', "maxPods": 50}')), "PendingEdits")
    host.write(MAIN, text)
    host.run_kubelet(f"--config={MAIN}")
    host.write("/proc/700/stat", "700 (kubelet) S" + " 1" * 18 + " 1" + " 0" * 30)  # a new process
    notices(host.runtime.close, "refuses connections")
