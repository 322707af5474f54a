"""The agent's pod in the lab, beside node_exporter and process-exporter."""

from collections.abc import Iterator
from pathlib import Path

from figure import Figure, mebibytes
from harness import objects
from harness.lab import MAIN_FILE, Lab
from harness.tools import DEBIAN, eventually

ROUNDS = 40
MEASURED = {"tare.dev/measure": "true"}


class Contest:
    """Each round is one second: one sample and one scrape of the agent, and one scrape of each peer."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        listen = "--web.listen-address=127.0.0.1"
        node = lab.spawn(DEBIAN / "prometheus-node-exporter", f"{listen}:9100")
        process = lab.spawn(DEBIAN / "prometheus-process-exporter", f"{listen}:9256", "--procnames=grow")
        self.pids = [int(lab.sh("pidof tare-agent")), node.pid, process.pid]
        self.addresses = [f"{lab.agent()['status']['podIP']}:9471", "127.0.0.1:9100", "127.0.0.1:9256"]

    def cpu_so_far(self) -> list[float]:
        threads = (self.lab.sh(f"cut -d' ' -f1 /proc/{pid}/task/*/schedstat").split() for pid in self.pids)
        agent, node, process = (sum(map(int, times)) / 1e6 for times in threads)
        # The agent's first thread neither samples nor serves: it looks at the kubelet's files.
        looks = int(self.lab.read(f"/proc/{self.pids[0]}/schedstat").split()[0]) / 1e6
        return [agent - looks, node, process, looks]

    def play(self, rounds: int) -> None:
        scrapes = "; ".join(f"curl -fsS -o /dev/null http://{each}/metrics" for each in self.addresses)
        self.lab.sh(f"for i in $(seq {rounds}); do sleep 1 & {scrapes}; wait; done")

    def milliseconds_a_round(self, pods: int) -> list[float]:
        """For the agent's sample and scrape, node_exporter, process-exporter, and the agent's other work."""
        eventually(lambda: len(self.lab.metrics().all("tare_container_mappings")) == pods, 600, pause=2)
        self.play(20)
        before = self.cpu_so_far()
        self.play(ROUNDS)
        return [(now - then) / ROUNDS for now, then in zip(self.cpu_so_far(), before, strict=True)]

    def resident(self) -> list[float]:
        return [mebibytes(self.lab.read(f"/proc/{pid}/status"), "VmRSS") for pid in self.pids]


def map_and_touch(lab: Lab, size: int) -> None:
    pod = objects.pod("mapper", "lab", MEASURED)
    pod["spec"]["containers"][0] |= {
        "image": "localhost/grow:lab",
        "command": ["grow", "anon", str(size), str(size), "0"],
    }
    lab.kubectl("delete", "pods", "--all", "--grace-period=1")
    lab.apply(pod)
    eventually(lambda: "touched" in lab.kubectl("logs", "mapper"), 120, pause=1)


def measure(_: Path) -> Iterator[Figure]:
    with Lab() as lab:
        lab.sh(f"echo 'maxPods: 120' >>{MAIN_FILE}")
        lab.restart_kubelet()
        # As with the defaults, the agent looks at the kubelet's files once for every four samples.
        lab.install("--sample-interval=1s", "--window=30s", "--check-interval=4s")
        lab.apply(objects.policy())
        lab.wait("reservationpolicy/workers")
        contest = Contest(lab)

        map_and_touch(lab, 64)
        small, node, _unused, looks = contest.milliseconds_a_round(1)
        memory, node_memory, _unused = contest.resident()
        yield Figure("resident memory", memory, "MiB", node_memory / 2, f"(node_exporter / 2, {node_memory:.1f})")
        yield Figure("CPU a round, 1 pod", small, "ms", node / 10, f"(node_exporter / 10, {node:.1f})")
        yield Figure("CPU a round, with the looks at the kubelet's files", small + looks, "ms", node / 10, "(the same)")

        map_and_touch(lab, 8192)
        large, _unused, process, _unused = contest.milliseconds_a_round(1)
        yield Figure(
            "CPU a round, 8 GiB resident", large, "ms", process / 50, f"(process-exporter / 50, {process:.1f})"
        )
        yield Figure("CPU a round, 8 GiB resident", large, "ms", 2 * small, "(2 x the cost at 64 MiB)")

        lab.kubectl("delete", "pods", "--all")
        lab.apply(*(objects.pod(f"pod-{i}", "lab", MEASURED) for i in range(110)))
        many, crowded, _unused, _unused = contest.milliseconds_a_round(110)
        yield Figure("CPU a round, 110 pods", many, "ms", node, f"(node_exporter with 1 pod; with 110, {crowded:.1f})")
        yield Figure("resident memory, 110 pods", contest.resident()[0], "MiB", 16, "(the DaemonSet's request)")
