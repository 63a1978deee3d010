"""The profile on its own machine, from which every prediction starts."""

from dataclasses import dataclass
from functools import cached_property

from seatrial.advice.communication import CommunicationCost, price_communication
from seatrial.advice.demand import Demand, profiled_layout
from seatrial.advice.links import PATTERNS
from seatrial.advice.machine import Caveats, Machine
from seatrial.advice.model import Step
from seatrial.advice.noise import TYPICAL_SLOWDOWN, Noise, noise_of, unmeasured
from seatrial.advice.prediction import Layout, Span
from seatrial.advice.roofs import Split, split_of
from seatrial.analyse.profile import Profile


@dataclass(frozen=True)
class ProfiledRun:
    profile: Profile
    machine: Machine
    caveats: Caveats

    @cached_property
    def layout(self) -> Layout:
        return profiled_layout(self.profile)

    @cached_property
    def step(self) -> Step:
        return Step.of(self.profile)

    @cached_property
    def split(self) -> Split:
        return split_of(self.profile, self.machine, self.layout)

    @cached_property
    def priced(self) -> CommunicationCost | None:
        if not self.profile.has_counts:
            return None
        return price_communication(Demand(self.profile, self.layout), self.machine, self.caveats)

    @cached_property
    def communication(self) -> CommunicationCost:
        """Without prices, all of the busiest rank's time in MPI counts as the network's."""
        if self.priced:
            return self.priced
        profile, in_mpi = self.profile, self.step.seconds - self.step.busiest
        collective = {each.function for each in profile.collectives}
        seconds = sum(each.seconds or 0 for each in profile.functions if each.name in collective)
        share = min(seconds / profile.mpi_seconds, 1) if profile.messages and profile.mpi_seconds else 1
        messages, collectives = (dict.fromkeys(PATTERNS, Span.exactly(in_mpi * part)) for part in (1 - share, share))
        return CommunicationCost(messages, collectives)

    @property
    def misfit(self) -> float:
        """What the profiled step took beyond its price, as a share of it. Negative if the price is the higher."""
        step, noise = self.step, self.noise
        work = step.busiest / (1 + noise.lost) * (1 + noise.slowdown.value)
        return 1 - (work + self._usual_cost) / step.seconds

    @property
    def _usual_cost(self) -> float:
        return self.communication.messages["usual"].value + self.communication.collectives["usual"].value

    @cached_property
    def noise(self) -> Noise:
        if measured := noise_of(self.profile, self.machine, self.layout, 1, self.caveats):
            return measured
        # A guess must not displace what has a price.
        step, priced = self.step, self._usual_cost
        room = max(step.seconds - step.busiest - priced, 0) / step.busiest if step.busiest else 0
        return unmeasured(min(TYPICAL_SLOWDOWN, room))
