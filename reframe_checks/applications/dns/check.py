"""DNS: pseudo-spectral turbulence, whose 3-D FFTs transpose the whole grid between the ranks."""

from dataclasses import replace

import reframe as rfm
from pydantic import Field

from seatrial.check import (
    CannotRun,
    Check,
    Description,
    Metric,
    ParsedExperiment,
    Plot,
    Point,
    Reading,
    Series,
    Software,
    Staging,
    points_of,
)
from seatrial.parsers.formats.dns import FORMAT, seconds_by_rate

from ..fortran_codes import phase, refuse_threads, require_problem, require_within

BYTES_PER_POINT = 160
MOST_DIVERGENCE = 1e-6


class Dns(ParsedExperiment):
    description = Description(
        benchmark="dns",
        title="Turbulence (DNS)",
        subject="applications",
        method=(
            "The Sandia/LANL DNS code advances forced isotropic turbulence in a periodic cube by a pseudo-spectral "
            "method, and the slowest rank's time counts. The flow must keep its energy and stay free of divergence."
        ),
        metrics=(
            Metric.time("time_per_step", "Time per step"),
            Metric(name="flop_rate", unit="Gflop/s", better="higher", title="Rate, by the code's estimate"),
            phase("transpose", "Transposes"),
            phase("fft", "Forward FFTs"),
            phase("inverse_fft", "Inverse FFTs"),
        ),
        plots=(Plot(metric="time_per_step", along="cores"),),
    )
    software = Software(
        package="dns",
        program="dns",
        is_set=True,
        obtain="build github.com/mt5555/dns for each grid and rank count, and name each program dns-EDGE-RANKS",
    )
    format = FORMAT
    # The initial state does not fit a smaller grid.
    cases = ("64", "128", "256", "512", "1024", "2048", "4096")
    scalings = ("strong",)
    default_scaling = "strong"

    steps: int = Field(50, ge=2)

    def default_cases(self) -> tuple[str, ...]:
        return "128", "512"

    def admit(self, point: Point) -> None:
        refuse_threads(point, "DNS")
        edge = int(point.case)
        # Two dimensions are divided, and a rank's share of each must be even.
        if (pencils := (edge // 2) ** 2) % point.ranks:
            raise CannotRun(f"DNS on {edge}³ needs a power of two of ranks up to {pencils}, not {point.ranks}")
        self.require_memory(BYTES_PER_POINT * edge**3 / point.nodes)

    def program(self, point: Point) -> str:
        return f"dns-{point.case}-{point.ranks}"

    def arguments(self, point: Point) -> list[str]:
        return ["-i", "dns.inp"]

    def staging(self, point: Point) -> Staging:
        return Staging(large_stack=True)

    def input_files(self, point: Point) -> dict[str, str]:
        """DNS reads the lines by position. A negative time is a number of steps."""
        # This keeps the smallest eddies as well resolved on every grid.
        viscosity = 0.004 * (32 / int(point.case)) ** (4 / 3)
        sections: dict[str, list[object]] = {
            "versions of this file and of the output's header": [8, 1],
            "equations, initial state and its subtype": ["ns_uvw", "iso12e", 0],
            "forcing and its parameters": ["iso12", "0 0"],
            "ordinary, hyper- and hypoviscosity": ["value", f"{viscosity:.6g}", "none", 0, "none", 0],
            "rotation, height, buoyancy, alpha model, Smagorinsky model": [0, 1, 0, 0, 0],
            "passive scalars, structure functions, distributions": [0, 0, 0],
            "method and boundaries": ["fft-sphere", *["periodic"] * 3],
            "length of the run, two CFL numbers, shortest and longest step": [-self.steps, 1.2, 0.2, 1e-8, 0.1],
            "restarts, scalars, spectra, screen, snapshots": [0, 0, -self.steps, -self.steps, 0],
            "vorticity, further output times": [0, 0],
        }
        return {"dns.inp": "".join(f"{value}\n" for values in sections.values() for value in values)}

    def launch_seconds(self, point: Point) -> float:
        # Making the initial state costs about as much as ten steps.
        return (self.steps + 10) * (0.2 + 1e-5 * int(point.case) ** 3 / point.ranks)

    def expected(self, point: Point) -> list[Series]:
        return [Series(metric=name) for name in ("time_per_step", "flop_rate", "phase_transpose")]

    def read(self, text: str) -> Reading:
        reading = super().read(text)
        time, *others = reading.measurements
        precise = time.model_copy(update={"value": float(f"{seconds_by_rate(reading) or time.value:.4g}")})
        return replace(reading, measurements=[precise, *others])

    def verify(self, point: Point, reading: Reading) -> None:
        require_problem(reading, case=point.case, ranks=point.ranks, steps=self.steps)
        require_within(reading, "divergence", 0, MOST_DIVERGENCE)
        # The forcing holds the two lowest shells at 1 together, and the others have less.
        require_within(reading, "kinetic_energy", 0.9, 3)


@rfm.simple_test
class DnsCheck(Check):
    point = points_of(Dns)
