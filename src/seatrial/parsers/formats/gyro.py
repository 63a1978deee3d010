"""GYRO's out.gyro.timing (once timing.out), which may follow the same run's out.gyro.run."""

import re
from dataclasses import replace

from seatrial.parsers.formats._fortran import whole
from seatrial.parsers.formats._intervals import ROW_FORM, read_intervals
from seatrial.parsers.formats._scanning import END
from seatrial.parsers.reading import Format, Reading
from seatrial.parsers.split_lines import ROW

_HEAD = r"^([ \t]*(?:Field|Nonlinear) .*\b(?:Full|INTERVAL)[ \t]*)$"
_TABLE = re.compile(_HEAD + r"\n(.*)\n([ \t]*(?:-{9} ?){3,})[ \t]*\n", re.MULTILINE)
_LOG = r"\(GYRO\)|^ *n_stack +:|GYRO-OPERATOR BANDWIDTH"
_SIGN = re.compile(f"{_HEAD}|{_LOG}", re.MULTILINE)
_LAST_LINE = re.compile(r"^ *(?:STATUS:|ERROR: \(GYRO\)).*\n", re.MULTILINE)
_PROGRESS = re.compile(r"^ *\[t = ", re.MULTILINE)
_GOOD_ENDS = ("clean exit", "converged", "unconverged")
_GRID = ("n_x", "n_stack", "n_energy", "n_kinetic")
_LINES = {
    **dict.fromkeys(("Field ", "Nonlinear "), rf".*\b(?:Full|INTERVAL){END}"),
    **dict.fromkeys(("n_n", "MPI tasks", "OpenMP threads"), rf" +: *\d+{END}"),
    ROW: ROW_FORM,
}


def _read(text: str) -> list[Reading]:
    readings = []
    before, *tables = _TABLE.split(text)
    for index in range(0, len(tables), 4):
        upper, lower, rules, body = tables[index : index + 4]
        columns = [slice(*rule.span()) for rule in re.finditer("-+", rules)]
        measurements, missing = read_intervals([f"{upper[column]} {lower[column]}" for column in columns], body)
        table = Reading("gyro", measurements, missing=missing)
        if upper[columns[-1]].strip() not in ("Full", "INTERVAL"):
            table = Reading("gyro", failure="the headings of the timing table are garbled")
        readings += _with_logs(before, table)
        before = body
    if _SIGN.search(before):
        readings += _with_logs(before, Reading("gyro", missing="the timing table, which is in out.gyro.timing"))
    return readings


def _with_logs(before: str, table: Reading) -> list[Reading]:
    """The last log belongs to the table, and any earlier one to a run that left none."""
    parts = _LAST_LINE.sub("\\g<0>\0", before.replace("[Parsing data in", "\0")).split("\0")
    *earlier, last = [part for part in parts if re.search(_LOG, part, re.MULTILINE)] or [""]
    lacking = [_with_log(log, Reading("gyro", missing="the timing table")) for log in earlier]
    return [*lacking, _with_log(last, table) if last else table]


def _with_log(log: str, table: Reading) -> Reading:
    ends = re.findall(r"^ *STATUS: *(.*?) *\n", log, re.MULTILINE)
    reading = replace(
        table,
        size=whole(r"^ *n_n +:", log),
        ranks=whole(r"^ *MPI tasks +:", log),
        threads=whole(r"^ *OpenMP threads +:", log),
        notes={name: str(value) for name in _GRID if (value := whole(rf"^ *{name} +:", log))},
    )
    if not ends and (error := re.search(r"^ *ERROR: *(?:\(GYRO\) *)?(.*\S)", log, re.MULTILINE)):
        return replace(reading, measurements=[], missing="", failure=f"GYRO stopped: {error[1]}")
    if not ends:
        return replace(reading, missing=reading.missing or "the STATUS line that ends out.gyro.run")
    if ends[-1] not in _GOOD_ENDS:
        return replace(reading, measurements=[], missing="", failure=f"GYRO stopped: {ends[-1]}")
    # The log has a line for the start and for each interval.
    due = len(_PROGRESS.findall(log)) - 1
    if (timed := sum(found.metric == "time" for found in reading.measurements)) < due:
        reading = replace(reading, missing=reading.missing or f"{due - timed} of the {due} intervals in the log")
    return replace(reading, notes=reading.notes | {"ending": ends[-1]})


FORMAT = Format("gyro", "GYRO timing", lambda text: bool(_SIGN.search(text)), _read, lines=_LINES)
