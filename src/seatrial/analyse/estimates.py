"""The repeats of one series, and what they say about its median and its ratio to another."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import fmean, median

import scipy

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

    @property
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


def _variance(values: list[float]) -> float:
    """That of `statistics` computes in fractions, which takes thirty times as long."""
    shifted = [value - values[0] for value in values]
    mean = fmean(shifted)
    return math.fsum((value - mean) ** 2 for value in shifted) / (len(values) - 1)


def ratio(top: Estimate, bottom: Estimate) -> Ratio | None:
    """With Welch's interval, on logarithms so that it is the same either way up. None if a median is zero."""
    if not (top.median > 0 and bottom.median > 0):
        return None
    value = top.median / bottom.median
    if any(len(side.samples) < LEAST_REPEATS or min(side.samples) <= 0 for side in (top, bottom)):
        return Ratio(value)
    logs = [[math.log(sample) for sample in side.samples] for side in (top, bottom)]
    shift = fmean(logs[0]) - fmean(logs[1])
    errors = [_variance(side) / len(side) for side in logs]
    if not any(errors):
        return Ratio(value, (value, value), float(value == 1))
    error = math.sqrt(sum(errors))
    freedom = sum(errors) ** 2 / sum(part**2 / (len(side) - 1) for part, side in zip(errors, logs, strict=True))
    margin = standard_errors(freedom) * error
    # The interval is about means. Where outliers pull those from the medians, it widens to hold both.
    interval = min(math.exp(shift - margin), value), max(math.exp(shift + margin), value)
    return Ratio(value, interval, 2 * float(scipy.special.stdtr(freedom, -abs(shift) / error)))
