"""From a caller's table and words to results, with a warning for what could mislead."""

import logging
from collections.abc import Iterable, Sequence
from statistics import median

import pandas as pd

from seatrial.analyse.compare import field_of
from seatrial.analyse.series import Result, select, summarise
from seatrial.errors import UsageError, unknown
from seatrial.grouping import grouped
from seatrial.table import as_table

log = logging.getLogger(__name__)
_RUNS_DISAGREE = 1.1
_NO_SIDES = ("value", "unit", "better", "status", "reason")


def results_of(frame: pd.DataFrame, by: str = "", *, with_profiled: bool = True) -> list[Result]:
    """`by` is a column whose values are to be compared."""
    table = as_table(frame)
    if by and by not in (columns := [name for name in table.columns if name not in _NO_SIDES]):
        raise UsageError(f"cannot compare by that: {unknown('column', by, columns)}")
    results = summarise(table, apart=by if by and field_of(by) == "note" else "")
    if not results:
        log.warning("no row has the status ok")
    elif not with_profiled and not (results := select(results, profiled=False)):
        log.warning("every row is flagged profiled, and so is no timing; `seatrial analyse profiles` shows profiles")
    if mixed := [result for result in results if _runs_disagree(result)]:
        log.warning(
            "%s: pooled from runs that differ by more than 10%%; pick one with --run, or compare --by run", named(mixed)
        )
    return results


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
