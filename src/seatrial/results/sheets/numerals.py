"""The numbers in a column of cells, with whichever decimal mark and thousands separators."""

import logging

import numpy as np
import pandas as pd
import pyarrow as pa

from seatrial.results.sheets.cells import Cells, is_numeric
from seatrial.util.text import NUMBER

log = logging.getLogger(__name__)
_SPACES = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_OTHER = {".": ",", ",": "."}
_EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# How R, pandas and databases write an empty number.
_NO_NUMBER = ("", "NA", "<NA>", "NaN", "nan", "NULL", "None")
# A spreadsheet saves a narrow cell as it shows it: 1048576 as 1.05E+06.
_ROUNDED = r"[1-9][.,][0-9]{1,5}E\+[0-9]{2}"
_LARGEST_COUNT = 2**53


def numbers(
    cells: Cells, name: str, where: "pd.Series[bool] | None" = None, *, whole: bool = False
) -> "pd.Series[float]":
    """Finite, or NA. Outside `where`, a cell that holds no number is no error."""
    if name not in cells.frame:
        return pd.Series(pd.NA, index=cells.frame.index, dtype="Float64")
    column, matters = cells.frame[name], True if where is None else where
    if is_numeric(column):
        found = pd.Series(column.to_numpy(float, na_value=np.nan), index=column.index)
    else:
        found = _read(cells, name, column, whole)
        problem = "is no number; write one such as 1234.5, without a unit"
        cells.refuse(found.isna() & ~column.isin(_NO_NUMBER) & matters, name, problem)
    is_infinite = found.abs() == np.inf
    cells.refuse(is_infinite & matters, name, "is not finite")
    return found.mask(is_infinite).astype("Float64")


def counts(cells: Cells, name: str, least: int) -> "pd.Series[int]":
    # The parts of a layout are multiplied, which must not overflow.
    most = _LARGEST_COUNT if name == "bytes" else 2**31 - 1
    found = numbers(cells, name, whole=True)
    if name in cells.frame:
        wrong = (found % 1 != 0) | (found < least) | (found > most)
        cells.refuse(wrong, name, f"is no whole number from {least} to {most:,}")
    return found.astype("Int64")


def with_plain_counts(cells: Cells, name: str) -> "pd.Series[str]":
    """Text, in which 1E+06, 4.0 and 1 000 have become digits alone."""
    text = cells.text(name)
    if name not in cells.frame or is_numeric(cells.frame[name]) or text.str.fullmatch("[0-9]*").all():
        return text.str.removesuffix(".0")
    found = _read(cells, name, text, whole=True)
    is_count = (found % 1 == 0) & (found.abs() <= _LARGEST_COUNT) & ~text.str.isdigit().astype(bool)
    return text.mask(is_count, found.where(is_count).astype("Int64").astype("string"))


def _read(cells: Cells, name: str, text: "pd.Series[str]", whole: bool) -> "pd.Series[float]":
    """A column has one decimal mark. Its cells show which, or else the file's separator does."""
    if whole:
        codes, distinct = pd.factorize(text)
        if distinct.str.fullmatch("[0-9]*").all():
            return _floats(pd.Series(distinct)).take(codes).set_axis(text.index)
    readings = {".": _with_mark(text, ".")}
    usual = "," if cells.delimiter == ";" else "."
    if not whole and usual == "." and not text.str.contains(r",|\..*\.").any():
        return readings["."]
    readings[","] = _with_mark(text, ",")
    is_number = readings["."].notna() | readings[","].notna()
    fitting = [mark for mark in (usual, _OTHER[usual]) if (readings[mark].notna() == is_number).all()]
    if not fitting:
        problem = "is ambiguous beside the other cells; use one decimal mark throughout, and no thousands separators"
        cells.refuse(is_number & readings[usual].isna(), name, problem)
    found, is_unclear = readings[fitting[0]], text.str.fullmatch(_EITHER_WAY)
    if whole:
        _warn_of_rounding(cells, name, text, found)
        # No count is 1.024, but 2.000 may be 2.
        could_be_decimals = (found < 1000) | bool((readings[_OTHER[usual]].dropna() % 1 == 0).all())
        is_unclear &= could_be_decimals & (len(fitting) == 2)
    else:
        # Thousands need a cell such as 1.234,5 to vouch for them: a guess could be wrong by a factor of 1000.
        has_separator = text.str.contains(_OTHER[fitting[0]], regex=False)
        is_unclear &= has_separator & (not (has_separator & is_number & ~is_unclear).any())
    cells.refuse(is_unclear, name, "is ambiguous; write thousands with digits only, and decimals with one more zero")
    return found


def _with_mark(text: "pd.Series[str]", mark: str) -> "pd.Series[float]":
    """NaN where a cell is no number with this decimal mark."""
    separators = f"[{_OTHER[mark]}{_SPACES}]"
    if text.str.contains(separators).any():
        groups = "|".join(f"([{each}][0-9]{{3}})+" for each in (_OTHER[mark], _SPACES))
        is_grouped = text.str.fullmatch(rf"[+-]?[1-9][0-9]{{0,2}}({groups})([{mark}][0-9]+)?")
        text = text.mask(is_grouped, text.str.replace(separators, "", regex=True))
    if mark != ".":
        text = text.mask(text.str.contains(".", regex=False), "").str.replace(mark, ".", regex=False)
    return _floats(text)


def _floats(text: "pd.Series[str]") -> "pd.Series[float]":
    column = text.where(text.str.fullmatch(NUMBER)).astype(pd.ArrowDtype(pa.float64()))
    return pd.Series(column.to_numpy(float, na_value=np.nan), index=text.index)


def _warn_of_rounding(cells: Cells, name: str, text: "pd.Series[str]", found: "pd.Series[float]") -> None:
    is_short = text.str.fullmatch(_ROUNDED) & (found % 10 == 0) & ~text.str.contains(r"[.,][0-9]?0*E")
    if complaint := cells.complaint(is_short, name, "may have been rounded by a spreadsheet; save all its digits"):
        log.warning("%s", complaint)
