"""What a report rests on where it has no single run: a table's latest results, and what is known about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from seatrial.analyse.phases import WHOLE_TIMES
from seatrial.analyse.summary import by_value, summarise
from seatrial.plan.description import Description, Metric
from seatrial.report import marks, wording
from seatrial.report.analyses.application import disturbance
from seatrial.report.profiles.study import OTHER_RUNS, Study
from seatrial.report.series import Key, Result, as_results, select, timings
from seatrial.report.views import Anomaly, anomalies
from seatrial.results.table import of_whole_jobs, with_defaults
from seatrial.system.axes import KEY_COLUMNS, POINT_KEY, modifier_of
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped

CREDIT = "credit"
TABLE = "table_file"
UNNAMED = "unnamed"
# Runs of no suite are single launches, such as imported files. Those of one day are repeats, not history.
_REPEATS_WITHIN = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Evidence:
    table: pd.DataFrame
    """As `latest` gives it."""
    systems: Mapping[str, System]
    """The hardware, where it is known."""
    descriptions: Mapping[str, Description]
    origin: str = ""
    """Where the rows came from, unless they name their tables."""
    rivals: Sequence[str] = ()
    """All machines of the report, where this is the evidence on one. Each keeps its colour."""
    background: Sequence[Result] = ()
    """What the profiles are set against, where more is known of the machine than the table holds."""

    @property
    def source(self) -> str:
        """To follow the word "from"."""
        tables = list(self.table[TABLE].unique()) if not self.origin else [self.origin]
        return wording.listed(tables) if len(tables) < 5 else wording.counted(len(tables), "table")

    @cached_property
    def names(self) -> list[str]:
        return sorted(self.table["system"].unique())

    @cached_property
    def _of_jobs(self) -> list[Result]:
        return as_results(of_whole_jobs(summarise(self.table)))

    @cached_property
    def results(self) -> list[Result]:
        """Of whole jobs, not of single hosts, and without a profiler."""
        return timings(self._of_jobs)

    @cached_property
    def study(self) -> Study:
        looks = {name: self.look(name) for name in self.names}
        systems = {name: system for name, system in self.systems.items() if name in looks}
        timed, origin = (self.background, OTHER_RUNS) if self.background else (self.results, "")
        return Study(select(self._of_jobs, profiled=True), timed, looks, systems, self.descriptions, origin)

    @cached_property
    def by_system(self) -> dict[str, list[Result]]:
        return {name: [] for name in self.names} | grouped(self.results, lambda result: result.key.system)

    @cached_property
    def by_benchmark(self) -> dict[str, list[Result]]:
        return grouped(self.results, lambda result: result.key.benchmark)

    @cached_property
    def anomalies(self) -> dict[Key, Anomaly]:
        return {anomaly.result.key: anomaly for anomaly in anomalies(self.results)}

    @cached_property
    def problems(self) -> pd.DataFrame:
        """The failed and skipped rows, each once."""
        return self.table[self.table["status"] != "ok"].drop_duplicates([*POINT_KEY, "status", "reason"])

    @cached_property
    def disturbed(self) -> list[str]:
        """The machines on which the noise benchmark found other work."""
        return [name for name, own in self.by_system.items() if disturbance(own)]

    def shares_cores(self, result: Result) -> bool:
        return "oversubscribed" in result.flags or result.key.system in self.disturbed

    def of(self, system: str) -> "Evidence":
        return replace(self, table=self.table[self.table["system"] == system], rivals=self.names)

    def look(self, system: str) -> marks.Look:
        return marks.look((self.rivals or self.names).index(system))

    def listed(self, names: Sequence[str]) -> str:
        return f"all {len(names):,} machines" if len(names) == len(self.names) > 3 else wording.listed(names)

    def colours(self, system: str) -> dict[str, str]:
        """By toolchain. A machine with only one keeps its own colour."""
        names = sorted({result.key.toolchain for result in self.by_system[system]})
        own = self.look(system).colour
        return {name: marks.look(index).colour if len(names) > 1 else own for index, name in enumerate(names)}

    def remarks(self, result: Result) -> list[str]:
        return [*sorted(result.flags), *(["an anomaly"] if result.key in self.anomalies else [])]

    def credits(self, benchmark: str | None = None) -> list[str]:
        rows = self.table if benchmark is None else self.table[self.table["benchmark"] == benchmark]
        return [credit for credit in rows[CREDIT].unique() if credit]

    def title(self, benchmark: str) -> str:
        return self.descriptions[benchmark].title if benchmark in self.descriptions else benchmark

    def metric(self, key: Key) -> Metric | None:
        declared = self.descriptions[key.benchmark].metrics if key.benchmark in self.descriptions else ()
        return next((metric for metric in declared if metric.name == key.metric), None)

    def metric_title(self, key: Key) -> str:
        return metric.title if (metric := self.metric(key)) else wording.capitalized(key.metric.replace("_", " "))

    def x_title(self, benchmark: str) -> str:
        plots = self.descriptions[benchmark].plots if benchmark in self.descriptions else ()
        return next((plot.axis for plot in plots if plot.along == "x"), "x")

    def subject(self, benchmark: str) -> str:
        if benchmark in self.descriptions:
            return self.descriptions[benchmark].subject
        return "network" if any(each.key.bytes is not None for each in self.by_benchmark[benchmark]) else "applications"

    def metrics(self, results: Sequence[Result]) -> list[list[Result]]:
        """One benchmark's results by metric and unit: the headline, those that it plots, then the others."""
        description = self.descriptions.get(results[0].key.benchmark)
        names = list(WHOLE_TIMES)
        if description:
            declared = [metric.name for metric in description.metrics]
            names = [declared[0], *(plot.metric for plot in description.plots), *names, *declared]
        found = grouped(results, lambda result: (result.key.metric, result.key.unit)).values()
        telling = (own for own in found if not ((metric := self.metric(own[0].key)) and metric.is_detail))
        return sorted(telling, key=lambda own: [*names, own[0].key.metric].index(own[0].key.metric))


