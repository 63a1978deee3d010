"""Values of one column, compared on the series that agree in all the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from seatrial.analyse.estimates import CONFIDENCE, Ratio, ratio
from seatrial.analyse.series import KEY_FIELDS, LAYOUT, UNKNOWN, Key, Result, select
from seatrial.util.grouping import grouped
from seatrial.util.units import is_throughput, unit_of

_SPREAD, _SITE = ("nodes", "ppn"), ("toolchain", "binding")
# Some columns seldom change alone. Where no baseline agrees in all the others, these may differ, tried in order.
_MOVES_WITH = {
    "nodes": (("ranks",), ("ppn",)),
    "ppn": (("nodes",), ("ranks",)),
    "ranks": (("nodes",), ("ppn",), _SPREAD),
    "threads": (("ppn", "ranks"),),
    "benchmark": (("ppn", "ranks"),),
    "case": (("size",), ("binding", *_SPREAD)),
    "system": (_SITE, _SPREAD, (*_SITE, *_SPREAD), (*_SITE, *_SPREAD, "size"), (*_SITE, "ppn", "ranks")),
}


@dataclass(frozen=True)
class Contrast:
    baseline: Result
    other: Result
    speedup: Ratio
    """Above 1 where `other` is better."""
    winner: Result | None
    """None unless the difference exceeds the noise."""

    @property
    def change(self) -> Ratio:
        """The other's value ÷ the baseline's."""
        return self.speedup if self.other.better == "higher" else self.speedup.inverse


@dataclass(frozen=True)
class Ranking:
    """Rivals that measure the same thing."""

    results: tuple[Result, ...]
    """By their medians, the best first."""
    contenders: tuple[Result, ...]
    """The best, and those that it does not beat by more than the noise."""

    @property
    def best(self) -> Result:
        return self.results[0]

    @property
    def winner(self) -> Result | None:
        """The best, if it has rivals and beats each by more than the noise."""
        return self.best if len(self.contenders) == 1 < len(self.results) else None


def compare(results: Sequence[Result], by: str, baseline: object, other: object) -> list[Contrast]:
    """A contrast for each series that both have, and in which higher or lower is better.

    For a column that is no key, such as `run`, the results must come from `summarise(table, apart=by)`.
    """
    others = select(results, **{field_of(by): other})
    return contrasts([(base, result) for base, result in with_baselines(results, by, baseline, others) if base])


def field_of(column: str) -> str:
    """Where a Key holds that column."""
    return column if column in KEY_FIELDS else "note"


def with_baselines(
    results: Sequence[Result], by: str, baseline: object, others: Sequence[Result]
) -> list[tuple[Result | None, Result]]:
    """Each of `others` after its baseline among `results`, in its own unit; after None if it has none.

    The two agree in every other column, or else in all but those that go with `by`, as a machine has its own
    toolchains and cores per node. That holds only where neither side has a second series to choose from.
    """
    by = field_of(by)

    @cache
    def rest(key: Key, moving: tuple[str, ...]) -> Key:
        return replace(key.without(by, *moving), unit=unit_of(key.unit).kind)

    @cache
    def index(moving: tuple[str, ...]) -> dict[tuple[object, Key], list[Result]]:
        return grouped(results, lambda result: (getattr(result.key, by), rest(result.key, moving)))

    def base_of(result: Result) -> Result | None:
        for moving in ((), *_MOVES_WITH.get(by, ())):
            sides = (baseline, getattr(result.key, by))
            bases, own = (index(moving).get((side, rest(result.key, moving)), []) for side in sides)
            if len(bases) == 1 == len(own) and _is_fair(by, moving, bases[0].key, result.key):
                return bases[0].to(result.key.unit)
        return None

    return [(base_of(result), result) for result in others]


def _is_fair(by: str, moving: tuple[str, ...], base: Key, other: Key) -> bool:
    if by == "threads" and moving:
        return base.cores == other.cores
    if by == "benchmark" and moving:
        # As messages from every core are set against those from one rank on each of the same nodes.
        return other.bytes is not None and other.nodes > 1
    if by not in ("system", "case"):
        return True
    # Machines size a benchmark to their memory, which leaves rates comparable and times not.
    if by == "system" and base.size != other.size and not is_throughput(other.unit):
        return False
    if base.pick(LAYOUT) == other.pick(LAYOUT):
        return True
    if by == "system" and other.bytes is not None:
        # Messages within a node say nothing about those between nodes.
        return base.nodes > 1 and other.nodes > 1
    return base.ranks == other.ranks != UNKNOWN


def differences(base: Key, other: Key, by: str) -> dict[str, object]:
    """The baseline's value in each further column in which the two differ."""
    columns = (column for column in KEY_FIELDS if column not in (field_of(by), "unit"))
    return {column: getattr(base, column) for column in columns if getattr(base, column) != getattr(other, column)}


def contrasts(pairs: Sequence[tuple[Result, Result]]) -> list[Contrast]:
    """For pairs of a baseline and another, judged as one family: among many, some would differ by chance alone."""
    found = [(base, other, gain) for base, other in pairs if (gain := speedup(base, other))]
    clear = beyond_noise([gain for _, _, gain in found])
    return [
        Contrast(base, other, gain, (other if gain.value > 1 else base) if is_clear else None)
        for (base, other, gain), is_clear in zip(found, clear, strict=True)
    ]


def beyond_noise(ratios: Sequence[Ratio]) -> list[bool]:
    """Which differ from 1, with the rate of false discoveries held down as Benjamini and Hochberg do."""
    ordered = np.sort([each.p_value for each in ratios if each.interval])
    passing = ordered[ordered * len(ordered) < (1 - CONFIDENCE) * np.arange(1, len(ordered) + 1)]
    limit = float(passing.max(initial=-1))
    return [each.exceeds_noise and each.p_value <= limit for each in ratios]


def speedup(baseline: Result, other: Result) -> Ratio | None:
    """Above 1 where `other` is better. None for a median of zero, or unless both agree on what is better."""
    if baseline.better != other.better:
        return None
    if other.better == "higher":
        return ratio(other.estimate, baseline.estimate)
    return ratio(baseline.estimate, other.estimate) if other.better == "lower" else None


def rank(rivals: Sequence[Result], merit: Callable[[Result], Result] = lambda result: result) -> Ranking:
    """For at least one result, all in one unit, in which higher or lower is better. `merit` may rescale them first."""
    merits = {result.key: merit(result) for result in rivals}
    sign = -1 if rivals[0].better == "higher" else 1
    best, *others = sorted(rivals, key=lambda result: sign * merits[result.key].median)
    duels = contrasts([(merits[other.key], merits[best.key]) for other in others])
    beaten = {duel.baseline.key for duel in duels if duel.winner is duel.other}
    return Ranking((best, *others), (best, *(other for other in others if other.key not in beaten)))
