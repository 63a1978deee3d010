"""The launcher's command line for a point.

srun and Hydra take Linux CPU numbers, so they bind. The others count in cores, each in its own way, and Open MPI's
changed between versions: they start the ranks unbound, and taskset binds each before the program starts.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from seatrial.build.manifest import Manifest
from seatrial.plan.binding import CpuSets, cpu_sets
from seatrial.plan.point import PlannedPoint, Point
from seatrial.system.slurm import allocated_nodes
from seatrial.system.system_file import System
from seatrial.system.toolchain import LauncherKind
from seatrial.util.errors import SeatrialError

_RANK_VARIABLES = {
    "srun": "SLURM_PROCID",
    "openmpi": "OMPI_COMM_WORLD_RANK",
    "hydra": "PMI_RANK",
    "pals": "PALS_RANKID",
    "flux": "FLUX_TASK_RANK",
}
ENV_LIST = "OMPI_MCA_mca_base_env_list"
_PMI = {"openmpi": "pmix", "mpich": "pmi2"}


@dataclass(frozen=True)
class Launch:
    command: list[str]
    rank_variable: str
    taskset: CpuSets | None
    """The CPUs by local rank, where the launcher does not bind."""
    exported: list[str]
    """The variables that the launcher must be told to pass on."""


def launcher_kind(system: System, manifest: Manifest) -> LauncherKind:
    if kind := system.toolchains[manifest.toolchain].launcher.kind:
        return kind
    by_scheduler: dict[str, LauncherKind] = {"slurm": "srun", "flux": "flux"}
    by_mpi: dict[str, LauncherKind] = {"openmpi": "openmpi", "mpich": "hydra", "cray": "pals"}
    if kind := by_scheduler.get(system.scheduler.kind) or by_mpi.get(manifest.mpi_family):
        return kind
    raise SeatrialError(f"the MPI's launcher is not known; set toolchains.{manifest.toolchain}.launcher.kind")


def plan_launch(
    system: System, manifest: Manifest, planned: PlannedPoint, *, exported: Iterable[str], hosts: str = ""
) -> Launch:
    """`exported` names the variables that each rank must get."""
    point, launcher = planned.point, system.toolchains[manifest.toolchain].launcher
    kind = launcher_kind(system, manifest)
    sets = cpu_sets(system.node, point.binding, point.ppn, point.threads)
    own = sets if kind in ("srun", "hydra") and launcher.bind_with == "launcher" else None
    ranks, ppn = str(point.ranks), str(point.ppn)
    match kind:
        case "srun":
            pmi = launcher.pmi or _PMI.get(manifest.mpi_family)
            options = _srun_options(system, point, own, pmi) + ([f"--nodelist={hosts}"] if hosts else [])
        case "hydra":
            binding = "user:" + ",".join("+".join(map(str, sorted(cpus))) for cpus in own) if own else "none"
            options = ["-n", ranks, "-ppn", ppn, "-bind-to", binding]
        case "openmpi":
            crowded = ":oversubscribe" if "oversubscribed" in planned.flags else ""
            options = ["-n", ranks, "--map-by", f"ppr:{ppn}:node{crowded}", "--bind-to", "none"]
            options += ["--allow-run-as-root"] if os.geteuid() == 0 else []
        case "pals":
            options = ["-n", ranks, "--ppn", ppn, "--cpu-bind", "none"]
        case "flux":
            options = ["run", f"--nodes={point.nodes}", f"--ntasks={ranks}", "--setopt=cpu-affinity=off"]
            options += ["--exclusive"] if system.scheduler.exclusive else [f"--cores-per-task={point.threads}"]
            options += [f"--time-limit={planned.minutes:g}m"]
    program = launcher.command or (kind if kind in ("srun", "flux") else manifest.mpiexec or "mpiexec")
    command = [program, *options, *launcher.options, *planned.variant.launcher_options]
    return Launch(command, _RANK_VARIABLES[kind], None if own else sets, list(exported) if kind == "openmpi" else [])


def _srun_options(system: System, point: Point, sets: CpuSets | None, pmi: str | None) -> list[str]:
    masks = "mask_cpu:" + ",".join(hex(sum(1 << cpu for cpu in cpus)) for cpus in sets) if sets else "none"
    return [
        f"--nodes={point.nodes}",
        f"--ntasks={point.ranks}",
        f"--ntasks-per-node={point.ppn}",
        # On whole nodes, --cpus-per-task would shrink the step to fewer CPUs than a mask may name.
        *([] if system.scheduler.exclusive else [f"--cpus-per-task={point.threads}"]),
        "--distribution=block",
        f"--cpu-bind={masks}",
        "--kill-on-bad-exit=1",
        "--export=ALL",
        *([f"--mpi={pmi}"] if pmi else []),
        # An interactive shell may be a step that holds the allocation's CPUs.
        *(["--overlap"] if allocated_nodes(system) else []),
    ]
