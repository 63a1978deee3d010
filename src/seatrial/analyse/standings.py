"""Whether a host, or a pair of hosts, is slower than the others. docs/acceptance.md states the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_low

from scipy.special import stdtrit

from seatrial.results.verdicts import Verdict

LEAST_PCT = 5.0
"""Healthy nodes differ by a few percent, so less than this is never called slow."""
FALSE_ALARM_RATE = 0.01
"""For all hosts and series together."""
# A few hosts say little of their own scatter, so a usual one counts as this many degrees of freedom.
_USUAL_SCATTER, _USUAL_WEIGHT = 0.015, 6
# For normal data: a standard deviation over the median deviation, how much of the data that uses, and the standard
# error of a median over that of a mean.
_SIGMA_PER_MAD, _MAD_EFFICIENCY, _MEDIAN_ERROR = 1.4826, 0.37, 1.2533
_SET_ASIDE_SIGMAS = 3.5
# A few hosts that scatter widely would otherwise excuse any slowdown.
_WIDEST_MARGIN = math.log(3)


@dataclass(frozen=True)
class Standing:
    """One host among its peers."""

    verdict: Verdict
    """Ok, slow or inconclusive."""
    typical: float | None = None
    limit: float | None = None
    """The worst median that is still `ok`."""
    slowdown_pct: float | None = None
    """How much longer it takes than the typical host."""
    reason: str = ""


@dataclass(frozen=True)
class _Cost:
    """The logarithm of the time taken, on which a rate and a time are alike and more is worse."""

    sign: int
    offset: float

    @classmethod
    def of(cls, better: str, unit: str, levels: Sequence[float]) -> "_Cost":
        if better == "higher":
            return cls(-1, 0)
        if unit == "%":
            # A loss of 0.3% is thrice one of 0.1%, and yet that host is no slower to speak of.
            return cls(1, 100)
        return cls(1, 0 if all(levels) else median([level for level in levels if level] or [1]))

    def __call__(self, value: float) -> float:
        return self.sign * math.log(max(value + self.offset, 1e-150))

    def value_at(self, cost: float) -> float:
        return math.exp(min(self.sign * cost, 700)) - self.offset


def standings(
    hosts: Sequence[Sequence[float]], better: str, unit: str, *, tests: int = 0, least_pct: float = LEAST_PCT
) -> list[Standing]:
    """`hosts` holds each one's repeats of one series. `tests` counts the hosts of all series that are judged."""
    levels = [median(repeats) for repeats in hosts]
    if reason := _why_not(levels, better):
        return [Standing(Verdict.INCONCLUSIVE, reason=reason)] * len(hosts)
    cost = _Cost.of(better, unit, levels)
    costs, least = list(map(cost, levels)), math.log1p(least_pct / 100)
    of_repeats = median(_standard_error(list(map(cost, repeats))) for repeats in hosts)
    sound = _without_the_far_off(costs, max(of_repeats, least / _SET_ASIDE_SIGMAS))
    centre = median(sound)
    chance = FALSE_ALARM_RATE / max(tests, len(hosts))
    limit = centre + max(least, min(_margin(sound, of_repeats, chance), _WIDEST_MARGIN))
    return [
        Standing(
            Verdict.SLOW if own > limit else Verdict.OK,
            cost.value_at(centre),
            cost.value_at(limit),
            100 * math.expm1(own - centre) if level or better == "lower" else None,
        )
        for own, level in zip(costs, levels, strict=True)
    ]


def _why_not(levels: Sequence[float], better: str) -> str:
    if better not in ("higher", "lower"):
        return "neither higher nor lower is better"
    if len(levels) < 2:
        return "no other host has this series"
    return "most hosts have a value of zero" if better == "higher" and 2 * levels.count(0) > len(levels) else ""


def _standard_error(repeats: Sequence[float]) -> float:
    return _MEDIAN_ERROR * _scatter(repeats) / math.sqrt(len(repeats))


def _scatter(values: Sequence[float]) -> float:
    centre, count = median(values), len(values)
    # The median deviation of a few values is too small by about this factor.
    return count / (count - 0.8) * _SIGMA_PER_MAD * median(abs(value - centre) for value in values)


def _without_the_far_off(costs: Sequence[float], least_scatter: float) -> list[float]:
    """Judged from the faster half alone, which up to half the hosts cannot spoil by being slow."""
    centre = median_low(costs)
    faster = [centre - cost for cost in sorted(costs)[: (len(costs) - 1) // 2]]
    # Among a few hosts, the faster ones often lie close together by chance.
    scatter = max(_SIGMA_PER_MAD * median(faster or [0]) * (1 + 8 / len(costs)), least_scatter)
    return [cost for cost in costs if cost <= centre + _SET_ASIDE_SIGMAS * scatter]


def _margin(sound: Sequence[float], of_repeats: float, chance: float) -> float:
    """How far above the centre a sound host lies with that chance, by Student's t."""
    freedom, seen = _MAD_EFFICIENCY * (len(sound) - 1), _scatter(sound)
    usual_share = _USUAL_WEIGHT / (_USUAL_WEIGHT + freedom)
    pooled = math.sqrt(usual_share * _USUAL_SCATTER**2 + (1 - usual_share) * seen**2)
    quantile = -float(stdtrit(_USUAL_WEIGHT + freedom, chance))
    return quantile * max(seen, pooled, of_repeats) * math.sqrt(1 + 1 / len(sound))
