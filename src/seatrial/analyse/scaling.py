"""Strong and weak scaling: what more cores buy."""

from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.analyse.compare import Ranking, rank, speedup
from seatrial.analyse.estimates import Ratio
from seatrial.analyse.series import LAYOUT, Result
from seatrial.analyse.totals import in_total, is_rankable
from seatrial.util.grouping import grouped
from seatrial.util.units import is_throughput

HALF = 0.5


@dataclass(frozen=True)
class Scaled:
    """One layout against its curve's baseline."""

    result: Result
    speedup: Ratio
    """Under weak scaling, of the work done per second."""
    efficiency: Ratio
    """1 is ideal."""

    @property
    def cores(self) -> int:
        return self.result.key.cores


@dataclass(frozen=True)
class Curve:
    """The series that differ only in layout."""

    baseline: Result
    """The fastest layout at the smallest core count."""
    is_weak: bool
    points: tuple[Scaled, ...]
    """By core count, and at each the fastest first."""
    rankings: dict[int, Ranking]
    """The layouts at each core count."""

    @property
    def best(self) -> list[Scaled]:
        """At each core count, the layout with the best median. `rankings` says whether it wins beyond the noise."""
        return [point for point in self.points if point.result.key == self.rankings[point.cores].best.key]

    @property
    def below_half(self) -> Scaled | None:
        """The first count at which even the best layout's efficiency is below half."""
        return next((point for point in self.best if point.efficiency.value < HALF), None)


def curves(results: Sequence[Result], *, weak: bool = False) -> list[Curve]:
    """`weak` is for the series that do not say. A curve may have a single core count.

    A series is in no curve if its cores are unknown, its median is zero, or neither higher nor lower is better.
    """
    usable = (result for result in results if result.key.cores and is_rankable(result))
    alike = grouped(usable, lambda result: (result.key.without(*LAYOUT), result.better))
    return [_curve(own, key.scaling == "weak" or (weak and not key.scaling)) for (key, _), own in alike.items()]


def _curve(results: Sequence[Result], is_weak: bool) -> Curve:
    by_cores = grouped(sorted(results, key=lambda result: result.key.cores), lambda result: result.key.cores)
    rankings = {cores: rank(own, lambda result: _merit(result, is_weak)) for cores, own in by_cores.items()}
    baseline = rankings[min(rankings)].best
    points = (_scaled(baseline, result, is_weak) for ranking in rankings.values() for result in ranking.results)
    return Curve(baseline, is_weak, tuple(points), rankings)


def _merit(result: Result, is_weak: bool) -> Result:
    """Scaled so that the ratio of two is their speedup."""
    key = result.key
    if not is_weak or is_throughput(key.unit):
        return in_total(result)
    # A size is per rank, so threads add no work. Without one, the work is taken to grow with the cores.
    work = key.ranks if key.size else key.cores
    return result.scaled(work if result.better == "higher" else 1 / work, key.unit)


def _scaled(baseline: Result, result: Result, is_weak: bool) -> Scaled:
    gain = Ratio(1.0) if result is baseline else speedup(_merit(baseline, is_weak), _merit(result, is_weak))
    assert gain
    return Scaled(result, gain, gain.times(baseline.key.cores / result.key.cores))
