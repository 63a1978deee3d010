"""Collecting the jobs that an earlier start left behind, and waiting for those that still run."""

import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import psutil
from pydantic import TypeAdapter

from seatrial.plan.catalog import load_catalog
from seatrial.project import Project
from seatrial.results.store.formats import Submission, now
from seatrial.results.store.store import Store
from seatrial.run.collect import Attempt, Ending, examined
from seatrial.run.script import SCRIPT
from seatrial.run.transcript import Transcript
from seatrial.run.watch_slurm import SlurmWatcher
from seatrial.system import slurm
from seatrial.util.errors import SeatrialError
from seatrial.util.grouping import grouped
from seatrial.util.processes import stop_tree

ENDED_JOBS = TypeAdapter(list[tuple[Submission, Ending]], config={"defer_build": True})

_CANCEL = {"pbs": ["qdel"], "lsf": ["bkill"], "flux": ["flux", "cancel"]}
_UNWATCHED = Ending("the job ended early while nothing watched it", interrupted=True)
log = logging.getLogger(__name__)


def recover(project: Project, store: Store, submissions: list[Submission]) -> None:
    """Returns when each of these has a record."""
    attempts = list(filter(None, (_attempt(project, store, submission) for submission in submissions)))
    if not attempts:
        return
    log.info("%s: collecting %d job(s) that an earlier start left behind", submissions[0].system, len(attempts))
    ended = [
        (attempt, _wait_for_process(attempt) if kind == "local" else _cancel_unless_ended(attempt))
        for attempt in attempts
        if (kind := attempt.submission.scheduler) != "slurm"
    ]
    ended += _follow_slurm_jobs([attempt for attempt in attempts if attempt.submission.scheduler == "slurm"])
    valid = []
    for attempt, ending in ended:
        record, bulk = examined(attempt, ending)
        if record.status == "ok":
            valid.append((attempt.submission, ending))
        else:
            store.save_record(record, bulk)
            log.info("  %s: %s", record.point, record.reason)
    for jobs in grouped(valid, lambda job: (job[0].run, job[0].revision, job[0].point.benchmark)).values():
        _hand_to_their_check(project, store, jobs)


def _hand_to_their_check(project: Project, store: Store, jobs: list[tuple[Submission, Ending]]) -> None:
    """What it does not judge stays in the journal, so that nothing is lost, and nothing passes unjudged."""
    command = [sys.executable, "-P", "-m", "seatrial.measure.adoption", str(project.root), str(store.root)]
    subprocess.run(command, input=ENDED_JOBS.dump_json(jobs))
    waiting = {submission.attempt for submission in store.submissions(jobs[0][0].system)}
    if left := [submission for submission, _ in jobs if submission.attempt in waiting]:
        raise SeatrialError(
            f"the check of `{left[0].point}` did not get as far as judging the job in {left[0].stage}. The newest log "
            "in work/reframe says why; mend the check, or give the job up by deleting that folder"
        )
    for submission, _ in jobs:
        log.info("  %s: collected", submission.point)


def _attempt(project: Project, store: Store, submission: Submission) -> Attempt | None:
    run = store.run(submission.system, submission.run, submission.revision)
    declared = load_catalog(project).get(submission.point.benchmark)
    if run is None or declared is None:
        log.warning("cannot collect the job in %s: its plan or its check is gone", submission.stage)
        return None
    planned = next(planned for planned in run.points if planned.point == submission.point)
    try:
        experiment = declared.experiment.create(run.system, planned.settings)
    except ValueError:
        log.warning("cannot collect the job in %s: its check no longer takes its settings", submission.stage)
        return None
    return Attempt(run, planned, experiment, submission, project.root / submission.stage)


def _age_seconds(attempt: Attempt) -> float:
    return (now() - attempt.submission.time).total_seconds()


def _wait_for_process(attempt: Attempt) -> Ending:
    is_visible = attempt.submission.host == socket.gethostname()
    while Transcript.read(attempt.stage).exit_status is None:
        pid = _script_process(attempt) if is_visible else None
        is_gone = is_visible and pid is None and not _may_run_as_another_user(attempt)
        if attempt.submission.abandoned or is_gone or not attempt.stage.is_dir():
            if pid:
                stop_tree(pid)
            return _UNWATCHED
        if _age_seconds(attempt) > 60 * attempt.planned.minutes:
            if pid is None:
                return _UNWATCHED
            stop_tree(pid)
            return Ending("the job hit its time limit")
        time.sleep(1)
    return Ending()


def _script_process(attempt: Attempt) -> int | None:
    """Known by its folder, since a process id may have passed to another program."""
    for process in psutil.process_iter(["cmdline", "cwd"]):
        if process.info["cwd"] == str(attempt.stage.resolve()) and process.info["cmdline"] == ["/bin/bash", SCRIPT]:
            return process.pid
    return None


def _owner(attempt: Attempt) -> int:
    """In a group's project, another user may have submitted the job."""
    return attempt.stage.stat().st_uid if attempt.stage.is_dir() else os.getuid()


def _may_run_as_another_user(attempt: Attempt) -> bool:
    """The folder of such a process is hidden, so any job script of that user counts."""
    owner, scripts = _owner(attempt), psutil.process_iter(["cmdline", "uids"])
    return owner != os.getuid() and any(
        each.info["cmdline"] == ["/bin/bash", SCRIPT] and each.info["uids"].real == owner for each in scripts
    )


def _cancel_unless_ended(attempt: Attempt) -> Ending:
    if Transcript.read(attempt.stage).exit_status is not None:
        return Ending()
    if job_id := attempt.submission.job_id:
        with suppress(OSError):
            subprocess.run([*_CANCEL[attempt.submission.scheduler], job_id], capture_output=True)
    return Ending("the job had not ended when the run was started again, and was cancelled", interrupted=True)


def _follow_slurm_jobs(attempts: list[Attempt]) -> Iterator[tuple[Attempt, Ending]]:
    if not attempts:
        return
    watcher = SlurmWatcher(attempts[0].run.system.scheduler)
    watcher.users = {_owner(attempt) for attempt in attempts}
    waiting = {}
    for attempt in attempts:
        if job_id := attempt.submission.job_id or _find_job(watcher, attempt):
            waiting[job_id] = replace(attempt, submission=attempt.submission.model_copy(update={"job_id": job_id}))
        else:
            yield attempt, Ending()
    if unfinished := [key for key, attempt in waiting.items() if Transcript.read(attempt.stage).exit_status is None]:
        log.info("  waiting for Slurm job %s", ", ".join(unfinished))
    while waiting:
        for job_id, ending in watcher.poll({key: attempt.stage for key, attempt in waiting.items()}).items():
            yield waiting.pop(job_id), ending
        time.sleep(0.1)


def _find_job(watcher: SlurmWatcher, attempt: Attempt) -> str:
    """The earlier start ended during sbatch, which may still be under way."""
    while True:
        job_id = watcher.find(attempt.submission.job_name)
        if job_id or _age_seconds(attempt) > slurm.PATIENCE_SECONDS:
            return job_id
