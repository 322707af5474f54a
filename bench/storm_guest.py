"""Runs in the VM of storm_vm.py: a kubelet with no API server, a few static pods, and memory storms.

A kubelet evicts no static pod, so each storm lasts its whole time. Prints a line of JSON for each."""

import ctypes
import json
import mmap
import multiprocessing
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event
from pathlib import Path

from harness import machine, objects
from harness.machine import DISK, KUBELET, RUNTIME, TOP, daemons_memory, meminfo, start_agent, start_in
from harness.process import Process, fetch
from harness.tools import MI, eventually
from storm_node import DAEMONS, GROW
from storm_run import HEALTH_PORT, SHORT_OF_THE_LIMIT

RUNS = 2
RUNS_OF_TARE = 5
PODS = 4
SECONDS = 30
LEAST_STEP = 2 * MI
NEAR_THE_LIMIT = 150 * MI
HEADROOM = 1.25
LEAK = 400 * MI
IMAGE = "localhost/grow:lab"
MCL_CURRENT = 1


def read_keys(file: Path) -> dict[str, int]:
    return {key: int(value) for key, value in map(str.split, file.read_text().splitlines())}


def start_runtime(image: str) -> None:
    """From the throttled disk."""
    (DISK / "bin").mkdir()
    for program in DAEMONS:
        shutil.copy(program, DISK / "bin")
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")
    os.environ["PATH"] = f"{DISK}/bin:{os.environ['PATH']}"
    machine.start_runtime(image, IMAGE)
    for i in range(PODS):
        pod = objects.pod(f"bystander-{i}", "vm", memory="32Mi")
        [container] = pod["spec"]["containers"]
        container["image"] = IMAGE
        container["command"] = ["grow", "serve", "/a", "1", str(8000 + i)]
        container["readinessProbe"] = {"httpGet": {"port": 8000 + i}}
        machine.add_static_pod(pod)


def start_kubelet(reserved: int) -> Process:
    kubelet = machine.start_kubelet(kubeReserved={"memory": str(reserved)})
    limit = f"{meminfo()['MemTotal'] - reserved}\n"
    eventually(lambda: (TOP / "kubepods/memory.max").read_text() == limit, 60, pause=2)
    eventually(lambda: all(fetch(8000 + i, "/") for i in range(PODS)) and fetch(HEALTH_PORT, "/healthz"), 60, pause=2)
    time.sleep(15)
    return kubelet


def room_for_pods() -> int:
    """Under their limit, and on the machine, whose kernel keeps some pages free and cannot drop protected ones."""
    pods, info = read_keys(TOP / "kubepods/memory.stat"), meminfo()
    charged = int((TOP / "kubepods/memory.current").read_text()) - pods["active_file"] - pods["inactive_file"]
    kept_free = int(Path("/proc/sys/vm/min_free_kbytes").read_text()) * 1024
    on_machine = info["MemFree"] + info["Active(file)"] + info["Inactive(file)"] - kept_free
    return min(int((TOP / "kubepods/memory.max").read_text()) - charged, on_machine) - SHORT_OF_THE_LIMIT


def take_until(room_left: int, held: list[mmap.mmap]) -> None:
    while (room := room_for_pods() - room_left) > 0:
        size = max(room // 2, LEAST_STEP)
        held.append(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE))


def be_the_storm(is_near: Event) -> None:
    """Among the pods, and as one with no requests. The alarm ends it even if it can no longer run."""
    (TOP / "kubepods/storm").mkdir(exist_ok=True)
    (TOP / "kubepods/storm/cgroup.procs").write_text("0")
    Path("/proc/self/oom_score_adj").write_text("1000")
    held: list[mmap.mmap] = []
    signal.alarm(10 * SECONDS)
    take_until(NEAR_THE_LIMIT, held)
    signal.alarm(SECONDS)
    is_near.set()
    take_until(0, held)
    signal.pause()


def stalled_seconds() -> float:
    return int((TOP / "system.slice/memory.pressure").read_text().split("total=")[-1]) / 1e6


