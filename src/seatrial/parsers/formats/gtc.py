"""The standard output of GTC, version 1."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from seatrial.parsers.formats._fortran import format_of_runs, real, whole
from seatrial.parsers.formats._scanning import END
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Reading

_SIGN = re.compile(
    r"(?i:\bMZETAMAX *=)(?s:.{0,4000}?)Using npartdom=|^ *Program starts at DATE=|^ *pusher +shift ", re.M
)
_PARAMETERS = ("mstep", "micell", "mpsi", "mthetamax", "mzetamax", "npartdom", "mi", "mgrid")
_WALL_CLOCK = re.compile(r"WALL CLOCK TIMES \(in SEC\):\s*(pusher[a-z\s]+?)\s+((?:[ \t]*-?\d\.\d{3}[Ee][+-]\d\d)+)")
# Cray's compiler puts commas between the values.
_DIAGNOSTICS = re.compile(r"^ *(\d{1,9}),? +(\d\.\d*(?:E[+-]\d+)?),? +-?\d\.\d", re.MULTILINE)
_LOOP = re.compile(r"MAIN LOOP TIME\(SEC\): *(\d{1,9}\.\d{3,})")
_END = re.compile(r"TOTAL WALL CLOCK TIME\(SEC\): *\d+\.\d{3}")
_STOP = re.compile(r"\*\*\* (?:\w+: )?Cannot allocate.*|\*\*\* nproc_.* NOT EQUAL.*")
_OUTSIDE_THE_LOOP = ("load", "total")
_LINES = {
    "Program starts at DATE=": r" *\d{8} *TIME= *\d{6}",
    **{name.upper(): r" *= *\d+ *(?:,|$)" for name in (*_PARAMETERS, "numberpe")},
    "Using npartdom=": rf" *\d+ +and ntoroidal= *\d+{END}",
    "Run without OpenMP threads": "",
    "Number of OpenMP threads": rf" *= *\d+{END}",
    "MAIN LOOP TIME(SEC):": rf" *\d+\.\d{{3}}{END}",
}


def _read_run(text: str) -> Reading:
    reading = _describe(text)
    if stop := _STOP.search(text):
        return replace(reading, failure=f"GTC stopped: {' '.join(stop[0].strip('* ').split())}")
    if re.search(r"^ *\d+,? +[-+.,\dE\s]{0,200}?(?:NaN|Inf(?:inity)?)\b", text, re.MULTILINE):
        return replace(reading, failure="the field's diagnostics are no numbers")
    if not (loop := _LOOP.search(text)):
        return replace(reading, missing="the time of the main loop")
    if not float(loop[1]):
        return replace(reading, failure="the main loop took no time")
    measurements = [Measurement(metric="time", value=float(loop[1]), unit="s")]
    missing = "" if _END.search(text) else "the total time"
    table = _WALL_CLOCK.search(text)
    if not table or not table[1].endswith("total") or len(table[1].split()) != len(table[2].split()):
        missing = "the table of wall-clock times"
    else:
        measurements += [
            Measurement(metric=f"phase_{name}", value=seconds, unit="s")
            for name, seconds in zip(table[1].split(), map(real, table[2].split()), strict=True)
            if name not in _OUTSIDE_THE_LOOP and seconds is not None and seconds >= 0
        ]
    return replace(reading, measurements=measurements, missing=missing)


def _describe(text: str) -> Reading:
    """By the problem that ran. The namelist that GTC echoes is the one from before it fitted that to the ranks."""
    used = {name: value for name in _PARAMETERS if (value := whole(rf"(?i:\b{name}) *=", text))}
    if parts := whole("Using npartdom=", text):
        used["npartdom"] = parts
    if domains := whole(" and ntoroidal=", text):
        used["ntoroidal"] = domains
        if "mzetamax" in used:
            used["mzetamax"] = domains * max(1, int(used["mzetamax"] / domains + 0.5))
    if "mpsi" in used:
        used["mpsi"] -= used["mpsi"] % 2
    last = dict(zip(("last_step", "field"), shown[-1], strict=True)) if (shown := _DIAGNOSTICS.findall(text)) else {}
    return Reading(
        "gtc",
        case=_case(used),
        size=used.get("mpsi"),
        ranks=whole(r"(?i:\bNUMBERPE) *=", text) or (parts * domains if parts and domains else None),
        threads=1 if "Run without OpenMP threads" in text else whole("Number of OpenMP threads *=", text),
        time=_start(text),
        notes={name: str(value) for name, value in used.items()} | last,
    )


def _case(used: dict[str, int]) -> str:
    """Names a rank's work: `100ppc` is 100 particles in each cell of one plane, for 100 steps."""
    if not {"micell", "npartdom", "mzetamax", "ntoroidal", "mstep"} <= used.keys():
        return ""
    planes, steps = used["mzetamax"] // used["ntoroidal"], used["mstep"]
    name = f"{used['micell'] / used['npartdom']:g}ppc"
    return name + (f"-{planes}planes" if planes != 1 else "") + (f"-{steps}steps" if steps != 100 else "")


def _start(text: str) -> datetime | None:
    if found := re.search(r"Program starts at DATE= *(\d{8}) *TIME= *(\d{6})", text):
        with suppress(ValueError):
            return datetime.strptime(found[1] + found[2], "%Y%m%d%H%M%S")
    return None


FORMAT = format_of_runs("gtc", "GTC", r" *Program starts at DATE=", _SIGN, _read_run, _LINES)
