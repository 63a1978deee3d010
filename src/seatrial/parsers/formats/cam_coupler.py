"""The log of CESM's and E3SM's MCT coupler, followed by the run's model_timing_stats.

The model itself writes these two, and a script of its case makes the timing profile from them.
"""

import re
from dataclasses import replace

from seatrial.parsers.formats._climate import BETTER, DAYS_PER_YEAR, SECONDS_PER_DAY, THROUGHPUT, YEARS_PER_DAY
from seatrial.parsers.formats._fortran import format_of_runs, real, whole
from seatrial.parsers.formats._scanning import END, VALUE
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Reading

_GRID = r" *\(seq_mct_drv\) *: *atm_nx,atm_ny *="
_SIGN = re.compile(rf"^{_GRID}|^ *\(seq_mct_drv\): =+ +SUCCESSFUL TERMINATION", re.MULTILINE)
# Name, whether it is on (not in old versions), processes, threads, count, sum, maximum.
_TIMER = re.compile(r'^ *"CPL:(RUN|COMM|[A-Z]{3}T?_RUN)" +(?:[-yn] +)?\d+ +\d+ +\S+ +\S+ +(\d{1,9}\.\d+) *\(', re.M)
_PHASES = {"RUN": "cpl", "COMM": "cpl_comm"}
_LINES = {
    "(seq_mct_drv) ": r" *: *atm_nx,atm_ny *= *\d+ +\d+(?: +\S+)?" + END,
    "***** GLOBAL STATISTICS (": r" *\d+ MPI TASKS",
    '"CPL:': rf'\w+" +(?:[-yn] +)?\d+ +\d+(?: {VALUE}){{3}} *\(',
}


def _read_run(text: str) -> Reading:
    def closing(label: str) -> float | None:
        found = re.search(rf"# simulated {label} = *(\S+) +=", text)
        return real(found[1]) if found else None

    grid = re.search(rf"{_GRID} *(\d+) +(\d+)\s", text)
    days, rate = closing(r"days \(this run\)"), closing("years / cmp-day")
    reading = Reading(
        "cam",
        case=f"{grid[2]}x{grid[1]}" if grid else "",
        size=int(days) if days and days > 0 and days.is_integer() else None,
        ranks=whole(r"GLOBAL STATISTICS \((?= *\d+ MPI TASKS)", text),
        better=BETTER,
    )
    if "SUCCESSFUL TERMINATION" not in text and (stop := re.search(r"^ *ERROR: *(.*\S)", text, re.MULTILINE)):
        return replace(reading, failure=f"the model stopped: {stop[1]}")
    if days is not None and days <= 0:
        return replace(reading, failure="the model simulated no time")
    if days is None or rate is None or rate <= 0:
        return replace(reading, missing="the throughput, which follows SUCCESSFUL TERMINATION")
    phases: dict[str, float] = {}
    for name, value in _TIMER.findall(text):
        # The ocean has two timers, of which the way of coupling uses one.
        metric = f"phase_{_PHASES.get(name, name[:3].lower())}"
        phases[metric] = max(float(value), phases.get(metric, 0))
    times = {"time": round(days / DAYS_PER_YEAR * SECONDS_PER_DAY / rate, 3)} | phases
    measurements = [Measurement(metric=metric, value=value, unit="s") for metric, value in times.items() if value]
    return replace(
        reading,
        measurements=[Measurement(metric=THROUGHPUT, value=rate, unit=YEARS_PER_DAY), *measurements],
        missing="the components' times" if reading.ranks and not phases else "",
    )


FORMAT = format_of_runs("cam-coupler", "CESM and E3SM coupler log", _GRID, _SIGN, _read_run, _LINES)