def major_faults() -> int:
    return read_keys(TOP / "system.slice/memory.stat")["pgmajfault"]


def watch(case: str, is_going_on: Callable[[], bool]) -> None:
    began, stalled, faults = time.monotonic(), stalled_seconds(), major_faults()
    slowest, most_for_pods = 0.0, 0
    while is_going_on():
        most_for_pods = max(most_for_pods, int((TOP / "kubepods/memory.current").read_text()))
        asked = time.monotonic()
        eventually(lambda: fetch(HEALTH_PORT, "/healthz"), 60)
        slowest = max(slowest, time.monotonic() - asked)
        time.sleep(0.5)
    seconds = time.monotonic() - began
    result = {
        "case": case,
        "seconds": round(seconds),
        "slowest answer": round(slowest, 2),
        "pressure": round((stalled_seconds() - stalled) / seconds, 3),
        "major faults": major_faults() - faults,
        "least Mi outside pods": (meminfo()["MemTotal"] - most_for_pods) // MI,
    }
    print(json.dumps(result))


def run_storms(case: str, runs: int = RUNS) -> None:
    for _ in range(runs):
        is_near = multiprocessing.Event()
        storm = multiprocessing.Process(target=be_the_storm, args=(is_near,))
        storm.start()
        assert is_near.wait(10 * SECONDS)
        watch(case, storm.is_alive)
        time.sleep(5)


def amounts_to_protect() -> dict[str, int]:
    """What the kubelet and the runtime need, with headroom. It counts only as far as their slice has it too."""
    stats = {service: read_keys(TOP / service / "memory.stat") for service in (KUBELET, RUNTIME)}
    amounts = {
        key: int(HEADROOM * (stat["anon"] + stat["file_mapped"] + stat["kernel"])) for key, stat in stats.items()
    }
    return amounts | {"system.slice": sum(amounts.values())}


@contextmanager
def setting(file: str, amounts: dict[str, int]) -> Iterator[None]:
    """Writes a file of some cgroups, for a while."""
    before = {cgroup: (TOP / cgroup / file).read_text() for cgroup in amounts}
    for cgroup, amount in amounts.items():
        (TOP / cgroup / file).write_text(str(amount))
    yield
    for cgroup, text in before.items():
        (TOP / cgroup / file).write_text(text)


def run_leaks(protected: dict[str, int], daemons: int) -> None:
    leak = start_in("system.slice/leak.service", "leak", GROW, "anon", LEAK // MI, LEAK // MI, 0)
    eventually(lambda: "touched" in leak.log)
    for file in ("memory.min", "memory.low"):
        with setting(file, protected):
            run_storms(f"a leak, with {file}")
    # This agent has no policy, so its limit is set for it. It leaves the daemons their use and a tenth.
    with setting("memory.max", {"kubepods": meminfo()["MemTotal"] - int(1.1 * (daemons + LEAK))}):
        run_storms("a leak, with the pods' limit lowered")
        with setting("memory.min", protected):
            run_storms("a leak, with both")
    run_storms("a leak")


def main() -> None:
    start_runtime(sys.argv[1])
    kubelet = start_kubelet(0)
    agent = start_agent("kubepods/agent")
    # This program must not stall with the rest, and its memory counts as a daemon's.
    assert ctypes.CDLL(None).mlockall(MCL_CURRENT) == 0
    Path("/proc/self/oom_score_adj").write_text("-1000")
    time.sleep(10)
    daemons = int(daemons_memory())
    reserved = int(HEADROOM * daemons) // MI * MI
    print(f"the agent measures {daemons // MI}Mi, so Tare reserves {reserved // MI}Mi")
    print("in Mi:", {key: value // MI for key, value in meminfo().items() if value > MI})
    agent.kill()
    protected = amounts_to_protect()
    end = time.monotonic() + SECONDS
    watch("at rest", lambda: time.monotonic() < end)
    run_storms("none")
    kubelet.stop()
    start_kubelet(reserved)
    run_storms("tare", RUNS_OF_TARE)
    run_leaks(protected, daemons)


if __name__ == "__main__":
    main()
