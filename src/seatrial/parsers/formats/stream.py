"""McCalpin's STREAM, in C or Fortran, with OpenMP or MPI."""

import re
from dataclasses import replace

from seatrial.parsers.formats._scanning import END, VALUE, abort_in, find, find_count, measured, number, pieces, stated
from seatrial.parsers.reading import Format, Reading

NAME = "stream-mccalpin"
# The Fortran program states its precision first.
_BANNER = re.compile(r"(?:Double precision appears to have.*\n.*\n[ \n-]*)?STREAM(?:_MPI)? [vV]ersion \$Revision")
# Before version 5.6 there is no banner.
_PREAMBLE = re.compile(r"This system uses \d+ bytes per (?:DOUBLE PRECISION|array)|Double precision appears to have")
_TABLE = re.compile(r"^ *Function +(?:Best )?Rate \(?([MG])B/s\)? +(Avg|RMS) time", re.MULTILINE)
_ROW = re.compile(r"^ *([A-Za-z]+) *: *(\*+|\S+)(?: *\*+| +\S+){3} *\n", re.MULTILINE)
_LOOPS = {"triad": "SAXPYing", "copy": "Assignment", "scale": "Scaling", "add": "Summing"}
_LINES = {
    "STREAM ": r"[vV]ersion \$Revision: [\d.]+ \$",
    "Array size": r" *= *\d+(?: \(el|, | *$)",
    "distributed across": r" \d+ MPI ranks",
    "Number of Threads": rf"[ A-Za-z]*= *\d+{END}",
    "Function": r" +(?:Best )?Rate \(?[MG]B/s\)? +(?:Avg|RMS) time",
    "Failed Validation": " on array",
} | {name: rf" *:(?: *\*+|{VALUE}(?![\d.])){{4}}{END}" for loop, old in _LOOPS.items() for name in (loop.title(), old)}


def _recognises(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_BANNER, _PREAMBLE, _TABLE))


def _read(text: str) -> list[Reading]:
    runs = pieces(text, _BANNER) or pieces(text, _PREAMBLE) or pieces(text, _TABLE)
    if runs and _TABLE.search(before := text[: len(text) - sum(map(len, runs))]):
        return _read(before) + _read(text[len(before) :])
    readings, waiting = [], list[str]()
    for run in runs:
        # Copies that run at once may all print their settings before the first prints its table.
        waiting.append(_TABLE.split(run)[0])
        for table in pieces(run, _TABLE):
            readings.append(_with_table(_settings(waiting.pop() if waiting else ""), table))
    for preamble in waiting:
        failure = abort_in(preamble)
        readings.append(replace(_settings(preamble), failure=failure, missing="" if failure else "the rates"))
    return readings


def _settings(preamble: str) -> Reading:
    threads = r"Number of Threads(?: {})?(?: for [\w ]+)? *= *(\d+)\s"
    return Reading(
        NAME,
        size=find_count(r"Array size *= *(\d+)\D", preamble),
        ranks=find_count(r"distributed across (\d+) MPI ranks", preamble),
        threads=find_count(threads.format("counted"), preamble) or find_count(threads.format("requested"), preamble),
        notes=stated(
            version=find(r"\$Revision: (\S+)", preamble),
            element_bytes=find(r"(?:This system uses|Assuming) (\d+) bytes", preamble),
        ),
    )


def _with_table(reading: Reading, table: str) -> Reading:
    header = _TABLE.match(table)
    assert header is not None
    if failed := find(r"(Failed Validation on array \w)", table):
        return replace(reading, failure=f"STREAM's answer is wrong: {failed}")
    rows = _ROW.findall(table)
    rates = {loop: [rate for name, rate in rows if name in (loop.title(), old)] for loop, old in _LOOPS.items()}
    if any(len(printed) > 1 for printed in rates.values()):
        return replace(reading, failure="the lines of several copies of STREAM are mixed")
    # The versions that print an RMS time have no validation.
    if "Solution Validates" not in table and not (header[2] == "RMS" and all(rates.values())):
        failure = abort_in(table)
        return replace(reading, failure=failure, missing="" if failure else "the validation of the arrays")
    if absent := [loop for loop in _LOOPS if not rates[loop] and re.search(rf"(?im)^ *{loop} *:", table)]:
        reading = replace(reading, missing=f"the rate of {absent[0]}")
    scale = 1e-3 if header[1] == "M" else 1
    values = [
        value for loop in _LOOPS for rate in rates[loop] for value in measured(loop, number(rate) * scale, "GB/s")
    ]
    return replace(reading, measurements=values, failure="" if values else "STREAM printed no rate that is a number")


FORMAT = Format(NAME, "McCalpin's STREAM", _recognises, _read, lines=_LINES)
