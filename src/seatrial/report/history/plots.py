"""Plots of a few series over their runs, and the table that explains their marks."""

from collections.abc import Iterator, Sequence

import pandas as pd

from seatrial.analyse.regression.words import course_text
from seatrial.judge.history.assessment import History
from seatrial.judge.history.earlier import Milestone
from seatrial.judge.references import telling_first
from seatrial.report import drawing, wording
from seatrial.report.document import Block, Cell, Column, Download, Figure, Picture, Table
from seatrial.report.downloads import as_csv
from seatrial.report.history.opening import Row
from seatrial.report.machine import timestamp
from seatrial.report.marks import ANOMALY, COLOURS, GREY, INK, Scale, Style, line_style
from seatrial.report.summary import in_turns
from seatrial.results.store.formats import Run
from seatrial.results.table import csv_text
from seatrial.results.verdicts import Verdict
from seatrial.util.grouping import grouped

MOST_MOVED, MOST_STEADY = 6, 4
_MOST_RUNS = 20
_LEAST_REACH = 0.05
_STYLES: dict[str, Style] = {
    "median of a run": line_style(COLOURS[0], weight=0.8) | {"linestyle": ""},
    "fitted level": {"color": INK, "linewidth": 0.8},
    "step": {"marker": "D", "markersize": 7, "color": COLOURS[4], "markerfacecolor": "none", "linestyle": ""},
    "regressed": ANOMALY,
    "not counted": line_style(GREY, 1, weight=0.8) | {"linestyle": "", "marker": "o"},
    "software changed": {"color": COLOURS[3], "linewidth": 1.1, "linestyle": (0, (1, 1.2))},
    "accepted with a note": {"color": COLOURS[2], "linewidth": 1.1, "linestyle": (0, (4, 2))},
}
_CAPTION = (
    "Bars span a run's repeats or jobs. The vertical axis need not start at zero. A run is not counted if it was "
    "disturbed, or came before the baseline. The table of runs explains the numbers and the upright lines."
)


def history_blocks(run: Run, history: History, rows: Sequence[Row]) -> Iterator[Block]:
    numbers = {each.run: number for number, each in enumerate(history.milestones, 1)}
    course = (
        history.course.assign(number=history.course["run"].map(numbers)).dropna(subset="number").sort_values("number")
    )
    drawable = [row for row in rows if row["is_judged"] and row["earlier_runs"]]
    has_moved = grouped(
        drawable, lambda row: row["verdict"] in (Verdict.REGRESSED, Verdict.IMPROVED) or bool(course_text(row))
    )
    if moved := has_moved.get(True):
        # Each point gets a panel before any gets two, and a regression before any other change.
        kinds = grouped(moved, lambda row: row["verdict"] == Verdict.REGRESSED).values()
        turns = (in_turns(grouped(own, lambda row: (row["benchmark"], row["case"])).values()) for own in kinds)
        chosen = [row for own in turns for row in own][:MOST_MOVED]
        yield _figure("Series that moved", f"{run.system.name}-history-moved.csv", history, course, chosen, len(moved))
    if others := has_moved.get(False):
        chosen = _headlines(run, others)[:MOST_STEADY]
        yield _figure(
            "Other series" if moved else "Series over their runs",
            f"{run.system.name}-history-others.csv",
            history,
            course,
            chosen,
            len(others),
        )
    yield _runs(run.system.name, history)


def _headlines(run: Run, rows: Sequence[Row]) -> list[Row]:
    """The most telling series of each case. The benchmarks take turns."""

    def rank(row: Row) -> tuple[object, ...]:
        described = run.experiments.get(row["benchmark"])
        is_headline = described is not None and described.metrics[0].name == row["metric"]
        return not is_headline, -(row["ranks"] or 0), telling_first(row["better"], row["bytes"], row["x"])

    cases = [min(own, key=rank) for own in grouped(rows, lambda row: (row["benchmark"], row["case"])).values()]
    return in_turns(grouped(cases, lambda row: row["benchmark"]).values())


def _figure(title: str, file: str, history: History, course: pd.DataFrame, rows: Sequence[Row], total: int) -> Figure:
    inches = drawing.WIDE if len(rows) == 1 else drawing.NARROW
    courses = [course[course["series"] == row["row"]] for row in rows]
    drawn: set[str] = set()
    panels = [_panel(row, own, history.milestones, inches, drawn) for row, own in zip(rows, courses, strict=True)]
    data = pd.concat(own.assign(series=row["series"], unit=row["unit"]) for row, own in zip(rows, courses, strict=True))
    return Figure(
        title,
        wording.sentences(f"{len(rows)} of {total:,} series." if total > len(rows) else "", _CAPTION),
        panels,
        drawing.draw_legend({kind: style for kind, style in _STYLES.items() if kind in drawn}),
        Download(file, csv_text(data)),
    )


