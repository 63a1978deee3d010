"""The pictures of predictions. What is predicted is pale or hollow, and dashed; only a measurement is solid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seatrial.report import drawing, wording
from seatrial.report.document import Picture
from seatrial.report.marks import INK, MEASURED, PREDICTED, PREDICTED_RANGE, Mark, Scale, Style
from seatrial.util.grouping import grouped

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Bar:
    name: str
    parts: Mapping[str, float]
    predicted: Mark
    measured: Mark | None
    group: int | None
    """Neighbours that share one are tied."""


def draw_predictions(bars: Sequence[Bar], styles: Mapping[str, Style], axis: str) -> Picture:
    from seatrial.report import canvas

    with canvas.rows_panel("", [bar.name for bar in bars], drawing.WIDE, 0.34) as axes:
        canvas.stack(axes, [bar.parts for bar in bars], styles, 0.5)
        for rows in grouped(range(len(bars)), lambda row: bars[row].group).values():
            if len(rows) > 1:
                axes.axhspan(rows[0] - 0.44, rows[-1] + 0.5, color="#edf0f3", linewidth=0, zorder=0)
        for row, bar in enumerate(bars):
            axes.plot([bar.predicted.low, bar.predicted.high], [row] * 2, **PREDICTED_RANGE)
            drawing.label(axes, f"≈ {wording.number(bar.predicted.value)}", bar.predicted.high, row)
            if bar.measured:
                _measured(axes, bar.measured, row + 0.37)
        ends = [mark.high for bar in bars for mark in (bar.predicted, bar.measured) if mark]
        canvas.value_axis(axes, "x", Scale(axis, [max(ends)]), headroom=0.18)
        axes.set_ylim(len(bars) - 0.4, -0.5)
        return canvas.finished(axes, axis)


def draw_errors(rows: Sequence[tuple[str, Mark, Mark]], notes: Sequence[str]) -> Picture:
    """Each row has a name, a prediction and a measurement, both as multiples of the measured median."""
    from seatrial.report import canvas

    with canvas.rows_panel("", [name for name, _, _ in rows], drawing.WIDE, 0.25) as axes:
        for row, ((_, predicted, measured), note) in enumerate(zip(rows, notes, strict=True)):
            axes.plot([predicted.low, predicted.high], [row - 0.14] * 2, **PREDICTED_RANGE)
            axes.plot([predicted.value], [row - 0.14], **PREDICTED)
            _measured(axes, measured, row + 0.2)
            drawing.label(axes, note, max(predicted.high, 1), row - 0.14)
        reach = max(max(end, 1 / end) for _, *own in rows for mark in own for end in mark.extent if end > 0)
        canvas.ratio_axis(axes, Scale("Time ÷ the measured time", [reach**1.2]))
        axes.grid(visible=False, axis="y")
        return canvas.finished(axes, "Predicted time as a multiple of the measured time")


def _measured(axes: "Axes", mark: Mark, row: float) -> None:
    axes.plot([mark.low, mark.high], [row] * 2, color=INK, linewidth=1.2)
    axes.plot([mark.value], [row], **MEASURED)
