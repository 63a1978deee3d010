"""What a program did in one profiled run, from seatrial's library or from mpiP."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Literal, cast

from seatrial.analyse.profile_parts import (
    SOURCES,
    Arithmetic,
    Bursts,
    Collective,
    Function,
    Intervals,
    Messages,
    Route,
    Source,
    Spread,
)
from seatrial.analyse.series import Key, Result
from seatrial.grouping import grouped
from seatrial.parsers.profile_names import NO_COUNTERS, ROUTES, SPREADS
from seatrial.units import factor_between

__all__ = [
    "SOURCES",
    "Arithmetic",
    "Bursts",
    "Collective",
    "Function",
    "Intervals",
    "Messages",
    "Profile",
    "Source",
    "Spread",
    "point_of_profile",
    "profiles",
]
_COLLECTIVE = re.compile(
    r"i?(barrier|bcast|(all)?gatherv?|scatterv?|alltoall[vw]?|(all)?reduce|reduce_scatter(_block)?|(ex)?scan)"
)
_SEND = re.compile(r"i?([bsr]?send|sendrecv(_replace)?)|r?(put|get|accumulate|get_accumulate)")
_OTHER_SEND = re.compile(r"i?neighbor_all(gatherv?|toall[vw]?)|fetch_and_op|compare_and_swap")
# What a user may say of a report.
_SAID = ("steps", "own_time", "flops_per_byte_user", "flop_rate_user")


@dataclass(frozen=True)
class Profile:
    """Counts, bytes and seconds are the mean rank's, over the whole window: divide by `steps` for one step."""

    key: Key
    """The point's, without a metric."""
    seconds: float
    """The window, on the rank where it was longest."""
    mpi_seconds: float
    outside_seconds: float
    """Outside MPI, on the mean rank."""
    busiest_outside_seconds: float | None = None
    steps: int | None = None
    includes_setup: bool = True
    """The window holds more than the steps. It does not where the program marks them, as lbm, md and zones do."""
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
        return key.case if key.benchmark in ("profile", "mpip") and key.case else key.benchmark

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
        return self.has_counts and all(_COLLECTIVE.fullmatch(name.removesuffix("_init")) for name in self.unsized)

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


def point_of_profile(key: Key) -> Key:
    """The same for all series of a point, with a profiler or without."""
    return key.without("metric", "unit", "bytes", "x", "profiled")


def profiles(results: Iterable[Result]) -> list[Profile]:
    """One for each profiled point, from its last run: an earlier one may have had other steps or input."""
    own = (result for result in results if result.key.profiled and not (result.key.host or result.key.peer))
    points = grouped(own, lambda result: result.key.without("metric", "unit", "bytes", "x"))
    found = (_profile(key, _last_run(group)) for key, group in points.items())
    return [profile for profile in found if profile]


class _Figures:
    """One point's values in one run, over that run's launches."""

    def __init__(self, results: list[Result], anchor: Result | None, run: str) -> None:
        self.run = run
        self.flags = anchor.flags if anchor else frozenset()
        self._launches = len(self._values(anchor)) if anchor else 0
        self._series = defaultdict[str, dict[tuple[int | None, float | None], list[float]]](dict)
        for result in results:
            key = result.key
            factor = next(filter(None, (factor_between(key.unit, unit) for unit in ("s", "B", "Gflop/s"))), 1)
            if values := self._values(result):
                self._series[key.metric][key.bytes, key.x] = [factor * value for value in values]

    def _values(self, result: Result) -> list[float]:
        jobs = result.estimate.jobs
        runs = result.runs or ("",) * len(jobs)
        return [value for run, job in zip(runs, jobs, strict=True) if run == self.run for value in job]

    def each(self, metric: str) -> list[float]:
        return self._series.get(metric, {}).get((None, None), [])

    def one(self, metric: str) -> float | None:
        values = self.each(metric)
        return median(values) if values else None

    def bins(self, metric: str) -> dict[tuple[int, float], float]:
        """By `bytes` and `x`. Means, since a launch has no row for an empty bin, and the bins must add up."""
        found = self._series.get(metric, {}).items()
        return {(size or 0, x or 0): sum(values) / self._launches for (size, x), values in found if any(values)}

    def named(self, pattern: str) -> list[re.Match[str]]:
        return [found for metric in sorted(self._series) if (found := re.fullmatch(pattern, metric))]

    def is_retold_by(self, other: "_Figures") -> bool:
        """Whether the other is the same report, with at least as much said of it."""
        more = other._series.keys() - self._series.keys()
        return more <= set(_SAID) and all(other._series.get(name) == own for name, own in self._series.items())


def _last_run(results: list[Result]) -> _Figures:
    """Storing a bare report again takes back nothing that was said of it."""
    anchor = next((result for result in results if result.key.metric == "mpi_share"), None)
    names = anchor.runs if anchor and anchor.runs else ("",)
    runs = (_Figures(results, anchor, run) for run in dict.fromkeys(reversed(names)))
    last = next(runs)
    for earlier in runs:
        if not last.is_retold_by(earlier):
            break
        last = earlier if any(earlier.each(name) != last.each(name) for name in _SAID) else last
    return last


