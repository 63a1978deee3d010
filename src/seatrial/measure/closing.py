"""A plain `reframe` call as one start: measuring again, the decision, and the last word on the exit status.

ReFrame has no hook around a session, so this wraps its runner.
"""

import atexit
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from reframe.core.exceptions import PerformanceError, RunSessionTimeout
from reframe.core.runtime import runtime
from reframe.frontend.executors import Runner

from seatrial.judge import Upgrade, judge
from seatrial.judge.again import ROUNDS, plan_again
from seatrial.judge.gate import JUNIT, VERDICT, announce, told
from seatrial.measure.site_tests import left_out, verdict_on, verdicts_on
from seatrial.plan.catalog import is_ordinary
from seatrial.plan.draft import Draft
from seatrial.plan.point import PlannedPoint
from seatrial.results.store.formats import SiteTest
from seatrial.run.ledger import JobLedger
from seatrial.util.files import shown

_RUN_ALL = Runner.runall
_BANNERS = ("PASSED", "FAILED", "ABORTED")


def around_session(conduct: Callable[[Any, Sequence[Any], Callable[[], None]], None]) -> None:
    """`conduct` gets ReFrame's runner, its test cases, and the function that runs them."""

    def run_all(runner: Any, cases: Sequence[Any], *others: Any) -> None:
        runner.policy.skip_sanity_check = runner.policy.skip_performance_check = False
        conduct(runner, cases, partial(_RUN_ALL, runner, cases, *others))

    Runner.runall = run_all


def ordinary_verdicts(runner: Any) -> list[SiteTest]:
    tasks = (task for task in runner.stats.tasks(None) if is_ordinary(task.check))
    return verdicts_on(tasks, is_retry=not runner._global_stats)


class Selection:
    """The points that ReFrame's filters have left."""

    def __init__(self, draft: Draft, cases: Sequence[Any]) -> None:
        self._cases = {case.check.point: case for case in cases if not is_ordinary(case.check)}
        self._jobs = Counter(planned.point.first_job for planned in draft.points)

    def __bool__(self) -> bool:
        return bool(self._cases)

    def __call__(self, planned: PlannedPoint) -> bool:
        return self._case_of(planned) is not None

    def _case_of(self, planned: PlannedPoint) -> Any:
        """A job that measures again takes the test case of the job that it repeats."""
        point = planned.point
        return self._cases.get(point.model_copy(update={"job": point.job % self._jobs[point.first_job]}))

    def cases_for(self, points: Sequence[PlannedPoint]) -> list[Any]:
        cases = []
        for first, point in {self._case_of(planned): planned.point for planned in points}.items():
            cases.append(case := first.clone())
            case.prepare()
            case.check.point = point
        return cases


def run_and_decide(ledger: JobLedger, selection: Selection, runner: Any, run_cases: Callable[[], None]) -> int:
    """The exit status. ReFrame judges each job alone, so its banner waits for the decision on the whole run."""
    printer, summaries = runner._printer, []
    show = printer.status

    def hold_back(status: str, message: str = "", **options: Any) -> None:
        if status in _BANNERS:
            summaries.append(message)
        else:
            show(status, message, **options)

    printer.status, status, word = hold_back, 1, "none, as the session has stopped"
    try:
        with suppress(RunSessionTimeout):
            run_cases()
        runner.policy.set_expiry(None)
        upgrade = _finish(ledger, selection, runner)
        status, word = announce(ledger.project, ledger.store, [upgrade]), upgrade.decision.upper()
    finally:
        show("FAILED" if status else "PASSED", f"{' '.join(summaries)}; seatrial's decision: {word}", just="center")
    folder = ledger.project.reports / ledger.run.system.name
    files = (str(shown(folder / name)) for name in (VERDICT, JUNIT))
    # ReFrame still prints its failures and writes its own reports.
    atexit.register(print, "\n".join([*files, *told(upgrade)]), file=sys.stderr)
    return status


def _finish(ledger: JobLedger, selection: Selection, runner: Any) -> Upgrade:
    project, store = ledger.project, ledger.store
    tests, failures = ordinary_verdicts(runner), runner.stats.failed(None if runner._global_stats else -1)
    upgrade = judge(project, store, ledger.run)
    for _ in range(ROUNDS):
        run, points = (ledger.run, []) if ledger.stopped_by else plan_again(store, ledger.run, upgrade, selection)
        if not points:
            break
        ledger.extend(run)
        # As for ReFrame's own retries, which get folders of their own.
        runtime().next_run()
        runner._runall(selection.cases_for(points))
        upgrade = judge(project, store, run)
    # As when one of --reruns has crashed: the point has a result, and yet the session has seen it fail.
    sound = {each.planned.point for each in upgrade.points if not each.verdict.fails_gate}
    own = (task for task in failures if not is_ordinary(task.check) and task.check.point in sound)
    tests += [verdict_on(task) for task in own if not isinstance(task.exc_info[1], PerformanceError)]
    if not (tests or ledger.run.site_tests):
        return upgrade
    store.save_site_tests(ledger.run, [*tests, *left_out(project, ledger.run, tests)], ledger.system)
    return judge(project, store, ledger.run)
