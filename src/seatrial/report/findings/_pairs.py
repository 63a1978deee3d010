"""What the findings of wocon, wicon and wicon2 share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.analyse.contention import Crowding
from seatrial.analyse.estimates import Estimate, Ratio
from seatrial.analyse.series import Key, Result, select
from seatrial.plan.description import Plot
from seatrial.report import wording
from seatrial.report.document import Cell, Figure, Finding
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.figures import line_figure
from seatrial.util.grouping import grouped

NO_TOPOLOGY = "The topology is unknown, so rank distance stands in for hops."
ADD_TOPOLOGY = "For hops, give network.switches or network.grid in the system file."


def by_point(results: Sequence[Result], *without: str) -> dict[Key, list[Result]]:
    return grouped(results, lambda result: point_of(result.key).without(*without))


def leading(points: dict[Key, list[Result]]) -> list[list[Result]]:
    """Each toolchain's points of the plain variant on the most nodes, fullest first. The tables hold the others."""

    def rank(key: Key) -> tuple[bool, int]:
        return not key.variant, key.nodes

    chosen = []
    for keys in grouped(points, lambda key: key.toolchain).values():
        best = max(map(rank, keys))
        chosen += [points[key] for key in sorted(keys, key=lambda key: -key.ppn) if rank(key) == best]
    return chosen


def curve(results: Sequence[Result], metric: str, **wanted: object) -> dict[int, Estimate]:
    """By message size."""
    found = select(results, metric=metric, **wanted)
    return {result.key.bytes: result.estimate for result in found if result.key.bytes is not None}


def count(results: Sequence[Result], metric: str, **wanted: object) -> int | None:
    return next((round(result.median) for result in select(results, metric=metric, **wanted)), None)


def distance_words(distance: float, *, is_hops: bool) -> str:
    return wording.counted(round(distance), "hop") if is_hops else f"rank distance {round(distance):,}"


def figure_by_distance(experiment: Experiment, results: Sequence[Result], *, is_hops: bool) -> Figure:
    """Of one metric at one size. On an axis that spans all sizes, what distance does would be too small to see."""
    key = results[0].key
    plot = Plot(metric=key.metric, along="x", axis="Hops" if is_hops else "Rank distance")
    figure = line_figure(experiment, plot, results)
    return replace(figure, title=f"{figure.title}, at {wording.column_value('bytes', key.bytes)}")


def ratio_cell(factor: Ratio | None) -> Cell:
    return Cell(wording.number(factor.value), wording.ratio_uncertainty(factor)) if factor else Cell()


def crowding_words(found: Crowding, sharing: int | None = None) -> str:
    factor, kept = wording.factor(found.slowdown), wording.percent(1 / found.slowdown.value)
    return {
        "single": "With only one pair, nothing contends.",
        "unaffected": f"The pairs are unaffected by each other: a slowdown of {factor}.",
        "divided": (
            f"The slowdown is {factor} with {sharing} pairs on the busiest link: each gets about 1/{sharing} of what "
            "a pair gets alone, as when they divide one link's rate."
        ),
        "slowed": f"The slowdown is {factor}: a pair keeps {kept} of its rate when the others send too.",
        "disturbed": f"The slowdown is {factor}, below 1, which suggests that the lone pairs were disturbed.",
        "unclear": f"The slowdown of {factor} allows no conclusion on contention.",
    }[found.outcome]


def shared_cores(experiment: Experiment) -> Iterator[Finding]:
    if any("oversubscribed" in record.flags for point in experiment.points for record in point.records):
        text = "Ranks shared cores, so a slowdown may come from the cores and not from the network."
        yield Finding(text, "caution", topic="Shared cores")
