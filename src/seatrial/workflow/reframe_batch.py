"""The steps in which ReFrame measures: one batch of points, or the project's ordinary tests."""

import logging
import re
import shutil
from collections.abc import Callable, Sequence
from typing import Any

from seatrial.measure.backends import watch_with
from seatrial.measure.batch import measure, run_reframe
from seatrial.measure.closing import around_session, ordinary_verdicts
from seatrial.measure.entrance import DagContext
from seatrial.measure.site_tests import left_out
from seatrial.results.store.formats import Run
from seatrial.results.store.runs import new_id
from seatrial.run import signals
from seatrial.run.ledger import JobLedger
from seatrial.run.shared_queue import SharedQueue
from seatrial.workflow.session import Batch, Session

log = logging.getLogger(__name__)


def _ledger(session: Session, run: Run) -> JobLedger:
    ledger = JobLedger(session.project, session.store, run, session.leases, session.request.retry_failed)
    return ledger.knowing(session.drafts[run.system.name], session.manifests(run.system.name))


def measure_batch(session: Session, run: Run, batch: Batch) -> None:
    """Failed points are no failure of this step: they are on record, and the decision follows the report."""
    draft, ledger = session.drafts[run.system.name], _ledger(session, run)
    if batch.share < 1:
        ledger.watcher.shared = SharedQueue(session.queue_file)
    measure(ledger, draft, (ledger.planned[name].point for name in batch.points), batch.max_jobs)


def run_site_tests(session: Session, run: Run) -> None:
    draft, ledger = session.drafts[run.system.name], _ledger(session, run)
    prefix = session.project.work / "reframe" / f"{new_id()}-{run.system.name}-site-tests"

    def conduct(runner: Any, cases: Sequence[Any], run_cases: Callable[[], None]) -> None:
        signals.take_over()
        watch_with(ledger.watcher, cases)
        run_cases()
        tests = ordinary_verdicts(runner)
        dropped = {"verdict": "failed", "reason": f"ReFrame has not run it; see {prefix / 'log'}"}
        for test in left_out(session.project, run, tests):
            tests.append(test.model_copy(update=dropped) if test.verdict == "not run" else test)
        session.store.save_site_tests(run, tests, draft.system)
        for test in tests:
            log.info("%s: %s: %s", run.system.name, test.name, ": ".join(filter(None, [test.verdict, test.reason])))

    around_session(conduct)
    handed = DagContext(ledger, [], prefix, run.system.max_jobs)
    status = run_reframe(handed, draft.site_tests, f"--tag=^{re.escape(run.suite.name)}$")
    if signals.interruption():
        raise KeyboardInterrupt
    if status == 0:
        shutil.rmtree(prefix, ignore_errors=True)
    else:
        log.info("%s: ReFrame's own account of these tests is in %s", run.system.name, prefix / "log")
