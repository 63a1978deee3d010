"""When a table's runs were: by its column `time`, by notes such as `date`, and by dates within names."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from seatrial.analyse.regression.noise import Places
from seatrial.results.sheets import dates
from seatrial.results.sheets.cells import Cells, mapped
from seatrial.util.errors import UsageError

# Without the name's spaces and punctuation. The date of a build or an installation is not that of the run.
_DATE_COLUMN = re.compile(
    r"((run|test|job|benchmark|measurement|start|end)?(date|datetime|timestamp)(run|measured|started)?"
    r"|(start|end|finish|jobcompletion)time|(started|finished|measured|created|recorded)(at|on)?|start|day|when|datum)"
    r"(utc|gmt|iso)?"
)
_YEAR_FIRST = re.compile(
    r"(?<![0-9a-f]{2}[a-f])(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)"
    r"(?:[T_ -]?([01]\d|2[0-3])[-_:h]?([0-5]\d)(?:[-_:]?([0-5]\d))?(Z|\+\d\d:\d\d)?)?(?!\d)"
)
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?([-./])\d\d?\1(?:19|20)\d\d(?!\d)")
_DAY = 86_400 * 10**6


class Span(NamedTuple):
    """The first and the last microsecond that a time may mean, since a date stands for its whole day."""

    first: int
    last: int


def date_columns(table: pd.DataFrame) -> tuple[dict[str, "pd.Series[str]"], list[str]]:
    """`time` and the notes that hold dates, as ISO 8601; and why any such note cannot be read."""
    found, complaints = {"time": table["time"]}, []
    for name in table.columns:
        if _DATE_COLUMN.fullmatch(re.sub("[^a-z]", "", name)):
            try:
                found[name] = _as_iso(table[name], name)
            except UsageError as error:
                complaints.append(str(error).removeprefix(": "))
    return found, complaints


def first_spans(times: "pd.Series[str]", groups: Places) -> dict[int, Span]:
    """By group, for those that have a time."""
    codes, texts = pd.factorize(times)
    parsed = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    if len(wrong := texts[parsed.isna() & (texts != "")]):
        raise UsageError(f"column 'time': '{wrong[0]}' is no ISO 8601 time, such as 2024-03-31T14:30:00Z")
    first = parsed.as_unit("us").to_numpy("int64", na_value=0)
    last = first + np.where(texts.str.len() == len("2024-03-31"), _DAY - 1, 0)
    rows = pd.DataFrame({"first": first[codes], "last": last[codes]}, index=groups)[np.asarray(parsed.notna())[codes]]
    return {group: Span(*ends) for group, *ends in rows.groupby(level=0).min().itertuples()}


def dates_in(names: "pd.Series[str]") -> "pd.Series[str]":
    """As ISO 8601, and empty for a name that holds none, or that leaves it open whether the day comes first."""
    texts = mapped(names, _date_part)
    with suppress(UsageError):
        return _as_iso(texts, "name")
    return _as_iso(mapped(texts, lambda text: text * dates.is_clear(text)), "name")


def _date_part(name: str) -> str:
    if not re.search(r"\d{4}", name):
        return ""
    if found := _YEAR_FIRST.search(name):
        year, _, month, day, hour, minute, second, zone = found.groups("")
        name = f"{year}-{month}-{day}" + (f"T{hour}:{minute}:{second or '00'}{zone}" if hour else "")
    elif not dates.is_date(name) and (found := _YEAR_LAST.search(name)):
        name = found[0]
    return name if dates.is_date(name) else ""


def _as_iso(texts: "pd.Series[str]", name: str) -> "pd.Series[str]":
    return dates.times(Cells(texts.to_frame(name).reset_index(drop=True), "", lambda _: ""), name).set_axis(texts.index)
