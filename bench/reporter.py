"""The reporter on a real API server, with 500 and then 5,000 made-up Nodes."""

import hashlib
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figure import Figure
from harness import objects
from harness.api import NODES, POLICIES, REPORTS, path
from harness.cluster import Cluster
from harness.process import Daemon
from harness.tools import GI, eventually, tare_json
from harness.vald import Vald
from sizings import SIZINGS, add_vald, for_each, node_name, peak_of, pool_of, wait_until_quiet, wait_until_sized

IDLE_SECONDS = 130  # longer than any of the reporter's timers
SERVICES = [
    {"name": f"{name}.service", "cpuMillis": 20, "memoryBytes": GI // 8, "pids": 40}
    for name in ("containerd", "kubelet", "systemd-journald")
]


def full_history() -> list[dict[str, Any]]:
    """14 days, each with three ranges of pod counts: about 6 KB."""
    used = {"cpuMillis": 150, "memoryBytes": GI}
    days = [objects.stamp(ago=day * 86_400)[:10] for day in range(14)]
    entry = {"seconds": 28_800, "used": used, "kube": used, "peakCpuMillis": 900}
    return [{"date": day, "pods": pods, **entry} for day in days for pods in (8, 16, 32)]


def large_node(index: int) -> dict[str, Any]:
    labels = {f"example.com/label-{i}": f"value-{index % (i + 1)}" for i in range(24)}
    node = objects.node(node_name(index), **labels, **pool_of(index))
    names = [f"example.com/team/image-{i}" for i in range(50)]
    node["status"]["images"] = [
        {"names": [f"{name}@sha256:{hashlib.sha256(name.encode()).hexdigest()}", f"{name}:v1"], "sizeBytes": GI}
        for name in names
    ]
    return node


class Trial:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.api = cluster.api
        self.kubeconfig = cluster.write_kubeconfig({"token": cluster.token("tare-reporter")})
        self.vald = Vald(self.api, "default")
        self.vald.install()
        self.vald.size(objects.sizing(config={"maxReplicas": 100_000, "allowScaleDown": True}))
        self.api.create(POLICIES, objects.policy())
        self.nodes = 0

    def start(self, *flags: str) -> Daemon:
        self.cluster.processes.append(Daemon(self.cluster.folder, "tare-reporter", self.kubeconfig, *flags))
        return self.cluster.processes[-1].ready(300)

    def counts(self) -> dict[str, int]:
        return self.api.get(f"{POLICIES}/workers")["status"]["nodes"]

    def grow_to(self, nodes: int) -> None:
        for_each(range(self.nodes, nodes), lambda i: self.api.create(NODES, large_node(i)))
        self.nodes = nodes
        reporter = self.start("--qps=1000")
        plan = tare_json("plan", "--cpus=16", "--memory=32Gi", "--pids=4194304", "--storage=100Gi")
        use = {"name": "default/vald/agent/default", "pods": 2, "memoryBytes": 2 * GI, "largestPodBytes": GI}

        def report(index: int) -> None:
            where = f"{REPORTS}/{large_node(index)['metadata']['name']}"
            spec = eventually(lambda: (found := self.api.get(where)["spec"])["policy"] and found, 600, pause=1)
            status = {"nodeUID": spec["nodeUID"], "state": "InSync", "reportedAt": objects.stamp(), "workloads": [use]}
            status |= dict.fromkeys(["observedRevision", "appliedRevision"], spec["policy"]["revision"])
            status |= {
                "current": plan,
                "planned": plan,
                "capacity": plan["capacity"],
                "allocatable": plan["allocatable"],
            }
            status["daemons"] = {"history": full_history(), "services": SERVICES}
            self.api.patch(f"{where}/status?fieldValidation=Strict", {"status": status})

        for_each(range(nodes), report)
        eventually(lambda: self.counts()["inSync"] == nodes and self.vald.replicas() == 2 * nodes, 120)
        reporter.stop()

    def download(self) -> float:
        began = time.monotonic()
        for collection in (NODES, REPORTS):
            token = [b""]
            while token:
                page = self.api.raw("GET", f"{collection}?limit=500&continue={token[0].decode()}")
                token = re.findall(rb'"continue":"([^"]+)"', page[:1000] + page[-1000:])
        return time.monotonic() - began

    def restart(self) -> tuple[float, float]:
        """Seconds until ready, and peak memory once it has led for a while."""
        began = time.monotonic()
        reporter = self.start()
        ready = time.monotonic() - began
        eventually(reporter.leads)
        time.sleep(3)
        peak = peak_of(reporter)
        reporter.stop()
        return ready, peak

    def join(self) -> float:
        node = large_node(self.nodes)
        self.nodes += 1
        began = time.monotonic()
        self.api.create(NODES, node)
        eventually(lambda: self.vald.replicas() == 2 * self.nodes, pause=0.01)
        return time.monotonic() - began

    def with_sizings(self) -> float:
        """Peak memory, from the start until 200 more sizings have been applied, and the history weighed."""
        valds = [add_vald(self.api, index) for index in range(SIZINGS)]
        self.api.patch(f"{POLICIES}/workers", {"spec": {"adaptive": {"minHistory": "0s"}}})
        reporter = self.start()
        wait_until_sized(valds)
        eventually(lambda: self.api.get(f"{POLICIES}/workers")["status"]["recommendation"]["rules"], 300, pause=1)
        wait_until_quiet(self.cluster)
        return peak_of(reporter)

    def add_pods(self) -> None:
        for_each(range(286), lambda i: self.api.create("/api/v1/namespaces", {"metadata": {"name": f"other-{i}"}}))
        for_each(range(17_500), lambda i: self.api.create(path(f"other-{i % 286}", "pods"), objects.pod(f"p{i}", "x")))


def measure(folder: Path) -> Iterator[Figure]:
    with Cluster(folder) as cluster:
        cluster.install()
        trial = Trial(cluster)
        for nodes in (500, 5000):
            trial.grow_to(nodes)
            runs = [(trial.download(), *trial.restart()) for _ in range(3)]
            download, ready, peak = (statistics.median(run[i] for run in runs) for i in range(3))
            yield Figure(
                f"{nodes} nodes: restart to ready", ready, "s", 2 * download, f"(2 x download, {download:.2f})"
            )
            writes = len(cluster.reporter_writes())
            reporter = trial.start()
            time.sleep(IDLE_SECONDS)
            yield Figure(
                f"{nodes} nodes: writes in a start and an idle spell", len(cluster.reporter_writes()) - writes, "", 0
            )
            yield Figure(
                f"{nodes} nodes: a join, to the patch (worst of 5)", max(trial.join() for _ in range(5)), "s", 1
            )
            yield Figure(f"{nodes} nodes: peak memory", max(peak_of(reporter), *(run[2] for run in runs)), "MiB", 32)
            reporter.stop()
        trial.add_pods()
        crowded = statistics.median(trial.restart()[1] for _ in range(3))
        yield Figure("peak memory at start-up with 17,500 pods", crowded, "MiB", peak * 1.05, f"({peak:.2f} + 5%)")
        yield Figure(f"5000 nodes and {SIZINGS} more sizings: peak memory", trial.with_sizings(), "MiB", 32)
