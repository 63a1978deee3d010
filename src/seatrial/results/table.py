"""The results table: one row per measured value."""

import csv
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seatrial.results.sheets import dates, numerals
from seatrial.results.sheets.cells import Cells, is_numeric, mapped
from seatrial.results.sheets.files import read_cells
from seatrial.results.sheets.spellings import check_lookalikes, refuse_gaps, refuse_totals, with_one_spelling
from seatrial.system.axes import ASSUMED, AXES, COLUMNS, KEY_COLUMNS, PARTS
from seatrial.util.errors import UsageError, nearest_choice
from seatrial.util.files import write_atomically
from seatrial.util.limits import MOST_TITLE_ROWS
from seatrial.util.messages import write_output
from seatrial.util.text import FORMULA, guarded
from seatrial.util.units import implied_direction

REQUIRED = ("system", "benchmark", "metric", "value", "unit")
_KEYS = [AXES[name] for name in KEY_COLUMNS]
KEY_DTYPES = {axis.name: {str: "string", int: "Int64", float: "Float64"}[axis.column_type] for axis in _KEYS}
_LEAST_COUNTS = {axis.name: axis.least for axis in _KEYS if axis.column_type is int} | {"repeat": 0}
_CHOICES: dict[str, tuple[str, ...]] = {"status": ("ok", "failed", "skipped"), "better": ("higher", "lower", "neither")}
_CHOICES |= {axis.name: axis.choices for axis in _KEYS if axis.choices}
_SYNONYMS = {"pass": "ok", "passed": "ok", "success": "ok", "fail": "failed", "error": "failed", "skip": "skipped"}
_NUMBERS: dict[str, Any] = {name: kind for name, kind in KEY_DTYPES.items() if kind != "string"}
_NUMBERS |= {"repeat": "Int64", "value": "Float64"}


