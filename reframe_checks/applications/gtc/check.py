"""GTC: particle-in-cell turbulence in a torus, with the same work on each rank at every scale."""

import math

import reframe as rfm

from seatrial.check import (
    CannotRun,
    Check,
    Description,
    Metric,
    Output,
    ParsedExperiment,
    Plot,
    Point,
    Reading,
    Software,
    Staging,
    points_of,
)
from seatrial.parsers.formats.gtc import FORMAT

from ..fortran_codes import Value, namelist, phase, require_problem, require_threads, require_within

PARTICLES_PER_CELL, STEPS, MOST_PLANES = 100, 100, 64
# The study's device, and the smallest that has an inside between its boundary layers.
SURFACES, POLOIDAL_POINTS, MAJOR_RADIUS_CM = 90, 640, 93.4
FEWEST_SURFACES = 10
# In double precision, with the buffers that move particles between ranks.
BYTES_PER_PARTICLE = 300


class Gtc(ParsedExperiment):
    description = Description(
        benchmark="gtc",
        title="Fusion plasma by particles (GTC)",
        subject="applications",
        method=(
            "GTC pushes 100 particles per cell and rank for 100 steps. The toroidal planes grow with the ranks up to "
            "64, and then the particles per cell do. The problem that ran must be the one asked for, and its field "
            "must stay finite."
        ),
        metrics=(
            Metric.time("time", "Time of the main loop"),
            phase("pusher", "Pushing particles"),
            phase("shift", "Moving particles between ranks"),
            phase("charge", "Depositing charge"),
            phase("poisson", "Poisson solver"),
            phase("smooth", "Smoothing"),
            phase("field", "Electric field"),
        ),
        plots=(Plot(metric="time", along="cores"),),
    )
    software = Software(package="gtc", program="gtc", obtain="build GTC version 1, from the University of California")
    format = FORMAT
    cases = (f"{PARTICLES_PER_CELL}ppc",)
    scalings = ("weak",)
    default_scaling = "weak"

    def size(self, point: Point) -> int:
        """The number of flux surfaces, which GTC would round down to an even one."""
        return max(FEWEST_SURFACES, (point.size or SURFACES) // 2 * 2)

    def problem(self, point: Point) -> dict[str, int]:
        planes = max(count for count in range(1, MOST_PLANES + 1) if point.ranks % count == 0)
        parts, surfaces = point.ranks // planes, self.size(point)
        return {
            "mstep": STEPS,
            "mpsi": surfaces,
            # The FFTs are fast for a multiple of a power of two.
            "mthetamax": MOST_PLANES * max(1, round(surfaces * POLOIDAL_POINTS / SURFACES / MOST_PLANES)),
            "mzetamax": planes,
            "npartdom": parts,
            "micell": PARTICLES_PER_CELL * parts,
        }

    def particles_per_rank(self, point: Point) -> int:
        """At most. `mthetamax` counts the points of the middle surface or of the outermost, by version."""
        problem = self.problem(point)
        return PARTICLES_PER_CELL * (problem["mpsi"] + 1) * (problem["mthetamax"] + 1)

    def admit(self, point: Point) -> None:
        problem, particles = self.problem(point), self.particles_per_rank(point)
        if point.ranks == 1:
            raise CannotRun("GTC needs 2 ranks; on one, its sorting of particles never ends")
        if point.ranks > MOST_PLANES and problem["mzetamax"] < MOST_PLANES // 2:
            raise CannotRun(f"{point.ranks} ranks cannot be shared evenly among {MOST_PLANES // 2} to 64 planes")
        if particles * problem["npartdom"] >= 2**31:
            raise CannotRun(f"on {point.ranks} ranks, a plane's particles overflow GTC's 32-bit count")
        self.require_memory(point.ppn * particles * BYTES_PER_PARTICLE)

    def arguments(self, point: Point) -> list[str]:
        return []

    def staging(self, point: Point) -> Staging:
        return Staging(large_stack=True)

    def input_files(self, point: Point) -> dict[str, str]:
        problem = self.problem(point)
        others: dict[str, Value] = {
            "mecell": problem["micell"],
            # The device grows with the grid, so that a cell stays as wide as an ion's orbit.
            "r0": round(MAJOR_RADIUS_CM * problem["mpsi"] / SURFACES, 3),
            "irun": 0,
            "nhybrid": 0,
            "nonlinear": 1.0,
            "tstep": 0.2,
            "ndiag": 20,
            "msnap": 1,
            "stdout": 6,
        }
        return {"gtc.input": namelist({"input_parameters": {**problem, **others}})}

    def step_count(self, point: Point, output: Output) -> int:
        return STEPS

    def launch_seconds(self, point: Point) -> float:
        return 30 + 6e-6 * STEPS * self.particles_per_rank(point)

    def verify(self, point: Point, reading: Reading) -> None:
        require_problem(reading, ranks=point.ranks, **self.problem(point), last_step=STEPS)
        require_threads(point, reading)
        cells = int(reading.notes.get("mgrid", 0)) - self.size(point)
        require_problem(reading, mi=PARTICLES_PER_CELL * cells)
        require_within(reading, "field", math.ulp(0), 1)


@rfm.simple_test
class GtcCheck(Check):
    point = points_of(Gtc)
