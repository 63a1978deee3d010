"""Time against message size, from whichever benchmark has measured it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seatrial.advice.machine import Machine, unlikeness
from seatrial.advice.outcome import Layout, Span
from seatrial.analyse.series import Key, Result, flags_of
from seatrial.util.grouping import grouped

# The sizes of a latency and of a bandwidth that name none, as in HPCC.
LATENCY_BYTES, BANDWIDTH_BYTES = 8, 2_000_000
# Up to here a message's time is mostly latency, and from here on it tells the bandwidth.
SMALL_BYTES, LARGE_BYTES = 1024, 8192
_REACH = 4


class Source(NamedTuple):
    """Rows that form a curve. `case` and `metric` are patterns."""

    benchmark: str
    metric: str
    case: str = ".*"


@dataclass(frozen=True)
class Curve:
    key: Key
    seconds: Mapping[int, Span]
    """By size, in rising order."""
    flags: frozenset[str] = frozenset()

    @property
    def largest(self) -> int:
        return max(self.seconds)

    def covers(self, size: float) -> bool:
        """A latency says nothing of large messages, nor a bandwidth of small ones."""
        smallest = min(self.seconds)
        reaches_down = smallest <= max(SMALL_BYTES, _REACH * size)
        return reaches_down and (self.largest >= LARGE_BYTES or size <= max(_REACH * self.largest, SMALL_BYTES))

    def is_far_below(self, size: float) -> bool:
        return size > _REACH * max(self.largest, LARGE_BYTES)

    def at(self, size: float) -> Span:
        """On straight lines between the sizes. Beyond the largest, between its last slope and its last rate."""
        sizes, spans = list(self.seconds), list(self.seconds.values())
        if size < sizes[0] and sizes[0] > SMALL_BYTES:
            # Between the first size's rate and its time.
            share = max(size / sizes[0], 1 / _REACH)
            return spans[0] * Span(share if sizes[0] >= LARGE_BYTES else 1, share, 1)
        if size <= self.largest or not self.largest:
            ends = zip(*((span.value, span.low, span.high) for span in spans), strict=True)
            return Span(*(float(np.interp(size, sizes, end)) for end in ends))
        last, at_last_rate = spans[-1], size / self.largest
        slope = (last.value - spans[-2].value) / (sizes[-1] - sizes[-2]) if len(sizes) > 1 else 0
        along = min(1 + max(slope, 0) * (size - self.largest) / last.value, at_last_rate)
        if self.largest < LARGE_BYTES:
            return last * Span(along, 1, max(along, min(at_last_rate, _REACH)))
        return last * Span(along if len(sizes) > 1 else at_last_rate, along, at_last_rate)


def curves(
    machine: Machine, sources: Sequence[Source], near: Layout, fits: Callable[[Key], bool] = lambda _: True
) -> list[Curve]:
    """The most trusted first, then in the order of the sources, then by how like `near` their layouts are."""
    found = []
    for place, source in enumerate(sources):
        own = (
            result
            for result in machine.of(source.benchmark)
            if re.fullmatch(source.metric, result.key.metric) and re.fullmatch(source.case, result.key.case)
            if result.estimate.low > 0 and fits(result.key)
        )
        for key, group in grouped(own, lambda result: result.key.without("metric", "unit", "bytes")).items():
            if seconds := _seconds_by_size(group):
                order = max(map(machine.doubt, group)), place, unlikeness(key, near), -len(seconds)
                found.append((order, Curve(key, seconds, flags_of(group))))
    return [curve for _, curve in sorted(found, key=lambda pair: pair[0])]


def covering(found: Iterable[Curve], size: float) -> Curve | None:
    return next((curve for curve in found if curve.covers(size)), None)


def _seconds_by_size(results: Iterable[Result]) -> dict[int, Span]:
    times, from_rates = {}, {}
    for result in results:
        size = result.key.bytes
        if time := result.to("s"):
            times[LATENCY_BYTES if size is None else size] = Span.of(time.estimate)
        elif size != 0 and (rate := result.to("B/s")):
            from_rates[size or BANDWIDTH_BYTES] = Span.of(rate.estimate).inverse * (size or BANDWIDTH_BYTES)
    return dict(sorted((from_rates | times).items()))
