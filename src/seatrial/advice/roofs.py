"""How the time outside MPI moves from one machine's roofline to another's."""

import math
from dataclasses import dataclass

from seatrial.advice.machine import Caveats, Machine, MissingMeasurement
from seatrial.advice.measurements import SeriesGroup
from seatrial.advice.model import Step
from seatrial.advice.prediction import Layout, Span
from seatrial.analyse.profile import Profile

# Machines reach from half to nearly all of their data sheets.
DATA_SHEET_FACTOR = 1.3
# What busy neighbours take from a core's arithmetic, through its clock.
CROWDED_CLOCK_FACTOR = 1.15


@dataclass(frozen=True)
class Roof:
    what: str
    role: str
    is_shared: bool
    """Whether a node's cores divide one total."""


COMPUTE = Roof("the rate of arithmetic", "compute_rate", is_shared=False)
MEMORY = Roof("the memory bandwidth", "memory_bandwidth", is_shared=True)


@dataclass(frozen=True)
class Split:
    """Of the profile's time outside MPI."""

    memory: float
    """The share that follows the memory bandwidth. The rest follows the rate of arithmetic."""
    unexplained: float
    """The share, within those two, that the roofline does not account for, and which may follow either."""
    bound: float | None = None
    """The memory's share of what it does account for."""
    is_rate_known: bool = False


@dataclass(frozen=True)
class Move:
    """The factors on the profile's time outside MPI."""

    compute: float
    memory: float
    unknowns: tuple[tuple[float, ...], ...]
    """For each, what their sum could be instead."""

    @property
    def factor(self) -> float:
        return self.compute + self.memory


def split_of(profile: Profile, machine: Machine, layout: Layout) -> Split:
    intensity, flop_rate = profile.arithmetic.flops_per_byte, profile.arithmetic.flop_rate
    peak, bandwidth = (
        _measured(roof, machine, layout, Caveats()) or _stated(roof, machine, layout) for roof in (COMPUTE, MEMORY)
    )
    if not (intensity and peak and bandwidth):
        return Split(memory=0.5, unexplained=1)
    per_flop = 1 / peak.value, 1 / (intensity * bandwidth.value)
    bound = per_flop[1] / sum(per_flop)
    # Counters cover the set-up too, and any other rate only the steps.
    step, is_whole = Step.of(profile), profile.arithmetic.rate_source == "counters"
    seconds, outside = (profile.seconds, profile.outside_seconds) if is_whole else (step.seconds, step.mean)
    if not (flop_rate and outside):
        return Split(bound, 0.5, bound)
    working_rate = flop_rate / profile.key.cores * seconds / outside
    # Above its roof, a code keeps its data in cache, and the roof explains as little as far below it.
    explained = min(working_rate * sum(per_flop), 1 / (working_rate * max(per_flop)), 1)
    return Split(explained * bound + (1 - explained) / 2, 1 - explained, bound, is_rate_known=True)


def move(split: Split, here: tuple[Machine, Layout], there: tuple[Machine, Layout], caveats: Caveats) -> Move | None:
    """None if something is lacking, which is then in the caveats."""
    if here[0] is there[0] and _busy(here[1]) == _busy(there[1]):
        return Move(1 - split.memory, split.memory, ())
    compute, memory = (_slowing(roof, here, there, caveats) for roof in (COMPUTE, MEMORY))
    if not (compute and memory):
        return None

    def mixed(share: float, arithmetic: float = compute.value, bandwidth: float = memory.value) -> float:
        return (1 - share) * arithmetic + share * bandwidth

    best, bound = mixed(split.memory), split.memory if split.bound is None else split.bound
    # A code far below its roof may follow either, or follow a faster machine only half of the way.
    loose = (compute.value, memory.value, math.sqrt(best))
    # With arithmetic and memory traffic at the same time, only the longer counts.
    overlapped = max((1 - bound) * compute.value, bound * memory.value) / max(1 - bound, bound)
    unknowns = (
        tuple((1 - split.unexplained) * mixed(bound) + split.unexplained * factor for factor in loose),
        (best + (1 - split.unexplained) * (overlapped - mixed(bound)),),
        tuple(mixed(split.memory, arithmetic=end) for end in (compute.low, compute.high)),
        tuple(mixed(split.memory, bandwidth=end) for end in (memory.low, memory.high)),
    )
    return Move((1 - split.memory) * compute.value, split.memory * memory.value, unknowns)


