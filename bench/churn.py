"""Ten thousand pods come and go under one agent: real Pods on a real API server, in a made-up cgroup tree."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure, mebibytes
from harness.api import path
from harness.cluster import Cluster
from harness.hosts import Host
from harness.process import Daemon
from harness.tools import GI, ROOT, eventually

BATCH = 100


def come_and_go(cluster: Cluster, host: Host, agent: Daemon, batches: range) -> list[float]:
    """Returns the agent's memory, descriptors and series afterwards."""
    for batch in batches:
        for i in range(BATCH):
            host.start_pod(cluster.api, "default", f"pod-{batch}-{i}", {"tare.dev/measure": "true"})
        eventually(lambda: len(agent.metrics().all("tare_container_memory_bytes", type="anon")) == BATCH)
        cluster.api.delete(path("default", "pods"))
        shutil.rmtree(host / "/sys/fs/cgroup/kubepods/burstable")
    eventually(lambda: "tare_container" not in agent.metrics().text)
    time.sleep(1)
    process = Path(f"/proc/{agent.child.pid}")
    descriptors = []
    for _ in range(10):  # the least, because a sample holds one open for a moment
        time.sleep(0.03)
        descriptors.append(len(os.listdir(process / "fd")))
    series = len(agent.metrics().series)
    return [mebibytes((process / "status").read_text(), "VmRSS"), min(descriptors), series]


def daemon_set_environment() -> dict[str, str]:
    manifests = (ROOT / "deploy/daemonset/tare.yaml").read_text()
    return dict(re.findall(r'\{name: ([A-Z_]+), value: "(\S+)"\}', manifests))


def measure(folder: Path) -> Iterator[Figure]:
    host = Host(folder, "kubeadm")
    host.set_cgroup("", 2 * GI)
    host.set_cgroup("kubepods", GI)
    with Cluster(folder) as cluster:
        cluster.install()
        flags = [host.flag, "--node-name=a", "--sample-interval=100ms", "--window=5s", "--check-interval=400ms"]
        agent = Daemon(folder, "tare-agent", cluster.kubeconfig, *flags, env=daemon_set_environment())
        cluster.processes.append(agent)
        before = come_and_go(cluster, host, agent.ready(), range(10))
        after = come_and_go(cluster, host, agent, range(10, 110))
    yield Figure("resident memory after 10,000 more pods", after[0], "MiB", before[0] * 1.02, f"({before[0]:.2f} + 2%)")
    yield Figure("descriptors", after[1], "", before[1], "(after the first 1,000)")
    yield Figure("series", after[2], "", before[2], "(after the first 1,000)")
