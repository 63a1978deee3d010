"""The log of the Parallel Ocean Program, versions 2.0 and 2.1."""

import math
import re
from dataclasses import replace
from itertools import accumulate

from seatrial.parsers.formats._climate import BETTER, DAYS_PER_YEAR, SECONDS_PER_DAY, throughput
from seatrial.parsers.formats._fortran import judged, real, whole
from seatrial.parsers.formats._scanning import END, NEXT_LINE
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Format, Reading

_BANNER = r"Parallel Ocean Program \(POP\)"
_SIGN = re.compile(rf"^ *(?:{_BANNER}|POP aborting\.\.\.|Successful completion of POP)", re.MULTILINE)
_END = re.compile(r"^ *(?:Successful completion of POP run|POP aborting\.\.\.\n.*)", re.MULTILINE)
# After "Exiting", with a capital, POP lists its errors and then reports a successful completion all the same.
_STOP = re.compile(r"POP (?:aborting|Exiting)\.\.\.\s*(.*)")
_SECONDS = r" *(?P<seconds>\d{1,9}\.\d\d|\*+) seconds"
_TIMERS = (
    re.compile(rf"Timer number *\d+ Time ={_SECONDS} +(?P<name>\S.*)"),
    re.compile(rf"Time in timer: (?P<name>\S.*)\n *Timer number *\d+ ={_SECONDS}"),
)
_MOST_RANKS = 10**8
_PHASES = {"BAROCLINIC": "phase_baroclinic", "BAROTROPIC": "phase_barotropic", "3D-UPDATE": "phase_halo"}
_CLOCK = "".join(rf"{NEXT_LINE} *(?i:{name}) *: *(\d\d?){END}" for name in ("hour", "minute", "second"))
_DATE = rf"{NEXT_LINE} *date\(month-day-year\): +(0[1-9]|1[0-2])-(\d\d)-(\d{{4}}){END}"
_STARTED = re.compile(rf"This run +started from{_DATE}{_CLOCK}(?:{NEXT_LINE} *step: *(\d{{1,12}}))?", re.MULTILINE)
_PLANNED_END = rf"This run will terminate{NEXT_LINE} *at 00:00:00 on{_DATE}{NEXT_LINE} *(?:after running|at the end)"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DAYS_BEFORE_MONTH = list(accumulate([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30]))
_STEP = re.compile(
    rf"Step number *: *(\d{{1,12}}){NEXT_LINE} *Date *: *(\d\d) ({'|'.join(_MONTHS)}) (\d{{4}}){END}{_CLOCK}",
    re.MULTILINE,
)
_COUNTS = ("ny =", "Processors for baroclinic:", "Active Ocean blocks:")
_LINES = {
    "Parallel Ocean Program (POP)": "",
    **dict.fromkeys(_COUNTS, rf" *\d+{END}"),
    **dict.fromkeys(("Step number", "hour", "minute", "second", "Hour", "Minute", "Second", "step"), rf" *: *\d+{END}"),
    **dict.fromkeys(("Creating horizontal grid internally", "Timing information:", "POP Exiting..."), ""),
    "Horizontal domain": rf": +nx = *\d+{END}",
    "Vertical": rf" +domain: +km = *\d+{END}",
    "at 00:00:00 on": "",
    "This run": " +(?:started from|will terminate)",
    "date(month-day-year)": rf": +\d\d-\d\d-\d{{4}}{END}",
    "Date": rf" *: *\d\d [a-z]{{3}} \d{{4}}{END}",
    "after": r" +(?:\d+ timestep|running)",
    "There are": r" +\d+ \w+ +steps each day",
    "Time in timer:": rf" [\w -]+{END}",
    "Timer number": rf" *\d+ (?:Time )?= *\d+\.\d\d seconds(?: +(?:TOTAL|{'|'.join(_PHASES)}))?{END}",
}


def _read(text: str) -> list[Reading]:
    """A run may abort before its banner, so its end divides the text too."""
    parts = re.split(rf"(?m)\0|^(?= *{_BANNER})", _END.sub("\\g<0>\0", text.replace("\0", "")))
    return [judged(_read_run(part), part) for part in parts if _SIGN.search(part)]


