"""The standard output of the Sandia/LANL DNS code, which gives its times in minutes."""

import math
import re
from dataclasses import replace

from seatrial.parsers.formats._fortran import format_of_runs, real, whole
from seatrial.parsers.formats._scanning import END
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Reading

_START = r" *(?:Running parallel\. +NCPUS=|Running single threaded|Error: incorrect number of cpus)"
_SIGN = re.compile(
    r"^ *(?:Running parallel\. +NCPUS=|ABORTDNS:|dns_solve: |Local grid \(with padding\):)|\(calling dns_solve\)",
    re.MULTILINE,
)
_GRID = re.compile(r"^ *Global grid: +(\d{1,9}) x +(\d{1,9}) x +(\d{1,9})\s", re.MULTILINE)
_PER_STEP = re.compile(r"^ *dns_solve: .*per timestep: *(?:\d+\.\d{5}|\*{10}) *(\d{1,4}\.\d{5})", re.MULTILINE)
_STOP = re.compile(r"^ *(?:ABORTDNS: *|\*\* ERROR \*+\n)(.*)|^ *(Error: incorrect number of cpus)", re.MULTILINE)
# The misspelling is the code's.
_PHASES = {"phase_transpose": "tran?spose total", "phase_fft": "FFT", "phase_inverse_fft": "iFFT"}
_SECONDS_PER_MINUTE = 60
_ESTIMATED = ("equations: ns_uvw", "forcing: iso12", "method: fft-sphere")
_LINES = {
    "Running parallel": rf"\. +NCPUS=.*= *\d+ x *\d+ x *\d+{END}",
    "Global grid": rf": +\d+ x +\d+ x +\d+{END}",
    "** ERROR *": "",
    "time=": r" *\d+\.\d+\( *\d+\)",
    "dns_solve:": rf".*per timestep:(?: *\d+\.\d{{5}}){{2}}{END}",
    **dict.fromkeys(("traspose total", "transpose total", "FFT"), rf"(?: *\d+\.\d{{4}}){{2}}(?: count|{END})"),
    "MFLOPS per cpu": rf": *\d+\.\d\d{END}",
}


def _read_run(text: str) -> Reading:
    grid = _GRID.search(text)
    steps = re.findall(r"^ *time=.*\( *(\d{1,9})\)", text, re.MULTILINE)
    energies = re.findall(r"^ *ke: *(\S+) +enstropy", text, re.MULTILINE)
    divergences = re.findall(r"^ *max\(div\)= *(\S+)\s", text, re.MULTILINE)
    work = re.findall(r"Estimated FLOP per timestep: *(\S+)\s", text)
    facts = {"steps": steps, "kinetic_energy": energies, "divergence": divergences, "flops_per_step": work}
    reading = Reading(
        "dns",
        case=(grid[1] if len(set(grid.groups())) == 1 else "x".join(grid.groups())) if grid else "",
        ranks=_ranks(text),
        notes={name: values[-1] for name, values in facts.items() if values},
    )
    if stop := _STOP.search(text):
        return replace(reading, failure=f"DNS stopped: {(stop[1] or stop[2] or 'no cause given').strip()}")
    if any(real(energy) is None for energy in energies):
        return replace(reading, failure="the kinetic energy is no number")
    if not (per_step := _PER_STEP.search(text)):
        return replace(reading, missing="the time per step")
    table = text[per_step.end() :]
    rate = _flop_rate(table, reading.ranks)
    seconds = float(per_step[1]) * _SECONDS_PER_MINUTE or seconds_by_rate(replace(reading, measurements=rate))
    if not seconds:
        return replace(reading, failure="a step took less time than DNS can print")
    phases = _phases(table, _timed_steps(text, steps))
    return replace(
        reading,
        measurements=[Measurement(metric="time_per_step", value=round(seconds, 9), unit="s"), *phases, *rate],
        missing="" if _is_complete(text[: per_step.start()], table) else "the end of the table of times",
    )


def seconds_by_rate(reading: Reading) -> float | None:
    """The time per step to four digits. DNS prints the time itself only to 0.6 ms."""
    flops = real(reading.notes.get("flops_per_step", ""))
    rate = next((found.value for found in reading.measurements if found.metric == "flop_rate"), None)
    return flops / rate / 1e9 if flops and flops > 0 and rate else None


def _ranks(text: str) -> int | None:
    """By the decomposition, since the field for the total overflows at 100,000."""
    if parts := re.search(r"Running parallel\. +NCPUS=.*= *(\d{1,4}) x *(\d{1,4}) x *(\d{1,4})\s", text):
        return math.prod(map(int, parts.groups())) or None
    return 1 if "Running single threaded" in text else whole(r"Running parallel\. +NCPUS=", text)


def _timed_steps(text: str, shown: list[str]) -> int | None:
    """A run with screen output shows its last step. One without any can be known only by its limit."""
    if shown:
        return int(shown[-1])
    return whole("max number timesteps:", text) if re.search(r"final time: +\*", text) else None


def _phases(table: str, steps: int | None) -> list[Measurement]:
    found = {
        metric: re.search(rf"^ *{label} +\d+\.\d{{4}} *(\d{{1,4}}\.\d{{4}})", table, re.MULTILINE)
        for metric, label in _PHASES.items()
    }
    return [
        Measurement(metric=metric, value=float(f"{float(line[1]) * _SECONDS_PER_MINUTE / steps:.6g}"), unit="s")
        for metric, line in found.items()
        if line and steps
    ]


def _flop_rate(table: str, ranks: int | None) -> list[Measurement]:
    line = re.search(r"MFLOPS per cpu: *(\d{1,7}\.\d\d)", table)
    if not line or not ranks:
        return []
    return [Measurement(metric="flop_rate", value=round(float(line[1]) * ranks / 1e3, 5), unit="Gflop/s")]


def _is_complete(log: str, table: str) -> bool:
    """Nothing marks the end, but each group of lines has a last one, and the settings tell which groups are due."""
    is_spectral = "method: fft" in log
    groups = [
        (True, r"RHS +\S+ +\S+\.\d\d"),
        (is_spectral or "transpose_to_z" in table, r"spose total +\S+ *\d+\.\d{4}"),
        (is_spectral or " FFT " in table, r"iFFT +\S+ *\d+\.\d{4}"),
        (_estimates_work(log) or "Estimated FLOP" in table, r"MFLOPS per cpu: *(\d+\.\d\d|\*+)"),
    ]
    return all(re.search(last, table) for is_due, last in groups if is_due)


def _estimates_work(log: str) -> bool:
    """DNS has a formula for one method, on a cube whose edge is a power of two, or three times that."""
    edges = {int(edge) for edge in grid.groups()} if (grid := _GRID.search(log)) else set()
    is_known = len(edges) == 1 and any(edges == {factor << power} for factor in (1, 3) for power in range(20))
    return is_known and all(re.search(rf"(?m)^ *{setting}{END}", log) for setting in _ESTIMATED)


FORMAT = format_of_runs("dns", "DNS", _START, _SIGN, _read_run, _LINES)
