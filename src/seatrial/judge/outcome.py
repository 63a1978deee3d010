"""The judgement of one stored run, as the gate, JUnit, `seatrial regress` and the report all show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from seatrial.judge.decision import Decision, Ground
from seatrial.judge.peers import Acceptance
from seatrial.judge.references import PointVerdict
from seatrial.plan.point import Point
from seatrial.results.store.formats import Record, Run, SiteTest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Change:
    """One difference between two runs."""

    topic: str
    """Such as `kernel`, `MPI`, `library libmpi.so`, `variable UCX_TLS` or `hosts`."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.topic} was {self.before or 'unset'}, is {self.after or 'unset'}"


@dataclass(frozen=True)
class Alarm:
    """A series that regressed or is missing."""

    row: int
    """Its label in `Upgrade.table`."""
    name: str
    verdict: str
    detail: str
    """The size of the change with its interval, or why it is missing, and whether a second job confirmed it."""
    changes: tuple[Change, ...]
    """Those that bear on this series, since the run that it is compared with."""
    point: Point


@dataclass(frozen=True)
class Group:
    """Regressions that share a cause."""

    alarms: tuple[Alarm, ...]
    shared: str = ""
    """A sentence's worth, such as "all 14 involve messages between nodes"; empty if nothing sets them apart."""


@dataclass(frozen=True)
class Milestone:
    """One run of the history, for marking plots."""

    run: str
    label: str
    time: datetime
    changes: tuple[Change, ...] = ()
    """Since the run before it, hosts aside."""
    is_baseline: bool = False
    note: str = ""
    """Why it was accepted, if a note was given."""


@dataclass(frozen=True)
class Upgrade:
    run: Run
    """With the rulings of `regress` on its references, so that `judge_run` agrees with `decision`."""
    decision: Decision
    grounds: tuple[Ground, ...]
    """The weightiest first."""
    points: Sequence[PointVerdict]
    site_tests: Sequence[SiteTest]
    records: Sequence[Record] = ()
    """The attempts at the run's points."""
    has_baseline: bool = False
    """Without one, the verdicts in `table` only inform."""
    suspects: tuple[Point, ...] = ()
    """The points that regressed from the baseline or may have, the worst first."""
    table: "pd.DataFrame | None" = None
    """What `regress` gave, with `series` (its name), `measured_again` and `changed`. None without any history."""
    course: "pd.DataFrame | None" = None
    """`Regression.history`, whose `series` are the labels of `table`. None without any history."""
    alarms: tuple[Alarm, ...] = ()
    groups: tuple[Group, ...] = ()
    """Each alarm that regressed is in exactly one."""
    changes: tuple[Change, ...] = ()
    """Everything that differs from `compared_with`."""
    compared_with: str = ""
    """The earlier run that most alarms, or else most series, were last at their level in. By id."""
    milestones: tuple[Milestone, ...] = ()
    """Oldest first, ending with this run."""
    acceptance: Acceptance | None = None
    """The verdict on each node, if the run has an experiment on every node."""

    @property
    def has_history(self) -> bool:
        return self.table is not None and bool(self.table["earlier_runs"].any())

    @property
    def reasons(self) -> list[str]:
        return [ground.reason for ground in self.grounds]
