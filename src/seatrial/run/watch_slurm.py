"""Following Slurm jobs to their end. A job has ended only when a successful squeue says so."""

import logging
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from seatrial.run.collect import JOB_PREFIX, Ending
from seatrial.run.shared_queue import Listing, SharedQueue
from seatrial.run.transcript import Transcript
from seatrial.system import slurm
from seatrial.system.system_file import Scheduler

_ENDINGS = {
    "COMPLETED": Ending(),
    "FAILED": Ending(),
    "TIMEOUT": Ending("the job hit its time limit"),
    "CANCELLED": Ending("the job was cancelled"),
    "NODE_FAIL": Ending("a node failed during the job"),
    "BOOT_FAIL": Ending("a node failed to boot"),
    "OUT_OF_MEMORY": Ending("the job ran out of memory"),
    "DEADLINE": Ending("the job could not start before its deadline", interrupted=True),
    "PREEMPTED": Ending("the job was preempted", interrupted=True),
}
# What slurmstepd writes to the job's standard error, for a site without accounting.
_LAST_WORDS = {
    "DUE TO TIME LIMIT": "TIMEOUT",
    "DUE TO NODE FAILURE": "NODE_FAIL",
    "DUE TO PREEMPTION": "PREEMPTED",
    r"JOB \d+ ON \S+ CANCELLED AT": "CANCELLED",
}
_BLOCKED = re.compile(
    "Partition(Down|Inactive|NodeLimit|TimeLimit|Config)|BadConstraints|Invalid(Account|QOS)|PerJob(Limit)?$|launch.failed"
)
# Slurm also says this of nodes that are merely busy with another partition's jobs, or reserved for a while.
_PERHAPS_BLOCKED = re.compile("ReqNodeNotAvail|DOWN, DRAINED|NodeDown")
_REFUSED = re.compile("invalid|violates|not available|denied|unrecognized|exceed|not be started", re.IGNORECASE)
_TRANSIENT = re.compile("timed out|Unable to contact|temporarily|Zero Bytes|Connection re|MaxSubmit", re.IGNORECASE)
_SUBMIT_PATIENCE_SECONDS = 900
_FILE_SYSTEM_LAG_SECONDS = 60
_NODE_CHECK_SECONDS = 120
log = logging.getLogger(__name__)


class SubmissionUnsure(slurm.SlurmError):
    """There may be a job, so its journal entry must stay."""


