"""The work of each rule. Every step looks at what is there, and does only what is missing."""

import logging
from contextlib import suppress

from seatrial.build import provide
from seatrial.judge import judge
from seatrial.judge.again import plan_again
from seatrial.plan.point import PlannedPoint
from seatrial.results.store.cost import check_budget, spent_node_hours
from seatrial.results.store.formats import Run
from seatrial.results.store.runs import Asked, are_site_tests_due, open_run, pending
from seatrial.run.recovery import recover as recover_jobs
from seatrial.system.slurm import allocated_nodes
from seatrial.util.errors import INTERRUPTED, explained
from seatrial.util.files import write_atomically
from seatrial.util.grouping import grouped
from seatrial.util.messages import as_text
from seatrial.workflow.session import Batch, Opened, Session
from seatrial.workflow.summary import COLUMNS, conclude, judged_runs, verdict_rows

log = logging.getLogger(__name__)


def perform(session: Session, step: str, *arguments: str) -> int:
    """The exit status of the function of that name, which is kept for `seatrial run` to end with."""
    status = explained(lambda: globals()[step](session, *arguments))
    if status not in (0, INTERRUPTED):
        with suppress(OSError):
            session.outcome_file.write_text(str(status))
    return status


def recover(session: Session, system: str) -> None:
    recover_jobs(session.project, session.store, session.store.submissions(system))


def build(session: Session, system: str, toolchain: str, threads: str) -> None:
    draft = session.drafts[system]
    manifest = provide(session.project, draft.system, toolchain, draft.needs()[toolchain], jobs=int(threads))
    for reason in dict.fromkeys(problem.reason for problem in manifest.problems.values()):
        log.warning("%s, toolchain %s: %s", system, toolchain, reason)
    write_atomically(session.manifest_file(system, toolchain), manifest.model_dump_json())


def plan(session: Session, system: str, cores: str) -> None:
    store, request = session.store, session.request
    asked = Asked(request.label or "", request.selects, not request.only, request.retry_failed)
    run = open_run(store, session.drafts[system], session.manifests(system), asked)
    site_tests = asked.site_tests and are_site_tests_due(store, run, retry_failed=asked.retry_failed)
    records = store.records(system, run.id)
    points = pending(filter(request.selects, run.points), records, retry_failed=request.retry_failed)
    check_budget(run.suite, system, points, spent_node_hours(run, records))
    title = f"{system}: suite {run.suite.name}, run {run.id}" + (f", label {run.label}" if run.label else "")
    if points:
        cost = "" if run.system.is_local else f", {sum(point.node_hours for point in points):.3g} node-hours at most"
        log.info("%s: %d of %d points to measure%s", title, len(points), len(run.points), cost)
    elif not site_tests:
        log.info("%s: nothing to measure; a new label measures afresh", title)
    opened = Opened(run=run.id, batches=tuple(_batches(run, points, int(cores))), site_tests=site_tests)
    write_atomically(session.opened_file(system), opened.model_dump_json())


def _batches(run: Run, points: list[PlannedPoint], cores: int) -> list[Batch]:
    """Those that run side by side share the system's max_jobs between them."""
    keys = grouped(points, lambda planned: (planned.point.benchmark, planned.point.toolchain))
    one_at_a_time = run.system.max_jobs == 1 or allocated_nodes(run.system)
    # An experiment on every node would find the nodes busy with another one.
    surveys = [key for key in keys if run.experiments[key[0]].survey]
    together = [key for key in keys if not (one_at_a_time or key in surveys or run.experiments[key[0]].runs_alone)]
    lanes = max(min(len(together), cores, run.system.max_jobs), 1)
    jobs = dict.fromkeys(surveys, run.system.max_jobs) | dict.fromkeys(together, run.system.max_jobs // lanes)
    return [
        Batch(
            benchmark=benchmark,
            toolchain=toolchain,
            points=tuple(planned.point.id for planned in keys[benchmark, toolchain]),
            max_jobs=jobs.get((benchmark, toolchain), 1),
            share=1 / lanes if (benchmark, toolchain) in together else 1,
        )
        for benchmark, toolchain in keys
    ]


def measure(session: Session, system: str, toolchain: str, benchmark: str) -> None:
    # Only this step pays for importing ReFrame.
    from seatrial.workflow.reframe_batch import measure_batch

    measure_batch(session, session.run(system), session.opened(system).batch(toolchain, benchmark))


def site_tests(session: Session, system: str) -> None:
    from seatrial.workflow.reframe_batch import run_site_tests

    run_site_tests(session, session.run(system))


def suspect(session: Session, system: str) -> None:
    """Lists the jobs that measure again what was disturbed, or may have regressed."""
    store, run = session.store, session.run(system)
    run, points = plan_again(store, run, judge(session.project, store, run), session.request.selects)
    opened = Opened(run=run.id, batches=tuple(_batches(run, points, 1)))
    write_atomically(session.opened_file(system, again=True), opened.model_dump_json())


def measure_again(session: Session, system: str, toolchain: str, benchmark: str) -> None:
    from seatrial.workflow.reframe_batch import measure_batch

    measure_batch(session, session.run(system), session.opened(system, again=True).batch(toolchain, benchmark))


def report(session: Session, system: str) -> None:
    from seatrial.report import write_index, write_report

    write_report(session.project, session.store, session.run(system), session.project.reports)
    write_index(session.project, session.store, session.project.reports)


def gate(session: Session) -> int:
    if not session.announces:
        return 0
    upgrades = judged_runs(session)
    log.info("\n%s\n", as_text(COLUMNS, [row for upgrade in upgrades for row in verdict_rows(upgrade)]))
    return conclude(session, upgrades)
