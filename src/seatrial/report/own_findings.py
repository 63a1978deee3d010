"""What only one experiment can say: its analysis.py gives frames, and its findings.j2 words their rows."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, get_args

import jinja2
import pandas as pd

from seatrial.analyse.findings import Context, Frames
from seatrial.analyse.folders import Folder, folder_of
from seatrial.analyse.summary import flags_of, summarise
from seatrial.plan.description import Plot
from seatrial.project import Project
from seatrial.report import figures, frame_figures, wording
from seatrial.report.charts import axis_title
from seatrial.report.document import Block, Cell, Column, Download, Figure, Finding, Table, Tone
from seatrial.report.evidence import Evidence
from seatrial.report.experiment import Experiment
from seatrial.report.finding_filters import FILTERS, Row, Rows, frame_of, printed
from seatrial.report.series import as_frame, as_results
from seatrial.results.store.export import records_table
from seatrial.results.table import csv_text
from seatrial.system.axes import POINT_COLUMNS, axis_of
from seatrial.util.errors import UsageError

MOST_ROWS = 24


@dataclass
class Page:
    """What a template has stated. Its methods are the template's calls."""

    summary: pd.DataFrame
    context: Context
    titles: Mapping[str, str]
    """By metric."""
    x_title: str
    colour: Callable[[str], str]
    draw_plot: Callable[[Plot, pd.DataFrame], Figure] | None = None
    findings: list[Finding] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    _cells: list[tuple[Column, Cell]] | None = None

    def label(self, row: Row, *also: str, without: Iterable[str] = (), only: Sequence[str] = ()) -> str:
        swept = (column for column in self.context.swept if not only or column in only)
        columns = (column for column in dict.fromkeys([*swept, *also]) if column not in without and column in vars(row))
        return ", ".join(filter(None, (wording.column_phrase(name, vars(row)[name], self.x_title) for name in columns)))

    def metric_title(self, metric: str) -> str:
        return self.titles.get(metric, metric)

    def finding(self, topic: str, scope: Row | str = "", tone: Tone = "fact", *, caller: Callable[[], str]) -> str:
        # The tones `problem` and `warning` are verdicts, which only the judgement gives.
        if tone not in get_args(Tone)[2:]:
            raise UsageError(f"a finding's tone is fact or caution, not {tone}")
        if text := _flowed(caller()):
            about = self.label(scope) if isinstance(scope, Row) else _text(scope)
            self.findings.append(Finding(text, tone, _text(topic), about))
        return ""

    def table(self, title: str, rows: Iterable[Any], note: str = "", *, caller: Callable[[Any], str]) -> str:
        everything = rows if isinstance(rows, Rows) else list(rows)
        lines, columns = [], set()
        for place in figures.spread(list(range(len(everything))), MOST_ROWS):
            self._cells = []
            _require_empty(caller(everything[place]), "cell()")
            columns.add(tuple(column for column, _ in self._cells))
            lines.append([cell for _, cell in self._cells])
        self._cells = None
        if len(columns) > 1 or () in columns:
            raise UsageError(f"each row of the table '{title}' must call cell() for the same columns")
        if len(lines) < len(everything):
            note += f" Shown are {len(lines)} of {len(everything):,} rows; the CSV data holds all."
        if lines:
            data = self._data(title, frame_of(everything))
            self.blocks.append(Table(_text(title), columns.pop(), lines, _text(note), data))
        return ""

    def cell(self, title: str, text: object = "", note: object = "", prose: bool = False) -> str:
        if self._cells is None:
            raise UsageError("cell() belongs in a call of table()")
        holds: Literal["prose", "number"] = "prose" if prose or not self._cells else "number"
        self._cells.append((Column(_text(title), holds), Cell(_text(text), _text(note))))
        return ""

    def figure(
        self,
        title: str,
        rows: Iterable[Row],
        x: str,
        y: str = "value",
        *,
        line: str = "metric",
        names: Mapping[str, str] | None = None,
        kind: Literal["lines", "dots"] = "lines",
        x_title: str = "",
        y_title: str = "",
        caption: str = "",
        linear: bool = False,
    ) -> str:
        frame = frame_of(rows if isinstance(rows, Rows) else list(rows))
        if names and kind == "dots" and len(frame):
            frame = frame[frame[x].isin(list(names))]
        if frame.empty or (frame := frame.dropna(subset=[x, y]))[x].nunique() < 2:
            return ""
        if y == "value" and "unit" in frame and not y_title:
            if frame["unit"].nunique() > 1:
                raise UsageError(f"the figure '{title}' mixes the units {wording.listed(frame['unit'].unique())}")
            y_title = axis_title(self.metric_title(frame["metric"].iloc[0]), frame["unit"].iloc[0])
        if y == "value" and "repeats" in frame:
            caption += f" {frame_figures.statistics(frame)}"
        titles = (_text(x_title) or axis_of(x).title, _text(y_title) or y)
        label = partial(self._panel_label, x)
        sketch = frame_figures.Sketch(_text(title), _text(caption), frame, x, y, *titles, label, self.colour)
        data, named = self._data(title, frame), {**self.titles, **(names or {})}
        drawn: Figure | None
        if kind == "dots":
            drawn = frame_figures.dot_figure(sketch, names or {each: named.get(each, each) for each in frame[x]}, data)
        elif kind == "lines":
            drawn = frame_figures.line_figure(sketch, line, lambda value: str(named.get(value, value)), data, linear)
        else:
            raise UsageError(f"a figure's kind is lines or dots, not {kind}")
        self.blocks += [drawn] if drawn else []
        return ""

    def plot(self, rows: Rows | Sequence[Row], along: str, axis: str = "", remark: str = "") -> str:
        if (frame := frame_of(rows)).empty or frame[along].nunique() < 2:
            return ""
        metric, titled = frame["metric"].iloc[0], {"axis": axis} if axis else {}
        plot = Plot.model_validate({"metric": metric, "along": along, **titled})
        if self.draw_plot is None:
            return self.figure(", ".join(filter(None, [self.metric_title(metric), remark])), rows, along, x_title=axis)
        drawn = self.draw_plot(plot, frame)
        self.blocks.append(replace(drawn, title=", ".join(filter(None, [drawn.title, _text(remark)]))))
        return ""

    def _panel_label(self, x: str, row: Row) -> str:
        return self.label(row, "nodes", "ppn", without=frame_figures.moving(x))

    def _data(self, title: str, frame: pd.DataFrame) -> Download:
        system, benchmark = self.summary[["system", "benchmark"]].iloc[0]
        frame = frame.dropna(axis="columns", how="all")
        plain = [name for name in frame if not re.search(r"(^|_)(estimate|job_runs)(_|$)", str(name))]
        data = frame[plain].rename(columns={"value": "median"} if "estimate" in frame else {})
        return Download(f"{system}-{benchmark}-{'-'.join(re.findall('[a-z0-9]+', title.lower()))}.csv", csv_text(data))


