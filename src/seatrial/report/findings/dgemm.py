"""DGEMM: the share of peak, and what a core loses when the others work too."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import ratio
from seatrial.analyse.series import Result, select
from seatrial.report import wording
from seatrial.report.document import Finding
from seatrial.report.experiment import Experiment
from seatrial.report.values import measured
from seatrial.util.grouping import grouped


def findings(experiment: Experiment) -> Iterator[Finding]:
    rates = select(experiment.results, metric="rate")
    by_toolchain = grouped(rates, lambda result: result.key.toolchain).values()
    for results in by_toolchain:
        yield from _share_of_peak(experiment, results)
    for results in by_toolchain:
        yield from _contention(experiment, results)


def _prominence(result: Result) -> tuple[bool, float, int, int]:
    """The plain variant at the largest order, on the fewest and fullest nodes."""
    key = result.key
    return not key.variant, key.x or 0, -key.nodes, key.ppn


def _share_of_peak(experiment: Experiment, results: Sequence[Result]) -> Iterator[Finding]:
    node = experiment.system.node
    result = max(results, key=lambda result: (result.key.case == "single", _prominence(result)))
    text, scope = f"A core reaches {measured(result)}", experiment.label(result.key)
    if not (peak := node.peak_gflops_per_core):
        yield Finding(f"{text}. The system file gives no peak to set that against.", topic="Share of peak", scope=scope)
        return
    guessed = "guessed " if {"clock_ghz", "flops_per_cycle"} & set(node.guessed) else ""
    text += f", {wording.percent(result.median / peak)} of the {guessed}peak of {wording.quantity(peak, 'Gflop/s')}."
    if result.median > peak:
        text += " So the core runs above its nominal clock, or the system file understates it."
    yield Finding(text, topic="Share of peak", scope=scope)


def _contention(experiment: Experiment, results: Sequence[Result]) -> Iterator[Finding]:
    alike = ("variant", "threads", "binding", "x")
    pairs = [
        (star, single)
        for star in select(results, case="star")
        for single in select(results, case="single")
        if star.key.ppn > single.key.ppn and star.key.pick(alike) == single.key.pick(alike)
    ]
    if not pairs:
        return
    star, single = max(pairs, key=lambda pair: _prominence(pair[0]))
    if kept := ratio(star.estimate, single.estimate):
        yield Finding(
            f"The slowest of {star.key.ranks:,} copies reaches {wording.measured(star.estimate, star.key.unit)}, so "
            f"star ÷ single is {wording.factor(kept)}. {wording.contention(kept)}",
            topic="Contention",
            scope=experiment.label(star.key, ["case"]),
        )
