"""The figures of the section on noise."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from seatrial.analyse.series import Result, select
from seatrial.report.document import Figure
from seatrial.report.downloads import as_csv
from seatrial.report.drawing import Mark, Scale
from seatrial.report.experiment import Experiment
from seatrial.report.findings._collective_parts import Panel, marks, name, one, panel_figure, statistics

Curves = Callable[[Sequence[Result]], Mapping[str, Sequence[Mark]]]


def noise_blocks(experiment: Experiment) -> Iterator[Figure]:
    by_point = sorted(experiment.point_results.items(), key=lambda point: point[0].ranks)

    def figure(curves: Curves, file: str, title: str, caption: str, across: str, up: str) -> Iterator[Figure]:
        panels = [Panel(name(experiment, key), key.toolchain, curves(results)) for key, results in by_point]
        rows = (
            {"point": panel.title, "line": label, across: mark.at, up: mark.value, "low": mark.low, "high": mark.high}
            for panel in panels
            for label, line in panel.curves.items()
            for mark in line
        )
        data = as_csv(f"{experiment.system.name}-noise-{file}", rows)
        last = max((mark.at for panel in panels for line in panel.curves.values() for mark in line), default=0)
        ticks = () if curves is _slowdown else _even_ticks(last)
        return panel_figure(experiment, panels, title, caption, (Scale(across, ticks), up), data)

    caption = f"What a program would lose if its ranks met after each step of this length. {statistics(experiment)}"
    yield from figure(_slowdown, "slowdown", "Slowdown, by step length", caption, "Step length (µs)", "Slowdown (%)")
    caption = "All ranks and repeats together. The last bin holds every longer piece too."
    yield from figure(_histogram, "histogram", "How long the pieces took", caption, "Time (µs)", "Pieces")
    caption = "The first repeat. With many steps, a mark is the worst of consecutive ones."
    yield from figure(_steps, "steps", "Each step against the best", caption, "Step", "Time (µs)")
    caption = f"With many ranks, a mark holds the extremes of consecutive ones. {statistics(experiment)}"
    yield from figure(_extremes, "ranks", "Each rank's best and worst piece", caption, "Rank", "Time (µs)")


def _even_ticks(last: float) -> list[float]:
    """So few that the axis stays linear."""
    return sorted({math.ceil(last * quarter / 4) for quarter in range(5)})


def _exact(at: float | None, value: float) -> Mark:
    return Mark(at or 0, value, value, value)


def _slowdown(results: Sequence[Result]) -> dict[str, list[Mark]]:
    return {"Waiting for the most delayed rank": marks(select(results, metric="slowdown"), "x")}


def _histogram(results: Sequence[Result]) -> dict[str, list[Mark]]:
    bins = select(results, metric="histogram")
    return {"Pieces in a bin": [_exact(each.key.x, sum(each.estimate.values)) for each in bins]}


def _steps(results: Sequence[Result]) -> dict[str, list[Mark]]:
    """A median over the repeats would hide the spikes, which fall elsewhere in each."""
    if not (best := one(results, "step_best")):
        return {}
    # A repeat that the budget cut short has no later steps, and another's must not stand in for them.
    every_repeat = (
        each for each in select(results, metric="step_time") if each.estimate.repeats == best.estimate.repeats
    )
    slowest = [_exact(step.key.x, step.estimate.jobs[0][0]) for step in every_repeat]
    level = [_exact(end.at, best.estimate.jobs[0][0]) for end in (*slowest[:1], *slowest[-1:])]
    return {"The slowest rank": slowest, "The best step": level}


def _extremes(results: Sequence[Result]) -> dict[str, list[Mark]]:
    metrics = {"Worst piece": "rank_worst", "Best piece": "rank_best"}
    return {label: marks(select(results, metric=metric), "x") for label, metric in metrics.items()}
