"""The HPC Challenge benchmark's hpccoutf.txt, to which each run appends."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from seatrial.parsers.formats._hpcc_figures import FIGURES, GRID_FIGURES, Figure
from seatrial.parsers.formats._scanning import (
    END,
    VALUE,
    abort_in,
    find,
    find_count,
    measured,
    number,
    stated,
    whole_lines,
)
from seatrial.parsers.formats.hpl import RESULT
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Format, Reading

_BANNER = "This is the DARPA/DOE HPC ?Challenge Benchmark"
# Some centres keep only the summaries.
_START = re.compile(rf"{_BANNER}|Begin of Summary section\.(?=\s+VersionMajor=)")
_RUN = re.compile(rf"(?:{_START.pattern}).*?(?:End of Summary section|(?={_BANNER})|\Z)", re.DOTALL)
_SECTION = re.compile(r"Begin of (\w+) section\.(.*?)End of \1 section", re.DOTALL)
_WRONG = re.compile(
    r"^.*(?:\.\.\. FAILED|^WALL .*FAILED|locations \(failed\)|Failed Validation|Failed to allocate"
    r"|Node\(s\) with error [1-9]|HPL ERROR).*$",
    re.MULTILINE,
)
# Only the summary judges these two, so a run that was cut off before it is judged here.
_MOST_ERROR = {r"Scaled residual:": 16, r"max\(\|x-x0\|\):": 1e-10}
_KEYS = ("HPL_N", "CommWorldProcs", "omp_get_max_threads", "HPL_nprow", "HPL_npcol", *(each.key for each in FIGURES))
_LINES = {
    "This is the DARPA/DOE HPC": " ?Challenge Benchmark",
    "Begin of Summary section": "",
    "N      :": rf"(?: +\d+)+{END}",
    "Current time (": r"\d+\)",
} | {f"{key}=": VALUE + END for key in _KEYS}


def _read(text: str) -> list[Reading]:
    return [reading for run in _RUN.findall(text) for reading in _read_run(run)]


def _read_run(run: str) -> list[Reading]:
    sections = dict(_SECTION.findall(run))
    summary = dict(re.findall(r"^ *(\w+)=(\S+) *$", sections.get("Summary", ""), re.MULTILINE))
    # Without a summary, the input as HPL echoes it and the first section say what ran.
    lines = whole_lines(run)
    seconds = find_count(r"Current time \((\d{1,10})\)", lines)
    reading = Reading(
        "hpcc",
        size=find_count(r"^ *HPL_N=(\S+)", lines) or find_count(r"^ *N +: +(\d+) *$", lines),
        size_kind="order",
        ranks=find_count(r"^ *CommWorldProcs=(\S+)", lines) or find_count(r"^ *Running on (\d+) processors", lines),
        threads=find_count(r"^ *omp_get_max_threads=(\S+)", lines),
        time=datetime.fromtimestamp(seconds, UTC) if seconds else None,
        better={figure.metric: figure.better for figure in FIGURES},
        notes=stated(version=find(r"Challenge Benchmark version (\S+)", lines)),
    )
    if failure := _failure(lines, summary):
        return [replace(reading, failure=failure)]
    if not summary:
        last = [*re.findall(r"End of (\w+) section", run)][-1:]
        reading = replace(reading, missing=f"all after the section {last[0]}" if last else "every section")
    values = [value for figure in FIGURES for value in _value(figure, sections, summary)]
    grid = _grid_ranks(sections, summary)
    if not (grid and reading.ranks) or grid >= reading.ranks:
        return [replace(reading, measurements=values)]
    # The other ranks waited while HPL and PTRANS ran, and must not share their figures.
    on_grid = [value for value in values if value.metric in GRID_FIGURES]
    others = [value for value in values if value.metric not in GRID_FIGURES]
    notes = reading.notes | {"waiting_ranks": str(reading.ranks - grid)}
    parts = [
        replace(reading, measurements=others),
        replace(reading, measurements=on_grid, ranks=grid, missing="", notes=notes),
    ]
    return [part for part in parts if part.measurements or part.missing] or [reading]


def _failure(run: str, summary: dict[str, str]) -> str:
    if wrong := _WRONG.search(run):
        return f"HPCC failed its own checks: {' '.join(wrong[0].split())[:160]}"
    if summary:
        return "" if summary.get("Success") == "1" else "HPCC failed its own checks: its summary lacks Success=1"
    for label, most in _MOST_ERROR.items():
        for line, error in re.findall(rf"({label} *(\S+))", run):
            if not number(error) < most:
                return f"HPCC failed its own checks: {line}"
    return abort_in(run)


def _value(figure: Figure, sections: dict[str, str], summary: dict[str, str]) -> list[Measurement]:
    if summary:
        value = number(summary.get(figure.key, "")) * figure.key_scale
    else:
        printed = re.findall(figure.pattern, sections.get(figure.section, ""), re.MULTILINE)
        value = max(map(number, printed), default=0) * figure.pattern_scale
    # Without HPCC_FFT_235, this one part runs on a power of two of the ranks.
    fft_ranks = summary.get("MPIFFT_Procs") or find(r"Number of nodes: *(\d+)", sections.get("MPIFFT", ""))
    return measured(figure.metric, value, figure.unit, notes=stated(ranks_used=fft_ranks * (figure.metric == "fft")))


def _grid_ranks(sections: dict[str, str], summary: dict[str, str]) -> int | None:
    grids = [(summary.get(f"{part}_nprow", ""), summary.get(f"{part}_npcol", "")) for part in ("HPL", "PTRANS")]
    grids += [(row["p"], row["q"]) for row in RESULT.finditer(sections.get("HPL", ""))]
    grids += re.findall(r"^ *WALL(?: +\d+){4} +(\d+) +(\d+) ", sections.get("PTRANS", ""), re.MULTILINE)
    return next((int(p) * int(q) for p, q in grids if re.fullmatch(r"\d{1,9} \d{1,9}", f"{p} {q}")), None)


def _remove(text: str) -> str:
    return _RUN.sub(lambda run: "\n" + _after_cut(run[0]), text)


def _after_cut(run: str) -> str:
    """What other programs printed after a run that was cut off."""
    *_, last = re.split(r"(?=(?:Begin|End) of \w+ section)", run)
    if not re.match(rf"{_BANNER}|Begin of (?:HPL|StarSTREAM) ", last):
        return last
    own = 0 if last.startswith("Begin of StarSTREAM") else last.find("HPLinpack") + 1
    other = re.compile(r"HPLinpack|STREAM [vV]ersion|^# (?:OSU| +Intel)", re.MULTILINE).search(last, own)
    return last[other.start() :] if other else ""


FORMAT = Format("hpcc", "HPC Challenge (HPCC)", lambda text: bool(_START.search(text)), _read, _remove, lines=_LINES)
