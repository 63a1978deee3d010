"""md beside LAMMPS, on every core. A round counts only if both end with the same energies, after as many new lists."""

import math
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from matches import md_as_lammps
from ratios import Row, Target, against_peer, alternate
from rig import Rig, reading_of, value_of
from seatrial.parsers.formats import lammps
from seatrial.util.errors import SeatrialError

ROUNDS = 3
TARGET = Target(least=0.9)
# Those in double precision, on the processor, that need no threads.
STYLES = ("lj/cut", "lj/cut/opt", "lj/cut/omp")
# A quarter of the check's atoms for each rank, and half its steps.
SHORT_ATOMS, SHORT_STEPS = 16_000, 50
# Rounding grows with the steps.
SAME = 1e-7


@dataclass(frozen=True)
class Run:
    rate: float
    outcome: dict[str, float]


def own_run(rig: Rig, arguments: dict[str, str]) -> Run:
    measurements = rig.kernel(rig.cores, "md", *(word for pair in arguments.items() for word in pair))
    return Run(
        value_of(measurements, "update_rate"), {name: float(note) for name, note in measurements[0].notes.items()}
    )


def lammps_run(rig: Rig, program: Path, style: str, arguments: dict[str, str]) -> Run:
    grid = [int(ranks) for ranks in arguments["--grid"].split(",")]
    script = md_as_lammps.script(float(arguments["--cutoff"]), int(arguments["--steps"]), style, grid)
    (rig.folder / "script").write_text(script)
    output = rig.launch(rig.cores, program, "-in", "script", "-log", "none")
    reading = reading_of(lammps.FORMAT, output)
    rate = (reading.size or 0) / value_of(reading.measurements, "time_per_step") / 1e6
    return Run(rate, md_as_lammps.outcome(output))


def require_same_problem(runs: list[Run], reference: Run) -> None:
    for run in runs:
        for name, value in reference.outcome.items():
            if not math.isclose(run.outcome[name], value, rel_tol=SAME):
                raise SeatrialError(
                    f"md and LAMMPS did not solve the same problem: {name} {run.outcome[name]}, {value}"
                )


def rows(rig: Rig, options: Namespace) -> Iterator[Row]:
    program = rig.peer(options.lammps, "install Debian's lammps, or name one with --lammps")
    installed = rig.launch(1, program, "-help").split()
    styles = [style for style in STYLES if style in installed]
    choice = " and ".join(styles)
    like_lammps = Rig.build(rig.folder, rig.toolchain.compiler, options.lammps_cflags)
    builds = {"md": rig, f"md built with {options.lammps_cflags}": like_lammps}
    experiment = rig.experiment("md") if options.md_in_full else rig.experiment("md", steps=SHORT_STEPS)
    for case in sorted(experiment.cases):
        words = rig.arguments(experiment, rig.cores, case, None if options.md_in_full else SHORT_ATOMS)
        arguments = dict(zip(words[::2], words[1::2], strict=True))
        cells = [int(count) for count in arguments["--cells"].split(",")]
        md_as_lammps.write_atoms(rig.folder, cells)
        sides: dict[str, Callable[[], Run]] = {name: partial(own_run, own, arguments) for name, own in builds.items()}
        sides |= {style: partial(lammps_run, rig, program, style, arguments) for style in styles}
        runs = alternate(sides, options.rounds or ROUNDS)
        reference = runs[styles[0]][0]
        require_same_problem([run for side in runs.values() for run in side], reference)

        rates = {side: [run.rate for run in rounds] for side, rounds in runs.items()}
        fastest = max(styles, key=lambda style: median(rates[style]))
        # The next case takes longer, and runs only this style.
        styles = [fastest]
        peer, theirs = f"LAMMPS {fastest}", rates[fastest]
        note = (
            f"{4 * math.prod(cells):,} atoms, {arguments['--steps']} steps and {reference.outcome['list_builds']:.0f} "
            f"new lists on both sides; the fastest style of {choice}. The next row has LAMMPS's compiler flags."
        )
        for name in builds:
            yield against_peer(
                f"{name}, {case}", "Matom-step/s", rates[name], peer, theirs, TARGET, note * (name == "md")
            )
