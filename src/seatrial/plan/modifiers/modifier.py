"""How a modifier can change the plan, the launch and the results of any experiment's point."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import ClassVar

from seatrial.parsers.measurement import Output
from seatrial.plan.experiment import Experiment
from seatrial.plan.point import PlannedPoint, Point
from seatrial.project import Project
from seatrial.system.axes import AXES
from seatrial.system.reframe_keys import ReframeTests
from seatrial.system.suite import Entry, Suite, Variant
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError


class Modifier(ABC):
    """Subclass this, override what applies, and add an instance to MODIFIERS."""

    title: ClassVar[str]
    library: ClassVar[str] = ""
    """Preloaded into each rank, to take over its MPI calls."""
    default_repeats: ClassVar[int | None] = None
    outputs: ClassVar[tuple[str, ...]] = ()
    """Files that each launch leaves in the job's folder. They are added to its standard output."""
    rank_lines: ClassVar[tuple[str, ...]] = ()
    """Each rank runs these before the program."""

    @abstractmethod
    def applies(self, point: Point, variant: Variant) -> bool: ...

    def variant(self, project: Project | None, system: System, point: Point, variant: Variant) -> Variant:
        """The variant as it runs. May raise CannotRun."""
        return variant

    def planned(self, planned: PlannedPoint, entry: Entry) -> PlannedPoint:
        """With what it takes from the suite's entry."""
        return planned

    def merged(self, planned: PlannedPoint, again: PlannedPoint) -> PlannedPoint:
        """Where two entries give the same point, and need not both state what it takes from them."""
        return planned

    def conflict(self, planned: PlannedPoint, points: Mapping[str, PlannedPoint]) -> str:
        """Why the suite cannot hold it beside the other points, which are given by id."""
        return ""

    def variables(self, system: System, point: Point) -> Mapping[str, str]:
        return {}

    def program_output(self, stdout: str) -> str:
        """Without what the modifier has added."""
        return stdout

    def results(
        self, experiment: Experiment, planned: PlannedPoint, output: Output, stdout: str, stderr: str
    ) -> Output:
        """What is stored of a launch whose own `output` is valid. May raise OutputError."""
        return output

    def check_absent(self, stdout: str) -> None:
        """Raises OutputError if it shows in a launch to which it does not apply."""
        return


class AxisModifier(Modifier):
    """One that a point has as an axis of the kind `modifier`. Such a point gives no timings of the machine."""

    axis: ClassVar[str]

    def applies(self, point: Point, variant: Variant) -> bool:
        return self.axis in point.modifiers

    @property
    def key(self) -> str:
        """In a suite, in site/run.yaml and as an option."""
        return AXES[self.axis].key

    @property
    def suffix(self) -> str:
        return f"-{self.axis}"

    def whole_suite(self, suite: Suite, surveys: Collection[str]) -> Suite:
        """It is a suite of its own, so it neither carries on a timed run nor meets that suite's baseline.

        `surveys` are the experiments on every node, which it leaves out, as it does ordinary ReFrame tests.
        """
        once = {self.key: (True,), "repeats": 1, "jobs": 1}
        entries = tuple(entry.model_copy(update=once) for entry in suite.entries() if entry.benchmark not in surveys)
        if not entries:
            raise UsageError(f"{self.key}: the suite {suite.name} has no experiment that can be {self.axis}")
        description = f"Each point runs once under the {self.title}, and none is timed. {suite.description}"
        changes = {"name": suite.name + self.suffix, "description": description, "experiments": entries}
        return suite.model_copy(update=changes | {"reframe_tests": ReframeTests()})
