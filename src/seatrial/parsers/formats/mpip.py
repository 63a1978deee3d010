"""mpiP's reports, full or concise. The case is the program's name, and a function's figures are means per rank."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from seatrial.parsers.formats._scanning import END, NEXT_LINE, VALUE, WORD, find, measured, number, pieces, stated
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Format, Reading

_START = re.compile(rf"^@ mpiP *$(?={NEXT_LINE}@ Command)", re.MULTILINE)
_SECTION = re.compile(r"^@--- ", re.MULTILINE)
_END = "@--- End of Report"
_TOP = 20
# Times have three digits, so the call sites of a whole report may add up to a little less than all.
_LEAST_COVERAGE = 0.97
Table = list[dict[str, str]]
Totals = dict[str, float]
_TABLES = (
    *("MPI Time", "Task Time Statistics", "Aggregate Time", "Aggregate Sent Message Size", "Aggregate Collective"),
    *("Aggregate Point-To-Point", "Callsite Time statistics", "Callsite Message Sent statistics"),
)
_LINES = {
    "@ mpiP": END,
    "@ Command": "",
    "@ Start time": rf" *: \d{{4}} \d\d \d\d \d\d:\d\d:\d\d{END}",
    "@ MPI Task Assignment": rf" *: \d+ {WORD}{END}",
} | {f"@--- {title}": "" for title in _TABLES}
_ROW = re.compile(rf"(?:\w+|\*)(?: (?:{VALUE}|[-*]|-?nan|-?inf))+")
_HEADINGS = re.compile(r"(?:Task|AppTime|Call|Name)(?: [A-Za-z%#]+)+")


def _read(text: str) -> list[Reading]:
    return [_report(report) for report in pieces(text, _START)]


def _report(text: str) -> Reading:
    hosts = Counter(re.findall(r"^@ MPI Task Assignment *: *\d+ (\S+) *\n", text, re.MULTILINE))
    command = find(r"^@ Command *: *(.*)\n", text)
    reading = Reading(
        "mpip",
        case=PurePosixPath(command.partition(" ")[0]).name,
        time=_start_time(text),
        flags=("profiled",),
        notes=stated(version=find(r"^@ Version *: *(\S+) *\n", text)),
        missing="" if _END in text else "the end of the report",
    )
    # The last section is the closing one, or unfinished.
    sections = pieces(text, _SECTION)[:-1]
    if garbled := _garbled_line(sections) or find(r"^(@ Command.*)\n(?!@|\Z)", text):
        return replace(reading, failure=f"a line is garbled: {garbled[:80]}")
    if (summary := _summary(sections)) is None:
        return replace(reading, missing="the ranks' times")
    ranks, longest, in_mpi, share = summary
    if not (0 < longest < math.inf and 0 <= in_mpi < math.inf and 0 <= share < math.inf):
        return replace(reading, failure="its times are negative or no numbers")
    figures = [*measured("time", longest, "s"), *measured("mpi_share", share, "%", least=0)]
    if ranks:
        figures += [*measured("mpi_time", in_mpi / ranks, "s", least=0), *_by_function(sections, ranks, in_mpi)]
    figures += _outside(sections, ranks)
    figures += _size_shares(sections, "Aggregate Point-To-Point", "sent_share")
    figures += _size_shares(sections, "Aggregate Collective", "time_share")
    is_placed = hosts.total() == ranks
    return replace(
        reading,
        measurements=figures,
        better={found.metric: "neither" for found in figures if found.metric not in ("time", "mpi_time")},
        ranks=ranks,
        nodes=len(hosts) if is_placed else None,
        ppn=max(hosts.values()) if is_placed and len({*hosts.values()}) == 1 else None,
    )


def _start_time(text: str) -> datetime | None:
    try:
        return datetime.strptime(find(r"^@ Start time *: *(.*)\n", text), "%Y %m %d %H:%M:%S")
    except ValueError:
        return None


def _lines(sections: list[str], title: str) -> list[list[str]]:
    section = next((section for section in sections if section.startswith(f"@--- {title}")), "")
    return [cells for line in section.splitlines()[1:] if (cells := line.split()) and not line.startswith("---")]


def _garbled_line(sections: list[str]) -> str:
    lines = (" ".join(cells) for title in _TABLES for cells in _lines(sections, title))
    return next((line for line in lines if not (_ROW.fullmatch(line) or _HEADINGS.fullmatch(line))), "")


def _table(sections: list[str], title: str) -> Table:
    header, *rows = _lines(sections, title) or [[]]
    return [dict(zip(header, row, strict=True)) for row in rows if len(row) == len(header)]


def _summary(sections: list[str]) -> tuple[int | None, float, float, float] | None:
    """The ranks, the longest one's seconds, all ranks' seconds in MPI, and their share."""
    tasks = [row for row in _lines(sections, "MPI Time") if len(row) == 4 and re.fullmatch(r"\d+|\*", row[0])]
    if len(tasks) > 1 and tasks[-1][0] == "*":
        _, _, in_mpi, share = map(number, tasks[-1])
        return int(tasks[-2][0][:9]) + 1, max(number(row[1]) for row in tasks[:-1]), in_mpi, share
    rows = _statistics(sections)
    if not (rows.get("Max") and rows.get("Mean") and len(rows.get("Aggregate", ())) == 3):
        return None
    (total, in_mpi, share), mean = rows["Aggregate"], rows["Mean"][0]
    # The mean has six decimals, which must be enough to tell the count.
    is_countable = 0 < mean <= total < math.inf and total / mean * 1e-6 < mean / 2
    return round(total / mean) if is_countable else None, rows["Max"][0], in_mpi, share


def _statistics(sections: list[str]) -> dict[str, list[float]]:
    """A concise report has these in place of the ranks."""
    return {name: [*map(number, cells)] for name, *cells in _lines(sections, "Task Time Statistics")}


def _outside(sections: list[str], ranks: int | None) -> list[Measurement]:
    """The time outside MPI on the mean rank, and on the busiest where the report lists the ranks."""
    tasks = (row for row in _lines(sections, "MPI Time") if len(row) == 4 and row[0].isdecimal())
    # The times have three digits, of which their difference may keep none.
    if not (times := [max(number(row[1]) * (1 - number(row[3]) / 100), 0) for row in tasks]):
        sums = _statistics(sections).get("Aggregate", [])
        return measured("outside_time", (sums[0] - sums[1]) / ranks, "s") if ranks and len(sums) == 3 else []
    return measured("outside_time", sum(times) / len(times), "s") + measured("most_outside_time", max(times), "s")


def _sites(sections: list[str], detailed: str, top: str) -> tuple[Table, Table]:
    """The rows on every call site, then those of the top twenty if that is all of them."""
    listed = _table(sections, top)
    return [row for row in _table(sections, detailed) if row.get("Rank", "*") == "*"], listed * (len(listed) < _TOP)


def _totals(rows: Table, *factors: str) -> Totals:
    totals = defaultdict[str, float](float)
    for row in (row for row in rows if all(factor in row for factor in factors)):
        totals[row.get("Name", row.get("Call", "")).lower()] += math.prod(number(row[factor]) for factor in factors)
    return totals


def _by_function(sections: list[str], ranks: int, in_mpi: float) -> Iterator[Measurement]:
    sites, top = _sites(sections, "Callsite Time statistics", "Aggregate Time")
    milliseconds = _totals(sites, "Count", "Mean") or _totals(sites, "Tasks", "Mean") or _totals(top, "Time")
    # mpiP can be told to leave out small call sites, and a part must not pass for a function's total.
    if sum(milliseconds.values()) / 1e3 >= _LEAST_COVERAGE * in_mpi:
        yield from _per_rank("mpi_time", milliseconds, 1e3 * ranks, "s")
        yield from _per_rank("calls", _totals(sites, "Count") or _totals(top, "Count"), ranks, "1")
    sites, top = _sites(sections, "Callsite Message Sent statistics", "Aggregate Sent Message Size")
    sent = _totals(sites, "Sum") or _totals(sites, "Tasks", "Mean") or _totals(top, "Total")
    yield from _per_rank("sent", sent, ranks, "B")
    by_size = defaultdict[int, Table](list)
    for row in [row for row in sites if "Count" in row] or top:
        if 1 <= (mean := number(row.get("Mean", row.get("Avrg", "")))) < 2**62:
            # A power of two may have been rounded down, as 1,024 is to 1.02e+03.
            by_size[2 ** int(math.log2(mean * 1.005))].append(row)
    for size, rows in sorted(by_size.items()):
        yield from _per_rank("messages", _totals(rows, "Count"), ranks, "1", size)
        yield from _per_rank("message_bytes", _totals(rows, "Sum") or _totals(rows, "Total"), ranks, "B", size)


def _per_rank(kind: str, totals: Totals, divisor: float, unit: str, size: int | None = None) -> Iterator[Measurement]:
    for function, total in sorted(totals.items()):
        yield from measured(f"{kind}_{function}", total / divisor, unit, least=0, bytes=size)


def _size_shares(sections: list[str], title: str, kind: str) -> Iterator[Measurement]:
    """mpiP's own histograms, over all communicators. A bin goes by its least size."""
    shares = defaultdict[tuple[str, int], float](float)
    for cells in _lines(sections, title):
        if found := re.fullmatch(r"(\w+) (\S+) \d+ - \d+ (\d{1,18}) - \d+", " ".join(cells)):
            shares[found[1].lower(), int(found[3])] += number(found[2])
    for (function, size), share in sorted(shares.items()):
        yield from measured(f"{kind}_{function}", share, "%", least=0, bytes=size)


FORMAT = Format("mpip", "mpiP reports", lambda text: bool(_START.search(text)), _read, lines=_LINES)
