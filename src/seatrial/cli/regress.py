"""seatrial regress: each system's latest run against its earlier ones."""

import logging
import sys
from argparse import Namespace
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from seatrial.analyse.regress import regress
from seatrial.analyse.regress_words import change_text, course_text, records_of, series_names, tally
from seatrial.cli.selection import named_systems, stored_systems
from seatrial.judge import Decision, judge
from seatrial.judge.decision import Ground, decide, exit_status, weightiest_first
from seatrial.judge.gate import decision_lines, told
from seatrial.judge.peers.samples import surveyed
from seatrial.judge.rows import as_rows
from seatrial.judge.series_grounds import history_grounds
from seatrial.project import Project
from seatrial.results.sources import load_table
from seatrial.results.store.export import store_table
from seatrial.results.store.imports import lost_imports
from seatrial.results.store.store import Store
from seatrial.results.table import write_table
from seatrial.util.errors import UsageError, unknown
from seatrial.util.files import shown
from seatrial.util.grouping import grouped
from seatrial.util.messages import print_table

log = logging.getLogger(__name__)
_MOST_ROWS = 40


def run(arguments: Namespace) -> int:
    if arguments.tables:
        judged = _of_table(load_table(arguments.tables, named_systems(arguments)), arguments.run)
    else:
        judged = _of_store(arguments)
    if not judged:
        raise UsageError("there is nothing to judge: the run has no row that is ok or failed, profiled ones aside")
    verdicts = pd.concat([each.verdicts.assign(decision=str(each.decision)) for each in judged], ignore_index=True)
    if sys.stdout.isatty():
        _show(verdicts)
    else:
        write_table(verdicts, None, digits=6)
    log.info("%s", "\n".join([tally(verdicts), *(line for each in judged for line in each.lines)]))
    return exit_status(each.decision for each in judged)


class _Judged(NamedTuple):
    """One system."""

    verdicts: pd.DataFrame
    decision: Decision
    lines: list[str]


def _of_table(table: pd.DataFrame, name: str | None, damage: Sequence[Ground] = ()) -> list[_Judged]:
    verdicts, judged = regress(table, name), []
    rows = grouped(as_rows(verdicts.assign(series=series_names(verdicts))), itemgetter("system"))
    for system, own in verdicts.groupby("system", sort=False):
        grounds = weightiest_first([*history_grounds(rows[system]), *damage])
        decision = decide(grounds, is_gated=True)
        title = f"{system}, run {own['run'].iloc[0]}"
        judged.append(_Judged(own, decision, list(decision_lines(title, decision, grounds))))
    # A system whose latest run is empty must not drop out behind the others' go.
    for system in set(table["system"].unique()) - rows.keys() if judged and name is None else ():
        grounds = (Ground("doubt", "its latest run has no timing that is ok or failed"),)
        judged.append(
            _Judged(verdicts[:0], Decision.UNDECIDED, list(decision_lines(system, Decision.UNDECIDED, grounds)))
        )
    return judged


def _of_store(arguments: Namespace) -> list[_Judged]:
    """A system that has no plan is judged as a table would be."""
    project = Project.here()
    store, judged, known = Store(project.results), [], set()
    if not (systems := stored_systems(project, arguments)):
        raise UsageError("results/ holds nothing yet; name a table, or make a run with `seatrial run`")
    for system in systems:
        runs = [each for each in store.outlines(system) if arguments.run in (None, each.id, each.label)]
        # A later test of the nodes does not answer for the upgrade, nor do later profiles.
        runs = [each for each in runs if each.is_timed] or runs
        if chosen := store.latest_of([each for each in runs if len(surveyed(each)) < len(each.points)] or runs):
            upgrade = judge(project, store, chosen, history="decides")
            lines = [f"run {chosen.label or chosen.id}, suite {chosen.suite.name}", *told(upgrade)]
            assert upgrade.table is not None
            judged.append(_Judged(upgrade.table, upgrade.decision, lines))
            continue
        table = store_table(store, [system])
        names = {name for column in table.filter(["run", "label"]) for name in table[column].unique() if name}
        known |= names
        if arguments.run is None or arguments.run in names:
            unplanned = [store.root / system / name for name in store.run_ids(system) if not store.run(system, name)]
            lost = [*lost_imports(store, system), *unplanned]
            damage = [Ground("doubt", f"{shown(path)} cannot be read", "restore it or remove it") for path in lost]
            if damage and not (table["status"] == "ok").any():
                raise UsageError(f"{system} cannot be judged without {shown(lost[0])}; restore it or remove it")
            judged += _of_table(table, arguments.run, damage)
    if arguments.run and not judged and arguments.run not in known:
        raise UsageError(f"in results/, {unknown('run or label', arguments.run, known)}")
    return judged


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
