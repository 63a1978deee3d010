"""seatrial nodes: the verdict on each node and link, from a stored run."""

import logging
from argparse import Namespace

from seatrial.acceptance import Acceptance, judge_nodes
from seatrial.acceptance.samples import surveyed
from seatrial.cli.selection import stored_systems
from seatrial.config.network import fold_hosts
from seatrial.errors import UsageError
from seatrial.project import Project
from seatrial.store.store import Store

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    project = Project.here()
    store = Store(project.results)
    found: list[Acceptance] = []
    for system in stored_systems(project, arguments):
        runs = [run for run in store.outlines(system) if surveyed(run)]
        # A later check of one node does not answer for the machine.
        whole = [run for run in runs if not run.hosts]
        asked = [run for run in runs if arguments.run in (run.id, run.label)] if arguments.run else whole or runs
        if chosen := store.latest_of(asked):
            found += filter(None, [judge_nodes(store, chosen)])
    if not found:
        which = f" with the id or label '{arguments.run}'" if arguments.run else ""
        raise UsageError(f"results/ holds no run on every node{which}; `seatrial run --suite acceptance` makes one")
    for acceptance in found:
        log.info("run %s, suite %s\n%s", acceptance.run.id, acceptance.run.suite.name, "\n".join(acceptance.lines()))
    if hosts := [host for acceptance in found for host in getattr(acceptance, f"{arguments.list}_hosts")]:
        print(fold_hosts(hosts))
    return 0 if all(acceptance.passes for acceptance in found) else 1