def _read_run(text: str) -> Reading:
    ranks = whole("Processors for baroclinic:", text)
    energies = re.findall(r"mean K\.E\. *: *(\S+)\s", text)
    salinities = re.findall(r"mean +value +of +tracer +2 *: *(\S+)\s", text)
    facts = {
        "version": re.findall(rf"{_BANNER}\s+Version (\S+) ", text),
        "kinetic_energy": energies,
        "salinity": salinities,
    }
    steps, days = _span(text)
    reading = Reading(
        "pop",
        case=_case(text),
        size=steps,
        ranks=ranks,
        better=BETTER,
        notes={name: values[-1] for name, values in facts.items() if values},
    )
    if stop := _STOP.search(text):
        return replace(reading, failure=f"POP stopped: {stop[1].strip() or 'no cause given'}")
    if any(real(value) is None for value in (*energies, *salinities)):
        return replace(reading, failure="the kinetic energy or the salinity is no number")
    if ranks and (idle := ranks - _busy_ranks(text, ranks)):
        return replace(
            reading, failure=f"{idle} of {ranks} ranks were idle: the compiled blocks do not suit that count"
        )
    if not _END.search(text):
        # Timers that come before the end are running totals.
        return replace(reading, missing="the end of the run, and its final timers")
    last = text.rpartition("Timing information:")[2]
    timers = {found["name"].strip(): real(found["seconds"]) for form in _TIMERS for found in form.finditer(last)}
    if not (total := timers.get("TOTAL")):
        return replace(reading, missing="the timer TOTAL")
    measurements = [throughput(days, total)] if days and days > 0 else []
    measurements += [
        Measurement(metric=metric, value=seconds, unit="s")
        for name, metric in ({"TOTAL": "time"} | _PHASES).items()
        if (seconds := timers.get(name)) is not None
    ]
    return replace(reading, measurements=measurements)


def _grid(text: str) -> list[int]:
    return [whole(label, text) or 0 for label in (r"Horizontal domain: +nx =", r"^ *ny =", r"Vertical +domain: +km =")]


def _busy_ranks(text: str, ranks: int) -> int:
    """At most. POP does not say when a rank gets no block."""
    busy = min(ranks, whole("Active Ocean blocks:", text) or ranks)
    ghosts = 2 * (whole("Number of ghost cells:", text) or 2)
    edges = [(whole(f"{name} =", text) or 0) - ghosts for name in ("nx_block", "ny_block")]
    if min(edges) < 1 or not all(_grid(text)) or ranks > _MOST_RANKS:
        return busy
    across, up = (math.ceil(points / edge) for points, edge in zip(_grid(text), edges, strict=False))
    if not re.search(r"Distribution for baroclinic: +cartesian", text):
        return min(busy, across * up)
    # POP seeks a grid of ranks that divides the blocks evenly, and failing that takes the squarest.
    shapes = [(count, ranks // count) for count in range(round(math.sqrt(ranks)), 0, -1) if ranks % count == 0]
    if any(across % a == up % b == 0 or across % b == up % a == 0 for a, b in shapes):
        return busy
    used = (
        math.ceil(blocks / math.ceil(blocks / count)) for blocks, count in zip((across, up), shapes[0], strict=True)
    )
    return min(busy, math.prod(used))


def _case(text: str) -> str:
    grid = _grid(text)
    ideal = "-ideal" if "Creating horizontal grid internally" in text else ""
    return "x".join(map(str, grid)) + ideal if all(grid) else ""


def _span(text: str) -> tuple[int | None, float | None]:
    """The steps and the simulated days of a run that reached its planned end, as far as the log tells them."""
    steps = whole(r"^ *after(?= +\d+ timestep)", text)
    if not (started := _STARTED.search(text)):
        return steps, None
    *start, first_step = (int(part or 0) for part in started.groups())
    if steps is None:
        end = re.search(_PLANNED_END, text, re.MULTILINE)
        days = _day(*map(int, end.groups())) - _day(*start) if end else None
        per_day = whole(r"There are(?= +\d+ total steps each day)", text)
        return (round(days * per_day) if days and days > 0 and per_day else None), days
    for step, day, month, year, *clock in _STEP.findall(text):
        if int(step) == first_step + steps:
            return steps, _day(_MONTHS.index(month) + 1, *map(int, (day, year, *clock))) - _day(*start)
    return steps, None


def _day(month: int, day: int, year: int, hour: int = 0, minute: int = 0, second: int = 0) -> float:
    seconds = (hour * 60 + minute) * 60 + second
    return year * DAYS_PER_YEAR + _DAYS_BEFORE_MONTH[month - 1] + day + seconds / SECONDS_PER_DAY


FORMAT = Format("pop", "POP", lambda text: bool(_SIGN.search(text)), _read, lines=_LINES)
