"""The application's own time on a machine, to be shown beside the prediction."""

from dataclasses import replace

from seatrial.advice.machine import Machine
from seatrial.advice.outcome import Layout
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.profile import Profile
from seatrial.analyse.series import Result
from seatrial.util.grouping import grouped

_PROBLEM = ("case", "size", "scaling", "variant", "threads", "bytes", "x")
_OUTSIDE_STEPS = ("phase_initialization", "phase_finalization")


def measured(profile: Profile, machine: Machine, layout: Layout) -> Result | None:
    """The profile's problem on this layout without the profiler, in seconds per step if the steps are known."""
    alike = (
        result
        for result in machine.of(profile.key.benchmark)
        if result.key.pick(_PROBLEM) == profile.key.pick(_PROBLEM)
        and (result.key.nodes, result.key.ranks) == (layout.nodes, layout.ranks)
    )
    points = grouped(alike, lambda result: result.key.without("metric", "unit")).values()
    for own in sorted(points, key=lambda own: (machine.doubt(own[0]), own[0].key.binding != profile.key.binding)):
        times = {each.key.metric: time for each in own if each.median and (time := each.to("s") or each.to("s/step"))}
        if profile.steps and "time_per_step" in times:
            return times["time_per_step"].scaled(1, "s")
        if time := times.get("time"):
            others = [times[name] for name in _OUTSIDE_STEPS if name in times and profile.setup_seconds is not None]
            return _less(time, sum(each.median for each in others)).scaled(1 / (profile.steps or 1), "s")
    return None


def _less(time: Result, seconds: float) -> Result:
    if seconds >= time.estimate.values[0]:
        return time
    return replace(
        time, estimate=Estimate(tuple(tuple(value - seconds for value in job) for job in time.estimate.jobs))
    )