def _slowing(roof: Roof, here: tuple[Machine, Layout], there: tuple[Machine, Layout], caveats: Caveats) -> Span | None:
    """A measurement is never set against a data sheet."""
    rates = _measured(roof, *here, caveats), _measured(roof, *there, caveats)
    if rates[0] and rates[1]:
        return rates[0] * rates[1].inverse
    what = f"{roof.what} of the profiled machine, {here[0].system}" if rates[1] else roof.what
    stated = _stated(roof, *here), _stated(roof, *there)
    if stated[0] and stated[1]:
        caveats.add_optional_lack(f"{what}, for which the data sheets stand in", roof.role)
        return (stated[0] * stated[1].inverse).widened(DATA_SHEET_FACTOR)
    caveats.add_needed_lack(MissingMeasurement(what, roof.role))
    return None


def _busy(layout: Layout) -> int:
    return layout.ppn * layout.threads


def _own_share(machine: Machine, layout: Layout) -> float:
    """Of a core, for each thread. It is less than one where threads outnumber the cores."""
    return min((machine.cores or math.inf) / _busy(layout), 1)


def _stated(roof: Roof, machine: Machine, layout: Layout) -> Span | None:
    if machine.description is None:
        return None
    node = machine.description.node
    rate = (node.memory_bandwidth_gbs or 0) / node.cores if roof.is_shared else node.peak_gflops_per_core
    if not rate:
        return None
    return _beyond(roof, max(node.cores / _busy(layout), 1)) * (rate * _own_share(machine, layout))


def _beyond(roof: Roof, fewer: float) -> Span:
    """The factor on a core's rate when so many times fewer cores are busy than were measured."""
    if not roof.is_shared:
        return Span.exactly(1).holding(CROWDED_CLOCK_FACTOR ** ((fewer > 1) - (fewer < 1)))
    return Span.exactly(math.sqrt(fewer)).holding(1, fewer)


def _measured(roof: Roof, machine: Machine, layout: Layout, caveats: Caveats) -> Span | None:
    """Per core, with as many of a node's cores busy as in the layout."""
    share = _own_share(machine, layout)
    rates, busy = _by_busy_cores(roof, machine, layout), round(share * _busy(layout))
    if not rates:
        return None
    below = max((count for count in rates if count <= busy), default=None)
    above = min((count for count in rates if count >= busy), default=None)
    used = [count for count in (below, above) if count]
    for count in used:
        caveats.flags |= rates[count].flags
    first, last = (Span.of(rates[count].origin.estimate) * share for count in (used[0], used[-1]))
    if below == above:
        return first
    if not (below and above):
        if roof.is_shared:
            caveats.add_optional_lack(f"{roof.what} with {busy} of a node's cores busy", roof.role)
        return first * _beyond(roof, used[0] / busy)
    along = math.log(busy / below) / math.log(above / below)
    between = first * math.pow(last.value / first.value, along)
    # The node's total may have levelled off at once, or rise evenly.
    total = below * first.value, above * last.value
    even = total[0] + (total[1] - total[0]) * (busy - below) / (above - below)
    return between.holding(even / busy, min(first.value, total[1] / busy)) if roof.is_shared else between


def _by_busy_cores(roof: Roof, machine: Machine, layout: Layout) -> dict[int, SeriesGroup]:
    """The best of the most trusted rates, for each count of busy cores."""
    rates = machine.own(machine.measurements.core_rates, any_toolchain=True)
    rates = [rate for rate in rates if rate.origin.role == roof.role and rate.origin.estimate.low > 0]
    least_doubt = min(map(machine.doubt, rates), default=None)
    trusted = (rate for rate in rates if machine.doubt(rate) == least_doubt)
    best_last = sorted(trusted, key=lambda rate: (rate.origin.value, -rate.origin.precedence))
    return {rate.origin.busy or machine.cores or _busy(layout): rate for rate in best_last}
