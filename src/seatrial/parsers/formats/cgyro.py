"""CGYRO's out.cgyro.timing."""

import re

from seatrial.parsers.formats._fortran import runs
from seatrial.parsers.formats._intervals import ROW_FORM, read_intervals
from seatrial.parsers.formats._scanning import END
from seatrial.parsers.reading import Format, Reading
from seatrial.parsers.split_lines import ROW

_SIGN = re.compile(r"^[ \t]*(?:Setup time[ \t]*\n.*\bstr_init\b|Run time[ \t]*\n[ \t]*str\b)", re.MULTILINE)
_TABLE = re.compile(r"^[ \t]*Run time[ \t]*\n(.*\bTOTAL)[ \t]*\n", re.MULTILINE)
_LINES = {"Run time": END, "Setup time": END, ROW: ROW_FORM}


def _read(text: str) -> list[Reading]:
    readings = []
    for run in runs(text, r"[ \t]*Setup time", _SIGN):
        _, *tables = _TABLE.split(run)
        for headings, body in zip(tables[::2], tables[1::2], strict=True):
            measurements, missing = read_intervals(headings.split(), body)
            readings.append(Reading("cgyro", measurements, missing=missing))
        if not tables:
            readings.append(Reading("cgyro", missing="the table of run times"))
    return readings


FORMAT = Format("cgyro", "CGYRO timing", lambda text: bool(_SIGN.search(text)), _read, lines=_LINES)
