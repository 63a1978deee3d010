"""A run's series against their history and their baseline, with what a second measurement made of each suspicion."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from seatrial.analyse.regress import BUSY, Regression, regression
from seatrial.judge.leaning import SIZEABLE_PCT, is_surely_slower, is_suspect, slowdown
from seatrial.judge.past import Past
from seatrial.judge.rows import Row, as_results, as_rows, details_of, filed_table, key_table, own_table, series_id
from seatrial.plan.baseline import SeriesId, floor_of
from seatrial.plan.description import Description
from seatrial.plan.point import Point
from seatrial.results.store.export import stacked
from seatrial.results.store.formats import Record
from seatrial.util.percent import signed

_OF_HISTORY = ("earlier_runs", "step_run", "step_pct", "drift_pct")


@dataclass(frozen=True)
class Comparer:
    past: Past
    records: Sequence[Record]

    @property
    def course(self) -> pd.DataFrame:
        return self._first.history

    def table(self, rows: Sequence[Row]) -> pd.DataFrame:
        types = self._first.verdicts.dtypes.to_dict()
        return pd.DataFrame(rows, dtype=object).astype(dict.fromkeys(rows[0], "string") | types)

    def verdicts(self) -> list[Row]:
        """A row for each of `regress`, in its order, with `measured_again`."""
        if not self.past.accepted:
            return [self._excused(row | {"measured_again": ""}) for row in as_rows(self._first.verdicts)]
        first = self._opinions(self._first, self._first_jobs)
        repeated = {record.point.first_job for record in self._second_jobs}
        jobs = [*self._second_jobs, *(record for record in self._first_jobs if record.point.first_job not in repeated)]
        second = self._opinions(self._against_history(jobs), jobs) if repeated else {}
        rows = []
        for (key, unit), opinions in first.items():
            row = _gravest(opinions) | {"measured_again": ""}
            if key in self.past.accepted and key not in self.past.judging and row["verdict"] == "new":
                row["reason"] = "this run is part of the baseline"
            elif key not in self.past.accepted and row["verdict"] == "new":
                row["reason"] = "it is not in the baseline"
            elif key[0] in self.past.gone:
                row["reason"] = "its point is no longer planned"
            elif key[0] in repeated and (again := second.get((key, unit))):
                row = _weighed(row, again)
            rows.append(self._excused(row))
        return rows

    def _excused(self, row: Row) -> Row:
        """A point that the start did not ask for is not missing, and a busy machine has not regressed."""
        point = series_id(row)[0]
        if row["verdict"] == "missing" and point in self.past.left_for_later:
            return row | {"verdict": "inconclusive", "reason": "its point was left out"}
        if row["verdict"] not in ("missing", "new") and point in self._disturbed:
            return row | {"verdict": "inconclusive", "reason": BUSY}
        return row

    @cached_property
    def _disturbed(self) -> set[Point]:
        return {record.point.first_job for record in self.records if record.is_disturbed}

    @cached_property
    def _again(self) -> set[str]:
        return {planned.point.id for planned in self.past.run.points if planned.again}

    @cached_property
    def _first_jobs(self) -> list[Record]:
        return [record for record in self.records if record.point.id not in self._again]

    @cached_property
    def _second_jobs(self) -> list[Record]:
        return [record for record in self.records if record.point.id in self._again and record.status == "ok"]

    @cached_property
    def _first(self) -> Regression:
        return self._against_history(self._first_jobs if self.past.accepted else self.records)

    @cached_property
    def _filed(self) -> pd.DataFrame:
        return filed_table(self.past)

    def _own(self, records: Sequence[Record]) -> pd.DataFrame:
        return own_table(self.past.run, records, judged_only=bool(self.past.accepted))

    @cached_property
    def _planned(self) -> pd.DataFrame:
        """A series of the baseline is due even where its point can no longer run, or has left the plan."""
        run, judging = self.past.run, self.past.judging
        others = {planned.point.first_job for planned in run.points if not planned.skipped} - {p for p, _ in judging}
        if self.past.accepted:
            others = {point for point in others if _can_have_a_baseline(run.experiments[point.benchmark])}
        others = {point for point in others if not point.profiled}
        return key_table(run.system.name, [*judging, *((point, None) for point in sorted(others, key=str))])

    def _against_history(self, records: Sequence[Record]) -> Regression:
        past, run, stored = self.past, self.past.run, self.past.stored.values
        since = None
        if len(stored):
            starts = [past.runs_of(each)[0] if key in past.judging else run.id for key, each in past.accepted.items()]
            since = key_table(run.system.name, past.accepted).assign(run=starts)
        table = stacked([as_results(stored), self._filed, self._own(records)])
        return regression(table, run.id, planned=self._planned, since=since, details=details_of(run))

    def _opinions(self, found: Regression, records: Sequence[Record]) -> dict[tuple[SeriesId, str], list[Row]]:
        """By history, then by the baseline alone. Otherwise a slowdown would become the norm by lasting."""
        opinions = {(series_id(row), row["unit"]): [row] for row in as_rows(found.verdicts)}
        if not self.past.judging:
            return opinions
        alone = found
        if len(self.past.stored.values):
            alone = regression(stacked([self._filed, self._own(records)]), self.past.run.id)
        for row in as_rows(alone.verdicts):
            key = series_id(row)
            if key in self.past.judging and row["value"] is not None and (own := opinions.get((key, row["unit"]))):
                limit = floor_of(self.past.judging[key]).limit
                is_beyond = row["value"] > limit if row["better"] == "lower" else row["value"] < limit
                if row["verdict"] == "inconclusive" and is_beyond and row["unit"] == self.past.judging[key].unit:
                    row |= {"verdict": "regressed", "reason": "beyond the baseline's tolerance"}
                own.append(row | {name: own[0][name] for name in _OF_HISTORY})
        return opinions


def _can_have_a_baseline(description: Description) -> bool:
    """An experiment on every node is judged among the nodes instead."""
    return not description.survey and any(
        each.better != "neither" and not each.is_detail for each in description.metrics
    )


def _gravest(opinions: Sequence[Row]) -> Row:
    """A history that holds the slowdown itself must not vouch for it, so `ok` needs more than its word."""
    if regressed := [row for row in opinions if row["verdict"] == "regressed"]:
        return regressed[-1]
    return opinions[-1] if is_surely_slower(opinions[-1]) else opinions[0]


def _weighed(first: Row, opinions: Sequence[Row]) -> Row:
    """The first figure of a suspect was picked for being bad, so the second alone gives the verdict and the size."""
    second = _gravest(opinions)
    is_borne_out = second["verdict"] == "regressed" and is_surely_slower(first)
    if not (is_suspect(first) or is_borne_out):
        if second["verdict"] == "regressed" and first["verdict"] != "missing":
            reason = f"the jobs that were added for another series were slow ({signed(second['change_pct'])})"
            return first | {"verdict": "inconclusive", "reason": reason}
        return first
    if second["value"] is None:
        return first
    # Only a few suspects are tested now, so their own intervals will do.
    bearing_out = (row for row in opinions if is_surely_slower(row) and slowdown(row) >= slowdown(first) / 2)
    if first["verdict"] != "regressed":
        # Both measurements share the baseline's own error, so the whole interval must be a loss that matters.
        bearing_out = (row for row in bearing_out if is_surely_slower(row, by_pct=SIZEABLE_PCT))
    suspicion = f"first measured at {signed(first['change_pct'])}"
    if confirming := second if second["verdict"] == "regressed" else next(bearing_out, None):
        reasons = (row["reason"] for row in (first, second) if row["verdict"] == "regressed")
        reason = f"{next(reasons, 'worse in a second measurement too')}; {suspicion}"
        return confirming | {"verdict": "regressed", "reason": reason, "measured_again": "confirmed"}
    reason = "; ".join(filter(None, [second["reason"], suspicion]))
    return second | {"reason": reason, "measured_again": "not confirmed"}
