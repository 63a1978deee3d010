"""Reading what Fortran programs print."""

import re
from collections.abc import Callable
from dataclasses import replace

from seatrial.parsers.formats._scanning import abort_in, find_count, number
from seatrial.parsers.reading import Format, Reading
from seatrial.parsers.split_lines import LineForms


def real(word: str) -> float | None:
    """None for NaN, infinity, and the stars of a field that overflowed."""
    # An exponent of three digits loses its letter.
    value = number(re.sub(r"(?<=\d)([+-]\d{3})$", r"e\1", word.lower().replace("d", "e")))
    # Within these limits, a ratio of two values is finite too.
    return None if not abs(value) < 1e100 else value if abs(value) > 1e-200 else 0.0


def whole(pattern: str, text: str) -> int | None:
    """The first whole number that follows the pattern, unless the text ends within it."""
    return find_count(rf"{pattern}[ \t]*(\d+)\D", text)


def runs(text: str, start: str, sign: re.Pattern[str]) -> list[str]:
    """The text, divided before each `start`. A part counts if it shows the `sign`, since a run may lack its head."""
    return [part for part in re.split(rf"(?m)^(?={start})", text) if sign.search(part)]


def judged(reading: Reading, text: str) -> Reading:
    """A run that is unfinished because it crashed has failed."""
    abort = abort_in(text) if reading.missing else ""
    return replace(reading, measurements=[], missing="", failure=abort) if abort else reading


def format_of_runs(
    name: str, title: str, start: str, sign: re.Pattern[str], read: Callable[[str], Reading], lines: LineForms
) -> Format:
    return Format(
        name,
        title,
        lambda text: bool(sign.search(text)),
        lambda text: [judged(read(run), run) for run in runs(text, start, sign)],
        lines=lines,
    )