def _flowed(text: str) -> str:
    """A template's line ends and indents become single spaces, and none stands before a punctuation mark."""
    return re.sub(r"[ \t\r\n]+", " ", re.sub(r"[ \t\r\n]+(?=[.,:;](\s|$))", "", text)).strip()


def _text(value: object) -> str:
    return _flowed(str(printed(value)))


def _listing(rows: Iterable[Row], most: int = 12, *, caller: Callable[[Row], str]) -> str:
    return wording.listed((_flowed(caller(row)) for row in rows), most)


@jinja2.pass_context
def _label(context: jinja2.runtime.Context, row: Row, *also: str, **choice: Any) -> str:
    if "_page" not in context:
        raise UsageError("a macro that uses the filter `label` must be imported `with context`")
    return str(context["_page"].label(row, *also, **choice))


def _require_empty(text: str, call: str) -> None:
    if text.strip():
        raise UsageError(f"the text '{wording.shortened(_flowed(text), 40)}' is in no {call}, and would be lost")


def run_page(experiment: Experiment) -> Page:
    records = [record for point in experiment.points for record in point.records if record.status == "ok"]
    context = Context(
        experiment.system,
        experiment.columns,
        lambda: pd.concat([each.summary for each in experiment.study or [experiment]], ignore_index=True),
        lambda: experiment.all_series,
        lambda: records_table(records),
        {point.planned.point.id: point.planned for point in experiment.points},
    )
    return Page(
        experiment.summary,
        context,
        {metric.name: metric.title for metric in experiment.description.metrics},
        experiment.x_title,
        partial(figures.colour, experiment.run),
        lambda plot, frame: figures.line_figure(experiment, plot, as_results(frame)),
    )


