"""A point's phases, and the time that they make up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seatrial.analyse.series import Key, Result
from seatrial.util.units import is_time, unit_of

PHASE = "phase_"
WHOLE_TIMES = ("time", "time_per_step")
_COMMUNICATION_TIMES = ("comm_time", "comm_time_per_step")
# A phase's timer may be that of a slower rank.
_LONGEST_PHASE = 1.1


@dataclass(frozen=True)
class Breakdown:
    """A point's time and its phases by name, all in one unit."""

    whole: Result
    phases: Mapping[str, Result]

    def share(self, name: str) -> float:
        return self.phases[name].median / self.whole.median


def phase_name(key: Key) -> str:
    """Empty if it is no phase."""
    if key.metric in _COMMUNICATION_TIMES:
        return "communication"
    return key.metric.removeprefix(PHASE).replace("_", " ") if key.metric.startswith(PHASE) else ""


def breakdown(point: Sequence[Result]) -> Breakdown | None:
    """Phases are per step or in total. Of the times that hold each of them, theirs is the nearest to their sum."""
    times = [each for each in point if is_time(each.key.unit)]
    found = []
    for whole in (each for each in times if each.key.metric in WHOLE_TIMES and each.median):
        unit = unit_of(whole.key.unit)
        phases = {
            name: each.scaled(unit_of(each.key.unit).factor / unit.factor, whole.key.unit)
            for each in times
            if (name := phase_name(each.key)) and _may_belong(each.key, whole.key)
        }
        if 0 < max((phase.median for phase in phases.values()), default=0) <= _LONGEST_PHASE * whole.median:
            found.append(Breakdown(whole, phases))
    return min(found, key=lambda each: abs(math.log(sum(map(each.share, each.phases)))), default=None)


def _may_belong(phase: Key, whole: Key) -> bool:
    """What says that it is per step is no part of the total."""
    return _is_per_step(whole) or not _is_per_step(phase)


def _is_per_step(key: Key) -> bool:
    return key.metric.endswith("per_step") or unit_of(key.unit).kind.endswith("/step")
