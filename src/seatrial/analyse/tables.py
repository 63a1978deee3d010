"""The analyses for Python: a results table in, a table out. docs/analyses.md defines them and their columns.

Each takes any DataFrame with the columns that a results table needs, and leaves it unchanged.
Bad input raises `UsageError`; warnings go to the logger `seatrial`.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from seatrial.analyse import _host_rows as host_rows
from seatrial.analyse import _series_rows as series_rows
from seatrial.analyse import balance as _balance
from seatrial.analyse import roofline as _roofline
from seatrial.analyse._rows import SERIES, frame, series_row
from seatrial.analyse._selection import results_of, side_named, timings_of
from seatrial.analyse.output import typed
from seatrial.analyse.profile import point_of_profile
from seatrial.analyse.profile_table import RATES, cache_rates, profile_table
from seatrial.analyse.regression.directions import require_directions
from seatrial.analyse.regression.regress import regression
from seatrial.analyse.row_tuples import rows_of
from seatrial.analyse.selection import series_of
from seatrial.analyse.summary import summarise
from seatrial.results.table import as_table, make_table, read_table
from seatrial.system.loading import load
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError

__all__ = [
    "UsageError",
    "anomalies",
    "balance",
    "compare",
    "crossovers",
    "outliers",
    "ppn_gap",
    "profiles",
    "read_system",
    "read_table",
    "regress",
    "roofline",
    "scaling",
    "summary",
]


def read_system(path: Path | str) -> System:
    """A system file, for `balance` and `roofline`."""
    return load(Path(path), System)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """A row per series, with its median, interval and repeats."""
    return frame(map(series_row, results_of(table)), SERIES)


def scaling(table: pd.DataFrame, *, weak: bool = False) -> pd.DataFrame:
    """A row per series, with `cores`, `speedup` and `efficiency_pct`. `weak` is for rows that do not say."""
    return frame(series_rows.scaling(timings_of(table), weak), series_rows.SCALING)


def ppn_gap(table: pd.DataFrame) -> pd.DataFrame:
    """A row per series, with `cores` and `gap_pct`: how much longer it takes than with the fewest ranks per node."""
    known = rows_of(cache_rates(as_table(table)))
    rates = {point_of_profile(row): {name: getattr(row, name) for name in RATES} for row in known}
    return frame(series_rows.ppn_gap(timings_of(table), rates), series_rows.PPN_GAP)


def compare(table: pd.DataFrame, by: str, baseline: object) -> pd.DataFrame:
    """A row per series, with `change_pct` and `speedup` against the like series whose column `by` is `baseline`."""
    by = by.strip().lower()
    results = timings_of(table, by)
    rows = series_rows.compare(results, by, side_named(results, by, baseline)) if results else ()
    return frame(rows, list(dict.fromkeys([*SERIES, by, *series_rows.COMPARE])), by)


def crossovers(table: pd.DataFrame, by: str = "system") -> pd.DataFrame:
    """A row for each message size at which one system, or value of another column, overtakes another."""
    by = by.strip().lower()
    return frame(series_rows.crossovers(timings_of(table, by), by), series_rows.crossover_columns(by))


def anomalies(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each series that lies far off its neighbours."""
    return frame(series_rows.anomalies(timings_of(table)), series_rows.ANOMALIES)


def outliers(table: pd.DataFrame) -> pd.DataFrame:
    """A row per host and series, with `verdict`: `ok` or `slow` among the other hosts, or else `inconclusive`."""
    rows = as_table(table)
    is_judged = (rows["host"] != "") & (rows["status"] == "ok") & ~rows["flags"].str.contains("profiled")
    require_directions(rows[is_judged & (rows["better"] == "")])
    return frame(host_rows.outliers(timings_of(table)), host_rows.OUTLIERS)


def profiles(table: pd.DataFrame) -> pd.DataFrame:
    """A row per profile, with `mpi_pct`, a rank's messages and collectives, and `flops_per_byte` with its source."""
    return profile_table(series_of(table))


def regress(table: pd.DataFrame, run: str | None = None) -> pd.DataFrame:
    """A row per series, with `change_pct` and `verdict`: each system's latest run, or `run`, against earlier ones."""
    return regression(as_table(table), run).verdicts


def balance(table: pd.DataFrame | None = None, systems: Iterable[System] = ()) -> pd.DataFrame:
    """A row per system and figure, from the data sheets of `systems` and from what the table has measured."""
    series, described = _machines(table, systems, only_timings=True)
    return typed(_balance.balance(series, described), _balance.COLUMNS)


def roofline(table: pd.DataFrame | None = None, systems: Iterable[System] = ()) -> pd.DataFrame:
    """A row per system, roof and point of an application; one without a benchmark for a roof that has none."""
    return typed(_roofline.roofline(*_machines(table, systems)), _roofline.COLUMNS)


def _machines(
    table: pd.DataFrame | None, systems: Iterable[System], *, only_timings: bool = False
) -> tuple[pd.DataFrame, dict[str, System]]:
    series = summarise(make_table([])) if table is None else series_of(table, only_timings=only_timings)
    described = {system.name: system for system in systems}
    _balance.warn_of_data_sheets(series, described)
    return series, described
