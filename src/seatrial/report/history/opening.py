"""Go or no go and why, on one page; and the same tables at greater length."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from seatrial.analyse.regression.verdicts import BEYOND_NOISE, SIZEABLE
from seatrial.analyse.regression.words import course_text, interval_text, tally
from seatrial.judge import JudgedRun
from seatrial.judge.history.assessment import History
from seatrial.report import wording
from seatrial.report.decision import headline
from seatrial.report.document import (
    Block,
    Cell,
    Column,
    Document,
    Download,
    Finding,
    Findings,
    Opening,
    Paragraph,
    Table,
)
from seatrial.report.downloads import as_csv
from seatrial.report.first_page import fits
from seatrial.report.summary import in_turns
from seatrial.results.table import csv_text
from seatrial.results.verdicts import Verdict
from seatrial.util.percent import signed
from seatrial.util.phrases import as_sentence

Row = Mapping[str, Any]

# The numbers of groups, series and changes to try.
_SIZES = ((4, 10, 8), (4, 8, 6), (3, 6, 5), (3, 5, 4), (3, 4, 3), (2, 3, 3), (2, 2, 2), (1, 1, 1))
_MOST_ROWS = 40
_LONGEST_VALUE = 140
_METHOD = (
    "Each series is compared with the best level that it has held since its baseline, or since its first run. A change "
    "is that of the value, so a rate that falls and a time that rises are both worse. Its 95% interval allows for "
    "noise between runs and within one, and an alarm also for the number of series. A series is ok only if the "
    f"interval rules out a loss of {SIZEABLE:.0%}."
)


def _run_names(history: History) -> dict[str, str]:
    return {each.run: f"“{each.label}”" if each.label else each.run for each in history.milestones}


def opening(document: Document, judged: JudgedRun, history: History, rows: Sequence[Row]) -> Opening:
    outcome = headline(judged, document.outcome.marks)
    for groups, series, changes in _SIZES:
        blocks: list[Block] = [
            _findings(history, groups),
            *_series(history, rows, series),
            *_changes(judged.run.system.name, history, changes),
        ]
        if fits([document.description, document.byline], outcome, blocks):
            break
    return Opening(outcome, blocks)


def details(system: str, history: History, rows: Sequence[Row], page: Opening) -> Iterator[Block]:
    yield Paragraph(f"{tally(history.table)}. {_METHOD}")
    data = Download(f"{system}-verdicts.csv", csv_text(history.table, digits=6))
    judged = [row for row in rows if row["is_judged"] or Verdict(row["verdict"]).fails_gate]
    shown = [row for row in judged if row["verdict"] not in (Verdict.OK, Verdict.NEW) or course_text(row)] or judged
    yield replace(_series_table("Series, the worst first", history, shown, _MOST_ROWS, len(rows)), data=data)
    yield from (whole for whole in _changes(system, history, _MOST_ROWS) if whole not in page.blocks)


def _findings(history: History, most: int) -> Findings:
    items, groups = [], list(history.by_cause.items())
    for cause, alarms in groups[:most]:
        text, benchmarks = cause or "no shared cause stands out", dict.fromkeys(each.point.benchmark for each in alarms)
        items.append(Finding(as_sentence(text), "problem", f"{len(alarms):,} regressed", wording.listed(benchmarks, 4)))
    if others := sum(len(alarms) for _, alarms in groups[most:]):
        items.append(Finding("They are listed under History.", "problem", f"{others:,} more regressed"))
    if history.compared_with and not history.changes:
        items.append(Finding(f"Nothing that seatrial records, since run {_before(history)}.", topic="What changed"))
    return Findings([*items, Finding(f"{tally(history.table)}.", topic="In all")], "Against earlier runs")


def _before(history: History) -> str:
    return _run_names(history).get(history.compared_with, history.compared_with)


def _series(history: History, rows: Sequence[Row], most: int) -> list[Table]:
    """The groups take turns, so that a large one hides no other."""
    causes = {alarm.row: alarm.cause for alarm in history.regressed}
    alarms = [row for row in rows if Verdict(row["verdict"]).fails_gate]
    groups = [[row for row in alarms if causes.get(row["row"]) == cause] for cause in (*history.by_cause, None)]
    if alarms:
        chosen = {row["row"] for row in in_turns(groups)[:most]}
        shown = [row for group in groups for row in group if row["row"] in chosen]
        return [_series_table("Regressed or missing", history, shown, most, len(alarms))]
    others = [row for row in rows if row["is_judged"] and row["verdict"] in (Verdict.INCONCLUSIVE, Verdict.IMPROVED)]
    return [_series_table("Inconclusive or improved", history, others, most, len(others))] if others else []


def _series_table(title: str, history: History, rows: Sequence[Row], most: int, total: int) -> Table:
    names = _run_names(history)

    def cells(row: Row) -> list[Cell]:
        again = {"confirmed": "confirmed by a second measurement", "over budget": "no budget to measure it again"}
        reason = row["reason"].removeprefix(BEYOND_NOISE).removeprefix("; ")
        remarks = [reason, course_text(row, names), again.get(row["measured_again"], "")]
        return [
            Cell(row["series"], wording.shortened("; ".join(filter(None, remarks)), 240)),
            Cell(row["verdict"]),
            *(
                Cell("" if row[name] is None else wording.quantity(row[name], row["unit"]))
                for name in ("baseline", "value")
            ),
            Cell("" if row["change_pct"] is None else signed(row["change_pct"]), interval_text(row)),
        ]

    columns = [
        Column("Series", "prose"),
        Column("Verdict"),
        *(Column(name, "number") for name in ("Before", "Now", "Change")),
    ]
    left_out = total - len(rows[:most])
    note = f"{left_out:,} more are in the CSV data under History." if left_out else ""
    return Table(
        title,
        columns,
        [cells(row) for row in rows[:most]],
        wording.sentences("Under each change is its 95% interval.", note),
    )


def _changes(system: str, history: History, most: int) -> list[Table]:
    """Those that bear on an alarm come first."""
    if not history.changes:
        return []
    bearing = {change.topic for alarm in history.alarms for change in alarm.changes}
    changes = sorted(history.changes, key=lambda change: change.topic not in bearing)
    rows = [
        [Cell(wording.shortened(text or "unset", _LONGEST_VALUE)) for text in (each.topic, each.before, each.after)]
        for each in changes[:most]
    ]
    note = f"{len(changes) - most:,} more are in the CSV data." if len(changes) > most else ""
    data = as_csv(f"{system}-changes", map(vars, changes))
    columns = [Column(title, "prose") for title in ("What", "Before", "Now")]
    return [Table(f"What changed since run {_before(history)}", columns, rows, note, data)]
