"""Time against message size, from whichever benchmark has measured it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from seatrial.advice.prediction import Span
from seatrial.analyse.row_tuples import Row
from seatrial.util.units import factor_between

# The sizes of a latency and of a bandwidth that name none, as in HPCC.
LATENCY_BYTES, BANDWIDTH_BYTES = 8, 2_000_000
# Up to here a message's time is mostly latency, and from here on it tells the bandwidth.
SMALL_BYTES, LARGE_BYTES = 1024, 8192
_REACH = 4


@dataclass(frozen=True)
class Curve:
    origin: Row
    """The first of its series, with the columns of its role."""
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


def covering(found: Iterable[Curve], size: float) -> Curve | None:
    return next((curve for curve in found if curve.covers(size)), None)


def seconds_by_size(rows: Iterable[Row]) -> dict[int, Span]:
    """Of series that are times or rates. Where a size has both, the time counts."""
    times, from_rates = {}, {}
    for row in (row for row in rows if row.estimate.low > 0):
        if factor := factor_between(row.unit, "s"):
            times[LATENCY_BYTES if row.bytes is None else row.bytes] = Span.of(row.estimate.times(factor))
        elif row.bytes != 0 and (factor := factor_between(row.unit, "B/s")):
            size = row.bytes or BANDWIDTH_BYTES
            from_rates[size] = Span.of(row.estimate.times(factor)).inverse * size
    return dict(sorted((from_rates | times).items()))