class SlurmWatcher:
    def __init__(self, settings: Scheduler) -> None:
        self._settings = settings
        self.shared: SharedQueue | None = None
        self.users: set[int] = set()
        """Those whose jobs it follows beside this user's."""
        self._next_poll = 0.0
        self._is_down = False
        self._blocked_since: dict[str, float] = {}
        self._node_checks: dict[str, tuple[float, bool]] = {}
        self._given_up: dict[str, Ending] = {}
        self._silent_since: dict[str, float] = {}

    def submit(self, script: str, name: str, *options: str) -> str:
        """The job's id. An sbatch that timed out may have worked, so look for the job before trying again."""
        # Asking about the first job at once would tell nothing.
        self._next_poll = self._next_poll or time.monotonic() + self._settings.poll_seconds
        deadline = time.monotonic() + _SUBMIT_PATIENCE_SECONDS
        while True:
            try:
                return slurm.call("sbatch", "--parsable", *options, script).split()[-1].partition(";")[0]
            except slurm.SlurmError as error:
                is_transient = _TRANSIENT.search(str(error))
                if is_transient:
                    log.warning("%s; trying again", error)
                elif _REFUSED.search(str(error)):
                    raise
                if job_id := self.find(name, deadline):
                    return job_id
                if not is_transient or time.monotonic() > deadline:
                    raise

    def find(self, name: str, deadline: float = float("inf")) -> str:
        """The id of the job with this name; empty if Slurm has none."""
        while True:
            time.sleep(self._settings.poll_seconds)
            if (jobs := self._list()) is not None:
                return next((job.id for job in jobs.values() if job.name == name), "")
            if time.monotonic() > deadline:
                raise SubmissionUnsure("Slurm does not answer; the next start will look for this job")

    def poll(self, stages: Mapping[str, Path]) -> dict[str, Ending]:
        """Of these jobs, given as id and folder, those that have ended. Asks Slurm at most once per poll_seconds."""
        if not stages or time.monotonic() < self._next_poll:
            return {}
        jobs = (self.shared and self.shared.recent(stages, self._settings.poll_seconds)) or self._list()
        self._next_poll = time.monotonic() + self._settings.poll_seconds
        if jobs is None:
            return {}
        names = {jobs[job_id].name for job_id in stages if job_id in jobs}
        for job in jobs.values():
            # A submission that timed out has arrived after all, beside the one that replaced it.
            if job.name in names and job.id not in stages and job.state in ("PENDING", "RUNNING"):
                with suppress(slurm.SlurmError):
                    slurm.call("scancel", job.id)
        endings = {job_id: self._ending(job_id, jobs.get(job_id), stage) for job_id, stage in stages.items()}
        return {job_id: ending for job_id, ending in endings.items() if ending}

    def _list(self) -> Listing | None:
        try:
            jobs = {job.id: job for job in slurm.list_jobs(*self.users)}
        except slurm.SlurmError as error:
            if not self._is_down:
                log.warning("%s; the jobs are kept, and Slurm is asked again", error)
            self._is_down = True
            return None
        if self._is_down:
            log.info("Slurm answers again")
        self._is_down = False
        if self.shared:
            self.shared.offer(jobs)
        return jobs

    def _ending(self, job_id: str, job: slurm.QueuedJob | None, stage: Path) -> Ending | None:
        if job and job.state not in _ENDINGS:
            self._give_up_if_blocked(job)
            return None
        transcript = Transcript.read(stage)
        state = job.state if job else ""
        if not state and transcript.exit_status != 0:
            state = slurm.accounted_state(job_id)
        if state in ("", "FAILED"):
            state = next((found for words, found in _LAST_WORDS.items() if re.search(words, transcript.stderr)), state)
        if state == "COMPLETED" and transcript.exit_status is None and job and job.name.startswith(JOB_PREFIX):
            # On NFS the last lines may reach the login node well after the job's end.
            since = self._silent_since.setdefault(job_id, time.monotonic())
            if time.monotonic() - since < _FILE_SYSTEM_LAG_SECONDS:
                return None
        ending = self._given_up.get(job_id) or _ENDINGS.get(state, Ending())
        return replace(ending, seconds=job.seconds if job else None)

    def _is_blocked(self, job: slurm.QueuedJob) -> bool:
        if job.state != "PENDING" or not _PERHAPS_BLOCKED.search(job.reason):
            return job.state == "PENDING" and bool(_BLOCKED.search(job.reason))
        asked, lacks_nodes = self._node_checks.get(job.id, (-math.inf, False))
        if time.monotonic() - asked > min(_NODE_CHECK_SECONDS, 30 * self._settings.blocked_minutes):
            with suppress(slurm.SlurmError):
                lacks_nodes = slurm.lacks_nodes(self._settings, job)
            self._node_checks[job.id] = (time.monotonic(), lacks_nodes)
        return lacks_nodes

    def _give_up_if_blocked(self, job: slurm.QueuedJob) -> None:
        if not self._is_blocked(job):
            self._blocked_since.pop(job.id, None)
            return
        patience = self._settings.blocked_minutes
        if job.id not in self._blocked_since:
            log.warning("job %s cannot start (%s); it is cancelled after %g minutes", job.id, job.reason, patience)
        if time.monotonic() - self._blocked_since.setdefault(job.id, time.monotonic()) >= 60 * patience:
            self._given_up[job.id] = Ending(f"the job could not start: {job.reason}", interrupted=True)
            with suppress(slurm.SlurmError):
                slurm.call("scancel", "--state=PENDING", job.id)
