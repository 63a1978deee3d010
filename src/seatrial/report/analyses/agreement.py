"""The project's own benchmarks against the standard codes, where both ran alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from seatrial.analyse.estimates import Ratio, ratio
from seatrial.judge.references import SMALL_MESSAGE
from seatrial.report import wording
from seatrial.report.analyses.application import layout
from seatrial.report.document import Finding
from seatrial.report.series import Key, Result, select
from seatrial.report.values import measured

AGREES = 0.1


@dataclass(frozen=True)
class _Twin:
    title: str
    ours: tuple[str, str]
    """The benchmark and metric."""
    theirs: tuple[str, str]
    is_alike: Callable[[Key, Key], bool]
    method: str
    """How the two differ, which may account for a difference in their results."""


def _same_cores(ours: Key, theirs: Key) -> bool:
    return ours.nodes == 1 and ours.cores == theirs.threads and (ours.binding == theirs.binding or ours.cores == 1)


def _same_layout(ours: Key, theirs: Key) -> bool:
    alike = ("nodes", "ppn", "threads", "binding")
    return ours.pick(alike) == theirs.pick(alike) and ours.threads == 1


def _same_pair(test: str) -> Callable[[Key, Key], bool]:
    def is_alike(ours: Key, theirs: Key) -> bool:
        is_small = ours.bytes == theirs.bytes == SMALL_MESSAGE
        return is_small and theirs.case == f"{test}-{ours.case}" and _same_layout(ours, theirs)

    return is_alike


_ROUND_TRIPS = "The two time their round trips in different ways."
_TWINS = (
    _Twin(
        "Triad",
        ("stream", "triad"),
        ("stream-mccalpin", "triad"),
        _same_cores,
        "McCalpin's runs threads in one process, and is built on its own.",
    ),
    _Twin(
        "Triad per core",
        ("stream", "triad_per_core"),
        ("hpcc", "triad_star"),
        _same_layout,
        "HPCC takes the mean over the ranks, and stream the slowest.",
    ),
    _Twin(
        "DGEMM per core",
        ("dgemm", "rate"),
        ("hpcc", "dgemm_star"),
        _same_layout,
        "HPCC takes the mean over the ranks at its own matrix order, and dgemm the slowest.",
    ),
    _Twin("Latency", ("pingpong", "latency"), ("osu", "latency"), _same_pair("latency"), _ROUND_TRIPS),
    _Twin("Latency", ("pingpong", "latency"), ("imb", "latency"), _same_pair("pingpong"), _ROUND_TRIPS),
)


def agreement_findings(benchmark: str, machine: Sequence[Result]) -> Iterator[Finding]:
    """For a standard code, at the largest layout that it shares with the project's own, by the same toolchain."""
    for twin in (each for each in _TWINS if each.theirs[0] == benchmark):
        own, standard = (
            select(machine, benchmark=name, metric=metric, variant="", host="", peer="", profiled=False)
            for name, metric in (twin.ours, twin.theirs)
        )
        pairs = [
            (ours, converted)
            for ours in own
            for theirs in select(standard, system=ours.key.system, toolchain=ours.key.toolchain)
            if twin.is_alike(ours.key, theirs.key) and (converted := theirs.to(ours.key.unit))
        ]
        if pairs:
            ours, theirs = max(pairs, key=lambda pair: (pair[0].key.cores, pair[0].key.nodes, pair[0].key.x or 0))
            if factor := ratio(ours.estimate, theirs.estimate):
                yield _finding(twin, ours, theirs, factor)


def _finding(twin: _Twin, ours: Result, theirs: Result, factor: Ratio) -> Finding:
    text = (
        f"{twin.title} is {measured(theirs)} here, and {measured(ours)} in {ours.key.benchmark}: a ratio of "
        f"{wording.factor(factor.inverse)}."
    )
    scope = ", ".join(filter(None, [wording.label(ours.key, ["toolchain", "case", "bytes"]), layout(ours.key)]))
    topic, (low, high) = f"Against {ours.key.benchmark}", factor.interval or (0, float("inf"))
    if low >= 1 / (1 + AGREES) and high <= 1 + AGREES:
        return Finding(f"{text} They agree within {AGREES:.0%}.", "fact", topic, scope)
    if low > 1 + AGREES or high < 1 / (1 + AGREES):
        return Finding(f"{text} They differ by more than {AGREES:.0%}. {twin.method}", "caution", topic, scope)
    return Finding(f"{text} The repeats cannot tell whether they agree within {AGREES:.0%}.", "fact", topic, scope)
