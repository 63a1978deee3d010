"""seatrial nodes: the verdict on each node and link, from a stored run."""

import logging
from argparse import Namespace

from seatrial.cli.selection import stored_systems
from seatrial.judge import JudgedRun, judge
from seatrial.judge.decision import exit_status
from seatrial.judge.output.terminal import explanation
from seatrial.judge.peers.samples import surveyed
from seatrial.project import Project
from seatrial.results.store.store import Store
from seatrial.system.network import fold_hosts
from seatrial.util.errors import UsageError
from seatrial.util.messages import write_output

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    project = Project.here()
    store = Store(project.results)
    found: list[JudgedRun] = []
    for system in stored_systems(project, arguments):
        runs = [run for run in store.outlines(system) if surveyed(run)]
        # A later check of one node does not answer for the machine.
        whole = [run for run in runs if not run.hosts]
        asked = [run for run in runs if arguments.run in (run.id, run.label)] if arguments.run else whole or runs
        if chosen := store.latest_of(asked):
            found.append(judge(project, store, chosen))
    if not found:
        which = f" with the id or label '{arguments.run}'" if arguments.run else ""
        raise UsageError(f"results/ holds no run on every node{which}; `seatrial run --suite acceptance` makes one")
    for judged in found:
        log.info("run %s, suite %s\n%s", judged.run.id, judged.run.suite.name, "\n".join(explanation(judged)))
    if hosts := [host for judged in found for host in getattr(judged.nodes, f"{arguments.list}_hosts")]:
        write_output(f"{fold_hosts(hosts)}\n")
    return exit_status(found)
