"""seatrial regress: each system's latest run against its earlier ones."""

import logging
import sys
from argparse import Namespace
from typing import Any, NamedTuple

import pandas as pd

from seatrial.analyse.regression.words import change_text, course_text, records_of, series_names, tally
from seatrial.cli.selection import named_systems, stored_systems
from seatrial.judge import judge
from seatrial.judge.decision import Judged, exit_status
from seatrial.judge.output.terminal import decision_lines, explanation
from seatrial.judge.peers.samples import surveyed
from seatrial.judge.table import JudgedTable, judge_table
from seatrial.project import Project
from seatrial.results.sources import load_table
from seatrial.results.store.export import store_table
from seatrial.results.store.imports import lost_imports
from seatrial.results.store.store import Store
from seatrial.results.table import write_table
from seatrial.results.verdicts import Verdict
from seatrial.util.errors import UsageError, unknown
from seatrial.util.files import shown
from seatrial.util.messages import print_table

log = logging.getLogger(__name__)
_MOST_ROWS = 40


class _Shown(NamedTuple):
    """One system."""

    judged: Judged
    verdicts: pd.DataFrame
    lines: list[str]


def run(arguments: Namespace) -> int:
    if arguments.tables:
        systems = _of_tables(judge_table(load_table(arguments.tables, named_systems(arguments)), arguments.run))
    else:
        systems = _of_store(arguments)
    if not systems:
        raise UsageError("there is nothing to judge: the run has no timing that is ok or failed")
    tables = [each.verdicts.assign(decision=str(each.judged.decision)) for each in systems]
    verdicts = pd.concat(tables, ignore_index=True)
    if sys.stdout.isatty():
        _show(verdicts)
    else:
        write_table(verdicts, None, digits=6)
    log.info("%s", "\n".join([tally(verdicts), *(line for each in systems for line in each.lines)]))
    return exit_status(each.judged for each in systems)


def _of_tables(systems: list[JudgedTable]) -> list[_Shown]:
    return [_Shown(each, each.verdicts, list(decision_lines(each.title, each))) for each in systems]


def _of_store(arguments: Namespace) -> list[_Shown]:
    """A system that has no plan is judged as a table would be."""
    project = Project.here()
    store, found, known = Store(project.results), [], set()
    if not (systems := stored_systems(project, arguments)):
        raise UsageError("results/ holds nothing yet; name a table, or make a run with `seatrial run`")
    for system in systems:
        runs = [each for each in store.outlines(system) if arguments.run in (None, each.id, each.label)]
        # A later test of the nodes does not answer for the upgrade, nor do later profiles.
        runs = [each for each in runs if each.is_timed] or runs
        if chosen := store.latest_of([each for each in runs if len(surveyed(each)) < len(each.points)] or runs):
            judged = judge(project, store, chosen, history="decides")
            lines = [f"run {chosen.label or chosen.id}, suite {chosen.suite.name}", *explanation(judged)]
            assert judged.history
            found.append(_Shown(judged, judged.history.table, lines))
            continue
        table = store_table(store, [system])
        names = {name for column in table.filter(["run", "label"]) for name in table[column].unique() if name}
        known |= names
        if arguments.run is None or arguments.run in names:
            unplanned = [store.root / system / name for name in store.run_ids(system) if not store.run(system, name)]
            lost = [*lost_imports(store, system), *unplanned]
            if lost and not (table["status"] == "ok").any():
                raise UsageError(f"{system} cannot be judged without {shown(lost[0])}; restore it or remove it")
            found += _of_tables(judge_table(table, arguments.run, lost))
    if arguments.run and not found and arguments.run not in known:
        raise UsageError(f"in results/, {unknown('run or label', arguments.run, known)}")
    return found


def _show(verdicts: pd.DataFrame) -> None:
    """A terminal gets what needs a look, the worst first."""
    names = pd.Series(series_names(verdicts), verdicts.index)
    is_named = "series" in verdicts and verdicts["system"].nunique() == 1
    rows = verdicts.assign(name=verdicts["series"] if is_named else names)
    has_moved = (rows["step_run"] != "") | rows["drift_pct"].notna()
    is_notable = ~rows["verdict"].isin([Verdict.OK, Verdict.NEW]) | has_moved
    rows = rows[(rows["is_judged"] & is_notable) | (rows["verdict"] == Verdict.MISSING)]
    lines = [_line(row) for row in records_of(rows)]
    if lines:
        print_table(("verdict", "change (95% interval)", "series"), lines[:_MOST_ROWS])
    if len(lines) < len(verdicts) or len(lines) > _MOST_ROWS:
        log.info("Send the output to a file or a pipe for every series and column.")


def _line(row: dict[str, Any]) -> tuple[str, str, str]:
    remarks = "; ".join(filter(None, [row["reason"], course_text(row)]))
    return row["verdict"], change_text(row), f"{row['name']}: {remarks}"
