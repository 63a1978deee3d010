"""GYRO: gyrokinetic turbulence on a five-dimensional grid, transposed between the ranks in every step."""

import re
from dataclasses import dataclass, replace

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
    Series,
    Software,
    Staging,
    points_of,
)
from seatrial.parsers.formats.gyro import FORMAT

from ..fortran_codes import phase, require_problem, require_threads, require_within

MODES, STEPS_PER_INTERVAL = 16, 10
ENERGIES, PITCH_ANGLES, ORBIT_POINTS = 8, 8, 20
BYTES_PER_POINT = 2000
CHECKSUM_TOLERANCE = 1e-3
PHASES = {
    "field_interp_a": "Field interpolation",
    "field_interp_b": "Gyroaverage of the field",
    "velocity_sum": "Sums over velocity",
    "field_explicit": "Explicit field solver",
    "field_implicit": "Implicit field solver",
    "gyroave_h": "Gyroaverage of the distribution",
    "implicit_he": "Implicit electron step",
    "rhs_total": "Right-hand side",
    "coll_step": "Collisions",
    "coll_comm": "Transposes for collisions",
    "nonlinear_step": "Nonlinear term",
    "nonlinear_comm": "Transposes for the nonlinear term",
    "diagnos_allstep": "Diagnostics",
    "diagnos_datastep": "Output",
}
# What `gyro -e` does before it starts the ranks. The program is GACODE/gyro/src/gyro.
INPUT_STEP = """\
gyro=$(dirname "$(readlink -f "$SEATRIAL_PROGRAM")")/..
if [[ $(head -c 2 "$SEATRIAL_PROGRAM") == '#!' || ! -f $gyro/bin/gyro_parse.py ]]; then
    echo "error: packages.gyro.path must name the binary gyro/src/gyro in GACODE's tree, not $SEATRIAL_PROGRAM"; false
else
    PYTHONPATH=$gyro/../f2py/pygacode:$gyro/../shared/bin python3 -B "$gyro/bin/gyro_parse.py"
fi"""


@dataclass(frozen=True)
class Plasma:
    radial_points: int
    """With 16 modes."""
    species: int
    time_step: float
    parameters: dict[str, float]
    checksums: dict[int, float]
    """After the first interval, by the number of modes."""


PLASMAS = {
    # The General Atomics standard case: kinetic electrons, with collisions.
    "B1-std": Plasma(
        140,
        2,
        0.01,
        {"SAFETY_FACTOR": 2, "SHEAR": 1, "ASPECT_RATIO": 3, "DLNTDR": 3, "DLNNDR": 1}
        | {"ELECTRON_METHOD": 2, "INTEGRATOR_METHOD": 2, "NU_EI": 0.1},
        {2: 2.769470e-2},
    ),
    # The Cyclone base case: adiabatic electrons.
    "B2-cy": Plasma(
        128,
        1,
        0.05,
        {"SAFETY_FACTOR": 1.4, "SHEAR": 0.8, "ASPECT_RATIO": 2.78, "DLNTDR": 2.48, "DLNNDR": 0.8}
        | {"ELECTRON_METHOD": 1},
        {2: 1.868842e-4, 16: 2.000724e-4},
    ),
}


