"""The timing profile that CCSM, CESM and E3SM write into a case's `timing` folder after a run."""

import re
from dataclasses import replace

from seatrial.parsers.formats._climate import BETTER, THROUGHPUT, YEARS_PER_DAY, throughput
from seatrial.parsers.formats._fortran import format_of_runs, real
from seatrial.parsers.formats._scanning import CTIME, END, VALUE, find, local_time, stated
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Reading

_START = r" *-{5,} (?:\w+ )?TIMING PROFILE -{5,}"
_SIGN = re.compile(rf"^{_START}\s+Case +:|^ *Model Throughput: +\S+ +simulated_years/day", re.MULTILINE)
_NUMBER = r"(\d{1,9}) +"
# CCSM 4 has no column for the instances.
_COMPONENT = re.compile(
    rf"^ *[a-z]{{3}} = \S+ +\d+ +{_NUMBER}{_NUMBER}x +{_NUMBER}(?:\d+ +)?\((\d{{1,9}}) *\)", re.MULTILINE
)
_TIME = re.compile(r"^ *([A-Z]{3}) (Run|COMM) Time: *(\S+) seconds", re.MULTILINE)
_COMPONENTS = ("cpl", "atm", "lnd", "ice", "ocn", "rof", "glc", "wav", "esp", "iac")
_LINES = {
    "TIMING PROFILE -----": "",
    **dict.fromkeys(("grid", "compset"), rf" +: [^\s:]*\w(?: +\(.*\))?{END}"),
    "Curr Date": f" +:{CTIME}",
    "run_length": f" *:{VALUE} days",
    "run length": f" *:{VALUE} days",
    "total pes active": "",
    **dict.fromkeys(_COMPONENTS, r" = \S+(?: +\d+){3} +x +\d+ +(?:\d+ +)?\(\d+ *\)"),
    "Model Throughput": f":{VALUE} +simulated_years/day",
    "Run Time": f" *:{VALUE} seconds",
    **{f"{name.upper()} Run Time": f":{VALUE} seconds" for name in _COMPONENTS},
}


def _read_run(text: str) -> Reading:
    days = real(find(r"run[ _]length *: *(\S+) days", text))
    reading = _describe(text, days)
    rate = re.search(r"Model Throughput: *(\S+) +simulated_years/day", text)
    run_time = re.search(r"^ *Run Time +: *(\S+) seconds", text, re.MULTILINE)
    years_per_day, seconds = (real(found[1]) if found else None for found in (rate, run_time))
    # The script that writes the profile takes a timer that it cannot find for zero.
    if days == 0 or (run_time and (seconds or 0) <= 0) or (rate and (years_per_day is None or years_per_day < 0)):
        return replace(reading, failure="the profile shows no simulated time, or no run time")
    measurements = []
    if years_per_day:
        measurements.append(Measurement(metric=THROUGHPUT, value=years_per_day, unit=YEARS_PER_DAY))
    elif days and days > 0 and seconds:
        measurements.append(throughput(days, seconds))
    if seconds:
        measurements.append(Measurement(metric="time", value=seconds, unit="s"))
    times = {
        name.lower() + ("_comm" if kind == "COMM" else ""): real(value) for name, kind, value in _TIME.findall(text)
    }
    measurements += [
        Measurement(metric=f"phase_{name}", value=value, unit="s")
        for name, value in times.items()
        if name != "tot" and value and value > 0
    ]
    missing = "the throughput and the run time" if not seconds else "" if "cpl_comm" in times else "components' times"
    return replace(reading, measurements=measurements, missing=missing)


def _describe(text: str, days: float | None) -> Reading:
    def field(name: str) -> str:
        return find(rf"^ *{name} +:(.*)\n", text)

    # A table that is cut off may lack the largest component.
    layouts = [tuple(map(int, row)) for row in _COMPONENT.findall(text)] if "total pes active" in text else []
    return Reading(
        "cam",
        # The case's own name often holds the layout, which would part the points of one curve.
        case=" ".join(filter(None, [field("grid"), field("compset")])),
        size=int(days) if days and days > 0 and days.is_integer() else None,
        ranks=max((root + (tasks - 1) * stride + 1 for root, tasks, _, stride in layouts), default=None),
        threads=max((threads for _, _, threads, _ in layouts), default=None),
        time=local_time(field("Curr Date")),
        better=BETTER,
        notes=stated(case_name=field("Case"), machine=field("Machine"), driver=field("Driver")),
    )


FORMAT = format_of_runs("cam", "CESM and E3SM timing profile", _START, _SIGN, _read_run, _LINES)
