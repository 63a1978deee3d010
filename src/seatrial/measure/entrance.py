"""How a ReFrame process finds its run: handed over by the DAG, or opened here under a plain `reframe`."""

import atexit
import logging
import secrets
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reframe.core.runtime import runtime

from seatrial.build import Manifest, provide
from seatrial.judge.gate import withdraw_go
from seatrial.measure.backends import watch_with
from seatrial.measure.closing import Selection, around_session, run_and_decide
from seatrial.measure.settings import reframe_name, reframe_settings
from seatrial.measure.tags import suite_tag
from seatrial.plan.draft import Draft
from seatrial.plan.planner import draft_plans
from seatrial.plan.point import Point
from seatrial.plan.request import Request, find_systems, own_systems, refuse_examples
from seatrial.project import Project
from seatrial.results.store.cost import check_budget
from seatrial.results.store.lease import lease_systems
from seatrial.results.store.runs import Asked, new_id, new_run, open_run
from seatrial.results.store.store import Store
from seatrial.run.ledger import JobLedger
from seatrial.run.recovery import recover
from seatrial.run.watch_slurm import SlurmWatcher
from seatrial.system.probe import probe_machine
from seatrial.system.system_file import System
from seatrial.util.errors import SeatrialError, UsageError, explained
from seatrial.util.messages import show_messages
from seatrial.util.startup import pause_gc


@dataclass
class DagContext:
    """Under the DAG."""

    ledger: JobLedger
    points: list[Point]
    prefix: Path
    max_jobs: int
    suite_tag: str = ""

    @property
    def project(self) -> Project:
        return self.ledger.project

    def settings(self) -> dict[str, Any]:
        return reframe_settings([self.ledger.system], self.ledger.system, self.prefix, self.max_jobs)


@contextmanager
def _exiting_on_error() -> Iterator[None]:
    """ReFrame would only warn about a check that it cannot load, and then pass."""
    try:
        yield
    except SeatrialError as error:
        print(f"seatrial: {error}", file=sys.stderr)
        raise SystemExit(error.exit_status) from None


class Plain:
    """Under `reframe` alone. Listing the checks stores nothing; running them opens the run."""

    ledger: JobLedger

    def __init__(self, project: Project) -> None:
        pause_gc()
        self.project = project
        show_messages(sys.stderr, logging.WARNING)
        with _exiting_on_error():
            project.share()
            if {"-r", "--run"} & {*sys.argv}:
                project.require_writable()
            project.require_usable_paths()
            self.suite_tag = suite_tag(project, sys.argv[1:])
            self._request = Request.resolve(project, {"suite": self.suite_tag or None})
            asked = find_systems(project, self._request.system) if self._request.system else []
            self._systems = asked or own_systems(project) or [probe_machine()]
        around_session(self._conduct)

    def settings(self) -> dict[str, Any]:
        default = self._systems[0] if len(self._systems) == 1 else None
        with _exiting_on_error():
            return reframe_settings(self._systems, default, self.project.work / "reframe" / new_id(), None)

    @property
    def _system(self) -> System:
        for system in self._systems:
            if reframe_name(system.name) == runtime().system.name:
                return system
        names = ", ".join(system.name for system in self._systems)
        raise UsageError(f"name a system with --system or SEATRIAL_SYSTEM: {names}")

    @cached_property
    def _draft(self) -> Draft:
        with _exiting_on_error():
            return draft_plans(self.project, self._request.model_copy(update={"system": (self._system.name,)}))[0]

    @property
    def points(self) -> list[Point]:
        return [planned.point for planned in self._draft.points]

    def _conduct(self, runner: Any, cases: Sequence[Any], run_cases: Callable[[], None]) -> None:
        selection = Selection(self._draft, cases)
        if cases and not selection and not any(self._draft.suite.name in case.check.tags for case in cases):
            # Only tests that belong to no run were asked for, so ReFrame's own word stands.
            watch_with(SlurmWatcher(self._system.scheduler), cases)
            run_cases()
            return

        def start() -> int:
            if not cases:
                raise UsageError("no test is left to run; check the tags and names, and `-c reframe_checks -R`")
            self.ledger = self._open(selection, is_dry_run=runner.policy.dry_run_mode)
            watch_with(self.ledger.watcher, cases)
            return 0

        if status := explained(start):
            raise SystemExit(status)
        if runner.policy.dry_run_mode:
            run_cases()
        else:
            raise SystemExit(explained(lambda: run_and_decide(self.ledger, selection, runner, run_cases)))

    def _manifests(self) -> dict[str, Manifest]:
        return {
            toolchain: provide(self.project, self._draft.system, toolchain, needs, build=False)
            for toolchain, needs in self._draft.needs().items()
        }

    def _open(self, selection: Selection, *, is_dry_run: bool) -> JobLedger:
        project, draft, store = self.project, self._draft, Store(self.project.results)
        if is_dry_run:
            manifests = self._manifests()
            run = new_run(draft, manifests, "")
            return JobLedger(project, store, run, [], retry_failed=False).knowing(draft, manifests)
        refuse_examples([draft.system])
        check_budget(draft.suite, draft.system.name, draft.points)
        leases = lease_systems(store, [draft.system])
        withdraw_go(project, draft.system.name)
        recover(project, store, store.submissions(draft.system.name))
        label = self._request.label or f"reframe-{secrets.token_hex(4)}"
        manifests = self._manifests()
        # No filter has left out a point whose check does not load, so it is still owed.
        asked = Asked(label, lambda each: selection(each) or each.point in unloaded, True, self._request.retry_failed)
        run = open_run(store, draft, manifests, asked)
        ledger = JobLedger(project, store, run, leases, self._request.retry_failed).knowing(draft, manifests)
        atexit.register(ledger.abandon_if_interrupted)
        return ledger


current: DagContext | Plain | None = None
unloaded: set[Point] = set()
"""The points whose check ReFrame has found, and has dropped with a warning as it does not load."""


def site_configuration(config_file: str) -> dict[str, Any]:
    """For a project's config/reframe.py, which passes its own path."""
    global current
    if current is None:
        current = Plain(Project(Path(config_file).resolve().parents[1]))
    return current.settings()
