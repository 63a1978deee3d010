"""MILC's su3_rmd: lattice QCD with staggered quarks."""

import math

import reframe as rfm

from seatrial.check import (
    CannotRun,
    Check,
    Description,
    Metric,
    OutputError,
    ParsedExperiment,
    Plot,
    Point,
    Reading,
    Series,
    Software,
    points_of,
)
from seatrial.parsers.formats.milc import FORMAT

from ..growing_box import grown, prime_factors

# The quarks' action reaches three sites, and even and odd sites must pair up.
SMALLEST_BLOCK = (4, 4, 4, 4)
LEAST_SITES = math.prod(SMALLEST_BLOCK)
DEFAULT_SITES = {"weak": 8**4, "strong": 16**4}
LARGEST_PRIME = 53
BYTES_PER_SITE, BYTES_PER_RANK = 12_000, 30e6
SLOWEST_SECONDS_PER_SITE = 1e-2
TRAJECTORIES, STEPS = 2, 3
# What this input leads to, on any lattice. The margin for the random momenta shrinks with the root of the sites.
PLAQUETTE, PLAQUETTE_TOLERANCE, PLAQUETTE_SCATTER = 2.643, 0.01, 0.7
PHASES = {
    "phase_cg": "Conjugate gradients",
    "phase_fermion_force": "Fermion force",
    "phase_gauge_force": "Gauge force",
    "phase_links": "Fat and long links",
}
# In the order that the program reads them.
_PARAMETERS = {
    "iseed": 1729,
    "warms": 0,
    "trajecs": TRAJECTORIES,
    "traj_between_meas": TRAJECTORIES,
    "beta": 6.8,
    "mass1": 0.1,
    "mass2": 0.3,
    "u0": 0.87,
    "microcanonical_time_step": 0.04,
    "steps_per_trajectory": STEPS,
    "max_cg_iterations": 1000,
    "max_cg_restarts": 5,
    "error_per_site": 1e-4,
    "error_for_propagator": 1e-4,
    "npbp_reps": 1,
    "prec_pbp": 2,
}


class Milc(ParsedExperiment):
    description = Description(
        benchmark="milc",
        title="Lattice QCD (MILC)",
        subject="applications",
        method=(
            f"su3_rmd evolves a four-dimensional lattice from an ordered start for {TRAJECTORIES * STEPS} steps, and "
            "measures it once. Under weak scaling the lattice doubles in one dimension at a time. Every solve must "
            "converge, and the plaquette must reach its known value. Phases are those of rank 0, per step."
        ),
        metrics=(
            Metric.time("time_per_step", "Time per step"),
            Metric.time("time", "Time of all steps"),
            Metric(name="cg_rate_per_rank", unit="Mflop/s", better="higher", title="Solver's rate per rank"),
            Metric(name="flop_rate", unit="Gflop/s", better="higher", title="Rate of the timed phases"),
            Metric(name="cg_iterations", unit="count", better="neither", title="Solver's iterations per step"),
            *(Metric.time(name, title) for name, title in PHASES.items()),
        ),
        plots=(
            Plot(metric="time_per_step", along="cores"),
            Plot(metric="cg_rate_per_rank", along="cores"),
        ),
    )
    software = Software(
        package="milc",
        program="su3_rmd",
        obtain="build su3_rmd with MPP=true in the folder ks_imp_dyn of github.com/milc-qcd/milc_qcd",
    )
    format = FORMAT
    cases = ("su3_rmd",)
    scalings = ("weak", "strong")
    default_scaling = "weak"

    def size(self, point: Point) -> int:
        """Sites, as a power of two: per rank if weak."""
        sites = point.size or DEFAULT_SITES[point.scaling or "weak"]
        return max(1 << (sites.bit_length() - 1), LEAST_SITES)

    def _lattice(self, point: Point) -> list[int]:
        block = grown(SMALLEST_BLOCK, self.size(point) // LEAST_SITES)
        return grown(block, point.ranks) if point.scaling == "weak" else block

    def admit(self, point: Point) -> None:
        if point.threads > 1:
            raise CannotRun("su3_rmd does not say how many threads it ran, so it gets one per rank")
        sites, prime = math.prod(self._lattice(point)), max(prime_factors(point.ranks), default=1)
        if prime > LARGEST_PRIME:
            raise CannotRun(f"MILC divides a lattice by primes up to {LARGEST_PRIME}, and the ranks need {prime}")
        if sites % (LEAST_SITES * point.ranks):
            raise CannotRun(f"{point.ranks} ranks cannot share {sites:,} sites evenly, with 4⁴ or more each")
        if sites >= 2**31:
            raise CannotRun(f"{sites:,} sites overflow the 32-bit counts in MILC; choose a smaller size")
        self.require_memory(BYTES_PER_SITE * sites / point.nodes + BYTES_PER_RANK * point.ppn)

    def arguments(self, point: Point) -> list[str]:
        return ["su3_rmd.in"]

    def input_files(self, point: Point) -> dict[str, str]:
        lattice = dict(zip(("nx", "ny", "nz", "nt"), self._lattice(point), strict=True))
        values = {"prompt": 0, "nflavors1": 2, "nflavors2": 1, **lattice, **_PARAMETERS}
        return {"su3_rmd.in": "".join(f"{name} {value}\n" for name, value in values.items()) + "fresh\nforget\n"}

    def launch_seconds(self, point: Point) -> float:
        return 30 + SLOWEST_SECONDS_PER_SITE * math.prod(self._lattice(point)) / point.ranks

    def expected(self, point: Point) -> list[Series]:
        # The rest needs the timers, which a build may lack.
        return [Series(metric="time_per_step"), Series(metric="time")]

    def verify(self, point: Point, reading: Reading) -> None:
        lattice = self._lattice(point)
        ran = reading.case, reading.notes.get("lattice"), reading.notes.get("steps")
        asked = point.case, "x".join(map(str, lattice)), str(TRAJECTORIES * STEPS)
        if ran != asked:
            raise OutputError("the program ran {} on {} for {} steps, not {} on {} for {}".format(*ran, *asked))
        if "plaquettes" not in reading.notes:
            raise OutputError("the program printed no plaquette")
        plaquette = sum(map(float, reading.notes["plaquettes"].split())) / 2
        margin = PLAQUETTE_TOLERANCE + PLAQUETTE_SCATTER / math.sqrt(math.prod(lattice))
        if abs(plaquette - PLAQUETTE) > margin:
            raise OutputError(f"the plaquette is {plaquette:.4f}, not {PLAQUETTE} ± {margin:.3f}")


@rfm.simple_test
class MilcCheck(Check):
    point = points_of(Milc)
