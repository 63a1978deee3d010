"""seatrial export: the store as a results table."""

import logging
from argparse import Namespace

from seatrial.cli.selection import stored_systems
from seatrial.project import Project
from seatrial.results.store.export import stated_table
from seatrial.results.store.store import Store
from seatrial.results.table import write_table

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    project = Project.here()
    table = stated_table(Store(project.results), stored_systems(project, arguments))
    if table.empty:
        log.warning("results/ holds nothing yet")
    write_table(table, arguments.out)
    return 0
