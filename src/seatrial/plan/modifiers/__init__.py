"""What cuts across experiments. The planner, the job script and the check of a job's output go over these."""

from seatrial.plan.modifiers.modifier import AxisModifier, Modifier
from seatrial.plan.modifiers.profiling import Profiling
from seatrial.plan.modifiers.tuning import TunedCollectives
from seatrial.plan.point import PlannedPoint, Point
from seatrial.system.placement import CannotRun
from seatrial.system.suite import Variant

MODIFIERS: list[Modifier] = [Profiling(), TunedCollectives()]
AXIS_MODIFIERS = [modifier for modifier in MODIFIERS if isinstance(modifier, AxisModifier)]


def modifiers_of(point: Point, variant: Variant) -> list[Modifier]:
    return [modifier for modifier in MODIFIERS if modifier.applies(point, variant)]


def require_compatible(modifiers: list[Modifier]) -> None:
    if len(titles := [modifier.title for modifier in modifiers if modifier.library]) > 1:
        raise CannotRun(f"the {' and the '.join(titles)} take over the same calls, so one would hide the other")


def preloads_of(planned: PlannedPoint) -> tuple[str, ...]:
    """A modifier's library comes first, so that it sees each call, unless the variant gives it a place."""
    stated = planned.variant.preload
    own = (modifier.library for modifier in modifiers_of(planned.point, planned.variant))
    return (*(library for library in own if library and library not in stated), *stated)
