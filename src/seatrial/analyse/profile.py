"""What a program did in one profiled run, from seatrial's library or from mpiP."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, cast

import pandas as pd

from seatrial.analyse.profile_mpip import COLLECTIVE, collectives_by_call_site, messages_by_call_site, unsized_among
from seatrial.analyse.profile_parts import (
    SOURCES,
    Arithmetic,
    Bursts,
    Collective,
    Function,
    Intervals,
    Messages,
    ProfiledPoint,
    Route,
    Source,
    Spread,
    point_of_profile,
)
from seatrial.analyse.profile_values import Figures, last_run
from seatrial.analyse.row_tuples import row_groups
from seatrial.analyse.summary import has_flag
from seatrial.parsers.profile_names import NO_COUNTERS, ROUTES, SPREADS
from seatrial.results.table import of_whole_jobs
from seatrial.system.axes import POINT_KEY

__all__ = [
    "SOURCES",
    "Arithmetic",
    "Bursts",
    "Collective",
    "Function",
    "Intervals",
    "Messages",
    "Profile",
    "ProfiledPoint",
    "Source",
    "Spread",
    "point_of_profile",
    "profiles",
]
# What a profiler's report has in the column `benchmark`, since it belongs to no experiment.
_PROFILERS = ("profile", "mpip")


@dataclass(frozen=True)
class Profile:
    """Counts, bytes and seconds are the mean rank's, over the whole window: divide by `steps` for one step."""

    key: ProfiledPoint
    seconds: float
    """The window, on the rank where it was longest."""
    mpi_seconds: float
    outside_seconds: float
    """Outside MPI, on the mean rank."""
    busiest_outside_seconds: float | None = None
    steps: int | None = None
    includes_setup: bool = True
    """The window holds more than the steps. It does not where the program marks them."""
    own_seconds: float | None = None
    """The time of all steps by the application's own timer, in the same run. It leaves out the set-up."""
    functions: tuple[Function, ...] = ()
    """The dearest first."""
    messages: tuple[Messages, ...] = ()
    collectives: tuple[Collective, ...] = ()
    intervals: tuple[Intervals, ...] = ()
    bursts: tuple[Bursts, ...] = ()
    spreads: dict[str, Spread] = field(default_factory=dict, hash=False)
    """Over the ranks: `peers`, `off_node_peers`, `on_node_messages`, `on_node_bytes`, `off_node_messages` and
    `off_node_bytes`. Over the nodes: `node_off_node_messages` and `node_off_node_bytes`. mpiP has none."""
    arithmetic: Arithmetic = field(default_factory=Arithmetic)
    origin: Literal["seatrial", "mpiP"] = "seatrial"
    unsized: tuple[str, ...] = ()
    """The functions that move data, but for which mpiP gives no bytes."""
    lacks: tuple[str, ...] = ()
    """What it does not tell, each to follow "It lacks"."""
    flags: frozenset[str] = frozenset()
    run: str = ""
    launch_seconds: tuple[float, ...] = ()
    """`seconds` in each of the launches."""

    @property
    def name(self) -> str:
        """A user's own command and an mpiP report go by their case."""
        key = self.key
        return str(key.case if key.benchmark in _PROFILERS and key.case else key.benchmark)

    @property
    def mpi_share(self) -> float:
        """In percent."""
        return 100 * self.mpi_seconds / (self.mpi_seconds + self.outside_seconds or 1)

    @property
    def has_counts(self) -> bool:
        """Whether having no messages or collectives means that there were none."""
        return self.origin == "seatrial" or any(function.calls for function in self.functions)

    @property
    def has_all_messages(self) -> bool:
        return self.has_counts and all(COLLECTIVE.fullmatch(name.removesuffix("_init")) for name in self.unsized)

    @property
    def off_node_share(self) -> float | None:
        """The percent of the point-to-point bytes that left their node."""
        sent = sum(each.bytes for each in self.messages)
        if not sent or any(each.route == "unknown" for each in self.messages):
            return None
        return 100 * sum(each.bytes for each in self.messages if each.route == "off_node") / sent

    @property
    def setup_seconds(self) -> float | None:
        """How much of the window was not spent on steps; None if that is unknown."""
        if not self.includes_setup:
            return 0
        return None if self.own_seconds is None else max(self.seconds - self.own_seconds, 0)

    @property
    def seconds_per_step(self) -> float | None:
        """Without the set-up, where that is known."""
        return (self.seconds - (self.setup_seconds or 0)) / self.steps if self.steps else None


def profiles(series: pd.DataFrame) -> list[Profile]:
    """One for each profiled point of a summary, from its last run: an earlier one may have had other steps or input."""
    own = of_whole_jobs(series[has_flag(series, "profiled")])
    points = row_groups(own, [*POINT_KEY, "note"])
    found = (_profile(ProfiledPoint.of(rows[0]), last_run(rows)) for rows in points)
    return [profile for profile in found if profile]


