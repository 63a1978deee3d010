"""The report that the NAS Parallel Benchmarks and their multi-zone versions share."""

import re
from dataclasses import replace

from seatrial.parsers.formats._copies import mixed_copies
from seatrial.parsers.formats._scanning import (
    END,
    abort_in,
    find,
    find_count,
    measured,
    number,
    pieces,
    stated,
    whole_lines,
)
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Reading

_NAME = r"(?:BT|CG|DC|DT|EP|FT|IS|LU|MG|SP|UA)(?:-MZ|-HP)?"
# The serial multi-zone programs spell their suffix out.
_BANNER = rf"NAS Parallel Benchmarks?\b.*?- *({_NAME}(?: Multi-Zone)?)\b.*Benchmark"
_REPORT = rf"^ *({_NAME}(?:_[A-Z]+)?)(?:\.\w)? +Benchmark Completed"
# The multi-zone codes say this before their banner.
_SPARE_RANKS = r"Warning: Requested +(\d+) MPI processes"
_START = re.compile(rf"(?:{_SPARE_RANKS}(?:.*\n){{1,8}}? *)?{_BANNER}")
_SIGN = re.compile(rf"{_BANNER}|{_REPORT}", re.MULTILINE)
_PHASES = {"phase_compute": ("totcomp", "rcomp"), "phase_communication": ("totcomm", "qbc_comm", "rcomm")}
_COUNTS = ("Iterations", "Total processes", "Active procs", "Compiled procs", "Total threads", "Threads")
LINES = {
    "NAS Parallel Benchmark": rf".*?- *{_NAME}\b.*Benchmark",
    "Benchmark Completed": "",
    "Class": rf" *= *[A-Z]{END}",
    **dict.fromkeys(_COUNTS, rf" *= *\d+{END}"),
    **dict.fromkeys(("Time in seconds", "Mop/s total"), rf" *= *\d*\.\d\d+{END}"),
    "Verification": " *= *(?:UN)?SUCCESSFUL",
    "Warning: Requested": r" +\d+ MPI processes",
    "Number of active processes": rf": *\d+{END}",
    "timer": rf" +\d+ *\( *\w+ *\) *:(?: +\d+\.\d{{4}}){{3}}{END}",
}


def _benchmark(program: str) -> str:
    return "npb-mz" if "-MZ" in program or "Multi-Zone" in program else "npb"


def shows(benchmark: str, text: str) -> bool:
    return any(_benchmark(found[1] or found[2]) == benchmark for found in _SIGN.finditer(text))


def read_runs(benchmark: str, text: str) -> list[Reading]:
    first = _START.search(text)
    readings = []
    for part in [text[: first.start()] if first else text, *pieces(text, _START)]:
        reports = pieces(part, re.compile(_REPORT, re.MULTILINE))
        head = part[: len(part) - sum(map(len, reports))]
        if re.search(_BANNER, head):
            run, failure = _read_run(head, "".join(reports)), mixed_copies(_REPORT, part)
            readings.append(replace(run, measurements=[], failure=failure) if failure else run)
        else:
            readings += [_read_run("", report) for report in reports]
    return [reading for reading in readings if reading.benchmark == benchmark]


def _field(label: str, report: str) -> str:
    return find(rf"(?i)^ *(?:{label}) *=(.*)$", report)


def _count(label: str, report: str) -> int | None:
    return find_count(rf"(?i)^ *(?:{label}) *=(.*)$", report)


def _read_run(head: str, report: str) -> Reading:
    program = find(_REPORT, report) or find(_BANNER, head).replace(" Multi-Zone", "-MZ")
    verdict = find(r"^ *Verification *= *(\w*SUCCESSFUL|NOT PERFORMED|\S.*\n)", report)
    report = whole_lines(report)
    run = _identify(program, head, report)
    if verdict not in ("", "SUCCESSFUL") or re.search(r"(?i)^ *(?:Result )?verification failed", head, re.MULTILINE):
        return replace(run, failure=f"the verification was {verdict.lower() or 'unsuccessful'}")
    if failure := _idle_ranks(program, head, report):
        return replace(run, failure=failure)
    if not verdict:
        failure = find(r"(?i)^ *(error(?::| encountered| in alloc).*)", head) or abort_in(head + report)
        return replace(run, failure=failure, missing="" if failure else "the results and their verification")
    rate = _field("Mop/s total", report)
    if not measured("rate", number(rate), "Mop/s"):
        return replace(run, failure=f"the total rate is no positive number: {rate or 'absent'}")
    cores = _count("Total threads|Threads", report) or run.ranks
    measurements = [
        *measured("rate", number(rate), "Mop/s"),
        *(measured("rate_per_core", number(rate) / cores, "Mop/s") if cores else []),
        *measured("time", number(_field("Time in seconds", report)), "s"),
        *_phases(head + report),
    ]
    return replace(run, measurements=measurements, missing="the last timers" * _lacks_timers(program, report))


def _identify(program: str, head: str, report: str) -> Reading:
    banner = find(r"(NAS Parallel Benchmark.*)", head)
    ranks = _count("Total processes", report) or find_count(r"(?i)(?<!active )number of processes *: *(\d+)\s", head)
    all_threads = _count("Total threads|Threads", report)
    if "MZ-OMP" in banner or (not ranks and "MPI" not in banner and (all_threads or re.search("OMP|OpenMP", banner))):
        build, ranks = "-omp", 1
    elif "SER" in banner.upper():
        build, ranks = "-serial", 1
    else:
        # Ports to other languages and to GPUs print the same report, without a count of processes.
        build = "-port" if _field("Verification", report) and not ranks else ""
    name = program.lower().replace("_", "-") + ("-io" if "BTIO" in head else "") + build
    letter = _field("Class|class_npb", report) or find(r"\(class (\w)\)", head)
    return Reading(
        _benchmark(program),
        case=f"{name}.{letter}" if letter else name,
        ranks=ranks,
        threads=all_threads // ranks if all_threads and ranks and all_threads % ranks == 0 else None,
        notes=stated(
            version=_field("Version", report),
            operation=_field("Operation type", report),
            steps=str(_count("Iterations", report) or ""),
        ),
    )


def _idle_ranks(program: str, head: str, report: str) -> str:
    started = find_count(_SPARE_RANKS, head) or _count("Total processes", report)
    active = find_count(r"Number of active processes: *(\d+)\s", head) or _count(r"Active proc\w*", report)
    if not active and program in ("BT", "SP"):
        # The other programs of NPB 3.3 use every rank, or stop.
        active = _count("Compiled procs", report)
    return f"only {active} of {started} ranks worked" if started and active and active < started else ""


def _lacks_timers(program: str, report: str) -> bool:
    """If an MPI program of NPB prints timers, it ends them with its sums, or IS with `verify`."""
    has_timers = "-MZ" not in program and re.search(r"^ *nprocs = +\d+ +minimum", report, re.MULTILINE)
    return bool(has_timers and not re.search(r"\( *(?:totcomm|verify) *\)", report))


def _phases(text: str) -> list[Measurement]:
    """The means over the ranks, which the MPI programs print if NPB_TIMER_FLAG is set."""
    means = dict(re.findall(r"^ *timer +\d+ *\( *(\w+) *\) *: +\S+ +\S+ +(\S+) *\n", text, re.MULTILINE))
    if means and "verify" not in means:
        # Only in IS, which has that timer, do these two cover the run.
        means = {name: mean for name, mean in means.items() if name not in ("rcomp", "rcomm")}
    return [
        found
        for metric, timers in _PHASES.items()
        for timer in timers
        for found in measured(metric, number(means.get(timer, "")), "s", least=0)
    ]
