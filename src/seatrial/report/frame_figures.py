"""The figures that a findings.j2 names, drawn from a frame."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from seatrial.analyse.points import point_keys
from seatrial.report import drawing, wording
from seatrial.report.charts import SINGLE
from seatrial.report.document import Download, Figure
from seatrial.report.drawing import Line, Mark, Scale
from seatrial.report.figures import spread
from seatrial.report.finding_filters import Row, Rows
from seatrial.system.axes import LAYOUT
from seatrial.util.grouping import grouped

MOST_PANELS = 4


@dataclass(frozen=True)
class Sketch:
    """What a template asked for."""

    title: str
    caption: str
    frame: pd.DataFrame
    x: str
    y: str
    x_title: str
    y_title: str
    label: Callable[[Row], str]
    """Names a row's point."""
    colour: Callable[[str], str]
    """Of a toolchain."""

    def mark(self, row: Row, at: float) -> Mark:
        value = getattr(row, self.y)
        low, high = (getattr(row, end if self.y == "value" else f"{self.y}_{end}", None) for end in ("low", "high"))
        return Mark(at, value, value if low is None else low, value if high is None else high)

    def ink(self, row: Row) -> str:
        return self.colour(row.toolchain) if hasattr(row, "toolchain") else drawing.INK

    def points(self) -> list[pd.DataFrame]:
        columns = [column for column in point_keys(*moving(self.x)) if column in self.frame]
        by_point = self.frame.groupby(columns or (lambda _: 0), sort=False, dropna=False)
        return [own for _, own in by_point]


def moving(x: str) -> Sequence[str]:
    """The columns that change along a line."""
    parts = {"cores": LAYOUT, "ranks": ("nodes", "ppn", "ranks")}
    return parts.get(x, (x, "ranks") if x in LAYOUT else (x,))


def statistics(frame: pd.DataFrame) -> str:
    """For a caption."""
    if (frame["repeats"] == 1).all():
        return SINGLE
    return "Medians over the repeats; bars show their range, or from 6 repeats on the 95% confidence interval."


def line_figure(sketch: Sketch, line: str, name: Callable[[str], str], data: Download, linear: bool) -> Figure | None:
    """A panel for each point, with a line for each value of a column. None unless a panel has two places."""
    drawable = [own for own in sketch.points() if own[sketch.x].nunique() > 1]
    # From the last, so that the largest layout is always among them.
    if not (panels := [Rows(own) for own in spread(drawable[::-1], MOST_PANELS)[::-1]]):
        return None
    curves = [grouped(panel, lambda row: name(getattr(row, line))) for panel in panels]
    styles = list(dict.fromkeys(label for own in curves for label in own))
    up = Scale(sketch.y_title, [value for panel in panels for row in panel for value in sketch.mark(row, 0).extent])
    # So few ticks that the axis stays linear.
    ticks = sorted({math.ceil(sketch.frame[sketch.x].max() * quarter / 4) for quarter in range(5)}) if linear else []
    pictures = []
    for panel, own in zip(panels, curves, strict=True):
        lines = []
        for label, rows in own.items():
            marks = sorted((sketch.mark(row, getattr(row, sketch.x)) for row in rows), key=lambda mark: mark.at)
            if len({mark.at for mark in marks}) < len(marks):
                raise ValueError(f"the line '{label}' has several values at one {sketch.x}")
            lines.append(Line(marks, sketch.ink(panel[0]), styles.index(label)))
        places = ticks or [mark.at for each in lines for mark in each.marks]
        across = Scale(sketch.x_title, places, is_bytes=sketch.x == "bytes")
        inches = drawing.WIDE if len(panels) == 1 else drawing.NARROW
        pictures.append(drawing.draw_lines(sketch.label(panel[0]), lines, across, up, inches))
    inks = {sketch.ink(panel[0]) for panel in panels}
    ink = inks.pop() if len(inks) == 1 else drawing.GREY
    legend = drawing.draw_legend({label: drawing.line_style(ink, index) for index, label in enumerate(styles)})
    left_out = len(drawable) - len(panels)
    remark = f"Left out, and in the CSV data: {wording.counted(left_out, 'panel')}." if left_out else ""
    return Figure(sketch.title, wording.sentences(sketch.caption, remark), pictures, legend, data)


def dot_figure(sketch: Sketch, names: Mapping[str, str], data: Download) -> Figure:
    """A row for each value of x that has a name, with a dot for each point."""
    lines, styles = [], {}
    for index, rows in enumerate(map(Rows, sketch.points())):
        marks = [sketch.mark(row, list(names).index(getattr(row, sketch.x))) for row in rows]
        lines.append(Line(sorted(marks, key=lambda mark: mark.at), sketch.ink(rows[0]), index))
        styles[sketch.label(rows[0])] = drawing.line_style(lines[-1].colour, index)
    extent = [value for each in lines for mark in each.marks for value in mark.extent]
    picture = drawing.draw_dots(list(names.values()), lines, Scale(sketch.y_title, extent))
    return Figure(sketch.title, sketch.caption, [picture], drawing.draw_legend(styles), data)
