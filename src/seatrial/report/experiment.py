"""One experiment of a run, with its verdicts and results: what sections and findings are made from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import pandas as pd

from seatrial.analyse.summary import select as select_series
from seatrial.analyse.summary import summarise
from seatrial.judge.references import Comparison, PointVerdict, telling_first
from seatrial.plan.description import Description, Metric, subject_order
from seatrial.plan.point import Point
from seatrial.report import wording
from seatrial.report.series import Key, Result, as_frame, as_results, select, telling_columns, timings
from seatrial.report.views import Anomaly, Contrast, anomalies, compare
from seatrial.results.store.export import records_table
from seatrial.results.store.formats import Run
from seatrial.results.verdicts import Verdict, severity, worst
from seatrial.system import axes
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped

# A column that follows from earlier ones, as a binding may from the case, stays out of labels.
POINT_COLUMNS = ("toolchain", *(name for name in axes.POINT_COLUMNS if name not in ("benchmark", "toolchain")))


@cache
def point_key(point: Point) -> Key:
    """The same for each job of a point."""
    columns = point.model_dump(include={"benchmark", *POINT_COLUMNS})
    texts = {name: str(value or "") for name, value in columns.items() if axes.AXES[name].column_type is str}
    return Key().changed(**columns | texts, ranks=point.ranks)


def point_of(key: Key) -> Key:
    return key.without("system", "unit", *axes.WITHIN_JOB)


@dataclass(frozen=True)
class Experiment:
    run: Run
    description: Description
    points: Sequence[PointVerdict]
    study: "Experiments" = field(repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.description.benchmark

    @property
    def anchor(self) -> str:
        return f"experiment-{self.name}"

    @property
    def system(self) -> System:
        return self.run.system

    @property
    def headline(self) -> Metric:
        return self.description.metrics[0]

    @property
    def verdict(self) -> Verdict:
        return worst(point.verdict for point in self.points)

    @cached_property
    def by_point(self) -> dict[Key, list[PointVerdict]]:
        """Each point's jobs, in the order of the plan."""
        return grouped(self.points, lambda point: point_key(point.planned.point))

    @cached_property
    def all_series(self) -> pd.DataFrame:
        """In the order of the plan, with those of single hosts and pairs."""
        return select_series(self.study.all_series, benchmark=self.name).reset_index(drop=True)

    @cached_property
    def all_results(self) -> list[Result]:
        return self.study.all_results.get(self.name, [])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The points' own series, in the metrics and units that the experiment declares."""
        return as_frame(self.results)

    @cached_property
    def results(self) -> list[Result]:
        """The points' own series, in the metrics and units that the experiment declares."""
        return [found for each in timings(self.all_results) if (found := self.as_declared(each))]

    @cached_property
    def point_results(self) -> dict[Key, list[Result]]:
        return grouped(self.results, lambda result: point_of(result.key))

    def as_declared(self, result: Result) -> Result | None:
        """In its metric's unit, as the check spells it; None unless the metric is declared, in a unit of that kind."""
        unit = next((metric.unit for metric in self.description.metrics if metric.name == result.key.metric), None)
        return None if unit is None else result.to(unit)

    @cached_property
    def headlines(self) -> list[Result]:
        """Each point's series of the first metric that it has: a test of bandwidth may give no time."""
        order = [metric.name for metric in self.description.metrics]
        first = {
            point: min((each.key.metric for each in own), key=order.index) for point, own in self.point_results.items()
        }
        return [result for result in self.results if result.key.metric == first[point_of(result.key)]]

    @cached_property
    def headline_keys(self) -> set[Key]:
        return {result.key for result in self.headlines}

    @cached_property
    def machine(self) -> list[Result]:
        """The results of the whole run, for findings that connect experiments."""
        return [result for experiment in self.study for result in experiment.results]

    @cached_property
    def anomalies(self) -> list[Anomaly]:
        return self.study.anomalies.get(self.name, [])

    @cached_property
    def contrasts(self) -> Callable[[str, str, str], list[Contrast]]:
        """For a column and two of its values: the headline metric's like series, less the anomalies."""
        odd = {anomaly.result.key for anomaly in self.anomalies}
        sound = [each for each in select(self.results, metric=self.headline.name) if each.key not in odd]
        return cache(partial(compare, sound))

    @cached_property
    def comparisons(self) -> dict[Key, list[Comparison]]:
        """For each series that has a reference: one per job and reference, worst first."""
        found = [
            (self._series_key(point.planned.point, comparison), comparison)
            for point in self.points
            for comparison in point.comparisons
        ]
        return {
            key: sorted((comparison for _, comparison in pairs), key=closeness)
            for key, pairs in grouped(found, lambda pair: pair[0]).items()
        }

    def _series_key(self, point: Point, comparison: Comparison) -> Key:
        series = vars(comparison.reference.series)
        return point_key(point).changed(system=self.system.name, unit=comparison.metric.unit, **series)

    @cached_property
    def judged(self) -> list[tuple[Result, Comparison]]:
        """Each series that has a reference, with its worst comparison; worst first."""
        pairs = ((result, self.comparisons[result.key][0]) for result in self.results if result.key in self.comparisons)
        return sorted(pairs, key=lambda pair: closeness(pair[1]))

    @cached_property
    def key_results(self) -> list[Result]:
        """What stands for each point and metric, where that is a whole curve."""
        curves = grouped(self.results, lambda result: result.key.without("bytes", "x")).values()
        return [
            result
            for curve in curves
            for result in [result for result in curve if result.key in self.comparisons] or [_telling_end(curve)]
        ]

    def values(self, column: str) -> list[str]:
        """Those that the plan holds, in its order."""
        return list(dict.fromkeys(getattr(key, column) for key in self.by_point))

    @cached_property
    def columns(self) -> list[str]:
        """Those that tell the points apart."""
        # Were the toolchain to stand in for another column, unlike points would look alike beside each other.
        needed = set(telling_columns(self.by_point, POINT_COLUMNS[1:]))
        needed |= {"toolchain"} if len(self.values("toolchain")) > 1 else set()
        # A latency means nothing without its distance, even if only one was measured.
        needed |= {"case"} if any(self.values("case")) else set()
        if self.description.subject == "applications":
            # Fewer ranks per node mean one thing with more threads, and another with more nodes.
            needed |= {column for column in ("nodes", "ppn", "threads") if len(self.values(column)) > 1}
        return [column for column in POINT_COLUMNS if column in needed]

    @cached_property
    def x_title(self) -> str:
        return wording.in_sentence(next((plot.axis for plot in self.description.plots if plot.along == "x"), "x"))

    def label(self, key: Key, without: Iterable[str] = ()) -> str:
        """Names a point or a series among the experiment's others."""
        left_out = set(without)
        columns = (column for column in (*self.columns, "bytes", "x") if column not in left_out)
        return wording.label(key, columns, self.x_title)

    def layout(self, key: Key) -> str:
        """What the label leaves unsaid of how the point ran."""
        always = ("nodes", "ppn", "binding")
        usual = [name for name in POINT_COLUMNS if name not in always and getattr(key, name) == getattr(Key, name)]
        return wording.label(key, (column for column in POINT_COLUMNS[1:] if column not in (*self.columns, *usual)))

    def title(self, key: Key) -> str:
        return self.description.metric(key.metric).title


