"""A machine's measurements, and the choice among several of one figure."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from seatrial.advice.outcome import Lack, Layout
from seatrial.analyse.series import Key, Result
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped

SUITE = "machine-choice"
NETWORK_BENCHMARKS = (
    *("pingpong", "exchange", "wocon", "wicon", "rings", "overlap", "collectives", "allreduce", "barrier"),
    *("osu", "imb", "hpcc"),
)
NODE_BENCHMARKS = ("dgemm", "stream", "stream-mccalpin", "hpcc", "noise")


@dataclass(frozen=True)
class Machine:
    """A system with one of its toolchains."""

    system: str
    toolchain: str
    name: str
    description: System | None
    results: Sequence[Result] = field(repr=False)
    """All of the system's. Another toolchain's may stand in for the node's figures, but never for the MPI's."""
    variant: str = ""
    """The one that counts beside the plain rows: that of the profile."""

    @cached_property
    def _usable(self) -> dict[str, list[Result]]:
        own = (result for result in self.results if result.key.variant in ("", self.variant))
        return grouped(own, lambda result: result.key.benchmark)

    def of(self, benchmark: str, *, any_toolchain: bool = False) -> list[Result]:
        found = self._usable.get(benchmark, [])
        if any_toolchain or not self.toolchain:
            return found
        return [result for result in found if result.key.toolchain in ("", self.toolchain)]

    def doubt(self, result: Result) -> tuple[bool, ...]:
        """Sorts the most trusted first."""
        key, flags = result.key, result.flags
        return (
            "simulated" in flags,
            "oversubscribed" in flags,
            key.toolchain != self.toolchain,
            key.variant != self.variant,
        )

    @property
    def cores(self) -> int | None:
        return self.description.node.cores if self.description else None


def machines_of(results: Iterable[Result], systems: Iterable[System] = ()) -> list[Machine]:
    """One for each toolchain that has measured the network, or else the node; at least one for each system."""
    described = {system.name: system for system in systems}
    by_system = grouped(results, lambda result: result.key.system)
    machines = []
    for system in dict.fromkeys([*by_system, *described]):
        keys = ((result, result.key) for result in by_system.get(system, []))
        own = [result for result, key in keys if not (key.host or key.peer or key.profiled)]
        toolchains = _toolchains(own, NETWORK_BENCHMARKS) or _toolchains(own, NODE_BENCHMARKS) or [""]
        for toolchain in toolchains:
            name = f"{system} ({toolchain})" if len(toolchains) > 1 else system
            machines.append(Machine(system, toolchain, name, described.get(system), own))
    return machines


def _toolchains(results: Iterable[Result], benchmarks: Sequence[str]) -> list[str]:
    keys = (result.key for result in results if result.key.benchmark in benchmarks and not result.key.variant)
    return sorted({key.toolchain for key in keys} - {""})


def unlikeness(key: Key, layout: Layout) -> float:
    """The doublings between a measurement's layout and this one. An unknown count is far from any."""
    counts = ((key.nodes, layout.nodes), (key.ppn, layout.ppn))
    return sum(abs(math.log2(measured / wanted)) if measured else 20 for measured, wanted in counts)


class Lacking(Exception):
    """A figure that cannot be had from the machine's data."""

    def __init__(self, what: str, benchmark: str) -> None:
        self.lack = Lack(what, benchmark, SUITE)


@dataclass
class Ledger:
    """What a reader must know of the figures that went into one prediction."""

    lacks: dict[Lack, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)

    def does_without(self, what: str, benchmark: str) -> None:
        self.lacks[Lack(what, benchmark, SUITE, is_needed=False)] = None

    def cannot(self, error: Lacking) -> None:
        self.lacks[error.lack] = None

    def warn(self, text: str) -> None:
        self.warnings[text] = None
