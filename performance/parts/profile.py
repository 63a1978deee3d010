"""The time that the profile library adds to an MPI call."""

import argparse
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from ratios import Row, Target, absent, against_limit, alternate
from rig import MPICC, Absent, Rig
from seatrial.util.errors import SeatrialError

ROUNDS = 5
LIMIT = Target(most=100)
SOURCE = Path(__file__).resolve().parents[1] / "matches" / "call_cost.c"
CALLS = {
    "exchange": "Irecv, Isend, Waitall",
    "sendrecv": "Sendrecv, own type and communicator",
    "allreduce": "Allreduce, own communicator",
    "persistent": "Startall, Waitall",
}
# In words, the program's argument, ranks, threads, and the target. One rank that talks to itself shows the library's
# own time. With two ranks or threads, the waits for each other shift as well.
SETTINGS = [
    ("one rank", "single", 1, 1, LIMIT),
    ("one rank, MPI_THREAD_MULTIPLE", "multiple", 1, 1, LIMIT),
    ("two ranks", "single", 2, 1, None),
    ("two threads at once", "threads", 1, 2, None),
]


def add_options(options: argparse._ArgumentGroup) -> None:
    pass


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    try:
        rig = Rig.build(folder, kernels=["profile.so"])
    except Absent as why:
        yield absent("profile", str(why))
        return
    shutil.copy(rig.program("profile.so").path, folder / "profile.so")
    rig.execute(MPICC, "-O2", "-pthread", SOURCE, "-o", "call_cost")
    for setting, mode, ranks, threads, target in SETTINGS:
        if ranks * threads > rig.cores:
            yield absent(setting, "it takes two cores")
            continue
        run = partial(_nanoseconds, rig, mode, ranks, threads)
        times = alternate(
            {"plain": partial(run, ""), "profiled": partial(run, "./profile.so")}, options.rounds or ROUNDS
        )
        for name in times["plain"][0]:
            plain, profiled = ([each[name] for each in times[side]] for side in ("plain", "profiled"))
            added = [after - before for before, after in zip(plain, profiled, strict=True)]
            what = f"added to {CALLS[name]} ({setting}; {median(plain):.0f} ns without)"
            yield against_limit(what, "ns", added, target)


def _nanoseconds(rig: Rig, mode: str, ranks: int, threads: int, preload: str) -> dict[str, float]:
    output = rig.launch(ranks, "env", f"LD_PRELOAD={preload}", "./call_cost", mode, threads=threads)
    if preload and '"function":"sendrecv"' not in output:
        raise SeatrialError(f"the profile library recorded no calls:\n{output}")
    lines = (line.partition(" ") for line in output.splitlines())
    return {name: float(value) for name, _, value in lines if name in CALLS}
