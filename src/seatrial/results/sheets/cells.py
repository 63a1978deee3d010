"""A file's rows and columns, however a spreadsheet or a person saved them, with errors that name the place."""

import csv
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from seatrial.results.sheets.csv_files import CsvFile, column_name
from seatrial.util.errors import UsageError
from seatrial.util.files import shown
from seatrial.util.limits import MOST_COLUMNS, MOST_ROWS, TABLE_BYTES, TooLarge, read_file, read_within
from seatrial.util.text import FORMULA, strictly_decoded

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame
    """Text or numbers, without the empty rows. The index counts the rows as they were, from 0."""
    source: str
    place: Callable[[int], str]
    delimiter: str = ","

    @classmethod
    def of(
        cls, frame: pd.DataFrame, source: str, place: Callable[[int], str] | None = None, delimiter: str = ","
    ) -> "Cells":
        columns: dict[str, pd.Series[Any]] = {}
        for label, column in frame.reset_index(drop=True).items():
            if (name := column_name(label)) in columns:
                raise UsageError(f"{source}: there are two columns named '{name}'")
            if name:
                columns[name] = column if is_numeric(column) else column.astype("string").fillna("").str.strip()
        tidy = pd.DataFrame(columns)
        filled = [column.notna() if is_numeric(column) else column != "" for column in columns.values()]
        if filled and not (kept := np.any([each.to_numpy(bool) for each in filled], axis=0)).all():
            tidy = tidy[kept]
        return cls(tidy, source, place or (lambda row: f"{source}, row {row + 1}"), delimiter)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def text(self, name: str) -> "pd.Series[str]":
        if name not in self.frame:
            return pd.Series("", index=self.frame.index, dtype="string")
        column = self.frame[name]
        if not is_numeric(column):
            return column
        # A name such as 512 becomes 512.0 in a column with gaps.
        text = column.astype("string").fillna("")
        return text.str.removesuffix(".0") if (column.dropna() % 1 == 0).all() else text

    def complaint(self, wrong: "pd.Series[bool]", name: str, problem: str) -> str:
        """About the first of the wrong rows; empty if there is none."""
        rows = wrong.index[wrong.to_numpy(bool, na_value=False)]
        if not len(rows):
            return ""
        cell = self.text(name)[rows[0]]
        others = f" ({len(rows):,} rows are like this)" if len(rows) > 1 else ""
        subject = repr(cell[:60]) if cell else "an empty cell"
        return f"{self.place(int(rows[0]))}: column '{name}': {subject} {problem}{others}"

    def refuse(self, wrong: "pd.Series[bool]", name: str, problem: str) -> None:
        if complaint := self.complaint(wrong, name, problem):
            raise UsageError(complaint)


def is_numeric(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf"


def mapped(column: "pd.Series[str]", change: Callable[[str], str]) -> "pd.Series[str]":
    """Changes each distinct text once, as a million rows hold few."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    before = distinct.tolist()
    after = [change(text) for text in before]
    return (
        column
        if after == before
        else pd.Series(pd.array(after, dtype="string").take(codes), index=column.index, name=column.name)
    )


def read_cells(path: Path, expected: Sequence[str]) -> Cells:
    if str(path) == "-":
        return cells_in(read_within(sys.stdin.buffer, TABLE_BYTES, "standard input"), "standard input", expected)
    return cells_in(read_file(path, TABLE_BYTES), str(shown(path)), expected)


def cells_in(data: bytes, source: str, expected: Sequence[str]) -> Cells:
    """The content tells CSV, Parquet and gzip apart. A CSV's header is the line that names most of `expected`."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = read_within(gzip.GzipFile(fileobj=io.BytesIO(data)), TABLE_BYTES, source)
        if data.startswith(_WORKBOOKS):
            raise UsageError(f"{source}: a workbook or an archive; from a spreadsheet, save as CSV UTF-8")
        return _of_parquet(data, source) if data.startswith(b"PAR1") else _of_csv(data, source, expected)
    except (OSError, EOFError, zlib.error, csv.Error, UnicodeDecodeError, pa.ArrowException) as error:
        raise UsageError(f"{source}: cannot be read: {error}") from None


def _of_parquet(data: bytes, source: str) -> Cells:
    facts = pyarrow.parquet.read_metadata(io.BytesIO(data))
    if facts.num_rows > MOST_ROWS or facts.num_columns > MOST_COLUMNS:
        raise UsageError(f"{source}: has more than {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns, which is the limit")
    if sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups)) > TABLE_BYTES:
        raise TooLarge(source, TABLE_BYTES)
    frame = pd.read_parquet(io.BytesIO(data))
    return Cells.of(frame.reset_index(drop=not any(frame.index.names)), source)


def _of_csv(data: bytes, source: str, expected: Sequence[str]) -> Cells:
    text = strictly_decoded(data, source)
    if not text or text.isspace():
        raise UsageError(f"{source}: is empty")
    if data.count(b"\n") > MOST_ROWS + 1:
        raise UsageError(f"{source}: has more than {MOST_ROWS:,} rows, which is the limit")
    file = CsvFile.of(text, source, expected)
    if not {*expected} <= file.names:
        return Cells.of(pd.DataFrame(columns=file.header), source)
    frame = _without_headers(file.frame())
    if "'" in text:
        frame = frame.apply(_unguarded).set_axis(_unguarded(pd.Series(file.header)), axis="columns")
    return Cells.of(frame, source, file.place, file.delimiter)


def _without_headers(frame: pd.DataFrame) -> pd.DataFrame:
    """Files that were joined with `cat` repeat the header. It is emptied, so that the other rows keep their place."""
    names = [column_name(label) for label in frame.columns]
    suspects = frame[mapped(frame.iloc[:, names.index("metric")], column_name) == "metric"]
    repeats = [row for row, *cells in suspects.itertuples() if [*map(column_name, cells)] == names]
    if repeats:
        frame.loc[repeats] = ""
    return frame


def _unguarded(column: "pd.Series[str]") -> "pd.Series[str]":
    """Undoes `guarded`."""
    if not column.str.startswith("'").any():
        return column
    return column.mask(column.str.match("'" + FORMULA), column.str[1:])
