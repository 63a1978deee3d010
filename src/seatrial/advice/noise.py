"""What a machine's noise costs a program whose ranks meet at given intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatrial.advice.machine import Caveats, Machine, layout_distance
from seatrial.advice.measurements import SeriesGroup
from seatrial.advice.prediction import Layout, Span
from seatrial.analyse.profile import Profile
from seatrial.analyse.row_tuples import Row

# A tuned node loses next to nothing, and one that loses a tenth is unfit.
TYPICAL_SLOWDOWN, UNFIT_SLOWDOWN = 0.01, 0.1


@dataclass(frozen=True)
class Noise:
    """Both are shares of the undisturbed work."""

    slowdown: Span
    """What all ranks lose, since each meeting waits for the most delayed."""
    lost: float
    """What one rank loses by itself."""


def unmeasured(guess: float) -> Noise:
    return Noise(Span.exactly(guess).holding(0, UNFIT_SLOWDOWN), 0)


def noise_of(profile: Profile, machine: Machine, layout: Layout, pace: float, caveats: Caveats) -> Noise | None:
    """`pace` is the factor on the profile's intervals."""
    points = machine.own(machine.measurements.noise, any_toolchain=True)
    measured = [own for own in points if own.origin.ranks and _curve(own)]
    if not measured:
        caveats.add_optional_lack("the noise", "noise_slowdown")
        return None
    cores = Layout(layout.nodes, layout.ppn * layout.threads, layout.ranks * layout.threads)
    own = min(
        measured,
        key=lambda own: (
            machine.doubt(own)[:2],
            layout_distance(own.origin, cores),
            own.origin.precedence,
            machine.doubt(own),
        ),
    )
    curve, ranks = _curve(own), own.origin.ranks
    caveats.flags |= own.flags
    least = min(each.value for each in curve) / 100
    # Unlike the slowdown, this is a share of the whole time.
    lost = min([least, *(each.value / (100 - each.value) for each in own.of("noise_loss") if each.value < 100)])
    if lost > UNFIT_SLOWDOWN:
        caveats.warn(
            f"its cores lost {lost / (1 + lost):.0%} of their time to noise, so it may have been measured while busy"
        )
    longest = max((each.estimate.high for each in own.of("noise_longest")), default=0)

    def slowdown(interval: float) -> Span:
        seen = _at(curve, interval)
        # The worst of many delays grows with the logarithm of their number; rare long ones add up instead.
        growth = math.log(cores.ranks) / math.log(max(ranks, 2))
        value = lost + max(seen.value - lost, 0) * growth
        if cores.ranks <= ranks:
            return Span(value, seen.low if cores.ranks == ranks else lost, seen.high).holding(value)
        most = min(seen.high * cores.ranks / ranks, lost + longest / interval if longest else math.inf)
        return Span(value, seen.low, max(most, seen.high)).holding(value)

    intervals = _intervals(profile)
    whole = sum(weight for _, weight in intervals)
    share = Span.total(slowdown(length * pace) * (weight / whole) for length, weight in intervals)
    if waits := sum(each.count for each in profile.bursts):
        # Messages tie only neighbours together, but a delay can spread through them.
        share = share.holding(slowdown(profile.seconds / waits * pace).value)
    is_beyond = cores.ranks > max(each.origin.ranks for each in measured)
    if is_beyond and share.high > 2 * share.value > TYPICAL_SLOWDOWN:
        caveats.warn(f"this is beyond its measured scale: noise is taken from {ranks:,} cores")
    return Noise(share, lost)


def _curve(point: SeriesGroup) -> list[Row]:
    return sorted((each for each in point.of("noise_slowdown") if each.x), key=lambda each: each.x)


def _at(curve: Sequence[Row], seconds: float) -> Span:
    lengths = np.log([1e-6 * each.x for each in curve])
    ends = zip(*((each.value, each.estimate.low, each.estimate.high) for each in curve), strict=True)
    return Span(*(float(np.interp(math.log(seconds), lengths, end)) / 100 for end in ends))


def _intervals(profile: Profile) -> list[tuple[float, float]]:
    """Their lengths, each with the time that is spent in such."""
    if recorded := [(each.mean_seconds, each.seconds) for each in profile.intervals if each.seconds > 0]:
        return recorded
    meetings = sum(each.calls for each in profile.collectives)
    return [(profile.seconds / max(meetings, profile.steps or 1), 1)]
