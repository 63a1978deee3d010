"""ReFrame's configuration, derived from system files."""

from pathlib import Path
from typing import Any

from seatrial.measure import backends
from seatrial.run.header import access_options
from seatrial.run.ledger import scheduler_of
from seatrial.system.system_file import System

PARTITION = "compute"
_AT_ONCE = 1000


def reframe_name(name: str) -> str:
    """ReFrame's names hold no dots."""
    return name.replace(".", "_")


def reframe_settings(
    systems: list[System], default: System | None, prefix: Path, max_jobs: int | None
) -> dict[str, Any]:
    toolchains = {reframe_name(name) for system in systems for name in system.toolchains}
    return {
        "systems": [_system(system, system is default, prefix, max_jobs) for system in systems],
        "environments": [{"name": name} for name in sorted(toolchains)],
        "general": [
            {
                "report_file": str(prefix / "report.json"),
                "topology_prefix": str(prefix),
                "keep_stage_files": False,
                # The Slurm back end limits its own questions to the scheduler.
                "poll_rate_max": 2,
                "poll_rate_min": 0.5,
            },
            *(
                {"target_systems": [reframe_name(system.name)], "poll_rate_max": rate, "poll_rate_min": rate}
                for system in systems
                if (rate := _poll_rate(system))
            ),
        ],
        # Debug records cost most of ReFrame's time per case.
        "logging": [{"level": "verbose", "handlers$": [{"type": "stream", "name": "stdout"}], "handlers_perflog": []}],
    }


def _poll_rate(system: System) -> float | None:
    """The local back end has waited for its job before ReFrame asks, so any pause would only be lost."""
    return {"local": _AT_ONCE, "slurm": None}.get(scheduler_of(system), 1 / system.scheduler.poll_seconds)


def _system(system: System, is_default: bool, prefix: Path, max_jobs: int | None) -> dict[str, Any]:
    node, scheduler = system.node, scheduler_of(system)
    partition = {
        "name": PARTITION,
        "scheduler": backends.BACK_ENDS[scheduler],
        # These two serve ordinary tests. The base check writes its header and its launcher's command itself.
        "launcher": "srun" if system.scheduler.kind == "slurm" else "local",
        "access": [*access_options(system.scheduler), *system.scheduler.options],
        "environs": [reframe_name(name) for name in system.toolchains],
        "max_jobs": max_jobs or system.max_jobs,
        "processor": {
            "num_cpus": len(node.cpus),
            "num_cpus_per_core": node.threads_per_core,
            "num_cpus_per_socket": len(node.cpus) // node.sockets,
            "num_sockets": node.sockets,
        },
    }
    return {
        "name": reframe_name(system.name),
        "descr": system.description,
        "hostnames": [".*"] if is_default else [],
        "prefix": str(prefix),
        "partitions": [partition],
    }
