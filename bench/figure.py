"""One result of a benchmark."""

import re
from dataclasses import dataclass


@dataclass
class Figure:
    what: str
    value: float
    unit: str
    limit: float
    basis: str = ""  # where the limit comes from

    @property
    def holds(self) -> bool:
        return self.value <= self.limit

    def __str__(self) -> str:
        verdict = "ok    " if self.holds else "MISSED"
        return f"  {verdict} {self.what:<52} {self.value:8.2f} {self.unit:<4} at most {self.limit:.2f} {self.basis}"


def mebibytes(status: str, key: str) -> float:
    """From the text of /proc/PID/status."""
    return int(re.findall(rf"{key}:\s+(\d+)", status)[0]) / 1024
