"""What the rows of `regress` say for the decision, whether they come from a stored run or from a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from seatrial.judge.decision import Ground, counted, examples
from seatrial.judge.leaning import SIZEABLE_PCT, is_sizeably_slower
from seatrial.system.axes import KEY_COLUMNS, WITHIN_JOB
from seatrial.util.grouping import grouped
from seatrial.util.percent import signed

# A row of `regress`, with its name under `series`.
Row = Mapping[str, Any]

_POINT_OF = itemgetter(*(name for name in KEY_COLUMNS if name not in WITHIN_JOB))
_CLEARED = ("ok", "improved")
_MORE_DATA = "measure again with more jobs or repeats, and compare with at least three earlier runs"


def series_grounds(rows: Sequence[Row], against: str) -> Iterator[Ground]:
    """`against` is what they were compared with, such as "the baseline"."""
    by_verdict = grouped(
        (row for row in rows if row["is_judged"] or row["verdict"] == "missing"), itemgetter("verdict")
    )
    if regressed := by_verdict.get("regressed"):
        yield _regression(regressed)
    if missing := by_verdict.get("missing"):
        reason = f"{len(missing):,} series {'is' if len(missing) == 1 else 'are'} missing"
        evidence = examples(f"{row['series']}: {row['reason']}" for row in missing)
        yield Ground("fault", reason, "find out why they were not delivered, and measure again", evidence)
    for reason, unsure in open_questions(rows).items():
        yield Ground("doubt", reason, _MORE_DATA, examples(f"{_with_change(row)}: {row['reason']}" for row in unsure))
    counts = Counter({verdict: len(own) for verdict, own in by_verdict.items() if verdict != "new"})
    if cleared := sum(counts[verdict] for verdict in _CLEARED):
        improved = f", and {counts['improved']:,} of those improved" if counts["improved"] else ""
        yield Ground("remark", f"{cleared:,} of {counts.total():,} series held against {against}{improved}")
    if dismissed := sum(row.get("measured_again") == "not confirmed" for row in rows):
        yield Ground("remark", f"a second measurement did not confirm the suspicion on {dismissed:,} series")


def history_grounds(rows: Sequence[Row]) -> Iterator[Ground]:
    """Without a baseline, earlier runs are all that there is to hold a run against."""
    yield from series_grounds(rows, "earlier runs")
    judged = [row for row in rows if row["is_judged"]]
    new = [row["series"] for row in judged if row["verdict"] == "new"]
    if 2 * len(new) >= len(judged):
        reason = f"{len(new):,} of {len(judged):,} series have no earlier run to be compared with"
        yield Ground("doubt", reason if judged else "no series can be judged", "measure them again", examples(new))
    elif new:
        yield Ground("remark", f"{len(new):,} series had no earlier run to be compared with")


def open_questions(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The inconclusive series that stand in the way of a go, by the reason. A few that are merely noisy do not."""
    judged = [row for row in rows if row["is_judged"] and row["verdict"] not in ("new", "missing")]
    unsure = [row for row in judged if row["verdict"] == "inconclusive"]
    found = {}
    if worse := list(filter(is_sizeably_slower, unsure)):
        found[f"{len(worse):,} series did over {SIZEABLE_PCT}% worse, which may yet be chance"] = worse
    seen = {_POINT_OF(row) for row in judged if row["verdict"] != "inconclusive"}
    if 2 * len(unsure) > len(judged):
        reason, blind = f"{len(unsure):,} of {len(judged):,} series are inconclusive", unsure
    else:
        blind = [row for row in unsure if _POINT_OF(row) not in seen]
        reason = f"every series of {counted(len(set(map(_POINT_OF, blind))), 'point')} is inconclusive"
    return found | ({reason: blind} if not all(map(is_sizeably_slower, blind)) else {})


def _regression(rows: Sequence[Row]) -> Ground:
    reason = f"{len(rows):,} series regressed"
    if confirmed := sum(row.get("measured_again") == "confirmed" for row in rows):
        reason += f", {'as' if confirmed == len(rows) else f'{confirmed:,} of which'} a second measurement confirmed"
    step = "look at what changed; if the loss is meant, accept it with `seatrial baseline --regressed --note WHY`"
    return Ground("fault", reason, step, examples(map(_with_change, rows)))


def _with_change(row: Row) -> str:
    return str(row["series"]) + ("" if row["change_pct"] is None else f" ({signed(row['change_pct'])})")
