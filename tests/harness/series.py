"""The series of a made-up node with cgroup v2, as cAdvisor, node_exporter and the kubelet would export them."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from . import dumps
from .charts import PROMETHEUS, Chart
from .tools import MI

MACHINE_MEBIBYTES = 16384  # of which the kernel keeps 99 free


@dataclass
class Memory:
    """In MiB."""

    anonymous: float = 0
    active_files: float = 0
    inactive_files: float = 0
    kernel: float = 0
    tmpfs: float = 0
    mapped: float = 0  # of the files

    def __add__(self, other):
        return Memory(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def cadvisor(self, is_root=False):
        cache = self.active_files + self.inactive_files + self.tmpfs
        usage = self.anonymous + cache + (0 if is_root else self.kernel)
        return {
            "container_memory_rss": self.anonymous,
            "container_memory_cache": cache,
            "container_memory_usage_bytes": usage,
            "container_memory_working_set_bytes": usage - self.inactive_files,
            "container_memory_total_inactive_file_bytes": self.inactive_files,
            "container_memory_total_active_file_bytes": self.active_files,
            "container_memory_mapped_file": self.mapped,
        }

    def meminfo(self):
        keys = {
            "AnonPages": self.anonymous,
            "Cached": self.active_files + self.inactive_files + self.tmpfs - 50,
            "Buffers": 50,
            "Active_file": self.active_files,
            "Inactive_file": self.inactive_files,
            "Mapped": self.mapped,
            "MemTotal": MACHINE_MEBIBYTES,
            "SUnreclaim": self.kernel - 30,
            "KernelStack": 10,
            "PageTables": 15,
            "Percpu": 5,
        }
        return {f"node_memory_{key}_bytes": value for key, value in keys.items()}


@dataclass
class Pod:
    memory: Memory
    start: float = -math.inf
    end: float = math.inf
    cores: float = 0
    cpu_seconds_at_start: float = 0
    unseen_seconds: float = 0  # for which cAdvisor has only the figures of its start


DAEMONS = Memory(601, 900, 1000, 100, tmpfs=72, mapped=256)  # with what the kernel keeps free, 1000Mi count
PODS = [Pod(Memory(3000, 1500, 2000, 600, tmpfs=400, mapped=1200), cores=2), Pod(Memory(5000, 500, 0, 100), cores=1)]


@dataclass
class Machine:
    """Times are in seconds from now."""

    name: str
    address: str
    chart: Chart = field(default_factory=lambda: PROMETHEUS)
    daemons: Callable = lambda at: DAEMONS
    pods: list = field(default_factory=lambda: PODS)
    labels: dict = field(default_factory=dict)
    dropped: str = "^$"  # a regular expression for lines that the store lacks
    times: range = range(-3600, 1200, 60)

    def node(self):
        node = dumps.node(self.name, "web")
        node["status"]["addresses"] = [{"type": "InternalIP", "address": self.address}]
        return node

    def running(self, at):
        return {f"p{i}": pod for i, pod in enumerate(self.pods) if pod.start <= at < pod.end}

    def pods_memory(self, at):
        return sum((pod.memory for pod in self.running(at).values()), Memory())

    def cpu_seconds(self, at, daemons=0.2):
        starts = sum(pod.cpu_seconds_at_start for pod in self.pods if pod.start <= at)
        return starts + (at - self.times[0] + 1000) * (daemons + sum(pod.cores for pod in self.pods))

    def cadvisor(self, at):
        pods = self.pods_memory(at)
        cgroups = [
            ({"id": "/"}, (pods + self.daemons(at)).cadvisor(is_root=True), self.cpu_seconds(at)),
            ({"id": "/kubepods.slice"}, pods.cadvisor(), self.cpu_seconds(at, daemons=0)),
        ]
        for name, pod in self.running(at).items():
            own = {"id": f"/kubepods.slice/{name}", "namespace": "shop", "pod": name}
            seconds = pod.cpu_seconds_at_start + (at - self.times[0] + 1000) * pod.cores
            memory = (pod.memory if at >= pod.start + pod.unseen_seconds else Memory()).cadvisor()
            cgroups.append((own, memory, seconds))
            cgroups.append((own | {"id": own["id"] + "/a", "container": "a", "image": "a"}, memory, seconds))
            cgroups.append((own | {"id": own["id"] + "/pause", "image": "pause"}, Memory(1).cadvisor(), 0))
        for labels, memory, seconds in cgroups:
            if (kept := self.chart.relabel(labels)) is None:
                continue
            if labels["id"] == "/kubepods.slice" and "id" not in kept:
                continue  # it has the root's labels now, and a store keeps one of the two
            for metric, value in memory.items():
                if self.chart.relabel(labels | {"__name__": metric}) is not None:
                    yield metric, kept, value * MI
            yield "container_cpu_usage_seconds_total", kept, seconds
            if "pod" not in labels:
                yield "container_threads", kept, 900 if labels["id"] == "/" else 800
        yield "machine_memory_bytes", {}, MACHINE_MEBIBYTES * MI
        yield "kubelet_running_pods", {}, len(self.running(at))

    def node_exporter(self, at):
        for metric, value in (self.pods_memory(at) + self.daemons(at)).meminfo().items():
            yield metric, {}, value * MI
        for mode, share in {"user": 0.75, "system": 0.25, "idle": 4}.items():
            yield "node_cpu_seconds_total", {"cpu": "0", "mode": mode}, self.cpu_seconds(at) * share

    def lines(self, now):
        """node_exporter is scraped 20 s after the kubelet."""
        address = f"[{self.address}]" if ":" in self.address else self.address
        for exporter, delay in {"cadvisor": 0, "node_exporter": 20}.items():
            target = self.chart.target_labels(exporter, self.name, address) | self.labels
            for at in self.times:
                for metric, labels, value in getattr(self, exporter)(at + delay):
                    text = line(metric, target | labels, value, now + at + delay)
                    if not re.search(self.dropped, text):
                        yield text


def line(metric, labels, value, at):
    pairs = ",".join(f"{name}={json.dumps(text, ensure_ascii=False)}" for name, text in labels.items())
    return f"{metric}{{{pairs}}} {value} {at}"
