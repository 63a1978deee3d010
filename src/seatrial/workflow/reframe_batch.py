"""Running ReFrame on one batch, in this process."""

import logging
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from reframe.frontend.cli import main as reframe_main

from seatrial.measure import entrance, signals
from seatrial.measure.recovery import recover
from seatrial.measure.shared_queue import SharedQueue
from seatrial.measure.sitting import Sitting
from seatrial.project import BUNDLE
from seatrial.store.formats import Run
from seatrial.workflow.session import Batch, Session

log = logging.getLogger(__name__)


def measure_batch(session: Session, run: Run, batch: Batch, *, again: bool = False) -> None:
    """Failed points are no failure of this step: they are on record, and the gate judges after the report."""
    project, store = session.project, session.store
    sitting = Sitting(project, store, run, session.leases, session.request.retry_failed)
    if batch.share < 1:
        sitting.watcher.shared = SharedQueue(session.queue_file)
    points = [
        planned.point
        for planned in run.points
        if sitting.is_pending(planned)
        and (planned.again or not again)
        and (planned.point.benchmark, planned.point.toolchain) == (batch.benchmark, batch.toolchain)
    ]
    # ReFrame processes that share a prefix collide.
    name = f"{session.id}-{run.system.name}-{batch.toolchain}-{batch.benchmark}" + "-again" * again
    prefix = project.work / "reframe" / name
    entrance.current = entrance.Handed(sitting, points, prefix, batch.max_jobs)
    # The other policy makes every point's folders at the start, and looks at every point after each job.
    policy = "serial" if sitting.scheduler == "local" else "async"
    status = _reframe(session.drafts[run.system.name].check_files[batch.benchmark], prefix, policy)
    # ReFrame's copies of what the store holds.
    shutil.rmtree(prefix / "output", ignore_errors=True)
    sitting.abandon_if_interrupted()
    if signals.interruption():
        raise KeyboardInterrupt
    if sitting.stopped_by:
        return
    recover(project, store, [attempt.submission for attempt in sitting.open.values()])
    if missing := {point.id for point in points} - sitting.concluded:
        log.error("ReFrame left %d point(s) of %s unmeasured; see %s", len(missing), batch.benchmark, prefix / "log")
    elif status == 0:
        shutil.rmtree(prefix, ignore_errors=True)


def _reframe(check_file: Path, prefix: Path, policy: str) -> object:
    prefix.mkdir(parents=True)
    with (prefix / "log").open("w") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    # A user's own ReFrame settings could filter the checks or move the jobs.
    for name in [name for name in os.environ if name.startswith("RFM_")]:
        del os.environ[name]
    config = BUNDLE / "config" / "reframe.py"
    # ReFrame leaves a log file there.
    tempfile.tempdir = str(prefix)
    sys.argv = ["reframe", "-C", str(config), "-c", str(check_file), "--run", "--nocolor", "--exec-policy", policy]
    try:
        reframe_main()
    except SystemExit as end:
        return end.code
    finally:
        with suppress(OSError):
            sys.stdout.flush()
    return 0
