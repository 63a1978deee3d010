"""The message sizes at which one machine overtakes another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from seatrial.analyse.compare import Contrast, compare, field_of
from seatrial.analyse.estimates import LEAST_EFFECT
from seatrial.analyse.series import Result
from seatrial.util.grouping import grouped
from seatrial.util.units import unit_of


@dataclass(frozen=True)
class Crossover:
    below: Contrast
    above: Contrast
    """The nearest sizes on either side at which one of the two leads."""
    bytes: float
    """Between those, where straight lines through the times meet."""

    @property
    def overtaken(self) -> Result:
        """The leader below, with its result there."""
        return _leader(self.below)

    @property
    def overtaker(self) -> Result:
        """The leader above, with its result there."""
        return _leader(self.above)

    @property
    def is_clear(self) -> bool:
        """Whether both leads exceed the noise. If not, there are too few repeats to tell."""
        return bool(self.below.winner and self.above.winner)


def crossovers(results: Sequence[Result], by: str = "system") -> list[Crossover]:
    """For every two systems, or values of another column, on the sizes that both measured of like curves."""
    sized = [result for result in results if result.key.bytes is not None and not (result.key.host or result.key.peer)]
    sides = grouped(sized, lambda result: getattr(result.key, field_of(by)))
    found = []
    for first, second in combinations(sides, 2):
        duels = compare([*sides[first], *sides[second]], by, first, second)
        pairs = grouped(duels, lambda duel: (duel.baseline.key.without("bytes"), duel.other.key.without("bytes")))
        for curve in pairs.values():
            found += crossings(curve)
    return found


def crossings(duels: Sequence[Contrast]) -> list[Crossover]:
    """For the contrasts of two curves, one per size. Curves that wander within the noise do not cross."""
    ordered = sorted(duels, key=_size)
    leads = [index for index, duel in enumerate(ordered) if _has_lead(duel)]
    return [
        Crossover(ordered[below], ordered[above], _meeting(ordered[below : above + 1]))
        for below, above in pairwise(leads)
        if (ordered[below].speedup.value > 1) != (ordered[above].speedup.value > 1)
    ]


def _size(duel: Contrast) -> int:
    return duel.other.key.bytes or 0


def _leader(duel: Contrast) -> Result:
    return duel.other if duel.speedup.value > 1 else duel.baseline


def _has_lead(duel: Contrast) -> bool:
    if duel.speedup.interval:
        return duel.winner is not None
    return max(duel.speedup.value, 1 / duel.speedup.value) >= 1 + LEAST_EFFECT


def message_time(result: Result) -> float:
    """In proportion to the time that one message takes. The median must not be zero."""
    if result.better == "lower":
        return result.median
    moves_bytes = unit_of(result.key.unit).kind.startswith(("B/", "bit/"))
    return (max(result.key.bytes or 0, 1) if moves_bytes else 1) / result.median


def _meeting(duels: Sequence[Contrast]) -> float:
    margins = [(_size(duel), message_time(duel.other) - message_time(duel.baseline)) for duel in duels]
    return next(
        small + (large - small) * before / (before - after)
        for (small, before), (large, after) in pairwise(margins)
        if before and before * after <= 0
    )
