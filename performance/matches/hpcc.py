"""Running HPC Challenge for one of its tests."""

import math
import re
from collections.abc import Callable
from pathlib import Path

from rig import Absent, Rig
from seatrial.plan.point import Point
from seatrial.util.errors import SeatrialError

OBTAIN = "install Debian's hpcc, or name one with --hpcc"
ARRAYS = 3


def output_of(rig: Rig, program: Path, ranks: int, order: int, *launcher_options: str) -> str:
    point = Point(benchmark="hpcc", toolchain="", ppn=ranks, size=order)
    for name, text in rig.experiment("hpcc").input_files(point).items():
        (rig.folder / name).write_text(text)
    output = rig.folder / "hpccoutf.txt"
    output.unlink(missing_ok=True)
    rig.launch(ranks, *launcher_options, program)
    return output.read_text()


def triad(rig: Rig, command: str, ranks: int, elements: int) -> Callable[[], float]:
    """Measures StarSTREAM's triad in GB/s, over all ranks. The elements are those of all ranks, to within 0.1%."""
    program = rig.peer(command, OBTAIN)
    order = math.isqrt(ARRAYS * elements) + 1
    per_rank = order**2 // ranks // ARRAYS
    preload = rig.preload("only_stream", ELEMENTS=per_rank)

    def measure() -> float:
        text = output_of(rig, program, ranks, order, *preload)
        section = text.partition("Begin of StarSTREAM")[2].partition("End of StarSTREAM")[0]
        if f"Array size = {per_rank}," not in section:
            raise Absent(f"this HPCC did not run STREAM on {per_rank} elements for each rank")
        rate = re.search(r"^Average Triad GB/s (\S+)$", section, flags=re.MULTILINE)
        if not rate or "Solution Validates" not in section:
            raise SeatrialError(f"HPCC's STREAM gave no valid result:\n{section}")
        return ranks * float(rate[1])

    return measure