def latest(table: pd.DataFrame) -> pd.DataFrame:
    """Each series' rows from the latest run that has it. A run that failed at a point also ends its older results.

    Runs that state no time count as the oldest, unless the latest is of no suite.
    """
    table = with_defaults(table).reset_index(drop=True)
    table = table.assign(system=table["system"].replace("", UNNAMED), **{CREDIT: table.get(CREDIT, "")})
    times = pd.to_datetime(table["time"].where(table["run"] != ""), utc=True, errors="coerce", format="ISO8601")
    if times.isna().all():
        return table
    never = pd.Timestamp.min.tz_localize("UTC").ceil("D") + _REPEATS_WITHIN
    started = times.groupby([table["system"], table["run"]]).transform("min").fillna(never)
    is_ok, has_suite = table["status"] == "ok", table["suite"] != ""

    modifier = by_value(table, "flags", modifier_of)
    series, point = (
        table.groupby([*columns, modifier], sort=False, dropna=False).ngroup() for columns in (KEY_COLUMNS, POINT_KEY)
    )

    def newest(groups: "pd.Series[int]", counts: "pd.Series[bool]") -> "pd.Series[pd.Timestamp]":
        return started.where(counts, never).groupby(groups).transform("max")

    last = newest(series, is_ok)
    is_loose = ~has_suite & (newest(series, is_ok & has_suite) < last)
    is_current = (started == last) | (is_loose & ((started >= last - _REPEATS_WITHIN) | (started == never)))
    worked, failed = newest(point, is_ok), newest(point, (table["status"] == "failed") & has_suite)
    is_open = ~has_suite | (started == newest(point, has_suite))
    return table[(is_ok & is_current & (failed <= worked)) | (~is_ok & is_open)]
