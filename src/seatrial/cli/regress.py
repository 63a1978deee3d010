"""seatrial regress: each system's latest run against its earlier ones."""

import logging
import sys
from argparse import Namespace
from typing import Any

import pandas as pd

from seatrial.acceptance.samples import surveyed
from seatrial.analyse.regress import FAILING, regress
from seatrial.analyse.regress_words import change_text, course_text, records_of, series_names, tally
from seatrial.cli.selection import named_systems, stored_systems
from seatrial.errors import UsageError, unknown
from seatrial.files import shown
from seatrial.messages import print_table
from seatrial.project import Project
from seatrial.sources import load_table
from seatrial.store.export import records_table, store_table
from seatrial.store.imports import lost_imports
from seatrial.store.store import Store
from seatrial.table import with_defaults, write_table
from seatrial.upgrade import Decision, Upgrade, judge
from seatrial.upgrade.gate import told
from seatrial.upgrade.rows import as_rows, key_table, series_id

log = logging.getLogger(__name__)
_MOST_ROWS = 40


def run(arguments: Namespace) -> int:
    if arguments.tables:
        systems = named_systems(arguments)
        verdicts, fails = regress(load_table(arguments.tables, systems), arguments.run), False
    else:
        verdicts, fails = _of_store(arguments)
    if verdicts.empty and not fails:
        raise UsageError("there is nothing to judge: the run has no row that is ok or failed, profiled ones aside")
    if sys.stdout.isatty():
        _show(verdicts)
    else:
        write_table(verdicts, None, digits=6)
    log.info("%s", tally(verdicts))
    return int(fails or verdicts["verdict"].isin(FAILING).any())


def _of_store(arguments: Namespace) -> tuple[pd.DataFrame, bool]:
    """With whether any system fails, whatever its rows say. One that has no plan is judged as a table would be."""
    project = Project.here()
    store, found, known, fails = Store(project.results), [], set(), False
    if not (systems := stored_systems(project, arguments)):
        raise UsageError("results/ holds nothing yet; name a table, or make a run with `seatrial run`")
    for system in systems:
        runs = [each for each in store.outlines(system) if arguments.run in (None, each.id, each.label)]
        # A later test of the nodes does not answer for the upgrade, nor do later profiles.
        runs = [each for each in runs if each.is_timed] or runs
        if chosen := store.latest_of([each for each in runs if len(surveyed(each)) < len(each.points)] or runs):
            upgrade = judge(project, store, chosen)
            title = f"run {chosen.label or chosen.id}, suite {chosen.suite.name}"
            log.info("%s", "\n".join([title, *told(upgrade)]))
            found.append(_first_run(upgrade) if upgrade.table is None else upgrade.table)
            fails |= upgrade.decision is Decision.NO_GO or _is_blinded(upgrade)
            fails = fails or (not upgrade.gates and _lacks_history(store, system, found[-1]))
            continue
        table = store_table(store, [system])
        names = {name for column in table.filter(["run", "label"]) for name in table[column].unique() if name}
        known |= names
        if arguments.run is None or arguments.run in names:
            found.append(regress(table, arguments.run))
            fails |= _lacks_a_file(store, system)
    if not found:
        raise UsageError(f"in results/, {unknown('run or label', arguments.run, known)}")
    return pd.concat(found, ignore_index=True), fails


def _first_run(upgrade: Upgrade) -> pd.DataFrame:
    """What it delivered is new, and the rest is missing."""
    run = upgrade.run
    timed = (each.point for each in run.points if not (each.skipped or each.point.profiled))
    due = key_table(run.system.name, ((point, None) for point in timed))
    return regress(with_defaults(records_table(upgrade.records, run)), planned=due)


def _is_blinded(upgrade: Upgrade) -> bool:
    """Whether a series has no verdict, which the earlier result that is lost might have given it."""
    if not upgrade.lost or upgrade.table is None:
        return False
    rows = upgrade.table[upgrade.table["is_judged"] & upgrade.table["verdict"].isin(["new", "inconclusive"])]
    lost = {point.model_copy(update={"group": ""}) for point in upgrade.lost}
    if count := sum(series_id(row)[0] in lost for row in as_rows(rows)):
        log.error("%d series cannot be cleared, as an earlier result of theirs cannot be read", count)
    return bool(count)


def _lacks_history(store: Store, system: str, verdicts: pd.DataFrame) -> bool:
    is_open = verdicts["is_judged"] & verdicts["verdict"].isin(["new", "inconclusive"])
    if lost := store.unknown_runs(system) if is_open.any() else []:
        log.error("%d series cannot be cleared without %s; restore it or remove it", is_open.sum(), shown(lost[0]))
    return bool(lost)


def _lacks_a_file(store: Store, system: str) -> bool:
    unplanned = [store.root / system / name for name in store.run_ids(system) if not store.run(system, name)]
    if lost := [*lost_imports(store, system), *unplanned]:
        log.error("%s cannot be cleared without %s; restore it or remove it", system, shown(lost[0]))
    return bool(lost)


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
