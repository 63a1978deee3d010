"""Sheets and axes. Importing this takes seconds, so only a function that draws does.

Margins follow from the labels' widths: matplotlib's own layout draws everything twice, and trebles the cost.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from seatrial.report import wording
from seatrial.report.document import Picture
from seatrial.report.marks import INK, Scale, Style
from seatrial.util.text import printable

# In inches: a line of text, and what fits a page with its legend and caption.
LINE, _TALLEST = 0.135, 8.5
_LOG_SPAN = 30
# seaborn has a style like this, but importing it loads scipy.stats, which many reports do not need.
_THEME: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "#262626"),
    "xtick.bottom": False,
    "ytick.left": False,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "axes.grid": True,
    "axes.axisbelow": True,
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.edgecolor": "#aab3bd",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1,
    "grid.color": "#e4e8ec",
    "grid.linewidth": 0.6,
    "hatch.linewidth": 0.5,
    "text.parse_math": False,
    "svg.hashsalt": "seatrial",
}


@contextmanager
def sheet(width: float, height: float) -> Iterator[Figure]:
    # A user's matplotlibrc has no say in a report.
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    with matplotlib.rc_context(defaults | _THEME), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure(figsize=(width, height))


@contextmanager
def panel(title: str, width: float, height: float) -> Iterator[Axes]:
    """`height` is that of the plot alone."""
    heading = wrapped(title, int(12 * width))
    with sheet(width, min(height + 0.5 + LINE * len(heading.splitlines()), _TALLEST)) as figure:
        if heading:
            figure.text(0.5, 1 - 0.03 / figure.get_figheight(), heading, weight="bold", ha="center", va="top")
        yield figure.add_axes((0, 0, 1, 1))


@contextmanager
def rows_panel(title: str, rows: Sequence[str], width: float, least_row_inches: float) -> Iterator[Axes]:
    names = [wrapped(row, int(7.5 * width)) for row in rows]
    row_inches = max(least_row_inches, 0.125 * max(name.count("\n") + 1 for name in names) + 0.05)
    with panel(title, width, 0.1 + row_inches * len(rows)) as axes:
        axes.set_yticks(range(len(rows)), names)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.spines["left"].set_visible(False)
        yield axes


def stack(axes: Axes, rows: Sequence[Mapping[str, float]], styles: Mapping[str, Style], thickness: float) -> None:
    """A bar for each row of a `rows_panel`, of parts in the order of their styles."""
    import seaborn as sns

    limits = axes.get_ylim()
    parts = [(row, name, own.get(name, 0)) for row, own in enumerate(rows) for name in styles]
    data = dict(zip(("row", "part", "length"), zip(*parts, strict=True), strict=True))
    # seaborn starts with the last hue.
    stacking = {"hue_order": list(reversed(list(styles))), "multiple": "stack", "discrete": True, "shrink": thickness}
    sns.histplot(data, y="row", weights="length", hue="part", alpha=None, legend=False, ax=axes, **stacking)
    for bars, style in zip(axes.containers, styles.values(), strict=True):
        for bar in bars:
            bar.set(**style, visible=bar.get_width() > 0)
    axes.set(ylabel="", ylim=limits)
    axes.grid(visible=False, axis="y")


def finished(axes: Axes, description: str, right_axes: Axes | None = None) -> Picture:
    figure = axes.figure
    assert isinstance(figure, Figure)
    width, height = figure.get_size_inches()
    across, up = axes.get_xlabel(), axes.get_ylabel()
    numbers = max(map(inches_of, _tick_labels(axes.yaxis)), default=0) + 0.12
    left = numbers + LINE * len(up.splitlines()) + 0.05
    right = max(0.1, inches_of("".join(_tick_labels(axes.xaxis)[-1:])) / 2)
    if right_axes:
        right = max(map(inches_of, _tick_labels(right_axes.yaxis)), default=0) + 0.17 + LINE
    top = 0.1 + LINE * sum(len(text.get_text().splitlines()) for text in figure.texts)
    bottom = 0.29 + LINE * len(across.splitlines())
    wide, high = width - left - right, height - top - bottom
    axes.set_position((left / width, bottom / height, wide / width, high / height))
    # A long title is centred on the sheet, where it has the most room.
    centre = 0.5 if inches_of(across) < wide else (width / 2 - left) / wide
    axes.xaxis.set_label_coords(centre, -0.26 / high)
    axes.yaxis.set_label_coords(-numbers / wide, 0.5)
    if right_axes:
        right_axes.tick_params(right=False)
        right_axes.yaxis.set_label_coords(1 + (right - LINE - 0.03) / wide, 0.5)
    return picture(figure, description)


def picture(figure: Figure, description: str) -> Picture:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    # Without the XML prologue, whose document type names a web address.
    return Picture("<svg" + svg.getvalue().partition("<svg")[2], round(figure.get_figwidth(), 2), description)


def handle(style: Style) -> Line2D | Patch:
    return Patch(**style) if "hatch" in style else Line2D([], [], **style)


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, break_on_hyphens=False, placeholder=" …")


@cache
def inches_of(text: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=8)
    widths = (text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.splitlines())
    return max(widths, default=0) / 72


def _tick_labels(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def position_axis(axes: Axes, scale: Scale, most_ticks: int) -> None:
    """Ticks stand where something was measured."""
    positions = sorted(set(scale.values))
    positive = [position for position in positions if position > 0]
    if positions[0] > 0 and (scale.is_log or (len(positive) > 2 and positive[-1] >= 8 * positive[0])):
        axes.set_xscale("log", base=2)
    elif positions[0] == 0 and len(positive) > 2 and positive[-1] >= 8 * positive[0]:
        # Linear below the first size, so that 0 B has a place, with room for its label.
        doublings = max(1.0, 0.55 * math.log2(positive[-1] / positive[0]) / most_ticks)
        axes.set_xscale("symlog", base=2, linthresh=positive[0], linscale=doublings / 2)
    transform = axes.xaxis.get_transform()
    places = transform.transform(positions)
    ticks: list[float] = []
    last = -math.inf
    for position, place in zip(positions, places, strict=True):
        # The label of zero is short.
        room = (0.45 if ticks == [0] else 0.999) * (places[-1] - places[0]) / most_ticks
        if place - last >= room:
            ticks.append(position)
            last = place
    if ticks[-1] != positions[-1]:
        ticks[-1] = positions[-1]
    axes.set_xticks(ticks, [wording.column_value("bytes" if scale.is_bytes else "x", tick) for tick in ticks])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    margin = 0.06 * (places[-1] - places[0]) or 0.5
    axes.set_xlim(*transform.inverted().transform([places[0] - margin, places[-1] + margin]))
    axes.set_xlabel(wrapped(scale.title, 50))


def is_linear(scale: Scale) -> bool:
    positive = [value for value in scale.values if value > 0]
    return not positive or (max(positive) < _LOG_SPAN * min(positive) and not scale.is_log)


def value_axis(axes: Axes, name: str, scale: Scale, headroom: float = 0.08) -> None:
    """From zero, or logarithmic where the values span decades."""
    least = min((value for value in scale.values if value > 0), default=1.0)
    most = max(*scale.values, least)
    axis: Axis = getattr(axes, f"{name}axis")
    if is_linear(scale):
        limits = 1.08 * min(0, *scale.values), (1 + headroom) * most
        axis.set_major_locator(ticker.MaxNLocator(5 if name == "y" else 4, steps=(1, 2, 2.5, 5, 10)))
    elif min(scale.values) > 0:
        limits = least / 1.5, most * max(1.5, (most / least) ** headroom)
        axes.set(**{f"{name}scale": "log"})
        steps = (1, 2, 5) if most < _LOG_SPAN * least else (1, 3) if most < 1000 * least and name == "y" else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=9 if name == "y" or len(steps) > 1 else 5))
    else:
        limits = 1.5 * min(0, *scale.values), 1.5 * most
        getattr(axes, f"set_{name}scale")("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.5)
    axes.set(**{f"{name}lim": limits})
    ticks = [tick for tick in axis.get_majorticklocs() if limits[0] <= tick <= limits[1]]
    axis.set_major_locator(ticker.FixedLocator(ticks))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.8g}"))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_label_text(wrapped(scale.title, 30 if name == "y" else 44))


def ratio_axis(axes: Axes, scale: Scale) -> None:
    """Logarithmic and centred on 1, so that a gain looks the same for either side."""
    reach = max(1.1, *(max(value, 1 / value) for value in scale.values)) ** 1.15
    step = next((step for step in (10, 4, 2, 1.5, 1.25, 1.1) if step <= reach), 1.1)
    axes.set(xscale="log", xlim=(1 / reach, reach))
    axes.set_xticks([1 / step, 1, step], [f"{1 / step:.2f}", "1", f"{step:g}"])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.axvline(1, color=INK, linewidth=0.8, zorder=1.8)
    axes.set_xlabel(wrapped(scale.title, 36))
