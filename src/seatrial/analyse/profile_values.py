"""Which run of a profiled point counts, and its values."""

import re
from collections import defaultdict
from statistics import median

from seatrial.analyse.row_tuples import Row
from seatrial.analyse.summary import flag_words
from seatrial.util.units import factor_between

# What a user may say of a report.
_GIVEN_BY_USER = ("steps", "own_time", "flops_per_byte_user", "flop_rate_user")


class Figures:
    """One point's values in one run, over that run's launches."""

    def __init__(self, rows: list[Row], anchor: Row | None, run: str) -> None:
        self.run = run
        self.flags = flag_words(anchor.flags) if anchor else frozenset()
        self._launches = len(self._values(anchor)) if anchor else 0
        self._series = defaultdict[str, dict[tuple[int | None, float | None], list[float]]](dict)
        for row in rows:
            factor = next(filter(None, (factor_between(row.unit, unit) for unit in ("s", "B", "Gflop/s"))), 1)
            if values := self._values(row):
                self._series[row.metric][row.bytes, row.x] = [factor * value for value in values]

    def _values(self, row: Row) -> list[float]:
        jobs = row.estimate.jobs
        runs = row.job_runs or ("",) * len(jobs)
        return [value for run, job in zip(runs, jobs, strict=True) if run == self.run for value in job]

    def each(self, metric: str) -> list[float]:
        return self._series.get(metric, {}).get((None, None), [])

    def one(self, metric: str) -> float | None:
        values = self.each(metric)
        return median(values) if values else None

    def bins(self, metric: str) -> dict[tuple[int, float], float]:
        """By `bytes` and `x`. Means, since a launch has no row for an empty bin, and the bins must add up."""
        found = self._series.get(metric, {}).items()
        return {(size or 0, x or 0): sum(values) / self._launches for (size, x), values in found if any(values)}

    def named(self, pattern: str) -> list[re.Match[str]]:
        return [found for metric in sorted(self._series) if (found := re.fullmatch(pattern, metric))]

    def is_same_report_as(self, other: "Figures") -> bool:
        """Whether the other is the same report, with at least as much said of it."""
        more = other._series.keys() - self._series.keys()
        return more <= set(_GIVEN_BY_USER) and all(other._series.get(name) == own for name, own in self._series.items())


def last_run(rows: list[Row]) -> Figures:
    """Storing a bare report again takes back nothing that was said of it."""
    anchor = next((row for row in rows if row.metric == "mpi_share"), None)
    names = anchor.job_runs if anchor and anchor.job_runs else ("",)
    runs = (Figures(rows, anchor, run) for run in dict.fromkeys(reversed(names)))
    last = next(runs)
    for earlier in runs:
        if not last.is_same_report_as(earlier):
            break
        last = earlier if any(earlier.each(name) != last.each(name) for name in _GIVEN_BY_USER) else last
    return last
