"""The parts of a profile. Counts, bytes and seconds are those of the mean rank, over the profile's whole window."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal

from seatrial.system.axes import LAYOUT, POINT_KEY

Source = Literal["counters", "application", "user"]
SOURCES: dict[Source, str] = {
    "counters": "from hardware counters",
    "application": "by the application's own count",
    "user": "as given by the user",
}
"""In words, the most trusted first."""
Route = Literal["self", "on_node", "off_node", "unknown"]


def point_of_profile(key: Any) -> tuple[Any, ...]:
    """The same for all series of a point, with a profiler or without. `key` has the axes as attributes."""
    return tuple([getattr(key, name) for name in POINT_KEY])


class ProfiledPoint(SimpleNamespace):
    """Where a profile was taken, with an attribute for each axis. An unknown count of the layout is 0."""

    @classmethod
    def of(cls, row: Any, **changed: object) -> "ProfiledPoint":
        return cls(**dict(zip(POINT_KEY, point_of_profile(row), strict=True)) | changed)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(point_of_profile(self))

    @property
    def cores(self) -> int:
        return int(self.ranks * self.threads)

    def cells(self) -> dict[str, Any]:
        """As a row of a table has them."""
        return vars(self) | {name: getattr(self, name) or None for name in (*LAYOUT, "cores")}


@dataclass(frozen=True)
class Function:
    name: str
    """In lower case, without `MPI_`."""
    calls: float | None
    bytes: float
    seconds: float | None


@dataclass(frozen=True)
class Messages:
    """Those sent point to point in one size bin, by one route."""

    bin: int
    """Its least size: 1024 holds 1,024 to 2,047 B."""
    route: Route
    """mpiP does not tell it."""
    count: float
    bytes: float

    @property
    def mean_bytes(self) -> float:
        return self.bytes / self.count


@dataclass(frozen=True)
class Collective:
    """The calls of one function in one size bin, on communicators of one shape."""

    function: str
    bin: int
    ranks: int | None
    """Of the communicator. Like `nodes` and `seconds`, mpiP does not tell it."""
    nodes: int | None
    calls: float
    """Of the job's mean rank: half as many as a member makes, if only half the ranks take part."""
    bytes: float
    """A call's size is one rank's block, such as the vector of an allreduce, or what an alltoall gives each peer."""
    seconds: float | None

    @property
    def mean_bytes(self) -> float:
        return self.bytes / self.calls


@dataclass(frozen=True)
class Intervals:
    """The times from the end of one collective to the start of the next, in one bin."""

    least_seconds: float
    """The bin reaches to twice this."""
    count: float
    seconds: float

    @property
    def mean_seconds(self) -> float:
        return self.seconds / self.count


@dataclass(frozen=True)
class Bursts:
    """The groups of messages that a rank sent before it next waited, in one bin."""

    least_messages: int
    count: float
    messages: float


@dataclass(frozen=True)
class Spread:
    mean: float
    most: float


@dataclass(frozen=True)
class Arithmetic:
    """The work that was done outside MPI, as far as anyone has counted it."""

    flops_per_byte: float | None = None
    source: Source | None = None
    flop_rate: float | None = None
    """Gflop/s of all ranks together, while stepping. The time in MPI counts too."""
    rate_source: Source | None = None
    cache_hit_rate: float | None = None
    """Percent of the loads that reached the last-level cache, and were served by it."""
    l1_hit_rate: float | None = None
    """Percent of all loads."""
    tlb_miss_rate: float | None = None
    """Percent of all loads."""
    no_counters: str = ""
    """Why the counters gave no flops per byte, as in "this machine has no hardware counters"."""

    @property
    def provenance(self) -> str:
        """Where `flops_per_byte` comes from, or why there is none. Show it with the number."""
        if self.source:
            return SOURCES[self.source]
        return (
            f"unknown: {self.no_counters or 'no counters were read'}, and neither the application nor the user gave it"
        )
