"""seatrial report: the reports, from tables or from the store alone."""

import logging
from argparse import Namespace
from pathlib import Path

from seatrial.cli.selection import latest_runs, named_systems, stored_systems
from seatrial.project import BUNDLE, Project
from seatrial.report import check_reports, write_imports, write_index, write_report, write_run_table, write_tables
from seatrial.report.gathering import from_tables
from seatrial.results.store.store import Store
from seatrial.util.errors import UsageError

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    paths = _from_tables(arguments) if arguments.tables or arguments.example else _from_store(arguments)
    log.info("%s", "\n".join(map(str, paths)))
    return 0


def _from_tables(arguments: Namespace) -> list[Path]:
    # Any folder will do, and its templates count as a project's would.
    project = Project(Path.cwd())
    examples = sorted((BUNDLE / "examples" / "published").glob("*.csv")) if arguments.example else []
    wanted = {"system": named_systems(arguments)}
    wanted |= {column: [value] for column in ("suite", "label") if (value := getattr(arguments, column))}
    evidence = from_tables(project, [*arguments.tables, *examples], wanted)
    # A project's own folder of reports is for its stored results.
    apart = "example" if examples else "tables" if project.exists else ""
    return write_tables(project, evidence, arguments.out or project.reports / apart)


def _from_store(arguments: Namespace) -> list[Path]:
    project = Project.here()
    store, out = Store(project.results), arguments.out or project.reports
    systems = stored_systems(project, arguments)
    if not systems:
        raise UsageError("results/ holds no run; `seatrial run` makes one, and `seatrial report --example` needs none")
    needs_runs = arguments.suite or arguments.label or any(map(store.outlines, systems))
    runs = latest_runs(project, arguments) if needs_runs else []
    check_reports(store, out, [latest.system.name for latest in runs], systems)
    paths = [path for latest in runs for path in write_report(project, store, latest, out)]
    paths += [write_run_table(store, latest, out) for latest in runs]
    paths += [path for system in systems for path in write_imports(project, store, system, out)]
    return [*paths, write_index(project, store, out)]
