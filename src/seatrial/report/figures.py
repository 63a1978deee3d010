"""An experiment's figures: which series go into which panel, and what is left out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from seatrial.plan.description import Metric, Plot
from seatrial.plan.point import BASELINE
from seatrial.report import drawing, wording
from seatrial.report.charts import axis_title, statistics_caption
from seatrial.report.document import Figure, Picture
from seatrial.report.downloads import results_csv
from seatrial.report.drawing import Line, Mark, Scale
from seatrial.report.experiment import POINT_COLUMNS, Experiment, toolchains_of
from seatrial.report.series import Key, Result, select, telling_columns
from seatrial.results.store.formats import Run
from seatrial.results.verdicts import Verdict
from seatrial.util.grouping import Item, grouped

MOST_PANELS = 6
MOST_DOTS = 16
_MOST_LINES = 6
_SERIES_COLUMNS = (*POINT_COLUMNS, "bytes", "x")
# What is best seen side by side in one panel comes first.
_PREFERRED = ("variant", "binding", "case", "threads", "ppn")
# Toolchains have the colours.
_STYLE_COLUMNS = [name for name in dict.fromkeys([*_PREFERRED, *_SERIES_COLUMNS]) if name != "toolchain"]


def colour(run: Run, toolchain: str) -> str:
    """By its place in the system file, so that it is the same in each run."""
    names = list(dict.fromkeys([*run.system.toolchains, *toolchains_of(run)]))
    return drawing.COLOURS[names.index(toolchain) % len(drawing.COLOURS)]


def figures(experiment: Experiment) -> list[Figure]:
    """One for each plot that has a curve to show. Else dots, but none for a lone value with no reference."""
    curves: list[Figure] = []
    without_curve = dict.fromkeys([experiment.headline.name, *(plot.metric for plot in experiment.description.plots)])
    for plot in experiment.description.plots:
        results = select(experiment.results, metric=plot.metric)
        placed = [result for result in results if getattr(result.key, plot.along) is not None]
        if _has_curve(experiment, [result.key for result in placed], plot.along):
            curves.append(line_figure(experiment, plot, placed))
            without_curve.pop(plot.metric, None)
    dots = (select(experiment.key_results, metric=metric) for metric in without_curve)
    telling = (own for own in dots if len(own) > 1 or any(result.key in experiment.comparisons for result in own))
    return [*curves, *(dot_figure(experiment, results) for results in telling)]


def _has_curve(experiment: Experiment, keys: Sequence[Key], along: str) -> bool:
    """Whether any line would join two values."""
    if len({getattr(key, along) for key in keys}) < 2:
        return False
    moving = _moving_columns(experiment, keys, along)
    return len({key.pick(column for column in _SERIES_COLUMNS if column not in moving) for key in keys}) < len(keys)


def line_figure(experiment: Experiment, plot: Plot, results: Sequence[Result]) -> Figure:
    metric = experiment.description.metric(plot.metric)
    keys = [result.key for result in results]
    moving = _moving_columns(experiment, keys, plot.along)
    fixed = [column for column in _SERIES_COLUMNS if column not in moving]
    named = [column for column in fixed if column != "toolchain"]
    # The plan's columns too: where only one case has a result, the figure must still name it.
    needed = {*telling_columns(keys, named), *experiment.columns}
    telling = [column for column in named if column in needed]
    styled = _style_column(keys, telling)
    faceted = [column for column in telling if column not in styled]
    panels = grouped(results, lambda result: result.key.pick(faceted))
    shown = choose(experiment, list(panels.values()), MOST_PANELS)
    visible = [result for panel in shown for result in panel]
    styles = list(grouped(visible, lambda result: result.key.pick(styled)).items())

    def line(curve: Sequence[Result]) -> Line:
        key = curve[0].key
        marks = (_mark(experiment, result, getattr(result.key, plot.along)) for result in curve)
        style = [values for values, _ in styles].index(key.pick(styled))
        return Line(sorted(marks, key=lambda mark: mark.at), colour(experiment.run, key.toolchain), style)

    lines = [list(map(line, grouped(panel, lambda result: result.key.pick(fixed)).values())) for panel in shown]
    marks = [mark for panel in lines for curve in panel for mark in curve.marks]
    # The ticks of a message size carry their own units.
    axis = plot.axis.removesuffix(" (B)") if plot.along == "bytes" else plot.axis
    up, positions = _value_scale(metric, marks), [getattr(key, plot.along) for key in keys]
    inches = drawing.WIDE if len(shown) == 1 else drawing.NARROW
    pictures = []
    for panel, curves in zip(shown, lines, strict=True):
        own = {mark.at for curve in curves for mark in curve.marks}
        across = Scale(axis, list(own) if len(own) > 1 else positions, is_bytes=plot.along == "bytes")
        title = wording.label(panel[0].key, faceted, experiment.x_title)
        pictures.append(drawing.draw_lines(title, curves, across, up, inches))
    named_styles = {wording.label(own[0].key, styled, experiment.x_title) or "other": own for _, own in styles}
    left_out = [
        wording.label(panel[0].key, faceted, experiment.x_title) for panel in panels.values() if panel not in shown
    ]
    return Figure(
        f"{metric.title}, by {wording.in_sentence(axis)}",
        _caption(experiment, visible, left_out, "panel"),
        pictures,
        _legend(experiment, visible, list(named_styles) if styled else [], upright=False),
        results_csv(experiment, results, f"{plot.metric}-by-{plot.along}"),
    )


def dot_figure(experiment: Experiment, results: Sequence[Result]) -> Figure:
    metric = experiment.description.metric(results[0].key.metric)
    rows = list(grouped(results, lambda result: result.key.without("toolchain")).values())
    shown = choose(experiment, rows, MOST_DOTS)
    placed = [(result, _mark(experiment, result, index)) for index, row in enumerate(shown) for result in row]
    lines = [
        Line([mark for _, mark in own], colour(experiment.run, toolchain))
        for toolchain, own in grouped(placed, lambda pair: pair[0].key.toolchain).items()
    ]

    def name(row: Sequence[Result]) -> str:
        return experiment.label(row[0].key, without=["toolchain"]) or experiment.name

    visible = [result for result, _ in placed]
    picture = drawing.draw_dots(list(map(name, shown)), lines, _value_scale(metric, [mark for _, mark in placed]))
    return Figure(
        metric.title,
        _caption(experiment, visible, [name(row) for row in rows if row not in shown], "row"),
        [picture],
        _legend(experiment, visible, [], upright=True),
        results_csv(experiment, results, metric.name),
    )


def _moving_columns(experiment: Experiment, keys: Sequence[Key], along: str) -> list[str]:
    """Those that change along one line. No two series of a line stand at the same place."""
    if along in ("bytes", "x"):
        return [along]
    parts = {"ranks": ["nodes", "ppn"], "cores": ["nodes", "ppn", "threads"]}.get(along, [along])
    steps: dict[str, float] = {column: len({getattr(key, column) for key in keys}) for column in parts}
    if experiment.description.subject == "node" and "nodes" in steps:
        # What happens within a node matters more here than adding nodes does.
        steps["nodes"] = min(steps["nodes"], 2) - 0.5
    moving = [max(parts, key=steps.__getitem__)]

    def can_move(columns: Sequence[str]) -> bool:
        fixed = [column for column in _SERIES_COLUMNS if column not in columns]
        return len({key.pick([*fixed, along]) for key in keys}) == len(keys)

    # Layouts share a line if they only grow, as in filling one node and then adding more.
    layouts = sorted({key.pick(parts) for key in keys})
    only_grow = all(less <= more for pair in pairwise(layouts) for less, more in zip(*pair, strict=True))
    # A size that is not swept follows from the layout.
    for columns in ([] if "size" in experiment.columns else ["size"], parts if only_grow else []):
        if can_move([*moving, *columns]):
            moving += [column for column in columns if column not in moving]
    return moving


def choose(experiment: Experiment, groups: Sequence[Sequence[Result]], most: int) -> list[Sequence[Result]]:
    """The groups in which a reference is not met, then others spread evenly from the first to the last."""
    troubled = {result.key for result, comparison in experiment.judged if comparison.verdict is not Verdict.PASS}
    urgent = [index for index, group in enumerate(groups) if any(result.key in troubled for result in group)]
    others = sorted(set(range(len(groups))).difference(urgent))
    chosen = spread(urgent, most) + spread(others, most - len(urgent))
    return [groups[index] for index in sorted(chosen)]


def spread(items: list[Item], most: int) -> list[Item]:
    if len(items) <= most:
        return items
    return [items[round(step * (len(items) - 1) / max(most - 1, 1))] for step in range(most)]


def _style_column(keys: Sequence[Key], telling: Sequence[str]) -> list[str]:
    """The column, if any, that markers and dashes can show without crowding a panel."""
    room = min(_MOST_LINES // len({key.toolchain for key in keys}), drawing.STYLES)
    counts = {name: len({getattr(key, name) for key in keys}) for name in _STYLE_COLUMNS if name in telling}
    return sorted((name for name, count in counts.items() if count <= room), key=lambda name: counts[name] == 1)[:1]


def _mark(experiment: Experiment, result: Result, at: float) -> Mark:
    comparisons = experiment.comparisons.get(result.key)
    reference = (comparisons[0].reference.nominal, comparisons[0].reference.limit) if comparisons else (None, None)
    return Mark(at, result.median, result.estimate.low, result.estimate.high, *reference)


def _value_scale(metric: Metric, marks: Sequence[Mark]) -> Scale:
    return Scale(axis_title(metric.title, metric.unit), [value for mark in marks for value in mark.extent])


def _legend(experiment: Experiment, visible: Sequence[Result], styles: Sequence[str], *, upright: bool) -> Picture:
    colours = {result.key.toolchain: colour(experiment.run, result.key.toolchain) for result in visible}
    entries: dict[str, dict[str, Any]] = {
        f"toolchain {name}": {"color": own, "linewidth": 5, "solid_capstyle": "butt"} for name, own in colours.items()
    }
    ink = next(iter(colours.values())) if len(colours) == 1 else drawing.GREY
    entries |= {name: drawing.line_style(ink, index) for index, name in enumerate(styles)}
    if references := [own[0].reference for result in visible if (own := experiment.comparisons.get(result.key))]:
        bases = {reference.basis for reference in references}
        name = bases.pop().removeprefix("the ") if len(bases) == 1 else "reference"
        guessed = " (not certain)" if any(reference.guessed for reference in references) else ""
        is_coarse = any(reference.basis == BASELINE for reference in references)
        limit = "limit (a regression fails inside it too)" if is_coarse else "limit to pass"
        marks = {name + guessed: drawing.REFERENCE, limit: drawing.LIMIT}
        entries |= {text: drawing.upright(style) if upright else style for text, style in marks.items()}
    return drawing.draw_legend(entries)


def _caption(experiment: Experiment, visible: Sequence[Result], left_out: Sequence[str], part: str) -> str:
    sentences = [statistics_caption(visible)]
    if left_out:
        count = wording.counted(len(left_out), part)
        sentences.append(f"Left out, and in the CSV data: {count} ({wording.listed(left_out, 6)}).")
    if absent := sum(not any(record.status == "ok" for record in point.records) for point in experiment.points):
        sentences.append(f"Not drawn: {wording.counted(absent, 'point')} without a result.")
    return " ".join(sentences)
