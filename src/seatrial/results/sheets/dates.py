"""The times in a column of cells, as ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time

import pandas as pd

from seatrial.results.sheets.cells import Cells, mapped

_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
_CLOCK = re.compile(
    r"(?:(?<=\d)T|,? +(?:at )?)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?(?P<half>[AP])M)?"
    r"(?: ?(?P<utc>Z|UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)?(?![\w:+-]))?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
# Only with points between them is the day sure to come first.
_EITHER_ORDER = re.compile(r"(?:[A-Za-z]+,? +)?(\d\d?)[ ,/-]+(\d\d?)[ ,/-]+\d{4}")
_DAY_FIRST, _MONTH_FIRST = "%d %m %Y", "%m %d %Y"
_CLEAR_ORDERS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_EXAMPLE = "such as 2024-03-31 or 2024-03-31T14:30:00+01:00"


def times(cells: Cells, name: str) -> "pd.Series[str]":
    """Whether the day or the month comes first must show in the column itself."""
    text = cells.text(name)
    pairs = {each: (int(parts[1]), int(parts[2])) for each in text.unique() if (parts := _EITHER_ORDER.match(each))}
    is_day_first, is_month_first = (any(pair[place] > 12 for pair in pairs.values()) for place in (0, 1))
    if is_day_first == is_month_first:
        unclear = [each for each, (first, second) in pairs.items() if first != second]
        cells.refuse(text.isin(unclear), name, f"may have the day or the month first; write dates {_EXAMPLE}")
    found = mapped(text, lambda each: each and _as_iso(each, _MONTH_FIRST if is_month_first else _DAY_FIRST))
    if (wrong := (found == "") & (text != "")).any():
        cells.refuse(wrong, name, _fault(text[wrong].iloc[0]))
    return found


def is_date(text: str) -> bool:
    return any(_as_iso(text, order) for order in (_DAY_FIRST, _MONTH_FIRST))


def is_clear(text: str) -> bool:
    """Whether it means the same, whichever of the day and the month comes first."""
    return _as_iso(text, _DAY_FIRST) == _as_iso(text, _MONTH_FIRST)


def _as_iso(text: str, order: str) -> str:
    """Empty if it is no date."""
    with suppress(ValueError):
        if _ISO.fullmatch(text):
            return text if 1700 < datetime.fromisoformat(text).year < 2200 else ""
        if re.fullmatch(r"[12]\d{9}(\.\d+)?", text):
            return datetime.fromtimestamp(float(text), UTC).isoformat()
        if re.fullmatch(r"[12]\d{12}", text):
            return datetime.fromtimestamp(int(text) / 1000, UTC).isoformat()
        if re.fullmatch(r"\d{8}(T\d{4,6}(Z|[+-]\d{4})?)?", text):
            return _as_iso((datetime if "T" in text else date).fromisoformat(text).isoformat(), order)
        clock = _CLOCK.search(text)
        day = _day(_WEEKDAY.sub("", _CLOCK.sub(" ", text, count=1)), order if _EITHER_ORDER.match(text) else _DAY_FIRST)
        return _as_iso((datetime.combine(day, _time(clock)) if clock else day).isoformat(), order)
    return ""


def _day(text: str, order: str) -> date:
    words = " ".join(re.findall(r"[^\s.,/-]+", text))
    for form in (order, *_CLEAR_ORDERS):
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    raise ValueError(text)


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12 and clock["half"].upper() == "A":
            raise ValueError(clock[0])
        hour = hour % 12 + 12 * (clock["half"].upper() == "P")
    return time.fromisoformat(f"{hour:02}:{clock['rest']}{clock['offset'] or 'Z' * bool(clock['utc'])}")


def _fault(text: str) -> str:
    if re.fullmatch(r"[345]\d{4}([.,]\d+)?", text):
        return f"looks like a spreadsheet's count of days; format the column as dates {_EXAMPLE}"
    if re.search(r"\d:\d\d( ?[AP]M)? [A-Z]{1,4}T\b(?<!GMT)", text):
        return "names a time zone by letters, which differ between countries; write its offset, such as +01:00"
    return f"is no date {_EXAMPLE}; this column says when a row was measured, so rename it if it holds anything else"