class Gyro(ParsedExperiment):
    description = Description(
        benchmark="gyro",
        title="Fusion plasma on a grid (GYRO)",
        subject="applications",
        method=(
            "GYRO advances electrostatic turbulence in a flux tube, with kinetic electrons (B1-std) or adiabatic ones "
            "(B2-cy). Each interval of ten steps after the first is a repeat. The run must end cleanly, and its "
            "checksums are verified."
        ),
        metrics=(
            Metric.time("time", "Time for ten steps", has_intervals=True),
            *(phase(name, title, has_intervals=True) for name, title in PHASES.items()),
        ),
        plots=(Plot(metric="time", along="cores"),),
    )
    software = Software(
        package="gyro", program="gyro", obtain="build github.com/gafusion/gacode, whose gyro/src/gyro is the program"
    )
    format = FORMAT
    cases = tuple(PLASMAS)
    scalings = ("strong",)
    default_scaling = "strong"

    intervals: int = Field(10, ge=2)
    compare_checksum: bool = True
    """Turn it off for a version of GYRO whose numerical method differs."""

    def size(self, point: Point) -> int:
        """The number of toroidal modes."""
        return max(2, point.size or MODES)

    def radial_points(self, point: Point) -> int:
        return 2 * round(PLASMAS[point.case].radial_points * self.size(point) / MODES / 2)

    def grid_points(self, point: Point) -> int:
        per_radius = PLASMAS[point.case].species * ENERGIES * PITCH_ANGLES * ORBIT_POINTS
        return self.size(point) * self.radial_points(point) * per_radius

    def admit(self, point: Point) -> None:
        modes = self.size(point)
        if point.ranks % modes:
            raise CannotRun(f"GYRO needs a multiple of its {modes} toroidal modes as ranks, not {point.ranks}")
        # A mode's ranks share its velocities in equal parts, rounded up.
        sharing, velocities = point.ranks // modes, ENERGIES * PITCH_ANGLES
        if sharing > velocities:
            raise CannotRun(f"GYRO would leave ranks idle beyond {modes * velocities}")
        self.require_memory(BYTES_PER_POINT * self.grid_points(point) / point.nodes)

    def arguments(self, point: Point) -> list[str]:
        return []

    def staging(self, point: Point) -> Staging:
        outputs = ("out.gyro.run", "out.gyro.prec", "out.gyro.timing")
        return Staging(preparation=(INPUT_STEP,), outputs=outputs, large_stack=True)

    def input_files(self, point: Point) -> dict[str, str]:
        plasma, modes = PLASMAS[point.case], self.size(point)
        parameters = plasma.parameters | {
            "TOROIDAL_GRID": modes,
            "TOROIDAL_MIN": 0,
            # Fewer modes make a smaller box with the same spacing of its grid.
            "TOROIDAL_SEP": max(1, round(96 / modes)),
            "BOX_MULTIPLIER": 6,
            "RADIAL_GRID": self.radial_points(point),
            "RADIAL_GYRO_BAND": 7,
            "ENERGY_GRID": ENERGIES,
            "PASS_GRID": PITCH_ANGLES // 2,
            "TRAP_GRID": PITCH_ANGLES // 2,
            "ORBIT_GRID": ORBIT_POINTS // 4 + 1,
            "NONLINEAR_FLAG": 1,
            "PLOT_U_FLAG": 0,
            "TIME_STEP": plasma.time_step,
            "TIME_SKIP": STEPS_PER_INTERVAL,
            "TIME_MAX": plasma.time_step * STEPS_PER_INTERVAL * self.intervals,
            "RESTART_DATA_SKIP": self.intervals + 1,
        }
        deck = "".join(f"{name}={value:g}\n" for name, value in parameters.items())
        return {"input.gyro": deck, "restart.dat": "0\n"}

    def step_count(self, point: Point, output: Output) -> int:
        return self.intervals * STEPS_PER_INTERVAL

    def stepping_seconds(self, output: Output, steps: int | None) -> float | None:
        return self.intervals * (output.median_of("time", "s") or 0)

    def launch_seconds(self, point: Point) -> float:
        step = 0.1 + 3e-5 * self.grid_points(point) / point.ranks
        return 120 + self.intervals * STEPS_PER_INTERVAL * step

    def expected(self, point: Point) -> list[Series]:
        return [Series(metric="time"), Series(metric="phase_nonlinear_step")]

    def read(self, text: str) -> Reading:
        reading = super().read(text)
        # out.gyro.prec lies between the log and the timing table.
        checksums = re.findall(r"\n *(\S+) *(?=\n)", text.rpartition("STATUS:")[2])
        starts = [index for index, found in enumerate(reading.measurements) if found.metric == "time"]
        if not len(checksums) == len(starts) == self.intervals:
            counts = f"{len(starts)} intervals and {len(checksums)} checksums"
            raise OutputError(f"the output has {counts}, not {self.intervals} of each")
        notes = reading.notes | {"first_checksum": checksums[0], "last_checksum": checksums[-1]}
        # GYRO writes a row before it has timed that step, so the first row is a step short.
        return replace(reading, measurements=reading.measurements[starts[1] :], notes=notes)

    def verify(self, point: Point, reading: Reading) -> None:
        plasma, modes = PLASMAS[point.case], self.size(point)
        grid = {"n_x": self.radial_points(point), "n_stack": ORBIT_POINTS, "n_kinetic": plasma.species}
        require_problem(reading, ranks=point.ranks, size=modes, **grid, ending="clean exit")
        require_threads(point, reading)
        require_within(reading, "last_checksum", 1e-100, 1e6)
        if self.compare_checksum and (known := plasma.checksums.get(modes)):
            margin = CHECKSUM_TOLERANCE * known
            require_within(reading, "first_checksum", known - margin, known + margin)


@rfm.simple_test
class GyroCheck(Check):
    point = points_of(Gyro)
