"""Deciding whether a start carries on an earlier run or begins a new one, and what is left to measure."""

import logging
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping

from seatrial import __version__
from seatrial.build.manifest import Manifest
from seatrial.build.preloading import hidden_from
from seatrial.errors import UsageError
from seatrial.plan.draft import Draft
from seatrial.plan.point import PlannedPoint
from seatrial.plan.software import needs_of
from seatrial.store.coverage import has_work
from seatrial.store.fingerprint import differences, take_fingerprint
from seatrial.store.formats import Lost, Record, Run, now
from seatrial.store.store import Store

log = logging.getLogger(__name__)
_CHANGES_SHOWN = 4


def new_id() -> str:
    return f"{now():%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


def latest_run(store: Store, draft: Draft, label: str) -> Run | None:
    """The one that a start would carry on, if nothing has changed."""
    wanted = (draft.suite.name, label, draft.hosts)
    latest = store.latest(draft.system.name, lambda run: (run.suite.name, run.label, run.hosts) == wanted)
    # A run whose plan is lost may have replaced it.
    return None if latest and not label and store.lost_runs(latest) else latest


def new_run(draft: Draft, manifests: Mapping[str, Manifest], label: str) -> Run:
    return Run(
        id=new_id(),
        label=label,
        started=now(),
        seatrial=__version__,
        system=draft.system,
        suite=draft.suite,
        fingerprint=take_fingerprint(draft.system, manifests.values()),
        manifests=dict(manifests),
        experiments=draft.experiments,
        hosts=draft.hosts,
        unused_references=draft.unused_references,
        points=tuple(_with_software(planned, draft, manifests) for planned in draft.points),
    )


def open_run(store: Store, draft: Draft, manifests: Mapping[str, Manifest], label: str) -> Run:
    """Stores and returns the run that this start belongs to."""
    run = new_run(draft, manifests, label)
    if earlier := latest_run(store, draft, label):
        records = store.records(draft.system.name, earlier.id)
        changes = _changes(earlier, run, records)
        if changes is None:
            run = _carried_on(earlier, run, draft, records)
            if run.model_dump() == earlier.model_dump() and not store.lost_revisions(earlier):
                return earlier
            run = run.model_copy(update={"revision": store.next_revision(earlier)})
        elif label:
            raise UsageError(f"the label '{label}' stands for results from before a change; use a new one.\n{changes}")
        else:
            log.info("%s has changed since run %s, so it is measured afresh:\n%s", run.system.name, earlier.id, changes)
    store.save_run(run)
    return run


def _carried_on(earlier: Run, current: Run, draft: Draft, records: list[Record]) -> Run:
    measured = {record.point.id for record in records if record.status == "ok"}
    before = {planned.point.id: planned for planned in earlier.points if planned.point.id in measured}
    points = []
    for drafted, planned in zip(draft.points, current.points, strict=True):
        if planned.skipped and planned.point.id in before:
            # A measured point keeps its references where it no longer fits, and fails where its software is gone.
            state = "skipped" if drafted.skipped else "blocked"
            planned = before[planned.point.id].model_copy(update={"skipped": "", "blocked": "", state: planned.skipped})
        points.append(planned)
    points += _second_jobs(earlier, points)
    # Facts about software that is not in use now stay, in case it returns changed.
    kept = {"fingerprint": earlier.fingerprint | current.fingerprint, "points": tuple(points)}
    return current.model_copy(update=earlier.model_dump(include={"id", "started", "revision"}) | kept)


def _second_jobs(earlier: Run, points: list[PlannedPoint]) -> list[PlannedPoint]:
    """The jobs that measure suspected regressions again stay in the run, as long as their points do."""
    by_point = {planned.point: planned for planned in points}
    return [
        by_point[planned.point.first_job].model_copy(update={"point": planned.point, "again": True})
        for planned in earlier.points
        if planned.again and planned.point not in by_point and planned.point.first_job in by_point
    ]


def _with_software(planned: PlannedPoint, draft: Draft, manifests: Mapping[str, Manifest]) -> PlannedPoint:
    if not planned.is_runnable:
        return planned
    keys = [need.key for need in needs_of(draft.software[planned.point.benchmark], planned)]
    manifest = manifests[planned.point.toolchain]
    problem = next(filter(None, map(manifest.problems.get, keys)), None)
    if problem is None and planned.point.profiled:
        problem = hidden_from(manifest, manifest.programs[keys[0]])
    if problem is None:
        return planned.model_copy(update={"program": keys[0]})
    state = "skipped" if problem.status == "skipped" else "blocked"
    return planned.model_copy(update={state: problem.reason, "log": problem.log})


def _changes(earlier: Run, current: Run, records: list[Record]) -> str | None:
    """What keeps the earlier run's results from answering for this one."""
    found = differences(earlier.fingerprint, current.fingerprint)
    recipes = {record.point.id: record.recipe for record in records if record.status == "ok"}
    found += [
        f"suite: the settings, input, variant or repeats of `{planned.point}`"
        for planned in current.points
        if planned.is_runnable and recipes.get(planned.point.id, planned.recipe) != planned.recipe
    ]
    more = [f"and {len(found) - _CHANGES_SHOWN} more"] if len(found) > _CHANGES_SHOWN else []
    return "\n".join(f"  {change}" for change in found[:_CHANGES_SHOWN] + more) or None


def pending(points: Iterable[PlannedPoint], records: Iterable[Record], *, retry_failed: bool) -> list[PlannedPoint]:
    attempts = defaultdict(list)
    for record in records:
        attempts[record.point.id].append(record)

    def is_due(planned: PlannedPoint) -> bool:
        own = attempts[planned.point.id]
        if planned.point.group:
            return has_work(planned.point.group, own, retry_failed=retry_failed)
        if own and isinstance(own[-1], Lost):
            return own[-1].interrupted
        return all(record.status == "failed" and (retry_failed or record.interrupted) for record in own)

    return [planned for planned in points if planned.is_runnable and is_due(planned)]
