"""What the checks of the fluid, fusion and climate codes share."""

import re
from collections.abc import Mapping
from pathlib import Path

from seatrial.check import CannotRun, Metric, OutputError, Point, Reading
from seatrial.parsers.formats._climate import THROUGHPUT, YEARS_PER_DAY
from seatrial.parsers.formats._fortran import real

Value = bool | int | float | str
THROUGHPUT_METRIC = Metric(name=THROUGHPUT, unit=YEARS_PER_DAY, better="higher", title="Simulated years per day")


def phase(name: str, title: str, **traits: bool) -> Metric:
    """It may be shorter than the last digit that its code prints."""
    return Metric.time(f"phase_{name}", title, "s", may_be_zero=True, **traits)


def namelist(groups: Mapping[str, Mapping[str, Value]]) -> str:
    return "".join(
        f"&{group}\n" + "".join(f"  {name} = {_literal(value)}\n" for name, value in values.items()) + "/\n"
        for group, values in groups.items()
    )


def site_text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError as error:
        raise CannotRun(f"cannot read {file}: {error.strerror}") from None


def with_values(text: str, values: Mapping[str, Value], file: str) -> str:
    """A site's namelists, in which each of these names gets another value."""
    for name, value in values.items():
        pattern = rf"""(?im)^([^!\n]*?(?<!\w){name}[ \t]*=[ \t]*)(?:'[^'\n]*'|"[^"\n]*"|[^\s,/!]+)"""
        text, count = re.subn(pattern, rf"\g<1>{_literal(value)}", text)
        if not count:
            raise CannotRun(f"{file} does not set {name}")
    return text


def _literal(value: Value) -> str:
    if isinstance(value, bool):
        return ".true." if value else ".false."
    return f"'{value}'" if isinstance(value, str) else str(value)


def refuse_threads(point: Point, code: str) -> None:
    if point.threads > 1:
        raise CannotRun(f"{code} runs with one thread per rank")


def require_threads(point: Point, reading: Reading) -> None:
    """A build without OpenMP ignores the request, and may not say so."""
    if point.threads > 1 and reading.threads is None:
        raise OutputError(f"the output does not show {point.threads} threads; build the program with OpenMP")


def require_problem(reading: Reading, **asked: object) -> None:
    """Each name is a field or a note of the reading."""
    for name, value in asked.items():
        found = getattr(reading, name, reading.notes.get(name))
        if str(found) != str(value):
            raise OutputError(f"another problem ran: {name} was {found or 'not shown'}, not {value}")


def require_within(reading: Reading, note: str, low: float, high: float) -> None:
    value = real(reading.notes.get(note, ""))
    if value is None or not low <= value <= high:
        shown = reading.notes.get(note, "not shown")
        raise OutputError(f"the answer is wrong: {note.replace('_', ' ')} is {shown}, not {low:.8g} to {high:.8g}")