def make_table(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """Every standard column, then the notes. Empty text is "", and an empty number is NA."""
    given = pd.DataFrame(list(rows), dtype=object)
    given = given.reindex(columns=[*COLUMNS, *(name for name in given.columns if name not in COLUMNS)])
    columns = {
        name: pd.array(cells, _NUMBERS[name]) if name in _NUMBERS else pd.array(cells, "string").fillna("")
        for name, cells in zip(given.columns, given.to_numpy(object).T, strict=True)
    }
    return pd.DataFrame(columns, copy=False)


def read_table(path: Path | str) -> pd.DataFrame:
    """A CSV, Parquet or .xlsx file, gzipped or not, or standard input for `-`: checked, with the defaults filled in.

    The result has the form that `make_table` gives. A `UsageError` names the file, line and column of any fault.
    """
    table = table_of(cells := read_cells(Path(path), REQUIRED))
    refuse_gaps(cells)
    return table


def table_of(cells: Cells) -> pd.DataFrame:
    """From a file's cells, which a person may have typed."""
    if {*REQUIRED} <= {*cells.names}:
        refuse_totals(cells)
    table = with_one_spelling(_checked(cells))
    check_lookalikes(table, cells)
    return table


def as_table(frame: pd.DataFrame) -> pd.DataFrame:
    """What `read_table` does, for anyone's DataFrame. Its names stay as they are spelt."""
    return _checked(Cells.of(frame, "the table"))


def join_tables(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One after the other. A note that a table lacks is empty in its rows."""
    parts = list(tables)
    table = pd.concat(parts or [make_table([])], ignore_index=True)
    table = table.fillna({name: "" for name in table.columns if name not in COLUMNS})
    return with_one_spelling(table) if len(parts) > 1 else table


def _checked(cells: Cells) -> pd.DataFrame:
    if absent := [name for name in REQUIRED if name not in cells.names]:
        raise UsageError(
            f"{cells.source}: no column '{absent[0]}' among {', '.join(cells.names)[:200] or 'none'}; "
            f"a results table needs {', '.join(REQUIRED)}, in a header below at most {MOST_TITLE_ROWS} title rows"
        )
    names = dict.fromkeys([*COLUMNS, *cells.names])
    columns: dict[str, pd.Series[Any]] = {name: cells.text(name) for name in names if name not in _NUMBERS}
    for name, choices in _CHOICES.items():
        columns[name] = _choice(cells, name, choices)
    columns["status"] = columns["status"].replace("", "ok")
    columns |= {axis.name: numerals.with_plain_counts(cells, axis.name) for axis in _KEYS if axis.is_text_column}
    is_ok = columns["status"] == "ok"
    for name in ("benchmark", "metric"):
        cells.refuse(is_ok & (columns[name] == ""), name, "will not do in a row whose status is ok")
    columns["value"] = values = numerals.numbers(cells, "value", where=is_ok)
    cells.refuse(is_ok & values.isna(), "value", "will not do; a row needs a number unless it is failed or skipped")
    cells.refuse(is_ok & (values < 0), "value", "is negative; correct it, or set the row's status to failed")
    columns |= {axis.name: numerals.numbers(cells, axis.name) for axis in _KEYS if axis.column_type is float}
    columns["time"] = dates.times(cells, "time")
    columns |= {name: numerals.counts(cells, name, least) for name, least in _LEAST_COUNTS.items()}
    return with_defaults(pd.DataFrame({name: columns[name] for name in names}).reset_index(drop=True))


def _choice(cells: Cells, name: str, choices: tuple[str, ...]) -> "pd.Series[str]":
    synonyms = _SYNONYMS if name == "status" else {}
    text = mapped(cells.text(name), lambda word: synonyms.get(word.lower(), word.lower()))
    if (wrong := ~text.isin([*choices, ""])).any():
        cells.refuse(wrong, name, f"is not valid here; {nearest_choice(text[wrong].iloc[0], choices)}")
    return text


def with_defaults(table: pd.DataFrame) -> pd.DataFrame:
    """Fills in what follows from other columns. A layout that a row does not give stays unknown.

    `better` stays empty where neither the row nor its unit says, which is not the same as `neither`.
    """
    nodes, ppn, ranks = table["nodes"], table["ppn"], table["ranks"]
    (rows_metric, metrics), (rows_unit, units) = pd.factorize(table["metric"]), pd.factorize(table["unit"])
    codes, pairs = pd.factorize(rows_metric * len(units) + rows_unit)
    directions = [implied_direction(metrics[pair // len(units)], units[pair % len(units)]) for pair in pairs]
    implied = pd.array(directions, dtype="string").take(np.asarray(codes))
    return table.assign(
        nodes=nodes.fillna((ranks // ppn).where((ranks % ppn == 0).fillna(False))),
        ppn=ppn.fillna((ranks // nodes).where((ranks % nodes == 0).fillna(False))),
        ranks=ranks.fillna(nodes * ppn),
        better=table["better"].where(table["better"] != "", pd.Series(implied, index=table.index)),
        **{name: _or_default(table[name], default) for name, default in ASSUMED.items()},
    )


def _or_default(column: "pd.Series[Any]", default: Any) -> "pd.Series[Any]":
    return column.fillna(default) if is_numeric(column) else column.replace("", str(default))


def of_whole_jobs(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table or a summary that are about no single host, pair or other part of the machine."""
    parts = frame[list(PARTS)]
    return frame[(parts.isna() | parts.isin([""])).all(axis="columns")]


def csv_text(frame: pd.DataFrame, *, digits: int | None = None) -> str:
    """Of any frame. No cell is a formula to a spreadsheet, and `read_table` gives each back as it was."""
    safe = frame.copy(deep=False)
    for place, (_, column) in enumerate(frame.items()):
        if _may_hold_formulas(column):
            safe.isetitem(place, pd.Series(map(guarded, column), column.index, object))  # type: ignore[arg-type]
    header = [str(guarded(label)) for label in frame.columns]
    write = partial(safe.to_csv, index=False, header=header, float_format=f"%.{digits}g" if digits else None)
    # Python leaves a cell with a carriage return unquoted, and readers end the row there.
    return str(write(quoting=csv.QUOTE_ALL)) if "\r" in (text := str(write())) else text


def _may_hold_formulas(column: "pd.Series[Any]") -> bool:
    if is_numeric(column):
        return False
    # Objects, such as lists, may have no hash.
    cells = column.tolist() if column.dtype == object else column.unique().tolist()
    return any(re.match(FORMULA, text) for text in {cell for cell in cells if isinstance(cell, str)})


def write_table(table: pd.DataFrame, path: Path | None, *, digits: int | None = None) -> None:
    """As CSV or Parquet, by the file's ending; without a file, as CSV to standard output, rounded to `digits`."""
    if path is None:
        write_output(csv_text(table, digits=digits))
    elif path.suffix.lower() == ".parquet":
        write_atomically(path, table.to_parquet(index=False))
    elif path.suffix.lower() == ".csv":
        write_atomically(path, csv_text(table))
    else:
        raise UsageError(f"{path}: a results table must end in .csv or .parquet")