def _profile(key: ProfiledPoint, figures: Figures) -> Profile | None:
    seconds, share = figures.one("time"), figures.one("mpi_share")
    if not seconds or share is None:
        return None
    in_mpi = figures.one("mpi_time") or seconds * share / 100
    is_own = figures.one("most_peers") is not None
    outside, steps = figures.one("outside_time"), figures.one("steps")
    if outside is None:
        # `seconds` is the longest rank's, and `in_mpi` the mean one's.
        outside = max(min(seconds, 100 * in_mpi / share if share else seconds) - in_mpi, 0)
    functions, arithmetic = _functions(figures), _arithmetic(figures, is_own=is_own)
    unsized = () if is_own else unsized_among(functions)
    # A program that only switches the recording need not have left its set-up out, and its own timer tells.
    is_timed_within = bool(figures.one("switched") and figures.one("own_time"))
    return Profile(
        key=key,
        seconds=seconds,
        mpi_seconds=in_mpi,
        outside_seconds=outside,
        busiest_outside_seconds=figures.one("most_outside_time"),
        steps=round(steps) if steps else None,
        includes_setup=is_timed_within or not figures.one("narrowed"),
        own_seconds=figures.one("own_time"),
        functions=functions,
        messages=tuple(_messages(figures) if is_own else messages_by_call_site(figures, key)),
        collectives=tuple(_collectives(figures) if is_own else collectives_by_call_site(figures, functions)),
        intervals=tuple(Intervals(x, *sums) for _, x, sums in _joined(figures, "intervals", "interval_time")),
        bursts=tuple(Bursts(int(x), *sums) for _, x, sums in _joined(figures, "bursts", "burst_messages")),
        spreads={
            name: Spread(figures.one(f"mean_{name}") or 0, most)
            for name in SPREADS
            if (most := figures.one(f"most_{name}")) is not None
        },
        arithmetic=arithmetic,
        origin="seatrial" if is_own else "mpiP",
        unsized=unsized,
        lacks=tuple(_lacks(figures, arithmetic)) + (() if is_own else tuple(_mpip_lacks(key, functions, unsized))),
        flags=figures.flags,
        run=figures.run,
        launch_seconds=tuple(figures.each("time")),
    )


def _joined(figures: Figures, counted: str, summed: str) -> Iterator[tuple[int, float, tuple[float, float]]]:
    """Each bin's `bytes` and `x`, with its count and its sum."""
    sums = figures.bins(summed)
    for (size, x), count in sorted(figures.bins(counted).items()):
        yield size, x, (count, sums.get((size, x), 0))


def _functions(figures: Figures) -> tuple[Function, ...]:
    names = sorted({found[1] for found in figures.named(r"(?:calls|mpi_time|sent(?!_share_))_(\w+)")})
    functions = (
        Function(name, figures.one(f"calls_{name}"), figures.one(f"sent_{name}") or 0, figures.one(f"mpi_time_{name}"))
        for name in names
    )
    return tuple(sorted(functions, key=lambda function: -(function.seconds or 0)))


def _messages(figures: Figures) -> list[Messages]:
    found = (
        Messages(size, cast(Route, route), *sums)
        for route in ROUTES
        for size, _, sums in _joined(figures, f"{route}_messages", f"{route}_bytes")
    )
    return sorted(found, key=lambda messages: messages.bin)


def _collectives(figures: Figures) -> Iterator[Collective]:
    for found in figures.named(r"collective_calls_((\w+)_(\d+)_nodes)"):
        seconds = figures.bins(f"collective_time_{found[1]}")
        for size, ranks, sums in _joined(figures, found[0], f"collective_bytes_{found[1]}"):
            yield Collective(found[2], size, int(ranks), int(found[3]), *sums, seconds.get((size, ranks), 0))


def _arithmetic(figures: Figures, *, is_own: bool) -> Arithmetic:
    def most_trusted(metric: str) -> tuple[float | None, Source | None]:
        known = ((value, source) for source in SOURCES if (value := figures.one(f"{metric}_{source}")))
        return next(known, (None, None))

    causes = [words for name, words in NO_COUNTERS.items() if figures.one(f"no_counters_{name}")]
    return Arithmetic(
        *most_trusted("flops_per_byte"),
        *most_trusted("flop_rate"),
        cache_hit_rate=figures.one("cache_hit_rate"),
        l1_hit_rate=figures.one("l1_hit_rate"),
        tlb_miss_rate=figures.one("tlb_miss_rate"),
        no_counters=next(iter(causes), "") if is_own else "mpiP reads no counters",
    )


def _lacks(figures: Figures, arithmetic: Arithmetic) -> Iterator[str]:
    if not figures.one("steps"):
        yield "the number of steps"
    if arithmetic.flops_per_byte is None:
        yield "flops per byte"
    if figures.one("warnings"):
        yield "what the library warned of, in the table's column `warning`"


def _mpip_lacks(key: ProfiledPoint, functions: tuple[Function, ...], unsized: tuple[str, ...]) -> Iterator[str]:
    if not any(function.calls for function in functions):
        yield "the calls of each function"
    if unsized:
        yield f"the bytes of {', '.join(f'MPI_{name.capitalize()}' for name in unsized)}"
    yield "each message's own size, for mpiP gives the mean of a call site"
    if key.nodes != 1:
        yield "which messages left their node"
    yield from ("the communicators' sizes", "the times between collectives")
