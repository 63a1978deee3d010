"""From the profiled step, and the prices on its machine and on another, to the other's step and its range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from seatrial.advice.prediction import Span
from seatrial.analyse.profile import Profile


@dataclass(frozen=True)
class Step:
    """As profiled, in seconds."""

    seconds: float
    busiest: float
    mean: float
    """Both outside MPI."""
    ranks: int

    @classmethod
    def of(cls, profile: Profile) -> "Step":
        """The set-up is taken to lie outside MPI, as far as it fits there."""
        setup, steps = (profile.setup_seconds or 0) if profile.steps else 0, profile.steps or 1
        busiest = min(max(profile.busiest_outside_seconds or 0, profile.outside_seconds), profile.seconds)
        outside = setup if setup < profile.outside_seconds else setup * profile.outside_seconds / profile.seconds
        times = profile.seconds - setup, busiest - outside, profile.outside_seconds - outside
        whole, most, mean = (time / steps for time in times)
        return cls(whole, min(most, whole), min(mean, whole), profile.key.ranks)


class Prices(NamedTuple):
    """Of one step on one machine."""

    messages: float
    collectives: float
    noise: float
    """A share of the work."""


@dataclass(frozen=True)
class Assumptions:
    """One value for everything that is uncertain."""

    work: float
    """The factor on the time outside MPI."""
    here: Prices
    there: Prices
    lost: float = 0
    """The noise within the profiled time outside MPI, as a share."""
    rest: Literal["shared", "waiting", "network"] = "shared"
    """What accounts for the gap between the profiled time in MPI and its price."""
    hidden: float = 0
    """The share of the messages' time that hides behind work, beyond what did in the profile."""


class Times(NamedTuple):
    work: float
    """With the waiting for other ranks' work."""
    messages: float
    collectives: float
    noise: float
    waiting: float
    unexplained: float
    """The part of the waiting that the ranks' total work does not account for."""

    @property
    def total(self) -> float:
        return self.work + self.messages + self.collectives + self.noise


def times(step: Step, given: Assumptions) -> Times:
    """Under any assumptions, the profiled machine's own prices give the profiled step back."""
    here, there = given.here, given.there
    work = step.busiest / (1 + given.lost)
    network, noise = here.messages + here.collectives, here.noise * work
    rest = step.seconds - work - network - noise
    waiting = _waiting(step, given, rest, network) if rest > 0 else 0
    slower = 1 + (rest - waiting) / network if rest > 0 and network else 1
    costs = [there.messages * slower, there.collectives * slower, there.noise * work * given.work]
    if rest < 0 and (priced := sum(costs)):
        costs = [cost * _exposed(given, -rest, work, priced) for cost in costs]
    costs[0] -= min(given.hidden * costs[0], work * given.work)
    imbalance = (step.busiest - step.mean) / (1 + given.lost)
    busy, idle, unexplained = (time * given.work for time in (work + waiting, imbalance + waiting, waiting))
    return Times(busy, costs[0], costs[1], costs[2], idle, unexplained)


def _exposed(given: Assumptions, excess: float, work: float, there: float) -> float:
    """The share of its price `there` that the target pays, if the profiled step took `excess` less than its own."""
    network = given.here.messages + given.here.collectives
    here = network + given.here.noise * work
    # No more can have hidden than there was work. Beyond that the price is too high, and so on every machine.
    doubted = min(excess, network / 2) if given.rest == "network" else 0
    hidden = min(excess - doubted, work)
    real = 1 - (excess - hidden) / here
    # A slower network hides no more time than that, and a faster one no larger share.
    return max(real - hidden * given.work / there, real - hidden / here, 0)


def _waiting(step: Step, given: Assumptions, rest: float, network: float) -> float:
    """The part of the rest that is spent waiting for ranks that are late now and then."""
    if not network:
        return rest
    shared = rest * step.busiest / (step.busiest + network)
    # Messages that take turns cost twice their price, and no rank waits for more than all the others' work.
    wanted = {"shared": shared, "waiting": rest, "network": min(shared, max(rest - network, 0))}[given.rest]
    return min(wanted, max(step.ranks * step.mean - step.busiest, 0))


def combined(value: float, unknowns: Sequence[Sequence[float]]) -> Span:
    """Each unknown lists what the value becomes at its ends. They are independent, so their squares add."""
    above = math.hypot(*(max(value, *ends) - value for ends in unknowns if ends))
    least = [min(value, *ends) for ends in unknowns if ends]
    # Downwards as factors, which never lead below zero.
    low = value / math.exp(math.hypot(*(math.log(value / end) for end in least))) if all(least) else 0
    return Span(value, low, value + above)
