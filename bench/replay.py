"""Tare's closed loop beside its peers' rules, on histories of the daemons' memory."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figure import Figure
from harness.tools import GI, MI
from histories import KINDS, History, Sample, synthetic
from peers import DAY, HOUR, Rule, peers
from traces import Series, advise, build_advise, halves, read_trace

TUNING_SEEDS, HELD_OUT_SEEDS = range(2), range(100, 104)
EKS = (255 + 11 * 110) * MI
MACHINE = 64 * GI


@dataclass
class Score:
    samples: int = 0
    short: int = 0
    short_by_leak: int = 0  # a reservation is not meant to follow one node's leak, so this is counted apart
    slack: float = 0
    changes: int = 0

    def add(self, history: History, limits: list[float], first: int) -> None:
        """A sample meets the limit that the samples before it gave."""
        for (_, samples), limit in zip(history.moments[first + 1 :], limits[first:], strict=False):
            self.samples += len(samples)
            self.short += sum(each.used > limit and not each.leaks for each in samples)
            self.short_by_leak += sum(each.used > limit and each.leaks for each in samples)
            self.slack += sum(max(limit - each.used, 0) / limit for each in samples)
        self.changes += sum(a != b for a, b in itertools.pairwise(limits[first:]))

    def __str__(self) -> str:
        return f"{100 * self.short / self.samples:7.3f}% {100 * self.slack / self.samples:5.1f}% {self.changes:7}"


def by_tare(history: History, adopts_at: int | None, start: int = MACHINE // 4) -> list[float]:
    """The reporter looks once an hour here, and six times as often in a cluster."""
    commands, looks = [f"pool {history.max_pods} {MACHINE} {start}"], []
    last = history.moments[0][0] - 60
    for index, (at, samples) in enumerate(history.moments):
        commands += [f"sample {each.node} {at} {min(at - last, HOUR)} {each.pods} {each.used:.0f}" for each in samples]
        looks.append(index in (0, adopts_at) or at // HOUR != last // HOUR)
        if looks[-1]:
            commands.append(f"{'adopt' if index == adopts_at else 'step'} {at}")
        last = at
    answers = advise(commands)
    return [answers[count - 1][0] for count in itertools.accumulate(looks)]


def by_peer(history: History, rule: Rule) -> list[float]:
    limits = []
    for at, samples in history.moments:
        for each in samples:
            rule.add(each.node, at, each.used)
        limits.append(rule.limit(at))
    return limits


def play(histories: list[History], *into: dict[str, Score]) -> None:
    """All learn for a week, or for a quarter of a shorter history, and are scored on the rest."""
    for history in histories:
        began, ended = history.moments[0][0], history.moments[-1][0]
        first = next(i for i, (at, _) in enumerate(history.moments) if at - began >= min(7 * DAY, (ended - began) / 4))
        limits = {"Tare": by_tare(history, first)} | {name: by_peer(history, rule) for name, rule in peers().items()}
        for scores, (name, each) in itertools.product(into, limits.items()):
            scores.setdefault(name, Score()).add(history, each, first)


def show(title: str, scores: dict[str, Score]) -> None:
    print(f"  {title:<34}" + " | ".join(map(str, scores.values())), flush=True)


def judge(title: str, scores: dict[str, Score]) -> Iterator[Figure]:
    tare, *others = scores.values()
    better = sum(each.short < tare.short and each.slack < tare.slack for each in others)
    yield Figure(f"{title}: peers better on both short and slack", better, "", 0)
    for name in peers():
        yield Figure(f"{title}: changes", tare.changes, "", scores[name].changes / 10, f"({name} / 10)")


def recorded(series: Series) -> History:
    """A pool of one node, whose daemons use up to 16Gi and at least 64Mi, with no pods to fit."""
    return History(0, [(at, [Sample("n", 0, 64 * MI + min(share, 3) * 16 * GI)]) for at, share in series])


def measure(_: Path) -> Iterator[Figure]:
    trace = read_trace()
    build_advise()
    print(f"  {'short, slack and changes':<34}" + " | ".join(f"{name:>23}" for name in ["Tare", *peers()]))
    for half, some in halves(trace).items() if trace else []:
        scores: dict[str, Score] = {}
        play([recorded(series) for series in some if len(series) >= 48], scores)
        if not scores:
            print(f"  recorded, {half}: no series has 48 samples")
            continue
        show(f"recorded, {half}", scores)
        if half == "held out":
            yield from judge("recorded", scores)
    if trace:
        return

    tuning: dict[str, Score] = {}
    play([synthetic(kind, seed) for kind in KINDS for seed in TUNING_SEEDS], tuning)
    show("synthetic, for tuning", tuning)
    held_out: dict[str, Score] = {}
    for kind in KINDS:
        scores = {}
        play([synthetic(kind, seed) for seed in HELD_OUT_SEEDS], scores, held_out)
        show(f"synthetic, held out: {kind}", scores)
    show("synthetic, held out: all", held_out)
    counted = (
        f"{name} {100 * (each.short + each.short_by_leak) / each.samples:.3f}%" for name, each in held_out.items()
    )
    print(f"  short, with the leaking nodes counted too: {', '.join(counted)}")
    yield from judge("synthetic", held_out)

    runs = (by_tare(synthetic(kind, seed, days=90), None, EKS) for kind in KINDS[:2] for seed in HELD_OUT_SEEDS)
    most = max(sum(a != b for a, b in itertools.pairwise(limits)) for limits in runs)
    yield Figure("synthetic: changes in 90 steady days, from eks", most, "", 2, "(the first, and one more)")
