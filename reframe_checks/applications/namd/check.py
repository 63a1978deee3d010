"""NAMD on its two standard molecules."""

from typing import Annotated

import reframe as rfm
from pydantic import Field

from seatrial.check import (
    CannotRun,
    Check,
    Description,
    Metric,
    Output,
    OutputError,
    ParsedExperiment,
    Plot,
    Point,
    Reading,
    Software,
    Staging,
    points_of,
)
from seatrial.parsers.cleaning import clean
from seatrial.parsers.formats.namd import ATOMS, FORMAT, total_energies

INPUT_SUFFIXES = (".psf", ".pdb", ".xplor", ".inp", ".prm", ".str")
LEAST_ATOMS_PER_CORE = 10
# Each rank holds the whole molecule's structure.
BYTES_PER_RANK, BYTES_PER_ATOM_AND_RANK, BYTES_PER_ATOM = 200e6, 700, 4000
SLOWEST_SECONDS_PER_ATOM_STEP, SLOWEST_SCALED_STEP_SECONDS = 3e-5, 0.1
ENERGY_INTERVAL = 100
MOST_DRIFT = 0.05


class Namd(ParsedExperiment):
    description = Description(
        benchmark="namd",
        title="Molecular dynamics (NAMD)",
        subject="applications",
        method=(
            "ApoA1 (92,224 atoms) and the STMV virus (1,066,628), with the settings that come with their data. "
            "Each interval that NAMD times after balancing its load is a repeat. "
            "The number of atoms and a steady total energy are verified."
        ),
        metrics=(
            Metric.time("time_per_step", "Time per step", has_intervals=True),
            Metric(name="simulation_rate", unit="ns/day", better="higher", title="Simulated time", has_intervals=True),
            Metric.time("wall_time", "Time with start-up"),
        ),
        plots=(Plot(metric="time_per_step", along="cores"),),
    )
    software = Software(
        package="namd",
        program="namd3",
        aliases=("namd2",),
        obtain="accept NAMD's licence at www.ks.uiuc.edu, and build it for the toolchain's MPI, by hand or with Spack",
    )
    format = FORMAT
    cases = ("apoa1", "stmv")
    scalings = ("strong",)

    steps: Annotated[int, Field(ge=400, multiple_of=ENERGY_INTERVAL)] = 1000
    """NAMD balances its load for 300 steps, and then times up to six intervals of 100."""

    def size(self, point: Point) -> int:
        if point.size not in (None, ATOMS[point.case]):
            raise CannotRun(f"{point.case} has {ATOMS[point.case]:,} atoms, and takes no other size")
        return ATOMS[point.case]

    def admit(self, point: Point) -> None:
        atoms = ATOMS[point.case]
        if atoms < LEAST_ATOMS_PER_CORE * point.cores:
            raise CannotRun(f"{atoms:,} atoms leave a core fewer than {LEAST_ATOMS_PER_CORE}")
        each_rank = BYTES_PER_RANK + BYTES_PER_ATOM_AND_RANK * atoms
        self.require_memory(point.ppn * each_rank + BYTES_PER_ATOM * atoms / point.nodes)

    def staging(self, point: Point) -> Staging:
        case = point.case
        obtain = f"unpack {case}.tar.gz from the utilities on NAMD's site, www.ks.uiuc.edu/Research/namd"
        folder = self.data(case, f"{case}.namd", f"{case}.psf", f"{case}.pdb", obtain=obtain).absolute()
        links = {path.name: path for path in sorted(folder.iterdir()) if path.suffix in INPUT_SUFFIXES}
        # NAMD refuses a setting that is given twice.
        ours = "|".join(self._settings())
        return Staging(
            links=links | {"site.namd": folder / f"{case}.namd"},
            preparation=(f"grep -Eiv '^[[:space:]]*({ours})[[:space:]=]' site.namd > molecule.namd",),
        )

    def _settings(self) -> dict[str, object]:
        return {"numsteps": self.steps, "outputEnergies": ENERGY_INTERVAL, "outputName": "final"}

    def input_files(self, point: Point) -> dict[str, str]:
        lines = [f"{name} {value}\n" for name, value in self._settings().items()]
        return {"run.namd": "".join([*lines, "source molecule.namd\n"])}

    def arguments(self, point: Point) -> list[str]:
        # In an SMP build, one of a rank's threads serves the network.
        return [*(["+ppn", str(point.threads - 1)] if point.threads > 1 else []), "run.namd"]

    def step_count(self, point: Point, output: Output) -> int:
        return self.steps

    def launch_seconds(self, point: Point) -> float:
        atoms, workers = ATOMS[point.case], point.ranks * max(point.threads - 1, 1)
        step = SLOWEST_SECONDS_PER_ATOM_STEP * atoms / workers + SLOWEST_SCALED_STEP_SECONDS
        return 60 + atoms / 5000 + self.steps * step

    def verify(self, point: Point, reading: Reading) -> None:
        if reading.size != ATOMS[point.case]:
            raise OutputError(f"the molecule has {reading.size} atoms, and {point.case} has {ATOMS[point.case]}")
        if reading.threads != point.threads:
            raise OutputError(
                f"wrong number of threads: the program had {reading.threads}, not {point.threads}; "
                "an SMP build needs at least 2 per rank, and any other build 1"
            )

    def parse(self, text: str, point: Point) -> Output:
        output, energies = super().parse(text, point), total_energies(clean(text))
        if len(energies) != (expected := self.steps // ENERGY_INTERVAL + 1):
            raise OutputError(f"the output has the energy of {len(energies)} steps, not of {expected}")
        if not abs(energies[-1] - energies[0]) <= MOST_DRIFT * abs(energies[0]):
            raise OutputError(f"the total energy went from {energies[0]:.0f} to {energies[-1]:.0f} kcal/mol")
        return output


@rfm.simple_test
class NamdCheck(Check):
    point = points_of(Namd)