def of_run(project: Project, experiment: Experiment) -> tuple[list[Finding], list[Block]]:
    folder = folder_of(project, experiment.name) if experiment.results else None
    return _filled(folder, run_page(experiment)) if folder else ([], [])


def of_table(project: Project, evidence: Evidence, benchmark: str) -> tuple[list[Finding], list[Block]]:
    """For the evidence on one machine. Others measure in their own way, so an analysis must say that it holds there."""
    folder = folder_of(project, benchmark)
    if not (folder and getattr(folder.analysis, "FOR_TABLES", False)):
        return [], []
    (name,), results = evidence.names, evidence.by_benchmark[benchmark]
    summary = as_frame(results)
    table = evidence.table[(evidence.table["benchmark"] == benchmark) & (evidence.table["status"] == "ok")]
    swept = [column for column in POINT_COLUMNS if summary[column].nunique(dropna=False) > 1]
    context = Context(
        evidence.systems.get(name), swept, lambda: as_frame(evidence.results), lambda: summarise(table), lambda: table
    )
    titles = {result.key.metric: evidence.metric_title(result.key) for result in results}
    x_title = wording.in_sentence(evidence.x_title(benchmark))
    return _filled(folder, Page(summary, context, titles, x_title, evidence.colours(name).__getitem__))


def analysed(folder: Folder, page: Page) -> Frames:
    if folder.analysis is None:
        return {}
    with folder.blamed(str(folder.analysis.__file__)):
        if not hasattr(folder.analysis, "analyse"):
            raise UsageError("it must define analyse(summary, context)")
        # A copy, since the rest of the report is made from the same frame.
        frames = folder.analysis.analyse(page.summary.copy(), page.context)
        if not isinstance(frames, dict) or not all(isinstance(each, pd.DataFrame) for each in frames.values()):
            raise UsageError("analyse() must return a dict of DataFrames, by the names that findings.j2 uses")
        if taken := frames.keys() & _given(page):
            raise UsageError(f"the name '{min(taken)}' is taken in findings.j2; give the frame another")
    return frames


def _given(page: Page) -> dict[str, object]:
    calls = ("finding", "table", "cell", "figure", "plot", "metric_title")
    values = {"summary": Rows(page.summary), "system": page.context.system, "flags": flags_of(page.summary)}
    return {name: getattr(page, name) for name in calls} | values | {"listing": _listing, "_page": page}


def _filled(folder: Folder, page: Page) -> tuple[list[Finding], list[Block]]:
    frames = {name: Rows(frame) for name, frame in analysed(folder, page).items()}
    constants = {name: value for name, value in getattr(folder.analysis, "__dict__", {}).items() if name.isupper()}
    layer = next(filter(folder.template.is_relative_to, folder.layers))
    with folder.blamed(folder.template):
        template = _environment(folder.layers).get_template(folder.template.relative_to(layer).as_posix())
        _require_empty(template.render(constants | frames | _given(page)), "call of finding()")
    return page.findings, page.blocks


@cache
def _environment(layers: tuple[Path, ...]) -> jinja2.Environment:
    """It gives plain text, which the page's own templates escape."""
    shipped = jinja2.PrefixLoader({"seatrial": jinja2.FileSystemLoader(layers[-1])})
    loader = jinja2.ChoiceLoader([jinja2.FileSystemLoader(layers, followlinks=True), shipped])
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, finalize=printed)
    environment.filters |= FILTERS | {"label": _label}
    return environment
