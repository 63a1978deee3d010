"""What the sections on collectives and noise share: points, panels that hold several metrics, and common findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from seatrial.analyse.collectives import Growth
from seatrial.analyse.series import Key, Result, select
from seatrial.report import drawing, wording
from seatrial.report.charts import SINGLE
from seatrial.report.document import Download, Figure, Finding
from seatrial.report.downloads import results_csv
from seatrial.report.drawing import Line, Mark, Scale
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.figures import colour, spread
from seatrial.util.grouping import grouped

MOST_PANELS = 4
Points = dict[Key, list[Result]]


def statistics(experiment: Experiment) -> str:
    """For a caption."""
    if all(result.estimate.repeats == 1 for result in experiment.results):
        return SINGLE
    return "Medians over the repeats; bars show their range, or from 6 repeats on the 95% confidence interval."


def featured(experiment: Experiment) -> Points:
    """For each toolchain its largest layout, of the plain variant if that was measured."""
    everything = experiment.point_results
    by_toolchain = grouped(everything, lambda key: key.toolchain).values()
    largest = (max(keys, key=lambda key: (not key.variant, key.ranks, key.nodes)) for keys in by_toolchain)
    return {key: everything[key] for key in largest}


def one(results: Sequence[Result], metric: str) -> Result | None:
    return next(iter(select(results, metric=metric)), None)


def name(experiment: Experiment, key: Key, *without: str) -> str:
    """The point, always with its layout."""
    columns = dict.fromkeys([*experiment.columns, "nodes", "ppn"])
    return wording.label(key, (column for column in columns if column not in without))


def growth_text(growth: Growth, along: str) -> str:
    ends = (wording.column_phrase(along, getattr(end.key, along)) for end in (growth.first, growth.last))
    text = f"From {' to '.join(ends)}, the time changes by a factor of {wording.factor(growth.factor)}"
    if not growth.factor.exceeds_noise:
        return f"{text}, which " + ("is within the noise." if growth.factor.interval else "allows no conclusion.")
    tree, linear = wording.number(growth.in_rounds), wording.number(growth.in_ranks)
    return f"{text}. Growth with log2(ranks) would give {tree}, and with the ranks {linear}."


def left_out_findings(experiment: Experiment) -> Iterator[Finding]:
    if cut := [each for each in select(experiment.results, metric="left_out") if max(each.estimate.values) > 0]:
        where = wording.listed((name(experiment, each.key) for each in cut), 3)
        text = (
            f"At {wording.counted(len(cut), 'point')} ({where}), the operations were too slow for the time budget, "
            "and the larger sizes are missing from some or all repeats. Raise the setting spare_seconds to have them."
        )
        yield Finding(text, "caution", "Sizes left out")


@dataclass(frozen=True)
class Panel:
    title: str
    toolchain: str
    curves: Mapping[str, Sequence[Mark]]


def marks(results: Sequence[Result], along: str) -> list[Mark]:
    return [Mark(getattr(each.key, along), each.median, each.estimate.low, each.estimate.high) for each in results]


def panel_figure(
    experiment: Experiment, panels: Sequence[Panel], title: str, caption: str, axes: tuple[Scale, str], data: Download
) -> Iterator[Figure]:
    """`axes` is the horizontal scale, whose ticks follow the marks unless it has values, and the other's title."""
    drawable = [panel for panel in panels if len({mark.at for own in panel.curves.values() for mark in own}) > 1]
    # From the last, so that the largest layout is always among them.
    if not (shown := spread(drawable[::-1], MOST_PANELS)[::-1]):
        return
    across, up_title = axes
    styles = list(dict.fromkeys(label for panel in shown for label, own in panel.curves.items() if own))
    colours = {panel.toolchain: colour(experiment.run, panel.toolchain) for panel in shown}
    extents = (mark.extent for panel in shown for own in panel.curves.values() for mark in own)
    up = Scale(up_title, [value for extent in extents for value in extent])
    pictures = []
    for panel in shown:
        lines = [
            Line(sorted(own, key=lambda mark: mark.at), colours[panel.toolchain], styles.index(label))
            for label, own in panel.curves.items()
            if own
        ]
        scale = replace(across, values=across.values or [mark.at for line in lines for mark in line.marks])
        inches = drawing.WIDE if len(shown) == 1 else drawing.NARROW
        pictures.append(drawing.draw_lines(panel.title, lines, scale, up, inches))
    ink = next(iter(colours.values())) if len(colours) == 1 else drawing.GREY
    legend = drawing.draw_legend({label: drawing.line_style(ink, index) for index, label in enumerate(styles)})
    if len(shown) < len(drawable):
        caption += f" Left out, and in the CSV data: {wording.counted(len(drawable) - len(shown), 'panel')}."
    yield Figure(title, caption, pictures, legend, data)


def layout_figure(experiment: Experiment, results: Sequence[Result], title: str) -> Iterator[Figure]:
    """A line for each metric: along the nodes, or along the ranks per node where the nodes do not vary."""
    along, axis = ("nodes", "Nodes") if len({each.key.nodes for each in results}) > 1 else ("ppn", "Ranks per node")
    panels = [
        Panel(
            name(experiment, key, along),
            key.toolchain,
            {label: marks(curve, along) for label, curve in grouped(own, lambda r: experiment.title(r.key)).items()},
        )
        for key, own in grouped(results, lambda result: point_of(result.key).without(along, "ranks")).items()
    ]
    data = results_csv(experiment, results, "by-layout")
    return panel_figure(
        experiment, panels, f"{title}, by {axis.lower()}", statistics(experiment), (Scale(axis, ()), "Time (µs)"), data
    )
