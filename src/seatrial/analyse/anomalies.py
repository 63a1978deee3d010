"""Points that lie far off their neighbours. They are flagged, and stay in every figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from seatrial.analyse.crossovers import message_time
from seatrial.analyse.series import LAYOUT, Key, Result, select
from seatrial.util.grouping import grouped

FAR_OFF = 3
# With neighbours on one side only, a change of protocol or a full cache looks the same, so it takes more.
FAR_OFF_AT_AN_END = 10
_NEAREST_LAYOUTS = 4

Axis = Literal["layout", "bytes"]


@dataclass(frozen=True)
class Anomaly:
    result: Result
    along: Axis
    is_worse: bool
    """Otherwise it is too good."""
    neighbours: tuple[Result, ...]
    """Those that it lies far off, the nearest first."""

    @property
    def factor(self) -> float:
        """How many times its value is above or below the nearest of those; at least 1."""
        values = self.result.median, self.neighbours[0].median
        return max(values) / min(values)


@dataclass(frozen=True)
class _View:
    """A point among its neighbours."""

    result: Result
    excesses: list[tuple[Result, float]]
    """The nearest first, each with the factor by which the point is slower than it can explain; below 1 if faster."""
    is_enclosed: bool


def anomalies(results: Sequence[Result]) -> list[Anomaly]:
    """Among the layouts of a series, and among its message sizes. Each point is named once, the farthest off first."""
    usable = [each for each in select(results, host="", peer="") if each.better != "neither" and each.median]
    found: dict[Key, Anomaly] = {}
    laid_out = (result for result in usable if result.key.cores)
    # The step from one node to the network is no anomaly.
    for curve in grouped(laid_out, lambda result: (result.key.without(*LAYOUT), result.key.nodes == 1)).values():
        found |= {each.result.key: each for each in _far_off([_by_layout(one, curve) for one in curve], "layout")}
    sized = sorted((result for result in usable if result.key.bytes is not None), key=_size)
    for curve in grouped(sized, lambda result: result.key.without("bytes")).values():
        views = [_by_size(curve, index) for index in range(len(curve))]
        found |= {each.result.key: each for each in _far_off(views, "bytes")}
    return sorted(found.values(), key=lambda anomaly: -anomaly.factor)


def _far_off(views: Sequence[_View], along: Axis) -> Iterator[Anomaly]:
    slow = set()
    for view in views:
        least = FAR_OFF if view.is_enclosed else FAR_OFF_AT_AN_END
        far = tuple(neighbour for neighbour, excess in view.excesses if excess >= least)
        if 2 * len(far) > len(view.excesses):
            slow.add(view.result.key)
            yield Anomaly(view.result, along, True, far)
    # Machines go slow far more often than fast, so a slow neighbour is no evidence against a point.
    for view in views:
        far = tuple(neighbour for neighbour, excess in view.excesses if excess <= 1 / FAR_OFF)
        if view.is_enclosed and len(far) == len(view.excesses) > 1 and not any(each.key in slow for each in far):
            yield Anomaly(view.result, along, False, far)


def _excess(change: float, least: float, most: float) -> float:
    return change / min(max(change, least), most)


def _by_layout(result: Result, curve: Sequence[Result]) -> _View:
    """With twice the cores, nodes or ranks per node, anything from half the time to twice the time is ordinary."""

    def distance(other: Result) -> float:
        counts = (each.key.pick(("cores", *LAYOUT)) for each in (result, other))
        return float(max(max(pair) / min(pair) for pair in zip(*counts, strict=True) if all(pair)))

    nearest = sorted((other for other in curve if other is not result), key=distance)[:_NEAREST_LAYOUTS]
    cores = [other.key.cores for other in nearest]
    # Of two points at different counts, either may be the odd one.
    if len(nearest) == 1 and cores != [result.key.cores]:
        return _View(result, [], False)
    excesses = [
        (other, _excess(message_time(result) / message_time(other), 1 / distance(other), distance(other)))
        for other in nearest
    ]
    return _View(result, excesses, len(cores) > 1 and min(cores) <= result.key.cores <= max(cores))


def _size(result: Result) -> int:
    return max(result.key.bytes or 0, 1)


def _by_size(curve: Sequence[Result], index: int) -> _View:
    """A message of twice the size ordinarily takes from the same time to twice as long. A step is off one side only."""
    result, is_enclosed = curve[index], 0 < index < len(curve) - 1
    places = (index - 1, index + 1) if is_enclosed else (1, 2) if index == 0 else (index - 1, index - 2)
    excesses = [
        (other, _excess(message_time(result) / message_time(other), *sorted([1, _size(result) / _size(other)])))
        for other in (curve[place] for place in places if len(curve) > 2)
    ]
    return _View(result, excesses, is_enclosed)
