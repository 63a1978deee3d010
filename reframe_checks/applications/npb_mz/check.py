"""The multi-zone NAS Parallel Benchmarks: MPI between the zones, and OpenMP within them."""

import math

import reframe as rfm

from seatrial.check import CannotRun, Check, Description, Plot, Point, Software, Staging, points_of
from seatrial.parsers.formats.npb_mz import FORMAT

from ..nas_programs import CLASSES, METRICS, NasPrograms, Problem, cases_of

# By class, from S to F.
GRIDS = (
    (24, 24, 6),
    (64, 64, 8),
    (128, 128, 16),
    (304, 208, 17),
    (480, 320, 28),
    (1632, 1216, 34),
    (4224, 3456, 92),
    (12032, 8960, 250),
)
ZONES = (4, 16, 16, 64, 256, 1024, 4096, 16384)
BYTES_PER_POINT = 220
OPERATIONS_PER_POINT = {"bt-mz": 8e5, "sp-mz": 4.2e5}
# BT-MZ's largest zone is about this many times the mean, and one rank has to do all of it.
LARGEST_ZONE = {"bt-mz": 4, "sp-mz": 1}


class NpbMz(NasPrograms):
    description = Description(
        benchmark="npb-mz",
        title="NAS multi-zone benchmarks",
        subject="applications",
        method=(
            "NASA's model flow solvers on many zones, of uneven size in BT-MZ and of one size in SP-MZ. The ranks "
            "share out the zones, and threads work within each. Both check their answer against the published one."
        ),
        metrics=METRICS,
        plots=(Plot(metric="rate", along="cores"),),
    )
    software = Software(
        package="npb-mz",
        program="npb-mz",
        is_set=True,
        obtain="build this program and class in the MZ-MPI folder of NASA's NPB-MZ, with OpenMP",
    )
    format = FORMAT
    cases = cases_of(OPERATIONS_PER_POINT)

    def default_cases(self) -> tuple[str, ...]:
        return tuple(OPERATIONS_PER_POINT)

    def problem(self, case: str) -> Problem:
        at = CLASSES.index(case[-1])
        points = math.prod(GRIDS[at])
        return Problem(BYTES_PER_POINT * points, OPERATIONS_PER_POINT[case[:-2]] * points, ZONES[at])

    def _imbalance(self, point: Point) -> float:
        zones = self.problem(point.case).most_ranks
        return max(math.ceil(zones / point.ranks), LARGEST_ZONE[point.case[:-2]]) * point.ranks / zones

    def admit(self, point: Point) -> None:
        problem = self.problem(point.case)
        if point.ranks > problem.most_ranks:
            raise CannotRun(f"{point.case} has {problem.most_ranks} zones, and a rank needs one; use threads instead")
        self.require_memory(problem.bytes / point.nodes)

    def launch_seconds(self, point: Point) -> float:
        return super().launch_seconds(point) * self._imbalance(point)

    def staging(self, point: Point) -> Staging:
        staging = super().staging(point)
        # Otherwise the program moves threads to the busiest ranks, which have no cores for them.
        return staging.model_copy(update={"variables": staging.variables | {"NPB_MZ_BLOAD": "-1"}})


@rfm.simple_test
class NpbMzCheck(Check):
    point = points_of(NpbMz)
