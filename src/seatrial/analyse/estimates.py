"""The repeats of one series, and what they say about its median and its ratio to another."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import median

import numpy as np
import scipy
from numpy.typing import NDArray

CONFIDENCE = 0.95
LEAST_REPEATS = 3
# Repeats that agree very closely make any difference significant, however little it means.
LEAST_EFFECT = 0.02


@dataclass(frozen=True)
class Estimate:
    jobs: tuple[tuple[float, ...], ...]
    """The repeats, by the job that measured them."""

    @classmethod
    def of(cls, *values: float) -> "Estimate":
        return cls((values,))

    def times(self, factor: float) -> "Estimate":
        if factor == 1:
            return self
        return Estimate(tuple(tuple(value * factor for value in job) for job in self.jobs))

    @cached_property
    def values(self) -> list[float]:
        return sorted(value for job in self.jobs for value in job)

    @property
    def repeats(self) -> int:
        return len(self.values)

    @cached_property
    def median(self) -> float:
        return median(self.values)

    @property
    def is_interval(self) -> bool:
        """Whether `low` to `high` is a confidence interval of the median. With too few repeats it is their range."""
        return _interval_rank(self.repeats) > 0

    @property
    def low(self) -> float:
        return self.values[max(_interval_rank(self.repeats), 1) - 1]

    @property
    def high(self) -> float:
        return self.values[-max(_interval_rank(self.repeats), 1)]

    @property
    def spread(self) -> float:
        """From `low` to `high`, as a share of the median."""
        return (self.high - self.low) / self.median if self.median else 0

    @cached_property
    def samples(self) -> list[float]:
        """What a test may count. Repeats share their job's nodes, so jobs take their place where there are enough."""
        return [median(job) for job in self.jobs] if len(self.jobs) >= LEAST_REPEATS else self.values


@cache
def _interval_rank(repeats: int) -> int:
    """The k for which the k-th smallest and k-th largest value enclose the median; 0 if none does surely enough."""
    tails = scipy.special.bdtr(range(repeats // 2 + 1), repeats, 0.5)
    return int((tails < (1 - CONFIDENCE) / 2).sum())


def standard_errors(freedom: float) -> float:
    """How many of them an interval reaches to either side, by Student's t."""
    return float(scipy.special.stdtrit(freedom, (1 + CONFIDENCE) / 2))


@dataclass(frozen=True)
class Ratio:
    value: float
    """Of the medians."""
    interval: tuple[float, float] | None = None
    """None with too few repeats."""
    p_value: float = 1.0

    @classmethod
    def of(cls, value: float, low: float, high: float, p_value: float = 1.0) -> "Ratio | None":
        """From the cells of a frame, where NaN stands for what cannot be told."""
        return None if math.isnan(value) else cls(value, None if math.isnan(low) else (low, high), p_value)

    @property
    def inverse(self) -> "Ratio":
        return Ratio(1 / self.value, self.interval and (1 / self.interval[1], 1 / self.interval[0]), self.p_value)

    @property
    def percent(self) -> float:
        """The change: 21 for a ratio of 1.21."""
        return 100 * (self.value - 1)

    def times(self, factor: float) -> "Ratio":
        """For a quantity that follows from this one. Its p-value is lost, as that tests against 1."""
        return Ratio(self.value * factor, self.interval and (self.interval[0] * factor, self.interval[1] * factor))

    @property
    def exceeds_noise(self) -> bool:
        if self.interval is None or self.interval[0] <= 1 <= self.interval[1]:
            return False
        return max(self.value, 1 / self.value) >= 1 + LEAST_EFFECT


def ratio(top: Estimate, bottom: Estimate) -> Ratio | None:
    """None if a median is zero."""
    return Ratio.of(*welch([top], [bottom])[0].tolist())


def welch(tops: Sequence[Estimate], bottoms: Sequence[Estimate]) -> NDArray[np.float64]:
    """A row for each pair: the ratio of the medians, the ends of Welch's interval, and the p-value.

    The test is on logarithms, so that it is the same either way up. What cannot be told is NaN, with a p-value of 1.
    """
    found = np.tile([np.nan, np.nan, np.nan, 1.0], (len(tops), 1))
    shapes = defaultdict(list)
    for place, (top, bottom) in enumerate(zip(tops, bottoms, strict=True)):
        if top.median > 0 and bottom.median > 0:
            found[place, 0] = top.median / bottom.median
            if all(len(side.samples) >= LEAST_REPEATS and min(side.samples) > 0 for side in (top, bottom)):
                shapes[len(top.samples), len(bottom.samples)].append(place)
    for places in shapes.values():
        logs = (np.log([side[place].samples for place in places]) for side in (tops, bottoms))
        found[places, 1:] = _test(found[places, 0], *logs)
    return found


def _test(value: NDArray[np.float64], top: NDArray[np.float64], bottom: NDArray[np.float64]) -> NDArray[np.float64]:
    with warnings.catch_warnings():
        # SciPy warns of repeats that are all equal, as those of a coarse timer are.
        warnings.simplefilter("ignore", RuntimeWarning)
        test = scipy.stats.ttest_ind(top, bottom, axis=1, equal_var=False)
        low, high = np.exp(test.confidence_interval(CONFIDENCE))
    is_exact = (np.ptp(top, axis=1) == 0) & (np.ptp(bottom, axis=1) == 0)
    # The interval is about means. Where outliers pull those from the medians, it widens to hold both.
    tested = [np.minimum(low, value), np.maximum(high, value), test.pvalue]
    return np.where(is_exact, [value, value, value == 1], tested).T
