"""Recorded traces, as `TRACE=FILE` names them: CSV with the columns pod, seconds and utilization, gzipped or not."""

import csv
import gzip
import io
import math
import os
import zlib
from pathlib import Path

from harness.tools import BIN, ROOT, run

Series = list[tuple[int, float]]


def read_trace() -> dict[str, Series]:
    """Empty without TRACE."""
    if not os.environ.get("TRACE"):
        return {}
    file = Path(os.environ["TRACE"])
    found: dict[str, Series] = {}
    try:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        if not {"pod", "seconds", "utilization"} <= set(rows.fieldnames or []):
            raise SystemExit(f"{file}:1: the columns must be pod, seconds and utilization")
        for row in rows:
            try:
                seconds, share = int(float(row["seconds"])), float(row["utilization"])
            except (TypeError, ValueError, OverflowError):
                seconds, share = -1, math.nan
            if not (0 <= seconds < 10**9 and 0 <= share < 1000) or None in row:
                raise SystemExit(f"{file}:{rows.line_num}: a row is a name, seconds from 0, and a fraction")
            found.setdefault(row["pod"], []).append((seconds, share))
    except (OSError, EOFError, UnicodeError, csv.Error, zlib.error) as error:
        raise SystemExit(f"{file}: {error}") from error
    if not found:
        raise SystemExit(f"{file}: has no rows")
    return {name: sorted(dict(series).items()) for name, series in found.items()}


def halves(trace: dict[str, Series]) -> dict[str, list[Series]]:
    """Constants may be chosen with the first half in view, and so only the second is held to a target."""
    series = list(trace.values())
    return {"for tuning": series[0::2], "held out": series[1::2]} if len(series) > 1 else {"held out": series}


def advise(commands: list[str]) -> list[list[float]]:
    """The answers of bench/advise.cpp, which is Tare's own code."""
    answers = run(BIN / "advise", input="\n".join(commands)).stdout
    return [[float(word) for word in line.split()] for line in answers.splitlines()]


def build_advise() -> None:
    run("cmake", "--build", ROOT / "build", "--target", "advise")
