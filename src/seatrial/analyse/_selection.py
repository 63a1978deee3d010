"""From a caller's table and words to results, with a warning for what could mislead."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
import pandas as pd

from seatrial.analyse.compare import field_of
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.run_order import ordered_runs, with_run_names
from seatrial.analyse.series import Key, Result, select, summarise
from seatrial.results.table import as_table
from seatrial.util.errors import UsageError, unknown
from seatrial.util.grouping import grouped

log = logging.getLogger(__name__)
_RUNS_DISAGREE = 1.1
_REPEATS_WITHIN = pd.Timedelta(days=1)
_NO_SIDES = ("value", "unit", "better", "status", "reason")


def results_of(frame: pd.DataFrame, by: str = "", *, with_profiled: bool = True) -> list[Result]:
    """`by` is a column whose values are to be compared."""
    table = with_run_names(as_table(frame))
    if by and by not in (columns := [name for name in table.columns if name not in _NO_SIDES]):
        raise UsageError(f"cannot compare by that: {unknown('column', by, columns)}")
    results = summarise(table, apart=by if by and field_of(by) == "note" else "")
    if not results:
        log.warning("no row has the status ok")
    elif not with_profiled and not (results := select(results, profiled=False)):
        log.warning("every row is flagged profiled, and so is no timing; `seatrial analyse profiles` shows profiles")
    current = dict(_of_latest_runs(table, [result for result in results if _runs_disagree(result)]))
    if current:
        log.warning("%s: earlier runs differ by more than 10%%, and are left out", named(list(current.values())))
    results = [current.get(result.key, result) for result in results]
    if mixed := [result for result in results if _runs_disagree(result)]:
        log.warning("%s: single values that differ by more than 10%% count as repeats", named(mixed))
    return results


def _of_latest_runs(table: pd.DataFrame, mixed: Sequence[Result]) -> Iterator[tuple[Key, Result]]:
    """A median over runs that differ would describe the machine as it never was, and hide a node that has slowed."""

    def kind(result: Result) -> tuple[str, frozenset[str], bool]:
        runs = frozenset(result.runs)
        return result.key.system, runs, not result.key.host and result.estimate.repeats == len(runs)

    places = table.groupby(["system", "run"]).indices if mixed else {}
    for (system, names, has_single_values), alike in grouped(mixed, kind).items():
        rows = table.iloc[np.sort(np.concatenate([places[system, name] for name in names]))]
        # As from imported files. Those of one day, or of no known day, are repeats.
        are_launches = has_single_values and (rows["suite"] == "").all()
        runs, _ = ordered_runs(rows, strict=not are_launches)
        is_old = runs["time"] < runs["time"].max() - _REPEATS_WITHIN
        if (kept := set(runs.loc[~is_old, "run"] if are_launches else runs["run"].tail(1))) != names:
            yield from ((result.key, _of_runs(result, kept)) for result in alike)


def _of_runs(result: Result, kept: set[str]) -> Result:
    jobs = [(run, job) for run, job in zip(result.runs, result.estimate.jobs, strict=True) if run in kept]
    return replace(result, runs=tuple(run for run, _ in jobs), estimate=Estimate(tuple(job for _, job in jobs)))


def timings_of(frame: pd.DataFrame, by: str = "") -> list[Result]:
    """Profiled runs are none."""
    return results_of(frame, by, with_profiled=False)


def _runs_disagree(result: Result) -> bool:
    """Whether one run's values all lie well above another's."""
    if result.better == "neither" or len(set(result.runs)) < 2:
        return False
    jobs = grouped(zip(result.runs, result.estimate.jobs, strict=True), lambda pair: pair[0])
    runs = sorted(([value for _, job in own for value in job] for own in jobs.values()), key=median)
    return min(runs[-1]) > max(runs[0]) and median(runs[-1]) > _RUNS_DISAGREE * median(runs[0])


def named(results: Sequence[Result]) -> str:
    key = results[0].key
    return f"{len(results):,} series ({'such as ' * (len(results) > 1)}{key.benchmark} {key.metric})"


def warn_of_gaps(results: Iterable[Result], lacking: str) -> None:
    """Says why these series have no figure. `lacking` is what the analysis needs to know of a layout."""

    def cause(result: Result) -> str:
        if result.better == "neither":
            return "neither higher nor lower is better; if one is, say so in a column `better`"
        return lacking if result.median else "the median is zero"

    for reason, own in grouped(results, cause).items():
        log.warning("no figure for %s: %s", named(own), reason)


def side_named(results: Sequence[Result], by: str, wanted: object) -> object:
    """The value of that column which `wanted` spells, so that 8, "8" and "8.0" all find 8 nodes."""
    sides = list(dict.fromkeys(getattr(result.key, field_of(by)) for result in results))
    by_text = {"" if side is None else str(side): side for side in sides}
    text = str(wanted).strip()
    if text in by_text:
        return by_text[text]
    if by == "variant" and text == "plain" and "" in by_text:
        return ""
    number = pd.to_numeric(text, errors="coerce")
    for side in sides:
        if not isinstance(side, str) and side == number:
            return side
    raise UsageError(f"no baseline: {unknown(by, text, by_text)}")
