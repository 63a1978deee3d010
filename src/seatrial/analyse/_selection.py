"""From a caller's table and words to results, with a warning for what could mislead."""

import logging
from collections.abc import Iterable, Sequence

import pandas as pd

from seatrial.analyse.compare import field_of
from seatrial.analyse.selection import series_of
from seatrial.analyse.series import Result, as_results
from seatrial.util.errors import UsageError, unknown
from seatrial.util.grouping import grouped

log = logging.getLogger(__name__)
_RUNS_DISAGREE = 1.1
_REPEATS_WITHIN = pd.Timedelta(days=1)
_NO_SIDES = ("value", "unit", "better", "status", "reason")


def results_of(frame: pd.DataFrame, by: str = "", *, with_profiled: bool = True) -> list[Result]:
    """`by` is a column whose values are to be compared."""
    return as_results(series_of(frame, by, only_timings=not with_profiled))


def timings_of(frame: pd.DataFrame, by: str = "") -> list[Result]:
    """Profiled runs are none."""
    return results_of(frame, by, with_profiled=False)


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
