"""POP: an ocean model, bound by memory in its 3-D phase and by latency in its 2-D solver."""

import math
from pathlib import Path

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
    Series,
    Software,
    Staging,
    points_of,
)
from seatrial.parsers.formats.pop import FORMAT

from ..fortran_codes import THROUGHPUT_METRIC, phase, refuse_threads, require_problem, require_within
from .decks import ideal_deck, site_deck, site_inputs

SITE_CASE = "320x384x40"
STEPS, SMALLEST_EDGE = 200, 4
BYTES_PER_POINT = 1000
# The ideal ocean has no source of salt.
SALINITY = (34.70, 34.75)
# The mean kinetic energy, by case and steps. The first agrees with the sample log of POP 2.0.
KNOWN_ENERGIES = {("192x128x20-ideal", 20): 0.3920482396, ("48x32x20-ideal", 20): 1.604121885}
ENERGY_TOLERANCE = 1e-6


def _cuts(points: int) -> set[int]:
    """The numbers of blocks that a side can have. The last block may be shorter."""
    return {math.ceil(points / edge) for edge in range(SMALLEST_EDGE, points + 1)}


class Pop(ParsedExperiment):
    description = Description(
        benchmark="pop",
        title="Ocean (POP)",
        subject="applications",
        method=(
            "The Parallel Ocean Program advances a global ocean, either the site's one-degree case or an idealised "
            "one that needs no data. It must reach its last step with no error, a converged solver and a sound flow."
        ),
        metrics=(
            THROUGHPUT_METRIC,
            Metric.time("time", "Time of all steps"),
            phase("baroclinic", "Baroclinic (3-D) phase"),
            phase("barotropic", "Barotropic (2-D) solver"),
            phase("halo", "3-D halo updates"),
        ),
        plots=(Plot(metric="throughput", along="cores"),),
    )
    software = Software(
        package="pop",
        program="pop",
        is_set=True,
        obtain="build POP 2 for each grid and rank count, and name each program pop-GRID-RANKS",
    )
    format = FORMAT
    cases = (SITE_CASE, f"{SITE_CASE}-ideal", "192x128x20-ideal", "48x32x20-ideal")
    scalings = ("strong",)
    default_scaling = "strong"

    def default_cases(self) -> tuple[str, ...]:
        return self.cases[:2]

    def size(self, point: Point) -> int:
        """The number of steps."""
        return point.size or STEPS

    def grid(self, point: Point) -> list[int]:
        return list(map(int, point.case.removesuffix("-ideal").split("x")))

    def admit(self, point: Point) -> None:
        # A build with OpenMP does not say so, which leaves a thread count unverified.
        refuse_threads(point, "POP")
        columns, rows, levels = self.grid(point)
        if not any(point.ranks % count == 0 and point.ranks // count in _cuts(rows) for count in _cuts(columns)):
            raise CannotRun(f"no blocks of {SMALLEST_EDGE} or more points a side give each of {point.ranks} ranks one")
        self.require_memory(BYTES_PER_POINT * columns * rows * levels / point.nodes)

    def program(self, point: Point) -> str:
        return f"pop-{point.case.removesuffix('-ideal')}-{point.ranks}"

    def aliases(self, point: Point) -> tuple[str, ...]:
        return (self.program(point).rpartition("-")[0],)

    def arguments(self, point: Point) -> list[str]:
        return []

    def folder(self) -> Path:
        obtain = (
            "take the one-degree benchmark (x1 or gx1) from POP's authors: its pop_in, with the files that it names"
        )
        return self.data("pop", "pop_in", obtain=obtain)

    def staging(self, point: Point) -> Staging:
        return Staging(links=site_inputs(self.folder()) if point.case == SITE_CASE else {}, large_stack=True)

    def input_files(self, point: Point) -> dict[str, str]:
        run = (point.ranks, self.size(point))
        return {"pop_in": site_deck(self.folder() / "pop_in", *run) if point.case == SITE_CASE else ideal_deck(*run)}

    def step_count(self, point: Point, output: Output) -> int:
        return self.size(point)

    def launch_seconds(self, point: Point) -> float:
        return 60 + self.size(point) * (0.3 + 8e-6 * math.prod(self.grid(point)) / point.ranks)

    def expected(self, point: Point) -> list[Series]:
        """Version 2.0 does not time its halo updates."""
        return [series for series in super().expected(point) if series.metric != "phase_halo"]

    def verify(self, point: Point, reading: Reading) -> None:
        require_problem(reading, case=point.case, ranks=point.ranks, size=self.size(point))
        if known := KNOWN_ENERGIES.get((point.case, self.size(point))):
            require_within(reading, "kinetic_energy", known * (1 - ENERGY_TOLERANCE), known * (1 + ENERGY_TOLERANCE))
        # The upper limit is POP's own.
        require_within(reading, "kinetic_energy", math.ulp(0), 100)
        if point.case != SITE_CASE:
            require_within(reading, "salinity", *SALINITY)


@rfm.simple_test
class PopCheck(Check):
    point = points_of(Pop)