def _profile(key: Key, figures: _Figures) -> Profile | None:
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
    unsized = () if is_own else _unsized(functions)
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
        messages=tuple(_messages(figures) if is_own else _messages_by_call_site(figures, key)),
        collectives=tuple(_collectives(figures) if is_own else _collectives_by_call_site(figures, functions)),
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
        lacks=tuple(_lacks(figures, key, functions, arithmetic, is_own=is_own)),
        flags=figures.flags,
        run=figures.run,
        launch_seconds=tuple(figures.each("time")),
    )


def _joined(figures: _Figures, counted: str, summed: str) -> Iterator[tuple[int, float, tuple[float, float]]]:
    """Each bin's `bytes` and `x`, with its count and its sum."""
    sums = figures.bins(summed)
    for (size, x), count in sorted(figures.bins(counted).items()):
        yield size, x, (count, sums.get((size, x), 0))


def _functions(figures: _Figures) -> tuple[Function, ...]:
    names = sorted({found[1] for found in figures.named(r"(?:calls|mpi_time|sent(?!_share_))_(\w+)")})
    functions = (
        Function(name, figures.one(f"calls_{name}"), figures.one(f"sent_{name}") or 0, figures.one(f"mpi_time_{name}"))
        for name in names
    )
    return tuple(sorted(functions, key=lambda function: -(function.seconds or 0)))


def _messages(figures: _Figures) -> list[Messages]:
    found = (
        Messages(size, cast(Route, route), *sums)
        for route in ROUTES
        for size, _, sums in _joined(figures, f"{route}_messages", f"{route}_bytes")
    )
    return sorted(found, key=lambda messages: messages.bin)


def _collectives(figures: _Figures) -> Iterator[Collective]:
    for found in figures.named(r"collective_calls_((\w+)_(\d+)_nodes)"):
        seconds = figures.bins(f"collective_time_{found[1]}")
        for size, ranks, sums in _joined(figures, found[0], f"collective_bytes_{found[1]}"):
            yield Collective(found[2], size, int(ranks), int(found[3]), *sums, seconds.get((size, ranks), 0))


def _call_sites(figures: _Figures, function: str) -> Iterator[tuple[int, float, float]]:
    """Bin, count and bytes. Where a table has a function's bytes only in total, its bins share them out."""
    bins = {size: count for (size, _), count in sorted(figures.bins(f"messages_{function}").items()) if size}
    least = sum(size * count for size, count in bins.items())
    sums, sent = figures.bins(f"message_bytes_{function}"), figures.one(f"sent_{function}") or 0
    for size, count in bins.items():
        yield size, count, sums.get((size, 0)) or size * count * min(max(sent / least, 1), 2)


def _unsized(functions: tuple[Function, ...]) -> tuple[str, ...]:
    """Among them are persistent requests, one-sided calls and MPI_Alltoallv."""

    def moves_data(name: str) -> bool:
        plain = "send" if name == "psend_init" else name.removesuffix("_init")
        return "barrier" not in name and any(kind.fullmatch(plain) for kind in (_SEND, _OTHER_SEND, _COLLECTIVE))

    return tuple(sorted(each.name for each in functions if each.calls and not each.bytes and moves_data(each.name)))


def _messages_by_call_site(figures: _Figures, key: Key) -> Iterator[Messages]:
    sites = (site for found in figures.named(f"messages_({_SEND.pattern})") for site in _call_sites(figures, found[1]))
    for size, own in sorted(grouped(sites, lambda site: site[0]).items()):
        route: Route = "on_node" if key.nodes == 1 else "unknown"
        yield Messages(size, route, sum(site[1] for site in own), sum(site[2] for site in own))


def _collectives_by_call_site(figures: _Figures, functions: Iterable[Function]) -> Iterator[Collective]:
    for function in functions:
        if _COLLECTIVE.fullmatch(function.name):
            sites = list(_call_sites(figures, function.name))
            if not sites and function.calls:
                mean = int(function.bytes / function.calls)
                sites = [(mean and 2 ** (mean.bit_length() - 1), function.calls, function.bytes)]
            yield from (Collective(function.name, size, None, None, calls, sent, None) for size, calls, sent in sites)


def _arithmetic(figures: _Figures, *, is_own: bool) -> Arithmetic:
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


def _lacks(
    figures: _Figures, key: Key, functions: tuple[Function, ...], arithmetic: Arithmetic, *, is_own: bool
) -> Iterator[str]:
    if not figures.one("steps"):
        yield "the number of steps"
    if arithmetic.flops_per_byte is None:
        yield "flops per byte"
    if figures.one("warnings"):
        yield "what the library warned of, in the table's column `warning`"
    if is_own:
        return
    if not any(function.calls for function in functions):
        yield "the calls of each function"
    if unsized := _unsized(functions):
        yield f"the bytes of {', '.join(f'MPI_{name.capitalize()}' for name in unsized)}"
    yield "each message's own size, for mpiP gives the mean of a call site"
    if key.nodes != 1:
        yield "which messages left their node"
    yield from ("the communicators' sizes", "the times between collectives")
