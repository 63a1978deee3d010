"""A check's own sanity function, performance functions and `reference`, as ReFrame judges them.

ReFrame would run these stages after the job's result is due in the store, and its options can skip them. So they run
here, with their hooks, before the record is written.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from reframe.core.exceptions import ExpectedFailureError, PerformanceError, SanityError, UnexpectedSuccessError

from seatrial.results.store.formats import DISTURBED, Record, Row
from seatrial.util.units import Better, better_of

STAGES = ("post_run", "pre_sanity", "post_sanity", "pre_performance", "post_performance")
"""Those whose hooks `judged` runs."""


def judged(check: Any, record: Record) -> Record:
    """`record` is valid as far as seatrial can tell."""
    missed = ""
    try:
        check.run_wait()
        check.sanity()
        try:
            if not record.point.profiled:
                check.performance()
        except (PerformanceError, UnexpectedSuccessError) as error:
            missed = one_line(error)
        except ExpectedFailureError:
            pass
        return record if record.point.profiled else _with_figures(check, record, missed)
    except Exception as error:
        what = "sanity check failed" if isinstance(error, SanityError) else f"code raised {type(error).__name__}"
        flags = tuple(flag for flag in record.flags if flag != DISTURBED)
        failure = {"status": "failed", "reason": f"the check's own {what}: {one_line(error)}"}
        return record.model_copy(update=failure | {"rows": (), "flags": flags})


def one_line(error: object) -> str:
    return " ".join(str(error).split())[:600]


def performance_values(check: Any) -> dict[str, list[Any]]:
    """By variable: its value, reference, lower and upper threshold, unit and result."""
    return {key.rpartition(":")[2]: values for key, values in check.perfvalues.items()}


def unmeasured(check: Any) -> list[str]:
    """ReFrame only warns of a performance function that finds nothing, and passes."""
    values = performance_values(check)
    return [name for name in check.perf_variables if name not in values or not math.isfinite(values[name][0])]


def has_bounds(values: Mapping[str, list[Any]]) -> bool:
    return any(low is not None or high is not None for _, _, low, high, *_ in values.values())


def _with_figures(check: Any, record: Record, missed: str) -> Record:
    if absent := unmeasured(check):
        raise SanityError(f"the performance function {absent[0]} gave no number")
    values = performance_values(check)
    own = {name: each for name, each in values.items() if name not in check.lent_variables}
    rows = tuple(_rows(own, {row.metric for row in record.rows}))
    # The table holds no negative value, so one that a reference has judged stays as a note.
    notes = {name: f"{value:g} {unit}" for name, (value, *_, unit, _) in own.items() if value < 0}
    first = record.rows[0].model_copy(update={"notes": record.rows[0].notes | notes})
    has_held = has_bounds(values) and all(each[-1] == "pass" for each in values.values())
    return record.model_copy(
        update={
            "rows": (first, *record.rows[1:], *rows),
            "own_metrics": tuple(row.metric for row in rows),
            "own_verdict": "missed" if missed else "pass" if has_held else "",
            "own_reason": missed or ("the check's own reference is met" if has_held else ""),
        }
    )


def _rows(values: Mapping[str, list[Any]], taken: set[str]) -> Iterator[Row]:
    for name, (value, _, low, high, unit, _) in values.items():
        if value >= 0:
            by_bounds: Better = "higher" if high is None else "lower"
            better = by_bounds if (low is None) != (high is None) else better_of(unit or "")
            metric = f"{name}_by_check" if name in taken else name
            yield Row(metric=metric, value=float(value), unit=unit or "", repeat=0, better=better)