class Experiments(list[Experiment]):
    """Those of one run. An analysis costs little more for all of them than for one, so each picks its rows here."""

    @cached_property
    def all_series(self) -> pd.DataFrame:
        records = (record for experiment in self for point in experiment.points for record in point.records)
        return summarise(records_table(record for record in records if record.status == "ok"))

    @cached_property
    def all_results(self) -> dict[str, list[Result]]:
        return grouped(as_results(self.all_series), lambda result: result.key.benchmark)

    @cached_property
    def anomalies(self) -> dict[str, list[Anomaly]]:
        headlines = [result for experiment in self for result in experiment.headlines]
        return grouped(anomalies(headlines), lambda anomaly: anomaly.result.key.benchmark)


def closeness(comparison: Comparison) -> tuple[int, float]:
    """Sorts the worst verdict first, and within it the least margin to the limit."""
    limit = comparison.reference.limit
    margin = (comparison.value - limit) / limit if limit else comparison.value
    return severity(comparison.verdict), -margin if comparison.metric.better == "lower" else margin


def _telling_end(curve: Sequence[Result]) -> Result:
    return min(curve, key=lambda result: telling_first(result.better, result.key.bytes, result.key.x))


def experiments_of(run: Run, points: Sequence[PointVerdict]) -> list[Experiment]:
    """By subject, and within one in the order of the plan. Profiled points are no part of them."""
    timed = (point for point in points if point.planned.point.is_timed)
    by_benchmark = grouped(timed, lambda point: point.planned.point.benchmark)
    study = Experiments()
    study += (Experiment(run, run.experiments[name], own, study) for name, own in by_benchmark.items())
    return sorted(study, key=lambda experiment: subject_order(experiment.description.subject))


def toolchains_of(run: Run) -> list[str]:
    """Those that the run uses, in the order of the system file."""
    used = dict.fromkeys(planned.point.toolchain for planned in run.points)
    return [name for name in dict.fromkeys([*run.system.toolchains, *used]) if name in used]
