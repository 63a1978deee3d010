"""What a picture is made of, and how each part looks. Nothing here needs matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Style = dict[str, Any]

INK, GREY, RED = "#1c2733", "#66727f", "#b3261e"
# Those of seaborn's colour-blind palette that are dark enough for a line, with four of Paul Tol's to make twelve.
COLOURS = [
    *("#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#ca9161", "#117733", "#000000"),
]
_MARKERS = "os^DvPX<>phd"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2, 2)), (0, (8, 2)))
_HATCHES = ("", "////", "", "....", "", "xxxx")
STYLES = len(_DASHES)
"""How many lines of one colour can be told apart."""

REFERENCE: Style = {"marker": "_", "markersize": 14, "markeredgewidth": 1.8, "color": INK, "linestyle": ""}
LIMIT: Style = REFERENCE | {"markersize": 10, "markeredgewidth": 1.2, "color": RED}
IDEAL: Style = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (3, 2))}
CROSSOVER: Style = {"marker": "x", "markersize": 8, "markeredgewidth": 1.5, "color": INK, "linestyle": ""}
ANOMALY: Style = CROSSOVER | {"marker": "o", "markersize": 11, "markerfacecolor": "none", "color": RED}
MEASURED: Style = {"marker": "D", "markersize": 4, "color": INK, "linestyle": ""}
PREDICTED: Style = MEASURED | {"marker": "o", "markersize": 5, "markerfacecolor": "white", "markeredgewidth": 0.9}
PREDICTED_RANGE: Style = {"marker": "|", "markersize": 6, "color": INK, "linewidth": 0.8, "linestyle": (0, (2, 1.5))}
PREDICTED_PARTS: list[Style] = [
    {"facecolor": shade, "hatch": hatch, "edgecolor": "#8793a0", "linewidth": 0.5, "linestyle": (0, (3, 2))}
    for shade, hatch in (("#c3d5ea", ""), ("#f3e3b5", ""), ("#bfe0d6", "///"), ("#ddc9e6", "..."), ("#f2c4bb", "xxx"))
]
# The parts of a profile's time, and the kinds of bar in a histogram, which stay pale enough to carry lines.
SHARES: list[Style] = [
    {"facecolor": shade, "hatch": hatch, "edgecolor": "white", "linewidth": 0.4}
    for shade, hatch in (("#7a5c82", ""), ("#5f8a84", "////"), ("#b8a04a", "...."), ("#d5dce4", ""))
]
BINS: list[Style] = [
    {"facecolor": shade, "hatch": ""} for shade in ("#8f9eb0", "#b5d6cd", "#dfe3e8", "#dcd3b4", "#d9c3df")
]


class Look(NamedTuple):
    colour: str
    style: int = 0
    """Chooses the marker and the dashes."""


def look(index: int) -> Look:
    """For the n-th of many rivals, which then differ in colour, marker and dashes at once."""
    return Look(COLOURS[index % len(COLOURS)], index)


@dataclass(frozen=True)
class Mark:
    """A value with its uncertainty, and what it is judged against."""

    at: float
    value: float
    low: float
    high: float
    reference: float | None = None
    limit: float | None = None
    is_anomaly: bool = False

    @property
    def extent(self) -> list[float]:
        return [value for value in (self.low, self.high, self.reference, self.limit) if value is not None]


@dataclass(frozen=True)
class Line:
    marks: Sequence[Mark]
    colour: str
    style: int = 0
    ideal: Sequence[tuple[float, float]] = ()
    """The places and values of a guide, such as perfect scaling."""


@dataclass(frozen=True)
class Scale:
    title: str
    values: Sequence[float]
    """What the axis must hold. Panels that get the same share it."""
    is_bytes: bool = False
    is_log: bool = False
    """Logarithmic even over a short span, so that perfect scaling is a straight line."""


@dataclass(frozen=True)
class Roof:
    """The Gflop/s that a peak rate and a memory bandwidth allow."""

    name: str
    gflops: float
    gbs: float
    look: Look

    @property
    def ridge(self) -> float:
        return self.gflops / self.gbs

    def at(self, flops_per_byte: float) -> float:
        return min(self.gflops, self.gbs * flops_per_byte)


@dataclass(frozen=True)
class Spot:
    """An application on a roofline."""

    label: str
    flops_per_byte: float
    gflops: float | None
    """None where no rate was measured."""
    look: Look


def program_style(index: int) -> Style:
    """For the n-th application's line. Its colours are none of a system's or toolchain's."""
    shades = ("#44546a", "#b8a04a", "#7a5c82", "#5f8a84")
    return {"color": shades[index % len(shades)], "linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1.4}


def line_style(colour: str, style: int = 0, weight: float = 1) -> Style:
    return {
        "color": colour,
        "linestyle": _DASHES[style % len(_DASHES)],
        "linewidth": 1.3 * weight,
        "marker": _MARKERS[style % len(_MARKERS)],
        "markersize": 4 * weight,
        "markerfacecolor": "white" if style % 2 else colour,
        "markeredgecolor": colour,
        "markeredgewidth": 0.9,
    }


def part_style(index: int) -> Style:
    """For the n-th part of a stacked bar. Its colours are none of a system's or toolchain's."""
    shades = ("#44546a", "#9db2c9", "#b8a04a", "#dcd3b4", "#7a5c82", "#cdbfd3", "#5f8a84")
    return {"facecolor": shades[index % len(shades)], "hatch": _HATCHES[index % len(_HATCHES)], "edgecolor": "white"}


def upright(style: Style) -> Style:
    return style | {"marker": "|", "markersize": 0.7 * style["markersize"]}
