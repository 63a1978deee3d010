"""The timing tables of GYRO and CGYRO: a row for each interval of steps, and a column for each timer."""

import re
from collections.abc import Iterator, Sequence

from seatrial.parsers.formats._fortran import real
from seatrial.parsers.measurement import Measurement

_ROW = re.compile(r"\s*(?:(?:[-+.\dE*]+|NaN|Infinity)(?:\s+|$))+")
ROW_FORM = r"\d+\.\d{3}(?:E[-+]\d\d)?(?: +\d+\.\d{3}(?:E[-+]\d\d)?)+ *$"
# GYRO closes the total's timer a step later than the others, so a sound part may exceed it a little.
_MOST_SHARE_OF_TOTAL = 2


def read_intervals(headings: Sequence[str], body: str) -> tuple[list[Measurement], str]:
    """The last heading is the total's. Gives the measurements, and what is missing."""
    phases = ["phase_" + "_".join(re.findall(r"[a-z0-9]+", heading.lower())) for heading in headings[:-1]]
    measurements: list[Measurement] = []
    missing = ""
    for line in _rows(body, len(headings)):
        cells = line.split()[: len(headings)]
        if len(cells) < len(headings) or _is_half_printed(cells):
            missing = "the intervals from an unfinished row on"
            break
        *parts, total = map(real, cells)
        if total is None or total <= 0:
            continue
        measurements.append(Measurement(metric="time", value=total, unit="s"))
        measurements += [
            Measurement(metric=phase, value=part, unit="s")
            for phase, part in zip(phases, parts, strict=True)
            if part is not None and 0 <= part <= _MOST_SHARE_OF_TOTAL * total
        ]
    if _ends_in_a_row(body):
        missing = "the intervals from an unfinished row on"
    used = {found.metric for found in measurements if found.value}
    return [found for found in measurements if found.metric in used], missing if used else "every timing interval"


def _rows(body: str, columns: int) -> Iterator[str]:
    """After a line of text, which may be a stray message, only a row like the last shows that the table goes on."""
    last, is_interrupted = "", False
    for line in body.splitlines():
        is_like = _layout(line) == _layout(last) if last else len(line.split()) >= columns
        if _ROW.fullmatch(line) and (is_like or not is_interrupted):
            last, is_interrupted = line, False
            yield line
        else:
            is_interrupted = True


def _ends_in_a_row(body: str) -> bool:
    above, last = ["", *body.split("\n")][-2:]
    return bool(last and _ROW.fullmatch(above) and _ROW.fullmatch(f"{last} 0")) and len(last) < len(above.rstrip())


def _layout(line: str) -> tuple[int, int]:
    """The cells, and the width of all but the first, whose indent a message may have taken."""
    return len(line.split()), len("".join(line.split(maxsplit=1)[1:]).rstrip())


def _is_half_printed(cells: Sequence[str]) -> bool:
    """A row's cells have one format, so they are equally long after the point."""
    lengths = [len(cell.partition(".")[2]) for cell in cells if "." in cell]
    return cells[-1][0].isdigit() and len(cells[-1].partition(".")[2]) < max(lengths, default=1)
