"""seatrial status: where a run stands. It only reads, so it works beside a running start."""

import logging
from argparse import Namespace

from seatrial.analyse.verdicts import Verdict, judge_run, tally
from seatrial.cli.selection import latest_runs
from seatrial.messages import print_table
from seatrial.project import Project
from seatrial.store.cost import spent_node_hours
from seatrial.store.lease import current_holder
from seatrial.store.store import Store
from seatrial.upgrade import judge
from seatrial.workflow.summary import COLUMNS, verdict_rows

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    project = Project.here()
    store, rows, lines = Store(project.results), [], []
    for latest in latest_runs(project, arguments):
        name = latest.system.name
        upgrade, records = judge(project, store, latest, for_gate=True), store.each_record(name, latest.id)
        verdicts, jobs = judge_run(upgrade.run, upgrade.records), store.submissions(name)
        if upgrade.acceptance:
            verdicts = upgrade.acceptance.ruled(verdicts)
        rows += verdict_rows(latest, verdicts)
        if holder := current_holder(store, name):
            state = f"in progress ({holder})"
        elif jobs or any(result.verdict is Verdict.NOT_RUN for result in verdicts):
            state = "unfinished; the same command carries on"
        else:
            state = "finished"
        label = f", label {latest.label}" if latest.label else ""
        lines += [
            f"{name}: suite {latest.suite.name}, run {latest.id}{label}: {state}",
            f"  {tally(verdicts)}; {spent_node_hours(latest, records):.3g} node-hours spent",
            *(f"  job {job.job_id or job.job_name}, submitted {job.time:%F %T} UTC: {job.point}" for job in jobs),
        ]
    print_table(COLUMNS, rows)
    log.info("%s", "\n".join(lines))
    return 0
