"""seatrial analyse: one analysis of results tables, or of the store."""

import sys
from argparse import Namespace

import pandas as pd

from seatrial.analyse import tables
from seatrial.cli.selection import named_systems
from seatrial.plan.request import own_systems
from seatrial.project import Project
from seatrial.results.sources import load_systems, load_table
from seatrial.results.table import write_table
from seatrial.util.errors import UsageError, unknown
from seatrial.util.messages import print_table, write_output

# Comparing by one of these is a look back, to which a change of software is the point.
_HISTORY = ("run", "label", "time")
_NOTHING_STORED = "results/ holds nothing yet; name a table, or make a run with `seatrial run`"


def run(arguments: Namespace) -> int:
    wanted = named_systems(arguments)
    is_about_machines = arguments.analysis in ("balance", "roofline")
    found = _of_machines(arguments, wanted) if is_about_machines else _of_series(arguments, _table(arguments, wanted))
    if sys.stdout.isatty():
        _show(found)
    else:
        # Twelve digits hide the rounding that converting a unit leaves.
        write_table(found, None, digits=12)
    return 0


def _table(arguments: Namespace, systems: list[str]) -> pd.DataFrame:
    looks_back = bool(arguments.run) or getattr(arguments, "by", "").strip().lower() in _HISTORY
    table = load_table(arguments.tables, systems, every_run=looks_back)
    return _of_runs(table, arguments.run) if arguments.run else table


def _of_runs(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    columns = table.filter(["run", "label"])
    known = {name for column in columns for name in columns[column].unique() if name}
    for name in names:
        if name not in known:
            raise UsageError(unknown("run or label", name, known))
    return table[columns.isin(names).any(axis="columns")]


def _of_series(arguments: Namespace, table: pd.DataFrame) -> pd.DataFrame:
    if table.empty and not arguments.tables:
        raise UsageError(_NOTHING_STORED)
    match arguments.analysis:
        case "scaling":
            return tables.scaling(table, weak=arguments.weak)
        case "ppn-gap":
            return tables.ppn_gap(table)
        case "compare":
            return tables.compare(table, arguments.by, arguments.baseline)
        case "crossovers":
            return tables.crossovers(table, arguments.by)
        case "profiles":
            return tables.profiles(table)
        case "outliers":
            return tables.outliers(table)
        case _:
            return tables.anomalies(table)


def _of_machines(arguments: Namespace, wanted: list[str]) -> pd.DataFrame:
    """A data sheet needs no results."""
    table = _table(arguments, [])
    names = list(table["system"].unique())
    if not (wanted or arguments.tables or arguments.run):
        names += [system.name for system in own_systems(Project.here())]
    systems = load_systems(arguments.tables, wanted or names)
    if absent := [name for name in wanted if name not in (*names, *systems)]:
        raise UsageError(unknown("system", absent[0], names))
    if not (names or systems or arguments.tables):
        raise UsageError(_NOTHING_STORED)
    rows = table[table["system"].isin(wanted or names)]
    analysis = tables.balance if arguments.analysis == "balance" else tables.roofline
    return analysis(None if rows.empty else rows, systems.values())


def _show(found: pd.DataFrame) -> None:
    """A terminal is narrow: empty columns go, and what all rows share is said once."""
    if found.empty:
        write_output("Nothing found.\n")
        return
    text = found.astype(object).map(_cell)
    text = text.loc[:, (text != "").any()]
    shared = [name for name in text if len(text) > 1 and text[name].nunique() == 1]
    if shared:
        write_output("In every row: " + ", ".join(f"{name} {text[name].iloc[0]}" for name in shared) + "\n")
    text = text.drop(columns=shared)
    print_table(list(text.columns), text.to_numpy().tolist())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    return "" if value is pd.NA else str(value)
