"""seatrial regress: each system's latest run against its earlier ones."""

import logging
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

import pandas as pd

from seatrial.acceptance.samples import surveyed
from seatrial.analyse.regress import FAILING, regress
from seatrial.analyse.regress_words import change_text, course_text, records_of, series_names, tally
from seatrial.cli.selection import stored_systems
from seatrial.errors import UsageError, unknown
from seatrial.messages import print_table
from seatrial.project import Project
from seatrial.sources import load_table
from seatrial.store.export import run_rows, store_table
from seatrial.store.formats import Run
from seatrial.store.store import Store
from seatrial.table import make_table, with_defaults, write_table
from seatrial.upgrade import Decision, judge
from seatrial.upgrade.gate import Gate
from seatrial.upgrade.rows import key_columns

log = logging.getLogger(__name__)
_MOST_ROWS = 40


def run(arguments: Namespace) -> int:
    if arguments.tables:
        systems = [name for names in arguments.system or () for name in names.split(",")]
        verdicts, is_no_go = regress(load_table(arguments.tables, systems), arguments.run), False
    else:
        verdicts, is_no_go = _of_store(arguments)
    if verdicts.empty and not is_no_go:
        raise UsageError("there is nothing to judge: the run has no row that is ok or failed, profiled ones aside")
    if sys.stdout.isatty():
        _show(verdicts)
    else:
        write_table(verdicts, None, digits=6)
    log.info("%s", tally(verdicts))
    return int(is_no_go or verdicts["verdict"].isin(FAILING).any())


def _of_store(arguments: Namespace) -> tuple[pd.DataFrame, bool]:
    """With whether any system is no go. One that has only imports is judged as a table would be."""
    project = Project.here()
    store, found, known, is_no_go = Store(project.results), [], set(), False
    if not (systems := stored_systems(project, arguments)):
        raise UsageError("results/ holds nothing yet; name a table, or make a run with `seatrial run`")
    for system in systems:
        if runs := [each for each in store.runs(system) if arguments.run in (None, each.id, each.label)]:
            # A later test of the nodes does not answer for the upgrade, nor do later profiles.
            runs = [each for each in runs if each.is_timed] or runs
            chosen = ([each for each in runs if len(surveyed(each)) < len(each.points)] or runs)[-1]
            upgrade = judge(project, store, chosen)
            # Here the judgement was asked for, so it is told for a suite that does not gate too.
            title = f"run {chosen.label or chosen.id}, suite {chosen.suite.name}"
            log.info("%s", "\n".join([title, *Gate(replace(upgrade, gates=True), [], []).lines()]))
            found.append(_first_run(store, chosen) if upgrade.table is None else upgrade.table)
            is_no_go |= upgrade.decision is Decision.NO_GO
            continue
        table = store_table(store, [system])
        names = {name for column in table.filter(["run", "label"]) for name in table[column].unique() if name}
        known |= names
        if arguments.run is None or arguments.run in names:
            found.append(regress(table, arguments.run))
    if not found:
        raise UsageError(f"in results/, {unknown('run or label', arguments.run, known)}")
    return pd.concat(found, ignore_index=True), is_no_go


def _first_run(store: Store, run: Run) -> pd.DataFrame:
    """What it delivered is new, and the rest is missing."""
    timed = (each.point for each in run.points if not (each.skipped or each.point.profiled))
    due = make_table(key_columns(run.system.name, point) for point in timed)
    table = with_defaults(make_table(run_rows(run, store.records(run.system.name, run.id))))
    return regress(table, planned=due)


def _show(verdicts: pd.DataFrame) -> None:
    """A terminal gets what needs a look, the worst first."""
    names = pd.Series(series_names(verdicts), verdicts.index)
    is_named = "series" in verdicts and verdicts["system"].nunique() == 1
    rows = verdicts.assign(name=verdicts["series"] if is_named else names)
    has_moved = (rows["step_run"] != "") | rows["drift_pct"].notna()
    rows = rows[rows["is_judged"] & (~rows["verdict"].isin(["ok", "new"]) | has_moved) | (rows["verdict"] == "missing")]
    lines = [_line(row) for row in records_of(rows)]
    if lines:
        print_table(("verdict", "change (95% interval)", "series"), lines[:_MOST_ROWS])
    if len(lines) < len(verdicts) or len(lines) > _MOST_ROWS:
        log.info("Send the output to a file or a pipe for every series and column.")


def _line(row: dict[str, Any]) -> tuple[str, str, str]:
    remarks = "; ".join(filter(None, [row["reason"], course_text(row)]))
    return row["verdict"], change_text(row), f"{row['name']}: {remarks}"
