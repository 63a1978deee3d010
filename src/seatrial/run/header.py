"""The options in a job's header, from the system file."""

import shlex

from seatrial.plan.point import Point
from seatrial.system.system_file import Scheduler, System

_OPTIONS = {
    "slurm": {
        "account": "--account=",
        "partition": "--partition=",
        "qos": "--qos=",
        "reservation": "--reservation=",
        "constraint": "--constraint=",
    },
    "pbs": {"account": "-A ", "partition": "-q "},
    "lsf": {"account": "-P ", "partition": "-q ", "reservation": "-U ", "constraint": "-R "},
}


def access_options(scheduler: Scheduler) -> list[str]:
    return [
        prefix + shlex.quote(value)
        for key, prefix in _OPTIONS.get(scheduler.kind, {}).items()
        if (value := getattr(scheduler, key))
    ]


def header_options(system: System, point: Point) -> list[str]:
    """Those that ReFrame does not derive from the layout."""
    scheduler = system.scheduler
    options = access_options(scheduler)
    if scheduler.kind == "slurm":
        # A requeued job would be one that nobody owns.
        options += [f"--nodes={point.nodes}", "--no-requeue", "--export=ALL"]
        if scheduler.exclusive and not any(option.startswith("--mem") for option in scheduler.options):
            options.append("--mem=0")
    if scheduler.kind == "pbs":
        options += ["-r n", "-V", "-l place=scatter" + (":excl" if scheduler.exclusive else "")]
    if scheduler.kind == "lsf":
        options.append("-rn")
    return [*options, *scheduler.options]
