"""Seeded synthetic histories of a pool's daemons. None is a recording."""

import math
import random
from dataclasses import dataclass

from harness.tools import MI
from peers import DAY, HOUR

KINDS = ["steady", "daily cycle", "growth", "step", "leak", "churn"]
MAX_PODS = 110
INTERVAL = 900


@dataclass
class Sample:
    node: str
    pods: int
    used: float
    leaks: bool = False


@dataclass
class History:
    max_pods: int
    moments: list[tuple[int, list[Sample]]]


def synthetic(kind: str, seed: int, days: int = 42, nodes: int = 5) -> History:
    chance = random.Random(f"{kind} {seed}")
    base, per_pod = chance.uniform(400, 700) * MI, chance.uniform(3, 7) * MI
    onset = chance.uniform(10, days - 10) * DAY
    step = chance.choice([0.6, 1.3, 1.6, 2])
    own = [chance.gauss(1, 0.03) for _ in range(nodes)]
    usual = [chance.uniform(0.4, 0.9) * MAX_PODS for _ in range(nodes)]

    def sample(index: int, at: int) -> Sample:
        cycle = 0.4 * math.sin(2 * math.pi * at / DAY) if kind in ("daily cycle", "churn") else 0
        pods = max(5, min(MAX_PODS, round(usual[index] * (1 + cycle) + chance.gauss(0, 2))))
        level = base * own[index]
        if kind == "growth":
            level *= 1 + 0.015 * at / DAY
        if kind == "step" and at > onset:
            level *= step
        leaks = kind == "leak" and index == 0 and at > onset
        if leaks:
            level += 60 * MI * (at - onset) / DAY
        burst = chance.uniform(0, 0.15) if chance.random() < 0.01 else 0
        life = (at + index * 1700) // (2 * HOUR) if kind == "churn" else 0
        return Sample(f"n{index}-{life}", pods, (level + per_pod * pods) * (chance.gauss(1, 0.02) + burst), leaks)

    return History(MAX_PODS, [(at, [sample(i, at) for i in range(nodes)]) for at in range(0, days * DAY, INTERVAL)])
