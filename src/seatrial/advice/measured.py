"""The application's own time on a machine, to be shown beside the prediction."""

from seatrial.advice.machine import Machine
from seatrial.advice.prediction import Layout, Measured
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.profile import Profile
from seatrial.analyse.summary import flag_words
from seatrial.system.axes import POINT_KEY, SITE_SPECIFIC

_MAY_DIFFER = ("system", *SITE_SPECIFIC, "nodes", "ppn", "ranks")
_OUTSIDE_STEPS = ("phase_initialization", "phase_finalization")


def measured(profile: Profile, machine: Machine, layout: Layout) -> Measured | None:
    """The profile's problem on this layout without the profiler, in seconds per step if the steps are known."""
    wanted = {name: getattr(profile.key, name) for name in POINT_KEY if name not in _MAY_DIFFER}
    wanted |= {"nodes": layout.nodes, "ranks": layout.ranks, "bytes": None, "x": None}
    points = [
        point
        for point in machine.own(machine.measurements.times(profile.key.benchmark))
        if all(getattr(point.origin, name) == value for name, value in wanted.items())
    ]
    for point in sorted(points, key=lambda each: (machine.doubt(each), each.origin.binding != profile.key.binding)):
        if profile.steps and (steps := point.of("time_per_step")):
            return Measured(steps[-1].estimate, flag_words(steps[-1].flags))
        if times := point.of("time_to_solution"):
            outside = [row.value for row in point.rows if row.metric in _OUTSIDE_STEPS]
            stepping = _less(times[-1].estimate, sum(outside) if profile.setup_seconds is not None else 0)
            return Measured(stepping.times(1 / (profile.steps or 1)), flag_words(times[-1].flags))
    return None


def _less(time: Estimate, seconds: float) -> Estimate:
    if seconds >= time.values[0]:
        return time
    return Estimate(tuple(tuple(value - seconds for value in job) for job in time.jobs))
