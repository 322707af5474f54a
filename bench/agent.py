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
        return [sum(map(int, times)) / 1e6 for times in threads]

    def play(self, rounds: int) -> None:
        scrapes = "; ".join(f"curl -fsS -o /dev/null http://{each}/metrics" for each in self.addresses)
        self.lab.sh(f"for i in $(seq {rounds}); do sleep 1 & {scrapes}; wait; done")

    def milliseconds_a_round(self, pods: int, rounds: int = ROUNDS) -> list[float]:
        """For all that the agent does, for node_exporter and for process-exporter."""
        eventually(lambda: len(self.lab.metrics().all("tare_container_mappings")) == pods, 600, pause=2)
        self.play(20)
        before = self.cpu_so_far()
        self.play(rounds)
        return [(now - then) / rounds for now, then in zip(self.cpu_so_far(), before, strict=True)]

    def resident(self) -> list[float]:
        return [mebibytes(self.lab.read(f"/proc/{pid}/status"), "VmRSS") for pid in self.pids]

    def open_container_files(self) -> int:
        return self.lab.sh(f"ls -l /proc/{self.pids[0]}/fd || true").count("cri-containerd-")

    def remove_pods(self) -> None:
        self.lab.kubectl("delete", "pods", "--all", "--grace-period=1", "--wait=false")
        eventually(lambda: not self.lab.get("pods")["items"], 300, pause=2)
        eventually(lambda: "tare_container" not in self.lab.metrics().text)

    def run_grow(self, *arguments: object) -> None:
        """As the only pod."""
        pod = objects.pod("mapper", "lab", MEASURED)
        pod["spec"]["containers"][0] |= {"image": "localhost/grow:lab", "command": ["grow", *map(str, arguments)]}
        self.remove_pods()
        self.lab.apply(pod)
        eventually(lambda: "touched" in self.lab.kubectl("logs", "mapper"), 120, pause=1)


def measure(_: Path) -> Iterator[Figure]:
    with Lab() as lab:
        lab.sh(f"echo 'maxPods: 120' >>{MAIN_FILE}")
        lab.restart_kubelet()
        # As with the defaults, the agent looks at the kubelet's files once for every four samples.
        lab.install("--sample-interval=1s", "--window=30s", "--check-interval=4s")
        lab.apply(objects.policy())
        lab.wait("reservationpolicy/workers")
        contest = Contest(lab)

        contest.run_grow("anon", 64, 64, 0)
        small, node, _unused = contest.milliseconds_a_round(1)
        memory, node_memory, _unused = contest.resident()
        yield Figure("resident memory", memory, "MiB", node_memory * 0.6, f"(0.6 x node_exporter, {node_memory:.1f})")
        yield Figure("CPU a round, 1 pod", small, "ms", node / 10, f"(node_exporter / 10, {node:.1f})")

        contest.run_grow("anon", 8192, 8192, 0)
        large, _unused, process = contest.milliseconds_a_round(1)
        yield Figure(
            "CPU a round, 8 GiB resident", large, "ms", process / 50, f"(process-exporter / 50, {process:.1f})"
        )
        yield Figure("CPU a round, 8 GiB resident", large, "ms", 2 * small, "(2 x the cost at 64 MiB)")

        contest.run_grow("many", "/", 64, 60_000)
        contest.addresses[1:] = []  # process-exporter would take minutes
        hostile = contest.milliseconds_a_round(1, 120)[0]
        yield Figure("CPU, 64 processes with 60,000 mapped files each", hostile / 10, "%", 1, "(of a core)")
        peak = mebibytes(lab.read(f"/proc/{contest.pids[0]}/status"), "VmHWM")
        yield Figure("peak resident memory with those", peak, "MiB", 32, "(half of the DaemonSet's limit)")
        contest.addresses.append("127.0.0.1:9100")

        contest.remove_pods()
        lab.apply(*(objects.pod(f"pod-{i}", "lab", MEASURED) for i in range(110)))
        many, crowded, _unused = contest.milliseconds_a_round(110)
        yield Figure("CPU a round, 110 pods", many, "ms", crowded / 5, f"(node_exporter / 5, {crowded:.1f})")
        yield Figure("resident memory, 110 pods", contest.resident()[0], "MiB", 16, "(the DaemonSet's request)")
        assert contest.open_container_files() >= 110
        contest.remove_pods()
        yield Figure("their files that stay open once they have gone", contest.open_container_files(), "", 0, "")