def _panel(row: Row, runs: pd.DataFrame, milestones: Sequence[Milestone], inches: float, drawn: set[str]) -> Picture:
    """Adds the kinds of mark that it uses to `drawn`."""
    from seatrial.report import canvas

    at, value, low, high, fitted = (
        runs[name].to_numpy(float, na_value=float("nan")) for name in ("number", "value", "low", "high", "fitted")
    )
    counts = (runs["counts"] & ~runs["is_disturbed"]).to_numpy(bool)
    dots = {
        "median of a run": counts,
        "not counted": ~counts,
        "step": runs["is_step"].to_numpy(bool),
        "regressed": (at == len(milestones)) & (row["verdict"] == Verdict.REGRESSED),
    }
    # A change happened before the run that first shows it.
    lines = {
        "software changed": [number - 0.5 for number, each in enumerate(milestones, 1) if each.changes],
        "accepted with a note": [number - 0.3 for number, each in enumerate(milestones, 1) if each.note],
    }
    with canvas.panel(row["series"], inches, 1.35) as axes:
        axes.vlines(at, low, high, color=COLOURS[0], linewidth=0.7, alpha=0.6)
        if runs["fitted"].notna().any():
            axes.plot(at, fitted, drawstyle="default" if row["drift_pct"] else "steps-mid", **_STYLES["fitted level"])
            drawn.add("fitted level")
        for kind, where in dots.items():
            axes.plot(at[where], value[where], **_STYLES[kind])
        for kind, places in lines.items():
            axes.vlines(places, 0, 1, transform=axes.get_xaxis_transform(), zorder=1.5, **_STYLES[kind])
        drawn |= {kind for kind, where in dots.items() if where.any()} | {kind for kind in lines if lines[kind]}
        axes.set(xlim=(0.5 - 0.02 * len(milestones), 0.5 + 1.02 * len(milestones)), xlabel="Run")
        axes.set_xticks(_ticks(1, len(milestones), integer=True))
        axes.grid(visible=False, axis="x")
        up = Scale(f"{wording.unit(row['unit'])}, {row['better']} is better", list(value))
        canvas.value_axis(axes, "y", up)
        if canvas.is_linear(up) and value.max() > 0:
            # By the medians alone: one disturbed repeat would flatten the rest.
            room = max(0.15 * (value.max() - value.min()), _LEAST_REACH * value.max())
            bottom, top = max(value.min() - room, 0), value.max() + room
            axes.set_yticks(_ticks(bottom, top))
            axes.set_ylim(bottom, top)
        return canvas.finished(axes, f"{row['series']}, by run")


def _ticks(low: float, high: float, *, integer: bool = False) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(6, steps=(1, 2, 5, 10), integer=integer).tick_values(low, high)
    return [tick for tick in ticks if low <= tick <= high]


def _runs(system: str, history: History) -> Table:
    """The latest of those that the plots mark, or all if they are few."""
    listed = [
        {"number": number, "run": each.run, "label": each.label, "time": timestamp(each.time)}
        | {"baseline": each.is_baseline, "note": each.note, "changes": "; ".join(map(str, each.changes))}
        for number, each in enumerate(history.milestones, 1)
    ]
    stepped = {*history.table["step_run"], history.milestones[-1].run}
    marked = [run for run in listed if run["note"] or run["changes"] or run["run"] in stepped]
    shown = (listed if len(listed) <= _MOST_RUNS else marked)[-_MOST_RUNS:]
    rows = []
    for run in shown:
        remarks = ["in the baseline" if run["baseline"] else "", run["note"] and f"note: {run['note']}", run["changes"]]
        text = wording.shortened("; ".join(map(str, filter(None, remarks))), 300)
        rows.append(
            [
                Cell(str(run["number"])),
                Cell(wording.shortened(str(run["label"] or run["run"]), 30)),
                Cell(str(run["time"])),
                Cell(text),
            ]
        )
    columns = [Column("Run", "number"), Column("Label or id"), Column("Started"), Column("Changes and notes", "prose")]
    note = f"{len(listed) - len(shown):,} more are in the CSV data." if len(shown) < len(listed) else ""
    return Table("Runs", columns, rows, note, as_csv(f"{system}-runs", listed))
