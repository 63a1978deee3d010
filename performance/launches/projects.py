"""seatrial's side: project folders, driven through its commands."""

import csv
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from launches.sweep import PROGRAM, REPEATS, Done, Sweep, call
from seatrial.system.probe import probe_machine

SEATRIAL, SNAKEMAKE = (Path(sys.executable).with_name(name) for name in ("seatrial", "snakemake"))
_APPLICATION: dict[str, Any] = {
    "software": "echo",
    "size": {"strong": 1},
    "arguments": "value {{ size }}",
    "success": "^value",
    "metrics": {"time": {"pattern": r"^value (\S+)"}},
}


def project(folder: Path, files: Mapping[str, Mapping[str, object]]) -> Path:
    """`files` are named from config/, without .yaml."""
    call(folder.parent, SEATRIAL, "init", folder)
    for name, content in files.items():
        (folder / "config" / f"{name}.yaml").write_text(yaml.safe_dump({"version": 1, **content}, sort_keys=False))
    return folder


def trivial_project(
    folder: Path, points: int, system: Mapping[str, Any], names: tuple[str, ...] = ("trivial",)
) -> Path:
    """With an experiment of that many points for each name."""
    packages = {name: {"path": PROGRAM} for name in names}
    toolchains = {name: own | {"packages": packages} for name, own in system["toolchains"].items()}
    sweep = {"ppn": 1, "binding": "none", "repeats": REPEATS, "size": list(range(1, points + 1))}
    return project(
        folder,
        {
            **{f"applications/{name}": _APPLICATION for name in names},
            "systems/bench": {**system, "toolchains": toolchains},
            "suites/quick": {"defaults": sweep, "experiments": [{"benchmark": name} for name in names]},
        },
    )


def seatrial(mpicc: str, sweep: Sweep, folder: Path) -> float:
    """CPU seconds of `run`, which also inspects the toolchain and writes both reports, and of `export`."""
    node = probe_machine().node.model_dump(mode="json", exclude_none=True)
    trivial_project(folder, sweep.points, {"node": node, "toolchains": {"mpich": {"source": "path", "mpi": mpicc}}})
    run, table = call(folder, SEATRIAL, "run"), call(folder, SEATRIAL, "export")
    sweep.check("seatrial", ((row["size"], row["value"]) for row in rows_of(table)))
    return run.cpu + table.cpu


def rows_of(done: Done) -> list[dict[str, str]]:
    return list(csv.DictReader(done.output.splitlines()))


def large_project(folder: Path) -> Path:
    """10,000 points of ten experiments on a made-up machine of 4,096 nodes. Half of them ask for certain nodes."""
    leaves = {f"leaf{n}": {"nodes": f"n[{32 * n:04}-{32 * n + 31:04}]"} for n in range(128)}
    node = {"sockets": 2, "cores": 128, "threads_per_core": 2, "numa_domains": 8, "memory_gib": 512}
    peaks = {"memory_bandwidth_gbs": 400, "clock_ghz": 2.4, "flops_per_cycle": 16}
    system = {
        "node": node | peaks | {"caches": [{"level": 3, "kib": 32768, "instances": 16}]},
        "network": {"nodes": 4096, "link_gbs": 25, "switches": leaves | {"spine": {"switches": "leaf[0-127]"}}},
        "scheduler": {"kind": "slurm"},
        "toolchains": {name: {"source": "path"} for name in ("first", "second")},
    }
    sweep = {
        "nodes": [4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096],
        "ppn": [8, 16, 32, 64, 128],
        "binding": ["compact", "spread", "none", "socket", "numa"],
        "variant": ["plain", "far"],
    }
    names = ("stream", "barrier", "allreduce", "collectives", "rings", "wicon2", "hpcg", "hpl", "lbm", "md")
    suite = {
        "variants": {"far": {"hosts": "across-switches"}},
        "defaults": sweep,
        "experiments": [{"benchmark": name} for name in names],
    }
    return project(folder, {"systems/large": system, "suites/quick": suite})
