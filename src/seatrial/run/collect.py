"""Turning a job that has ended into a record."""

import logging
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from seatrial import __version__
from seatrial.parsers.measurement import OutputError
from seatrial.plan.experiment import Experiment
from seatrial.plan.point import CannotRun, PlannedPoint
from seatrial.results.store.formats import DISTURBED, Bulk, Provenance, Record, Run, Submission
from seatrial.results.store.privacy import Privacy
from seatrial.results.store.store import Store
from seatrial.run.disturbance import disturbance_of, is_too_much
from seatrial.run.script import STDOUT
from seatrial.run.transcript import Transcript
from seatrial.run.validity import SOFTWARE_NAMES, Valid, examine
from seatrial.system.network import fold_hosts
from seatrial.util.cpusets import format_cpus
from seatrial.util.grouping import grouped

LEAST_FREE_BYTES = 2**20
_HOSTS_NAMED, _VALUES_NAMED = 8, 3
_NO_SPACE = re.compile("No space left on device|Disk quota exceeded")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ending:
    """What the scheduler knows of a job's end. The job's own output decides whether it is valid."""

    cause: str = ""
    interrupted: bool = False
    seconds: float | None = None


@dataclass(frozen=True)
class Attempt:
    run: Run
    planned: PlannedPoint
    experiment: Experiment
    submission: Submission
    stage: Path

    @property
    def launched(self) -> PlannedPoint:
        return self.planned.on(self.submission.asked_hosts)


Judge = Callable[[Record], Record]
"""Has the last word on a record that is valid so far."""


def collect(store: Store, attempt: Attempt, ending: Ending, judge: Judge) -> Record:
    record, bulk = examined(attempt, ending, judge)
    store.save_record(record, bulk)
    return record


def examined(attempt: Attempt, ending: Ending, judge: Judge = lambda record: record) -> tuple[Record, Bulk]:
    transcript = Transcript.read(attempt.stage)
    run, planned, submission = attempt.run, attempt.planned, attempt.submission
    valid, failure = Valid((), {}), None
    try:
        valid = examine(attempt.experiment, attempt.launched, transcript)
    except OutputError as error:
        failure = _failure(attempt, transcript, ending, str(error))
    except Exception as error:
        # A fault in a check's parser must not cost the job's output, nor the other points.
        failure = Ending(f"the check could not read the output: {type(error).__name__}: {error}")
    places = sorted(transcript.launches[-1].placement if transcript.launches else [], key=lambda place: place.rank)
    manifest = run.manifests[planned.point.toolchain]
    program = manifest.programs[planned.program]
    layout = planned.point.threads, run.system.node.threads_per_core
    disturbances = tuple(
        filter(None, (disturbance_of(each.stderr, each.placement, *layout) for each in transcript.launches))
    )
    # Shared cores are flagged as such, and a test of the nodes is there to find the work that does not belong on one.
    is_exempt = failure or "oversubscribed" in planned.flags or attempt.experiment.description.survey
    is_disturbed = not is_exempt and is_too_much(disturbances, run.system.max_disturbance_pct)
    output, privacy = attempt.stage / STDOUT, _privacy(attempt).of_job(transcript.script, transcript.stdout)
    record = Record(
        attempt=submission.attempt,
        system=run.system.name,
        suite=run.suite.name,
        run=run.id,
        label=run.label,
        revision=run.revision,
        point=planned.point,
        settings=planned.settings,
        recipe=planned.recipe,
        status="failed" if failure else "ok",
        reason=failure.cause if failure else "",
        interrupted=failure.interrupted if failure else False,
        flags=planned.flags + (DISTURBED,) * is_disturbed,
        time=submission.time,
        seconds=_seconds(attempt, transcript, ending),
        ended=datetime.fromtimestamp(output.stat().st_mtime, UTC) if output.is_file() else None,
        job_id=submission.job_id,
        hosts=fold_hosts([place.host for place in places]),
        asked_hosts=submission.asked_hosts,
        left_out=submission.left_out,
        provenance=Provenance(
            seatrial=__version__,
            program=program.path,
            program_sha256=program.sha256,
            kernel=", ".join(transcript.kernels),
            nodes={fact: across_hosts(values) for fact, values in transcript.node_facts.items()},
            modules=transcript.modules,
            variables=privacy.variables(transcript.variables),
            **manifest.model_dump(include=set(SOFTWARE_NAMES)) | valid.software,
        ),
        rows=valid.rows,
        disturbances=disturbances,
    )
    placement = tuple((place.host, format_cpus(place.cpus)) for place in places)
    texts = {name: privacy.text(getattr(transcript, name)) for name in ("script", "stdout", "stderr")}
    record = judge(record) if record.status == "ok" else record
    reasons = {name: privacy.text(getattr(record, name)) for name in ("reason", "own_reason")}
    return record.model_copy(update=reasons), Bulk.model_validate(texts | {"placement": placement})


def _privacy(attempt: Attempt) -> Privacy:
    variables = [attempt.planned.variant.variables]
    with suppress(CannotRun):
        variables.append(attempt.experiment.staging(attempt.planned.point).variables)
    return Privacy.of(attempt.run.system, variables)


def across_hosts(values: dict[str, str]) -> str:
    """The usual value, then a few others with their hosts. It stays short on any number of nodes."""
    usual, *others = sorted(grouped(sorted(values), values.__getitem__).values(), key=len, reverse=True)
    exceptions = (
        f"{values[hosts[0]]} on {fold_hosts(hosts) if len(hosts) <= _HOSTS_NAMED else f'{len(hosts)} nodes'}"
        for hosts in others[:_VALUES_NAMED]
    )
    more = [f"{len(others) - _VALUES_NAMED} more values"] if len(others) > _VALUES_NAMED else []
    return "; ".join([values[usual[0]], *exceptions, *more])


def _seconds(attempt: Attempt, transcript: Transcript, ending: Ending) -> float | None:
    if transcript.seconds is not None or not transcript.has_started:
        return transcript.seconds or 0
    if ending.seconds is None and (stopped := attempt.submission.abandoned_at):
        # At most: this counts the wait in the queue too.
        return min((stopped - attempt.submission.time).total_seconds(), 60 * attempt.planned.minutes)
    return ending.seconds


def _failure(attempt: Attempt, transcript: Transcript, ending: Ending, finding: str) -> Ending:
    if attempt.submission.abandoned:
        return Ending(f"{attempt.submission.abandoned}, which cancelled the job", interrupted=True)
    disk_is_full = attempt.stage.is_dir() and shutil.disk_usage(attempt.stage).free < LEAST_FREE_BYTES
    if disk_is_full or _NO_SPACE.search(transcript.stderr):
        return Ending(f"the disk was full; {finding}", interrupted=True)
    if transcript.program_changed:
        return Ending(finding, interrupted=True)
    if ending.cause:
        return ending
    # A job that could not write its first line has cost nothing.
    return Ending(finding, interrupted=not transcript.has_started)
