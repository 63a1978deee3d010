"""What a parser gives."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median

from pydantic import Field

from seatrial.system.schema import Model
from seatrial.util.units import factor_between


class OutputError(ValueError):
    """The output does not show a complete and correct run."""


class RankCountError(OutputError):
    """The program ran on another number of ranks than was asked for."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"wrong number of ranks: {detail}")


class Measurement(Model):
    metric: str
    value: float = Field(ge=0)
    unit: str
    bytes: int | None = None
    x: float | None = None
    host: str = ""
    peer: str = ""
    notes: dict[str, str] = {}

    @property
    def series(self) -> tuple[str, int | None, float | None, str, str]:
        return self.metric, self.bytes, self.x, self.host, self.peer


def numbered(measurements: Iterable[Measurement]) -> Iterator[tuple[int, Measurement]]:
    """Each with its repeat: how often its series came before."""
    counts = Counter[object]()
    for found in measurements:
        yield counts[found.series], found
        counts[found.series] += 1


@dataclass(frozen=True)
class Place:
    """Where one rank ran."""

    rank: int
    host: str
    cpus: frozenset[int]


@dataclass(frozen=True)
class Output:
    """One launch of a program that verified its answer. What the program does not say stays empty."""

    measurements: list[Measurement]
    ranks: int | None = None
    threads: int | None = None
    placement: list[Place] = field(default_factory=list)
    software: dict[str, str] = field(default_factory=dict)
    """The `compiler`, `mpi` and `blas` that it really ran with."""
    steps: int | None = None

    def median_of(self, metric: str, *units: str) -> float | None:
        """In the first of these units that is of its kind; None if the launch gave no such figure for the whole job."""
        own = (found for found in self.measurements if found.series == (metric, None, None, "", ""))
        factors = ((found.value, filter(None, (factor_between(found.unit, unit) for unit in units))) for found in own)
        values = [value * factor for value, fitting in factors if (factor := next(fitting, None))]
        return median(values) if values else None
