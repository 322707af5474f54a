"""A recommendation from a real kubelet with up to 50 pods, against what its daemons then use with 110."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from harness import objects
from harness.lab import Lab
from harness.tools import MI, eventually

SETTLE = 45


def daemons_memory(lab: Lab) -> int:
    """Straight from the cgroups: all that the node is charged, less its pods, less the cache that would go first."""
    is_v2 = lab.exists("/sys/fs/cgroup/cgroup.controllers")
    top, usage, idle = (
        ("", "current", "inactive_file") if is_v2 else ("memory", "usage_in_bytes", "total_inactive_file")
    )
    script = f"cd /sys/fs/cgroup/{top}; for each in . kubepods*; do cat $each/memory.{usage}; "
    script += f"sed -n 's/^{idle} //p' $each/memory.stat; done"
    node, node_idle, pods, pods_idle = map(int, lab.sh(script).split())
    return (node - node_idle) - (pods - pods_idle)


def run_pods(lab: Lab, count: int) -> int:
    """Returns the daemons' peak while that many run."""

    def phases() -> list[str]:
        return [pod["status"]["phase"] for pod in lab.ask("/api/v1/pods")["items"]]

    if more := [objects.pod(f"pod-{i}", "lab") for i in range(len(phases()), count)]:
        lab.apply(*more)
    eventually(lambda: phases() == ["Running"] * count, 600, pause=3)
    peak = 0
    for _ in range(SETTLE // 3):
        peak = max(peak, daemons_memory(lab))
        time.sleep(3)
    print(f"  {count} pods: the daemons use up to {peak / MI:.0f}Mi", flush=True)
    return peak


def measure(_: Path) -> Iterator[Figure]:
    with Lab() as lab:
        lab.install("--sample-interval=1s", "--window=30s")
        for count in (5, 14, 30, 50):
            run_pods(lab, count)
        # An agent that stops writes its history, which would otherwise wait for the next of its regular writes.
        lab.kubectl("-n", "tare-system", "delete", "pods", "-l", "app.kubernetes.io/component=agent")
        lab.wait_for_tare()
        [pool] = json.loads(lab.tare("recommend", "--min-history=0s", "-o", "json").stdout)["pools"]
        print(lab.tare("recommend", "--min-history=0s").stdout)
        fitted, recommended = (pool[key]["most"]["memoryBytes"] for key in ("needed", "recommended"))
        used = run_pods(lab, 110)
        yield Figure("the fit's error at 110 pods", 100 * abs(fitted / used - 1), "%", 15, f"({fitted / MI:.0f}Mi)")
        yield Figure("memory used at 110 pods", used / MI, "Mi", recommended / MI, "(the recommendation)")

        reserved = {"recommended": recommended}
        for preset in json.loads(lab.tare("policies", "-o", "json").stdout):
            plan = lab.plan("--policy", preset["name"])
            reserved[preset["name"]] = sum(plan[side]["memoryBytes"] for side in ("kubeReserved", "systemReserved"))
        for name, amount in reserved.items():
            print(f"  {name:<16} reserves {amount / MI:6.0f}Mi, {(amount - used) / MI:6.0f}Mi of it unused")
