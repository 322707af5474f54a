"""Tare's forecast of memory beside "no change" and Prometheus's predict_linear, on series whose limit is 1."""

import bisect
import itertools
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from figure import Figure
from harness.tools import GI
from peers import DAY, HOUR
from traces import Series, advise, build_advise, read_trace

AHEAD = 2 * HOUR
# As TareNodeForecastFull: full within a day, for half an hour.
WITHIN, PENDING = DAY, HOUR // 2
SCALE = 64 * GI
# The forecast's constants were chosen on lower seeds.
HELD_OUT = range(2000, 2400)


@dataclass
class Line:
    """What a method expects, from one sample on."""

    start: float
    slope: float = 0
    horizon: float = math.inf

    def after(self, seconds: float) -> float:
        return self.start + self.slope * min(seconds, self.horizon)


def by_tare(series: Series) -> list[Line]:
    answers = advise(["series", *(f"value {at} {share * SCALE:.0f}" for at, share in series)])
    return [Line(share, answer[0] / SCALE, answer[3]) for (_, share), answer in zip(series, answers, strict=True)]


def no_change(series: Series) -> list[Line]:
    return [Line(share) for _, share in series]


def predict_linear(window: int) -> Callable[[Series], list[Line]]:
    """Least squares over the samples in a range, as Prometheus computes it."""

    def predict(series: Series) -> list[Line]:
        times = [at for at, _ in series]
        terms = zip(*((1, at, share, at * at, at * share) for at, share in series), strict=True)
        sums = [[0, *itertools.accumulate(each)] for each in terms]
        lines = []
        for last, (at, share) in enumerate(series):
            first = bisect.bisect_right(times, at - window)
            n, x, y, xx, xy = (each[last + 1] - each[first] for each in sums)
            slope = (n * xy - x * y) / (n * xx - x * x) if n > 1 else 0
            lines.append(Line(y / n + slope * (at - x / n) if n > 1 else share, slope))
        return lines

    return predict


METHODS = {
    "Tare": by_tare,
    "no change": no_change,
    "predict_linear, 30m": predict_linear(HOUR // 2),
    "predict_linear, 6h": predict_linear(6 * HOUR),
}


@dataclass
class Score:
    points: int = 0
    error: float = 0
    alerts: int = 0
    true: int = 0
    caught: int = 0

    def add(self, series: Series, lines: list[Line]) -> None:
        times = [at for at, _ in series]
        full = [at for at, share in series if share >= 1]
        since, has_fired, is_caught = None, False, False
        for (at, share), line in zip(series, lines, strict=True):
            later = bisect.bisect_left(times, at + AHEAD)
            if later < len(series) and times[later] <= at + 1.25 * AHEAD:
                self.points += 1
                self.error += abs(line.after(times[later] - at) - series[later][1])
            if share >= 1 or line.slope <= 0 or line.after(WITHIN) < 1:
                since, has_fired = None, False
                continue
            since = at if since is None else since
            if not has_fired and at - since >= PENDING:
                has_fired = True
                is_true = any(at <= each <= at + WITHIN for each in full)
                self.alerts += 1
                self.true += is_true
                is_caught = is_caught or is_true
        self.caught += is_caught

    @property
    def mean_error(self) -> float:
        return 100 * self.error / max(self.points, 1)


def with_leak(series: Series, chance: random.Random) -> Series:
    """It begins in the first third, reaches the limit a fifth to a half of the series later, and ends there."""
    length = series[-1][0] - series[0][0]
    begins, takes = series[0][0] + chance.uniform(0, length / 3), chance.uniform(length / 5, length / 2)
    rate = (1 - sorted(share for _, share in series)[len(series) // 2]) / takes
    leaking = [(at, share + rate * max(at - begins, 0)) for at, share in series]
    return leaking[: next((i for i, (_, share) in enumerate(leaking) if share >= 1), len(leaking)) + 1]


def synthetic(seed: int) -> Series:
    """Two days of a start-up, noise, a daily cycle, teeth and steps, and no leak."""
    chance = random.Random(seed)
    level, cycle = chance.uniform(0.2, 0.6), chance.choice([0, 0.02, 0.08])
    tooth, period, ramp = chance.choice([0, 0, 0.1]), chance.uniform(300, 3 * HOUR), chance.uniform(60, 1200)
    series = []
    for at in range(0, 2 * DAY, 60):
        if chance.random() < 1 / 1000:
            level = chance.uniform(0.2, 0.6)
        share = level * min(at / ramp, 1) + cycle * (1 + math.sin(2 * math.pi * at / DAY)) + tooth * (at / period % 1)
        series.append((at, share + chance.uniform(0, 0.01)))
    return series


def score(title: str, some: list[Series]) -> dict[str, Score]:
    print(f"  {title}, {len(some)} series")
    scores = {name: Score() for name in METHODS}
    for name, method in METHODS.items():
        for series in some:
            scores[name].add(series, method(series))
        each = scores[name]
        alerts = f"{each.alerts} alerts, {each.true} true, in {each.caught} series"
        print(f"    {name:<20} error after 2h {each.mean_error:6.3f}%; {alerts}")
    return scores


def measure(_: Path) -> Iterator[Figure]:
    trace = read_trace()
    build_advise()
    series = list(trace.values()) or [synthetic(seed) for seed in HELD_OUT]
    plain = score("recorded" if trace else "synthetic", series)
    chance = random.Random(1)
    long = [each for each in series if each[-1][0] - each[0][0] >= 12 * HOUR and max(v for _, v in each) < 1]
    leaking = score("the long ones, each with a synthetic leak", [with_leak(each, chance) for each in long])
    yield Figure("error after 2h", plain["Tare"].mean_error, "%", plain["no change"].mean_error, '("no change")')
    alerts, true = plain["Tare"].alerts, plain["Tare"].true
    yield Figure("false alerts, with no leak added", alerts - true, "", len(series) / 50, "(two in 100 series)")
    yield Figure("leaks missed", len(long) - leaking["Tare"].caught, "", len(long) / 10, "(a tenth)")
