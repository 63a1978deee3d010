"""How much a series varies from run to run. docs/regression-method.md gives the reasons.

All values are logarithms, signed so that more is worse. A matrix has a row per series and a column per run, oldest
first. The judged run is the last column, and a series with fewer runs begins with NaN.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Places = NDArray[np.intp]

FALSE_ALARMS = 0.01
"""The share of unchanged runs in which any series may be called regressed."""
ENOUGH_RUNS = 3
_LEAST_NOISE = 0.002
_ASSUMED_NOISE = 0.01
_MOST_RATIO = 2.0
_MOST_SCATTER = 5
_YOUNG_FREEDOM, _BORROWED_FREEDOM, _MOST_FREEDOM = 12, 6, 20
_ENOUGH_MOVES = 5
# Series that move together are worth fewer than they seem.
_SERIES_PER_FREEDOM = 5
# The median size of the difference of two normal values, in standard deviations of one.
MEDIAN_MOVE = 0.954


def least_change(runs: Floats) -> Floats:
    """What is never an alarm. Few runs can't show how far a whole machine moves from day to day."""
    return np.log1p(np.maximum(0.15 / np.sqrt(np.maximum(runs, 1)), 0.03))


def counts(values: Floats) -> Floats:
    return np.asarray(np.isfinite(values).sum(axis=1), float)


def row_means(values: Floats) -> Floats:
    return np.asarray(np.nansum(values, axis=1) / np.maximum(counts(values), 1))


def row_medians(values: Floats) -> Floats:
    """NaN for an empty row. Sorting is many times faster here than `nanmedian`, and does not warn."""
    ordered, count = np.sort(np.c_[values, np.full(len(values), np.nan)], axis=1), counts(values).astype(int)
    middle = np.take_along_axis(ordered, np.c_[np.maximum(count - 1, 0) // 2, count // 2], axis=1)
    return np.asarray(middle.mean(axis=1))


def chance(errors: Floats, freedom: Floats) -> Floats:
    """Of lying this many standard errors to one side, by Student's t."""
    return np.asarray(scipy.special.stdtr(np.maximum(freedom, 1), -np.abs(errors)))


def reach(share: float, freedom: Floats) -> Floats:
    """The inverse of `chance`."""
    distinct, places = np.unique(np.maximum(freedom, 1), return_inverse=True)
    return np.asarray(-scipy.special.stdtrit(distinct, share)[places])


@dataclass(frozen=True)
class Noise:
    """The variance of a run's median, with its degrees of freedom."""

    variance: Floats
    freedom: Floats

    def calibrated(self, squares: Floats, freedom: Floats) -> "Noise":
        """Rescaled, and trusted more, where the own scatter of many series bears it out: Smyth's fit by moments."""
        known = (freedom >= 4) & (squares > 0)
        if (count := known.sum()) <= _SERIES_PER_FREEDOM * _BORROWED_FREEDOM:
            return self
        half = freedom[known] / 2
        logs = np.log(squares[known] / (2 * self.variance[known])) - scipy.special.digamma(half)
        # Two standard errors more than was seen, as few series may agree by luck.
        excess = logs.var(ddof=1) * (1 + 2 * np.sqrt(2.5 / count)) - scipy.special.polygamma(1, half).mean()
        earned = min(2 / max(excess, 1e-9), _MOST_FREEDOM, count / _SERIES_PER_FREEDOM)
        if earned <= _BORROWED_FREEDOM:
            return self
        variance = np.where(known, self.variance * np.exp(logs.mean()), self.variance)
        return Noise(variance, np.where(known, earned, self.freedom))

    def with_own(self, squares: Floats, freedom: Floats) -> "Noise":
        """Adds a series' own scatter. What the others suggest may raise its noise, and never lowers it."""
        freedom = np.maximum(freedom, 0)
        total = self.freedom + freedom
        pooled = (self.variance * self.freedom + squares) / np.maximum(total, 1e-9)
        own = np.where(freedom > 0, squares / np.maximum(freedom, 1), self.variance)
        return Noise(np.maximum(np.maximum(pooled, own), _LEAST_NOISE**2), total)


def expected_noise(levels: Floats, errors: Floats, freedoms: Floats, ticks: Floats) -> Noise:
    """What a series' repeats and all the system's series suggest, before its own runs are looked at.

    `errors` holds the variance that the repeats give each median, and `freedoms` its degrees of freedom.
    `ticks` holds each timer's step.
    """
    is_young = counts(levels[:, :-1]) < ENOUGH_RUNS
    within, freedom = _within(errors, freedoms, is_young)
    moves = np.diff(levels, axis=1)
    moves[~is_young, -1:] = np.nan
    typical = _spread(moves, _ASSUMED_NOISE)
    scaled = moves / np.sqrt(np.where(within > 0, within, np.nan))[:, None]
    by_repeats = np.clip(_spread(scaled, _MOST_RATIO), 1, _MOST_RATIO) ** 2 * within
    variance = np.maximum(by_repeats, max(typical, _LEAST_NOISE) ** 2) + ticks**2 / 12
    # Satterthwaite's rule: the less the repeats have a say, the less it matters that they are few.
    young = np.minimum(freedom * (variance / np.maximum(by_repeats, 1e-12)) ** 2, _YOUNG_FREEDOM)
    return Noise(variance, np.where(is_young, young, min(len(levels) - 1, _BORROWED_FREEDOM)))


def _within(errors: Floats, freedoms: Floats, is_young: Mask) -> tuple[Floats, Floats]:
    """Pooled over the earlier runs, and the judged one if they are few. One run that scatters has a limited say."""
    usual = row_medians(np.where(freedoms > 0, errors, np.nan)[:, :-1])
    errors = np.minimum(np.nan_to_num(errors), np.fmax(_MOST_SCATTER**2 * usual, _ASSUMED_NOISE**2)[:, None])
    weights = np.nan_to_num(freedoms)
    weights[~is_young, -1] = 0
    freedom = weights.sum(axis=1)
    return (errors * weights).sum(axis=1) / np.maximum(freedom, 1), freedom


def _spread(moves: Floats, assumed: float) -> float:
    """Noise is capped at the typical improvement, so that a slowdown of the whole machine is not taken for noise."""
    moves = moves[np.isfinite(moves)]
    gains = -moves[moves < 0]
    if len(gains) < _ENOUGH_MOVES:
        return assumed
    return float(min(np.median(np.abs(moves)), np.median(gains))) / MEDIAN_MOVE
