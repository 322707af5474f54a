"""A whole `tare plan` process, as `make install` installs it, against /bin/true."""

import json
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from harness.tools import ROOT, run


def measure(folder: Path) -> Iterator[Figure]:
    run(ROOT / "scripts/command-tree", ROOT / "build", folder)
    plans = ["plan", "plan --cpus 112 --memory 448Gi"]
    commands = ["/bin/true", *(f"{folder}/bin/tare {each}" for each in plans)]
    run("hyperfine", "-N", "--warmup=200", "--runs=2000", f"--export-json={folder}/times", *commands)
    peer, *ours = (each["median"] * 1000 for each in json.loads((folder / "times").read_text())["results"])
    for name, time in zip(plans, ours, strict=True):
        yield Figure(f"tare {name}", time, "ms", 3 * peer, f"(3 x /bin/true, {peer:.2f})")
