"""What the checks in a ReFrame process are to measure."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from seatrial.measure.settings import reframe_settings
from seatrial.plan.point import Point
from seatrial.project import Project
from seatrial.run.ledger import JobLedger
from seatrial.system.system_file import System


class Context(Protocol):
    project: Project
    suite_tag: str
    ledger: JobLedger | None
    """None as long as no job may be submitted."""

    @property
    def system(self) -> System: ...

    @property
    def points(self) -> Sequence[Point]: ...

    def settings(self) -> dict[str, Any]:
        """ReFrame's configuration."""


@dataclass
class Assignment:
    """The context of a process that seatrial has started. Under a plain `reframe` it is `PlainStart`."""

    project: Project
    system: System
    points: Sequence[Point]
    folder: Path
    """For ReFrame's files. Processes that share one collide."""
    ledger: JobLedger | None = None
    max_jobs: int = 1
    suite_tag: str = ""

    def settings(self) -> dict[str, Any]:
        return reframe_settings(self.project, [self.system], self.folder, self.max_jobs)


current: Context | None = None
unloaded: set[Point] = set()
"""The points whose check ReFrame has found, and has dropped with a warning as it does not load."""


def current_context() -> Context:
    if current is None:
        raise SystemExit("seatrial: these checks need `reframe -C config/reframe.py`")
    return current


def current_ledger() -> JobLedger:
    ledger = current_context().ledger
    assert ledger is not None
    return ledger
