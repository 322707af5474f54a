"""The memory storm on a whole machine with cgroup v2, where the machine reclaims and not a cgroup.

The machine is emulated, so times count only against each other. It runs storm_guest.py."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from harness.tools import ROOT, run
from storm_node import READ_BYTES_A_SECOND, READS_A_SECOND

SHAPE = {
    "VM_MEMORY": "1536M",
    "VM_CPUS": "1",
    "VM_DISK": f"throttling.bps-read={READ_BYTES_A_SECOND},throttling.iops-read={READS_A_SECOND}",
}


def run_guest(folder: Path) -> dict[str, list[dict[str, float]]]:
    """Each case's runs."""
    image = folder / "image.tar"
    run(ROOT / "scripts/pack-image", ROOT / "build/grow-image", image, "localhost/grow:lab", "--cmd", "grow anon 1 1 0")
    guest = ["env", "SLOWDOWN=8", "GOGC=100", f"PYTHONPATH={ROOT}/tests", sys.executable, "-u"]
    command = [ROOT / "tests/lab/cgroup2-vm", *guest, ROOT / "bench/storm_guest.py", image]
    cases: dict[str, list[dict[str, float]]] = {}
    with subprocess.Popen(command, env=os.environ | SHAPE, stdout=subprocess.PIPE, text=True) as vm:
        for line in vm.stdout or ():
            print("   ", line.rstrip(), flush=True)
            if line.startswith("{"):
                result = json.loads(line)
                cases.setdefault(result.pop("case"), []).append(result)
    assert vm.returncode == 0
    return cases


def measure(folder: Path) -> Iterator[Figure]:
    cases = run_guest(folder)
    answers = {case: [each["slowest answer"] for each in runs] for case, runs in cases.items()}
    yield Figure("slowest answer in a storm, against none", max(answers["tare"]) / max(answers["at rest"]), "x", 3)
    yield Figure("the same, against nothing reserved", max(answers["tare"]) / min(answers["none"]), "x", 0.2)
    lowered = max(answers["a leak, with the pods' limit lowered"])
    yield Figure("with a leak: the limit lowered, against not", lowered / min(answers["a leak"]), "x", 0.2)
