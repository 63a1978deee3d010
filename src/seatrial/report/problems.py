"""The section on points that failed, were skipped or did not run."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from seatrial.judge.references import PointVerdict
from seatrial.plan.point import Point
from seatrial.report import wording
from seatrial.report.analyses import shown_name
from seatrial.report.document import Block, Cell, Code, Column, Finding, Findings, Paragraph, Section, Table
from seatrial.report.downloads import as_csv
from seatrial.report.machine import timestamp
from seatrial.results.store.formats import Bulk, Record
from seatrial.results.verdicts import Verdict
from seatrial.util.grouping import grouped

ReadBulk = Callable[[Record], Bulk]
LOG_LINES = 20
MOST_LOGS = 20
_MOST_ROWS = 40
_MOST_NAMES, _SHORT_NAME = 6, 40
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def problems_section(points: Sequence[PointVerdict], bulk: ReadBulk) -> Section:
    def having(verdict: Verdict) -> list[PointVerdict]:
        return [point for point in points if point.verdict is verdict]

    attempted = {point.planned.point.benchmark for point in points if point.verdict is not Verdict.SKIPPED}
    absent = {point.planned.point.benchmark for point in points} - attempted
    parts = [
        Section("failed", "Failed points", list(_failures(having(Verdict.FAILED), bulk))),
        Section("earlier-failures", "Failed attempts at points that have a result", _earlier_failures(points)),
        Section("not-run", "Points not run", _by_reason("not-run", having(Verdict.NOT_RUN))),
        Section("skipped", "Skipped points", _by_reason("skipped", having(Verdict.SKIPPED), whole=absent)),
    ]
    filled = [part for part in parts if part.blocks]
    naming = "A point is named by its experiment, case, nodes × ranks per node × threads, binding and toolchain."
    opening = naming if filled else "No point failed, was skipped or was left to run, and no attempt failed."
    return Section("problems", "Failed and skipped points", [Paragraph(opening)], filled)


def _failures(points: Sequence[PointVerdict], bulk: ReadBulk) -> Iterator[Block]:
    """One broken build fails many points, so those that share a reason share an entry."""
    groups = list(grouped(points, lambda point: (point.reason, point.planned.log)).values())
    for group in groups[:MOST_LOGS]:
        first = group[0]
        names = (wording.counted(len(group), "point"), _names(group)) if len(group) > 1 else (_names(group), "")
        yield Findings([Finding(_reason(first), "problem", *names)], title="")
        logs = {name: end for name, text in _logs(first, bulk).items() if (end := _end(text))}
        whose = f" of {point_name(first.planned.point)}" if len(group) > 1 and not first.planned.blocked else ""
        yield from (Code(text, f"End of the {name}{whose}") for name, text in logs.items())
        if not logs:
            yield Paragraph("No log was kept.")
    if len(groups) > MOST_LOGS or any(len(group) > _MOST_NAMES for group in groups):
        yield from _by_reason("failed", points, "All failed points")


def _logs(point: PointVerdict, bulk: ReadBulk) -> dict[str, str]:
    if point.planned.blocked or not point.records:
        return {"build log": point.planned.log}
    # The attempt that the verdict quotes, which an interrupted one may have followed.
    record = next((each for each in reversed(point.records) if each.reason == point.reason), point.records[-1])
    kept = bulk(record)
    return {"output": kept.stdout, "error output": kept.stderr}


def _end(log: str) -> str:
    lines = [line for line in _TERMINAL_CODES.sub("", log).splitlines() if line.strip()][-LOG_LINES:]
    return "\n".join(wording.shortened(line.expandtabs(), 300) for line in lines)


def _earlier_failures(points: Sequence[PointVerdict]) -> list[Block]:
    failures = [
        (point, record)
        for point in points
        if any(record.status == "ok" for record in point.records)
        for record in point.records
        if record.status == "failed"
    ]
    rows = [
        [
            Cell(point_name(point.planned.on(record.asked_hosts).point), timestamp(record.time)),
            Cell(wording.shortened(record.reason, 600), "interrupted from outside" if record.interrupted else ""),
            Cell(verdict=point.verdict),
        ]
        for point, record in failures
    ]
    columns = [Column("Attempt", "prose"), Column("Why it failed", "prose"), Column("The point now")]
    data = ({"point": str(record.point), "time": record.time, "reason": record.reason} for _, record in failures)
    return [Table("", columns, rows[:_MOST_ROWS], _cut(len(rows)), as_csv("failed-attempts", data))] if rows else []


def _by_reason(name: str, points: Sequence[PointVerdict], title: str = "", whole: Collection[str] = ()) -> list[Block]:
    """Each experiment in `whole` takes one row, whatever its reasons."""

    def row_of(point: PointVerdict) -> tuple[str, str]:
        benchmark = point.planned.point.benchmark
        return benchmark, "" if benchmark in whole else point.reason

    rows = []
    for (benchmark, _), group in grouped(points, row_of).items():
        names, others = _names(group), len({point.reason for point in group}) - 1
        if benchmark in whole and len(group) > 1:
            names = f"{shown_name(benchmark)}: all {len(group):,} points"
        more = f"and {wording.counted(others, 'other reason')}" if others else ""
        rows.append([Cell(names), Cell(_reason(group[0]), more), Cell(verdict=group[0].verdict)])
    is_short = all(len(row[0].text) <= _SHORT_NAME for row in rows)
    columns = [Column("Points", "word" if is_short else "prose"), Column("Reason", "prose"), Column("Verdict")]
    data = ({"point": str(point.planned.point), "verdict": point.verdict, "reason": point.reason} for point in points)
    return [Table(title, columns, rows[:_MOST_ROWS], _cut(len(rows)), as_csv(f"{name}-points", data))] if rows else []


def _cut(rows: int) -> str:
    return f"These are the first {_MOST_ROWS} of {rows:,} rows; the CSV data holds all." if rows > _MOST_ROWS else ""


def point_name(point: Point) -> str:
    return shown_name(point.benchmark) + str(point).removeprefix(point.benchmark)


def _names(points: Sequence[PointVerdict]) -> str:
    return wording.listed((point_name(point.planned.point) for point in points), _MOST_NAMES)


def _reason(point: PointVerdict) -> str:
    if point.verdict is Verdict.NOT_RUN:
        return "No attempt is on record: the run has not finished, or its job is still waiting."
    return wording.shortened(point.reason, 600) or "No reason was recorded."
