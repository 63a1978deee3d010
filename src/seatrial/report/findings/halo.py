"""Halo: whether an update costs more on more nodes or on fuller ones, and which protocol is fastest."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import ratio
from seatrial.analyse.series import Result, select
from seatrial.analyse.trends import fills_two_dimensions, trend
from seatrial.report import wording
from seatrial.report.document import Block, Finding
from seatrial.report.experiment import Experiment
from seatrial.report.figures import spread
from seatrial.report.findings import _swaps
from seatrial.report.findings._swaps import MOST_FINDINGS, size_of
from seatrial.report.values import measured
from seatrial.util.grouping import grouped

_TRENDS = {
    "rises": "the cost grows",
    "falls": "the cost falls",
    "steady": "the cost stays level, as it ideally should",
    "unclear": "that allows no conclusion",
}


def findings(experiment: Experiment) -> Iterator[Finding]:
    times = select(experiment.results, metric="time")
    full_grids = [result for result in times if fills_two_dimensions(result.key.ranks)]
    growth = [*_growth(experiment, full_grids, "nodes", "ppn"), *_growth(experiment, full_grids, "ppn", "nodes")]
    yield from spread(growth, MOST_FINDINGS)
    if times and not growth:
        yield _cost(experiment, times)
    yield from _swaps.protocol_findings(experiment, "time")
    yield from _swaps.search_cautions(experiment, ["time"])


def blocks(experiment: Experiment) -> Sequence[Block]:
    return _swaps.protocol_tables(experiment, ["time"])


def _ends(results: Sequence[Result]) -> list[list[Result]]:
    """Those of the smallest halo, which shows latency, and of the largest, which shows bandwidth."""
    by_size = grouped(sorted(results, key=lambda result: result.key.bytes or 0), lambda result: result.key.bytes)
    return spread(list(by_size.values()), 2)


def _growth(experiment: Experiment, times: Sequence[Result], along: str, held: str) -> Iterator[Finding]:
    """Along one part of the layout, at the largest value of the other for which there is a curve."""
    for alike in grouped(times, lambda result: result.key.without("nodes", "ppn", "ranks", "bytes")).values():
        by_held = grouped(alike, lambda result: getattr(result.key, held))
        curves = [value for value, own in by_held.items() if len({result.key.ranks for result in own}) > 1]
        if not curves:
            continue
        chosen = by_held[max(curves)]
        if sentences := [sentence for curve in _ends(chosen) for sentence in _change(curve, along)]:
            scope = experiment.label(chosen[0].key, without=[along, "bytes"])
            yield Finding(" ".join(sentences), topic="More nodes" if along == "nodes" else "Fuller nodes", scope=scope)


def _change(curve: Sequence[Result], along: str) -> Iterator[str]:
    first, last = (end(curve, key=lambda result: result.key.ranks) for end in (min, max))
    if first is not last and (change := ratio(last.estimate, first.estimate)):
        before, after = (f"{measured(end)} at {wording.label(end.key, [along])}" for end in (first, last))
        yield (
            f"A halo of {size_of(first)} takes {before} and {after}, a factor of {wording.factor(change)}: "
            f"{_TRENDS[trend(change)]}."
        )


def _cost(experiment: Experiment, times: Sequence[Result]) -> Finding:
    key = max(times, key=lambda result: result.key.ranks).key.without("bytes")
    own = [result for result in times if result.key.without("bytes") == key]
    costs = wording.listed(f"{measured(result)} at {size_of(result)}" for (result,) in _ends(own))
    text = (
        f"An update takes {costs}. To see whether that grows, sweep nodes or ppn over rank counts that are not prime."
    )
    return Finding(text, topic="Cost", scope=experiment.label(key))
