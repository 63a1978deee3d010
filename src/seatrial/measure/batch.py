"""Running ReFrame in this process, on what has been handed to it."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reframe.frontend.cli import main as reframe_main

from seatrial.measure import entrance
from seatrial.measure.entrance import DagContext
from seatrial.plan.draft import Draft
from seatrial.plan.point import Point
from seatrial.project import BUNDLE
from seatrial.results.store.runs import new_id
from seatrial.run import signals
from seatrial.run.ledger import JobLedger
from seatrial.run.recovery import recover

log = logging.getLogger(__name__)


def measure(ledger: JobLedger, draft: Draft, points: Iterable[Point], max_jobs: int) -> None:
    """Those of the points that are pending. Failed ones are no error: they are on record. Call it once in a process."""
    due = [point for point in points if ledger.is_pending(ledger.planned[point.id])]
    if not due:
        return
    # ReFrame processes that share a prefix collide.
    prefix = ledger.project.work / "reframe" / f"{new_id()}-{draft.system.name}-{due[0].toolchain}-{due[0].benchmark}"
    file = draft.check_files[due[0].benchmark]
    status = run_reframe(DagContext(ledger, due, prefix, max_jobs), [file], *without(draft.site_tests.get(file, ())))
    ledger.abandon_if_interrupted()
    if signals.interruption():
        raise KeyboardInterrupt
    if ledger.stopped_by:
        return
    recover(ledger.project, ledger.store, [attempt.submission for attempt in ledger.open.values()])
    if missing := {point.id for point in due} - ledger.concluded:
        log.error("ReFrame left %d point(s) of %s unmeasured; see %s", len(missing), due[0].benchmark, prefix / "log")
    elif status == 0:
        shutil.rmtree(prefix, ignore_errors=True)


def run_reframe(handed: entrance.DagContext, files: Iterable[Path], *options: str) -> object:
    """Its exit status. Its output goes to `log` in the prefix, and so does this process's from now on."""
    entrance.current, prefix = handed, handed.prefix
    prefix.mkdir(parents=True)
    with (prefix / "log").open("w") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    # A user's own ReFrame settings could filter the checks or move the jobs.
    for name in [name for name in os.environ if name.startswith("RFM_")]:
        del os.environ[name]
    # ReFrame leaves a log file there.
    tempfile.tempdir = str(prefix)
    # The other policy makes every point's folders at the start, and looks at every point after each job.
    policy = "serial" if handed.ledger.scheduler == "local" else "async"
    sys.argv = ["reframe", "-C", str(BUNDLE / "config" / "reframe.py"), "--run", "--nocolor", "--exec-policy", policy]
    sys.argv += [*(f"--checkpath={path}" for path in files), *options]
    try:
        reframe_main()
    except SystemExit as end:
        return end.code
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        # ReFrame's copies of what the store holds.
        shutil.rmtree(prefix / "output", ignore_errors=True)
    return 0


def without(names: Iterable[str]) -> list[str]:
    """The options that leave these tests out."""
    return [f"--exclude=^{name}\\b" for name in names]
