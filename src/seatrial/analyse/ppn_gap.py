"""The ppn gap: what the same ranks lose by sharing fewer nodes, where they lose it, and what it saves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seatrial.analyse.compare import Ranking, beyond_noise, rank, speedup
from seatrial.analyse.estimates import Ratio, ratio
from seatrial.analyse.phases import PHASE, breakdown
from seatrial.analyse.series import Key, Result
from seatrial.analyse.totals import in_total, is_rankable
from seatrial.util.grouping import grouped
from seatrial.util.units import is_time, unit_of


@dataclass(frozen=True)
class PhaseGrowth:
    name: str
    baseline: Result
    result: Result
    """Both in the unit of the whole time."""
    factor: Ratio | None
    """None where the phase took no time."""
    is_clear: bool
    """Whether its change exceeds the noise."""
    share: float
    """Of the whole time's growth. It exceeds 1 where other phases shrink."""


@dataclass(frozen=True)
class Gap:
    result: Result
    slowdown: Ratio
    """t ÷ t₀, or r₀ ÷ r. Its `percent` is the gap."""
    is_clear: bool
    """Whether the gap exceeds the noise."""
    cost: Ratio | None
    """Its node-hours ÷ the baseline's; None where the nodes are unknown."""
    phases: tuple[PhaseGrowth, ...]
    """Where the whole time grows: the phases that grow, the most first."""

    @property
    def growing_phase(self) -> PhaseGrowth | None:
        """The phase that adds most, unless repeats show the gap or that phase's growth to be noise."""
        if not self.phases or (self.slowdown.interval and not (self.is_clear and self.phases[0].is_clear)):
            return None
        return self.phases[0]

    @property
    def node_hours(self) -> float | None:
        """For a time: of the run or of one step, as the time is."""
        key = self.result.key
        if not (key.nodes and is_time(key.unit)):
            return None
        return key.nodes * self.result.median * unit_of(key.unit).factor / 3600


@dataclass(frozen=True)
class Packing:
    """The series that differ only in how their ranks are spread over nodes."""

    gaps: tuple[Gap, ...]
    """By ranks per node. The first is the baseline, and may be the only one."""
    fastest: Ranking
    cheapest: Ranking | None
    """In node-hours, since idle cores are charged too; None where the nodes are unknown."""

    @property
    def baseline(self) -> Result:
        return self.gaps[0].result

    @property
    def fullest(self) -> Gap:
        return self.gaps[-1]


def packings(results: Sequence[Result]) -> list[Packing]:
    """A series is in none if its ppn or ranks are unknown, its median is zero, or neither is better."""
    phases = _phases(results)
    usable = (result for result in results if result.key.ppn and result.key.ranks and is_rankable(result))
    alike = grouped(usable, lambda result: (result.key.without("nodes", "ppn"), result.better))
    return [_packing(own, phases) for own in alike.values()]


def _packing(results: Sequence[Result], phases: Mapping[Key, Mapping[str, Result]]) -> Packing:
    baseline, *others = sorted(results, key=lambda result: (result.key.ppn, -result.key.nodes))
    slowdowns = [_loss(in_total(baseline), in_total(other)) for other in others]
    has_nodes = all(result.key.nodes for result in results)
    gaps = [Gap(baseline, Ratio(1.0), False, Ratio(1.0) if has_nodes else None, ())]
    for other, slowdown, is_clear in zip(others, slowdowns, beyond_noise(slowdowns), strict=True):
        cost = _loss(_charged(baseline), _charged(other)) if has_nodes else None
        gaps.append(Gap(other, slowdown, is_clear, cost, _growths(baseline, other, phases)))
    return Packing(tuple(gaps), rank(results, in_total), rank(results, _charged) if has_nodes else None)


def _loss(baseline: Result, other: Result) -> Ratio:
    gain = speedup(baseline, other)
    assert gain
    return gain.inverse


def _charged(result: Result) -> Result:
    nodes = result.key.nodes
    return in_total(result).scaled(nodes if result.better == "lower" else 1 / nodes, result.key.unit)


def _phases(results: Sequence[Result]) -> dict[Key, dict[str, Result]]:
    """By the key of the time that they make up, and by name; in that time's unit."""
    points = grouped(results, lambda result: result.key.without("metric", "unit")).values()
    # A lone timer of communication would be named as the phase that grows most, however little it adds.
    return {
        found.whole.key: {
            part.key.metric.removeprefix(PHASE): part
            for part in found.phases.values()
            if part.key.metric.startswith(PHASE)
        }
        for found in filter(None, map(breakdown, points))
    }


def _growths(baseline: Result, other: Result, phases: Mapping[Key, Mapping[str, Result]]) -> tuple[PhaseGrowth, ...]:
    before, after = phases.get(baseline.key, {}), phases.get(other.key, {})
    if (added := other.median - baseline.median) <= 0:
        return ()
    factors = {name: ratio(after[name].estimate, before[name].estimate) for name in after if name in before}
    clear = beyond_noise([factor or Ratio(1.0) for factor in factors.values()])
    growths = (
        PhaseGrowth(
            name, before[name], after[name], factor, is_clear, (after[name].median - before[name].median) / added
        )
        for (name, factor), is_clear in zip(factors.items(), clear, strict=True)
    )
    return tuple(sorted((growth for growth in growths if growth.share > 0), key=lambda growth: -growth.share))
