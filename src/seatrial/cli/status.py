"""seatrial status: where a run stands, and its decision. It only reads, so it works beside a running start."""

import logging
from argparse import Namespace

from seatrial.cli.selection import latest_runs
from seatrial.judge import Decision, judge
from seatrial.judge.decision import exit_status
from seatrial.judge.gate import told
from seatrial.judge.references import Verdict, tally
from seatrial.project import Project
from seatrial.results.store.cost import spent_node_hours
from seatrial.results.store.lease import current_holder
from seatrial.results.store.store import Store
from seatrial.util.messages import print_table
from seatrial.workflow.summary import COLUMNS, verdict_rows

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    project = Project.here()
    store, rows, lines, decisions = Store(project.results), [], [], []
    for latest in latest_runs(project, arguments):
        name = latest.system.name
        upgrade, jobs, holder = judge(project, store, latest), store.submissions(name), current_holder(store, name)
        rows += verdict_rows(upgrade)
        if holder:
            state = f"in progress ({holder}), so there is no decision yet"
        elif jobs or any(result.verdict is Verdict.NOT_RUN for result in upgrade.points):
            state = "unfinished; the same command carries on"
        else:
            state = "finished"
        label = f", label {latest.label}" if latest.label else ""
        spent = spent_node_hours(latest, store.each_record(name, latest.id))
        lines += [
            f"{name}: suite {latest.suite.name}, run {latest.id}{label}: {state}",
            f"  {tally(upgrade.points)}; {spent:.3g} node-hours spent",
            *(f"  job {job.job_id or job.job_name}, submitted {job.time:%F %T} UTC: {job.point}" for job in jobs),
            *(() if holder else told(upgrade)),
        ]
        decisions.append(Decision.UNDECIDED if holder else upgrade.decision)
    print_table(COLUMNS, rows)
    log.info("%s", "\n".join(lines))
    return exit_status(decisions)
