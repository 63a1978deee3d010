"""The roofline of one core, by the data sheet and as measured, with the applications under it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from seatrial.analyse.balance import Basis, Figure, balance, find
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.profile import SOURCES, Source, profiles
from seatrial.analyse.series import LAYOUT, Key, Result, select
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped


@dataclass(frozen=True)
class Roof:
    """At least one of its two parts is known. Their remarks say where a node was not full, or a figure is a guess."""

    basis: Basis
    compute: Figure | None
    """Gflop/s per core."""
    memory: Figure | None
    """GB/s per core."""

    @property
    def ridge(self) -> float | None:
        """The flops per byte from which on arithmetic is the limit."""
        return self.compute.value / self.memory.value if self.compute and self.memory else None

    def attainable(self, flops_per_byte: float) -> float | None:
        """Gflop/s per core. It takes both parts."""
        return min(self.compute.value, flops_per_byte * self.memory.value) if self.compute and self.memory else None

    def bound(self, flops_per_byte: float) -> Literal["memory", "compute"] | None:
        return None if self.ridge is None else "memory" if flops_per_byte < self.ridge else "compute"


@dataclass(frozen=True)
class Placed:
    """One point of an application."""

    source: Result
    """Its `flop_rate`, or else its flops per byte."""
    flops_per_byte: float
    rate: Estimate | None
    """Gflop/s per core; None if it has no `flop_rate`, or its cores are unknown."""
    counted_by: Source | None = None
    """None where a table from elsewhere states the flops per byte."""

    @property
    def provenance(self) -> str:
        """Where the flops per byte come from, in words."""
        return SOURCES[self.counted_by] if self.counted_by else "as the results state it"

    def share_of(self, roof: Roof) -> float | None:
        """It may exceed 1 on a node that is not full, or where the data stays in cache."""
        limit = roof.attainable(self.flops_per_byte)
        return self.rate.median / limit if self.rate and limit else None


@dataclass(frozen=True)
class Roofline:
    roofs: tuple[Roof, ...]
    """The data sheet's, then the measured one, as far as they are known."""
    applications: tuple[Placed, ...]


def roofline(system: System | None, results: Sequence[Result] = ()) -> Roofline:
    """For one machine and its results."""
    figures = balance(system, results)

    def measured(name: str) -> Figure | None:
        alone = find(figures, f"{name}_alone", "measured")
        return find(figures, f"{name}_per_core", "measured") or (alone and replace(alone, remark="on one core alone"))

    roofs = (
        Roof("data sheet", find(figures, "peak_per_core"), find(figures, "memory_bandwidth_per_core")),
        Roof("measured", measured("dgemm"), measured("memory_bandwidth")),
    )
    timed = list(_placed(results))
    return Roofline(tuple(roof for roof in roofs if roof.compute or roof.memory), (*timed, *_profiled(results, timed)))


def _placed(results: Sequence[Result]) -> Iterator[Placed]:
    own = select(results, host="", peer="", profiled=False)
    rates = [rate for result in select(own, metric="flop_rate") if (rate := result.to("Gflop/s"))]
    rates_by_input = grouped(rates, lambda rate: rate.key.without("metric", "unit", *LAYOUT))
    for intensity in select(own, metric="flops_per_byte"):
        key = intensity.key
        # One that names no layout holds for all.
        alike = [
            rate
            for rate in rates_by_input.get(key.without("metric", "unit", *LAYOUT), [])
            if rate.key.pick(LAYOUT) == key.pick(LAYOUT) or not (key.nodes or key.ppn or key.ranks)
        ]
        is_own = all(intensity.runs) and "imported" not in intensity.flags
        counted_by: Source | None = "application" if is_own else None
        for rate in alike:
            yield Placed(rate, intensity.median, _per_core(rate.estimate, rate.key), counted_by)
        if not alike:
            yield Placed(intensity, intensity.median, None, counted_by)


def _per_core(rate: Estimate, key: Key) -> Estimate | None:
    return rate.times(1 / key.cores) if key.cores else None


def _profiled(results: Sequence[Result], timed: Sequence[Placed]) -> Iterator[Placed]:
    """Less those that would only repeat their timed point's own count."""
    placed = {each.source.key.without("metric", "unit") for each in timed}
    for profile in profiles(results):
        key, work = profile.key, profile.arithmetic
        if not work.flops_per_byte or (work.source == "application" and key.without("profiled") in placed):
            continue
        named = replace(key, metric="flops_per_byte", unit="flop/B")
        source = Result(named, "neither", Estimate.of(work.flops_per_byte), profile.flags, (profile.run,))
        rate = _per_core(Estimate.of(work.flop_rate), key) if work.flop_rate else None
        yield Placed(source, work.flops_per_byte, rate, work.source)
