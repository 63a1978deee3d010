"""wicon2: what distance costs when every pair is that far apart, and whether the pairs divide a link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seatrial.analyse.contention import Crowding, crowding
from seatrial.analyse.estimates import Estimate, ratio
from seatrial.analyse.series import Key, Result, select
from seatrial.report import wording
from seatrial.report.document import Block, Cell, Column, Finding, Table
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.figures import spread
from seatrial.report.findings import _pairs
from seatrial.util.grouping import grouped

_MOST_ROWS = 24


@dataclass(frozen=True)
class Distance:
    """One distance of one point, at its largest message size."""

    key: Key
    name: str
    pairs: int
    sharing: int | None
    together: Estimate
    alone: Estimate
    crowding: Crowding

    @property
    def size(self) -> str:
        return wording.column_value("bytes", self.key.bytes)


def _distances(point: Sequence[Result]) -> list[Distance]:
    """Nearest first."""
    rates = select(point, metric="bandwidth")
    size = max((result.key.bytes or 0 for result in rates), default=0)
    distances = []
    for rate in sorted(select(rates, bytes=size), key=lambda result: result.key.x or 0):
        x = rate.key.x
        alone, slowdown = (_pairs.curve(point, metric, x=x).get(size) for metric in ("bandwidth_alone", "slowdown"))
        pairs, sharing = (_pairs.count(point, metric, x=x) for metric in ("pairs", "sharing"))
        if x and alone and slowdown and pairs:
            name, crowded = (
                _pairs.distance_words(x, is_hops=rate.key.case == "hops"),
                crowding(slowdown, pairs, sharing),
            )
            distances.append(Distance(rate.key, name, pairs, sharing, rate.estimate, alone, crowded))
    return distances


def findings(experiment: Experiment) -> Iterator[Finding]:
    for point in _pairs.leading(_pairs.by_point(experiment.results)):
        if distances := _distances(point):
            scope = experiment.label(point_of(point[0].key))
            near = distances[0]
            # Few pairs fit the far end of a mesh, which would make distance look cheap.
            far = ([each for each in distances[1:] if 2 * each.pairs > near.pairs] or distances)[-1]
            yield Finding(_cost_of_distance(near, far), topic="Distance", scope=scope)
            worst = max(distances, key=lambda distance: distance.crowding.slowdown.value)
            for distance in grouped([far, worst, near], lambda distance: distance.name).values():
                yield Finding(_crowd(distance[0]), topic=f"At {distance[0].name}", scope=scope)
    if select(experiment.results, case="rank-distance"):
        network = experiment.system.network
        is_known = network.grid or network.leaves
        text = "The case rank-distance ignores the topology." if is_known else _pairs.NO_TOPOLOGY
        advice = "" if is_known or network.nodes == 1 else f" {_pairs.ADD_TOPOLOGY}"
        yield Finding(text + advice, "caution", topic="Topology")
    yield from _pairs.shared_cores(experiment)


def _cost_of_distance(near: Distance, far: Distance) -> str:
    cost = ratio(near.together, far.together)
    if near is far or cost is None:
        return f"The job's ranks could be paired only at {near.name}, which allows no conclusion on distance."
    text = f"At {near.size} with all pairs at once, {far.name} cost {wording.factor(cost)} times {near.name}"
    if not cost.interval:
        return f"{text}. {wording.TOO_FEW_REPEATS}"
    if not cost.exceeds_noise:
        return f"{text}: no difference stands out from the noise."
    if (alone := ratio(near.alone, far.alone)) is None:
        return f"{text}."
    text += f"; for a pair alone, {wording.factor(alone)} times."
    if cost.value > 1 and alone.value > 1 and alone.exceeds_noise:
        text += f" So the longer path is slower even without contention, and pairs at {near.name} escape its limit."
    return text


def _crowd(distance: Distance) -> str:
    together, alone = (wording.measured(rate, "GB/s") for rate in (distance.together, distance.alone))
    subject = "one pair gets" if distance.pairs == 1 else f"each of {distance.pairs:,} pairs gets"
    against = "" if distance.pairs == 1 else f", against {alone} alone"
    conclusion = _pairs.crowding_words(distance.crowding, distance.sharing)
    return f"With {distance.size}, {subject} {together}{against}. {conclusion}"


def blocks(experiment: Experiment) -> Iterator[Block]:
    for case, rates in grouped(select(experiment.results, metric="bandwidth"), lambda result: result.key.case).items():
        largest = select(rates, bytes=max(result.key.bytes or 0 for result in rates))
        if len({result.key.x for result in largest}) > 1:
            yield _pairs.figure_by_distance(experiment, largest, is_hops=case == "hops")
    yield from _table(experiment)


def _table(experiment: Experiment) -> list[Table]:
    def rate(estimate: Estimate) -> Cell:
        return Cell(wording.quantity(estimate.median, "GB/s"), wording.uncertainty(estimate))

    rows = [
        [
            Cell(distance.name, ", ".join(filter(None, [experiment.label(key), distance.size]))),
            Cell(f"{distance.pairs:,}", f"{distance.sharing:,} on a link" if distance.sharing else ""),
            rate(distance.together),
            rate(distance.alone),
            _pairs.ratio_cell(distance.crowding.slowdown),
        ]
        for key, point in _pairs.by_point(experiment.results).items()
        for distance in _distances(point)
    ]
    numbers = (Column(title, "number") for title in ("Pairs", "Each, all at once", "One alone", "Slowdown"))
    note = "The pairs on a link are those on the busiest, if all of a switch's uplinks count as one."
    if len(rows) > _MOST_ROWS:
        note += f" Shown are {_MOST_ROWS} of {len(rows):,} rows."
    columns = [Column("Distance", "prose"), *numbers]
    return [Table("By distance, at the largest size", columns, spread(rows, _MOST_ROWS), note)] if rows else []
