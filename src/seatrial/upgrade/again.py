"""Adding jobs to a run that measure its suspected regressions again."""

import logging
from collections.abc import Iterable, Sequence

from seatrial.grouping import grouped
from seatrial.plan.point import PlannedPoint, Point
from seatrial.store.cost import spent_node_hours
from seatrial.store.formats import Record, Run
from seatrial.store.runs import pending
from seatrial.store.store import Store
from seatrial.upgrade.outcome import Upgrade

log = logging.getLogger(__name__)


def jobs_by_point(run: Run) -> dict[Point, list[PlannedPoint]]:
    return grouped(run.points, lambda planned: planned.point.first_job)


def budget_left(run: Run, records: Sequence[Record]) -> float:
    waiting = sum(planned.node_hours for planned in pending(run.points, records, retry_failed=False))
    return (run.suite.budget_node_hours or float("inf")) - spent_node_hours(run, records) - waiting


def can_repeat(jobs: Sequence[PlannedPoint], node_hours: float) -> bool:
    cost = sum(planned.node_hours for planned in jobs)
    return cost <= node_hours and all(planned.is_runnable and not planned.again for planned in jobs)


def affordable(run: Run, records: Sequence[Record], suspects: Iterable[Point]) -> list[PlannedPoint]:
    """As many jobs as each suspect had, in their order, as far as the budget reaches. No point gets two sets."""
    jobs, left, added = jobs_by_point(run), budget_left(run, records), []
    for own in (jobs[point] for point in dict.fromkeys(suspects)):
        if can_repeat(own, left):
            left -= sum(planned.node_hours for planned in own)
            points = (planned.point.model_copy(update={"job": planned.point.job + len(own)}) for planned in own)
            added += [own[0].model_copy(update={"point": point, "again": True}) for point in points]
    return added


def plan_again(store: Store, run: Run, upgrade: Upgrade, among: Iterable[PlannedPoint]) -> Run:
    """The jobs go into a revision of the run's plan. A restart so finishes them, and adds no more."""
    if not upgrade.gates or upgrade.table is None:
        return run
    chosen, changes = {planned.point.first_job for planned in among}, upgrade.table["change_pct"].abs()
    alarms = sorted((each for each in upgrade.alarms if each.verdict == "regressed"), key=lambda a: -changes[a.row])
    suspects = [alarm.point for alarm in alarms if alarm.point in chosen]
    if not suspects or not (added := affordable(run, store.records(run.system.name, run.id), suspects)):
        return run
    log.info(
        "%s: %d series may have regressed; measuring again in %d job(s)", run.system.name, len(suspects), len(added)
    )
    run = run.model_copy(update={"points": (*run.points, *added), "revision": store.next_revision(run)})
    store.save_run(run)
    return run
