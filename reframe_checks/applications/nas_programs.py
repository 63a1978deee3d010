"""What the checks of the NAS Parallel Benchmarks and their multi-zone versions share."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple

from seatrial.check import Metric, OutputError, ParsedExperiment, Point, Reading, Series, Staging

CLASSES = "SWABCDEF"
METRICS = (
    Metric(name="rate", unit="Mop/s", better="higher", title="Total rate"),
    Metric(name="rate_per_core", unit="Mop/s", better="higher", title="Rate per core"),
    Metric.time("time", "Time"),
    Metric.time("phase_compute", "Computation", may_be_zero=True),
    Metric.time("phase_communication", "Communication", may_be_zero=True),
)
# The cores of a node from which a class runs long enough to time. One core would take days over D.
LEAST_NODE_CORES = {"A": 1, "B": 8, "C": 32}
SLOWEST_OPERATIONS_PER_CORE = 2e8
# Beyond this, memory and the network may keep more cores from helping.
SCALING_EXPONENT = 0.85


class Problem(NamedTuple):
    bytes: float
    """In all, with the margin that the ranks' buffers need."""
    operations: float
    """Floating-point operations, or as many as take the same time."""
    most_ranks: int


def cases_of(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(case for name in names for case in (name, *(f"{name}.{letter}" for letter in CLASSES)))


class NasPrograms(ParsedExperiment):
    """A case is a program and its class, such as `cg.C`. One without a class gets the class that suits the system."""

    scalings = ("strong",)

    problem_class: Literal["S", "W", "A", "B", "C", "D", "E", "F"] | None = None
    """Takes the place of every case's class."""

    @abstractmethod
    def problem(self, case: str) -> Problem: ...

    def resolved_case(self, case: str) -> str:
        name, _, letter = case.partition(".")
        return f"{name}.{self.problem_class or letter or self._suitable_class(name)}"

    def _suitable_class(self, name: str) -> str:
        """One for the whole system, so that a sweep from one node upwards solves one problem."""
        node = self.system.node
        letters = [letter for letter, cores in LEAST_NODE_CORES.items() if node.cores >= cores]
        room = (node.memory_gib or node.cores) * 2**30 / 2
        return max((letter for letter in letters if self.problem(f"{name}.{letter}").bytes <= room), default="S")

    def program(self, point: Point) -> str:
        """Up to version 3.3, the MPI programs are compiled for one number of ranks."""
        return f"{point.case}.{point.ranks}"

    def aliases(self, point: Point) -> list[str]:
        return [f"{point.case}.x"]

    def arguments(self, point: Point) -> list[str]:
        return []

    def staging(self, point: Point) -> Staging:
        return Staging(large_stack=True, variables={"OMP_STACKSIZE": "256M"} if point.threads > 1 else {})

    def launch_seconds(self, point: Point) -> float:
        cores: float = point.cores**SCALING_EXPONENT
        return 10 + self.problem(point.case).operations / SLOWEST_OPERATIONS_PER_CORE / cores

    def expected(self, point: Point) -> list[Series]:
        # The time is printed to 0.01 s, which a small class may not reach.
        return [Series(metric="rate"), Series(metric="rate_per_core")]

    def verify(self, point: Point, reading: Reading) -> None:
        if reading.case != point.case:
            raise OutputError(f"the program ran {reading.case}, not {point.case}")
        if point.threads > 1 and reading.threads is None:
            raise OutputError(f"the program did not run {point.threads} threads in each rank; build it with OpenMP")
