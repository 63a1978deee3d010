"""Planning one combination: its job, or why it cannot run."""

import math

from seatrial.parsers.profile_names import PROFILED
from seatrial.plan.binding import cpu_sets, shares_cores
from seatrial.plan.experiment import Experiment
from seatrial.plan.hosts import combine_wishes, require_hosts
from seatrial.plan.point import CannotRun, PlannedPoint, Point
from seatrial.plan.references import references_for
from seatrial.plan.request import Sourced
from seatrial.plan.sweeps import Combination
from seatrial.plan.tuning import LIBRARY as TUNING_LIBRARY
from seatrial.plan.tuning import tuned_variant
from seatrial.system.suite import Entry, Variant
from seatrial.util.errors import UsageError
from seatrial.util.files import digest

DEFAULT_REPEATS = 3
_JOB_START_SECONDS = 60
_LAUNCH_START_SECONDS = 10
_RANKS_STARTED_PER_SECOND = 2000


def plan_point(
    experiment: Experiment, combination: Combination, entry: Entry, sourced: Sourced, most_nodes: int
) -> PlannedPoint:
    axes, misfit = combination
    point = Point.model_validate(axes)
    variant = sourced.suite.variants.get(point.variant, Variant())
    try:
        if misfit:
            raise CannotRun(misfit)
        point = point.model_copy(update={"size": experiment.size(point)})
        if point.profiled and (variant.tuned or TUNING_LIBRARY in variant.preload):
            raise CannotRun("the tuning and the profile library take over the same calls, so one would hide the other")
        if variant.tuned:
            variant = tuned_variant(sourced.tuning, point, variant)
        return _planned(experiment, point, entry, variant, most_nodes)
    except CannotRun as reason:
        return PlannedPoint(point=point, skipped=str(reason))
    except Exception as error:
        raise UsageError(f"the check {type(experiment).__name__} cannot plan `{point}`: {error!r}") from error


def _planned(experiment: Experiment, point: Point, entry: Entry, variant: Variant, most_nodes: int) -> PlannedPoint:
    system = experiment.system
    if point.nodes > most_nodes:
        limit = f"most_nodes is {most_nodes}" if most_nodes == entry.most_nodes else f"only {most_nodes} can be had"
        raise CannotRun(f"needs {point.nodes} nodes, and {limit}")
    if point.binding != "none" and not system.can_bind:
        cause = "shared_cores is set" if system.shared_cores else "scheduler.exclusive is off"
        raise CannotRun(f"ranks cannot be bound on this system, since {cause}")
    placement = (system.node, point.binding, point.ppn, point.threads)
    cpu_sets(*placement)
    experiment.admit(point)
    if hosts := combine_wishes(system.network, experiment.hosts(point), variant.hosts, point.nodes):
        if system.scheduler.kind != "slurm":
            raise CannotRun(f"asking for nodes ({hosts}) needs Slurm")
        require_hosts(system.network, hosts, point.nodes)
    oversubscribed = system.shared_cores or shares_cores(*placement)
    repeats = entry.repeats or (1 if point.profiled else DEFAULT_REPEATS)
    program, staging = experiment.program(point), experiment.staging(point).identity
    inputs = [list(experiment.arguments(point)), dict(experiment.input_files(point)), *([staging] if staging else [])]
    return PlannedPoint(
        point=point,
        repeats=repeats,
        minutes=_time_limit(experiment, point, repeats, entry.minutes),
        settings=experiment.model_dump(mode="json"),
        variant=variant,
        inputs=digest(*inputs),
        executable="" if program == experiment.software.program else program,
        aliases=tuple(experiment.aliases(point)),
        package="" if experiment.package(point) == experiment.software.package else experiment.package(point),
        hosts=hosts,
        references=() if point.profiled else references_for(experiment, point, oversubscribed=oversubscribed),
        flags=("oversubscribed",) * oversubscribed + (PROFILED,) * point.profiled,
        flops_per_byte=entry.flops_per_byte if point.profiled else None,
    )


def _time_limit(experiment: Experiment, point: Point, repeats: int, asked: float | None) -> float:
    system = experiment.system
    launch = _LAUNCH_START_SECONDS + point.ranks / _RANKS_STARTED_PER_SECOND + experiment.launch_seconds(point)
    minutes = asked or (_JOB_START_SECONDS + repeats * launch) / 60
    # Schedulers count whole minutes.
    minutes = asked if asked and system.is_local else math.ceil(minutes)
    if (most := system.scheduler.max_minutes) and minutes > most:
        raise CannotRun(f"needs a time limit of {minutes:g} minutes, and scheduler.max_minutes is {most:g}")
    return minutes
