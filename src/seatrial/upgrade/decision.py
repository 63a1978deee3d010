"""Go, no go or undecided, with the reasons."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from seatrial.analyse.verdicts import PointVerdict, Verdict
from seatrial.plan.baseline import SeriesId
from seatrial.plan.point import BASELINE, Point
from seatrial.upgrade.changes import changes_between, facts_by_point, is_of_the_problem
from seatrial.upgrade.leaning import SIZEABLE_PCT, is_worrying
from seatrial.upgrade.outcome import Decision
from seatrial.upgrade.past import Past

Verdicts = Sequence[tuple[SeriesId, Mapping[str, object]]]
_CLEARED = ("ok", "improved")


def decide(past: Past, points: Sequence[PointVerdict], verdicts: Verdicts) -> tuple[Decision, tuple[str, ...]]:
    """It is no go exactly where the gate fails a whole run."""
    faults, doubts = list(_faults(past, points, verdicts)), list(_doubts(past, points, verdicts))
    decision = Decision.NO_GO if faults else Decision.UNDECIDED if doubts else Decision.GO
    return decision, (*faults, *doubts, *_remarks(past, verdicts))


def _points(count: int) -> str:
    return f"{count:,} point" + "s" * (count != 1)


def _faults(past: Past, points: Sequence[PointVerdict], verdicts: Verdicts) -> Iterator[str]:
    series = Counter(row["verdict"] for _, row in verdicts if past.accepted)
    if count := series["regressed"]:
        confirmed = sum(row["measured_again"] == "confirmed" for _, row in verdicts)
        share = "as" if confirmed == count else f"{confirmed:,} of which" if confirmed else "none of which"
        yield f"{count:,} series regressed, {share} a second measurement confirmed"
    if count := series["missing"]:
        yield f"{count:,} series {'is' if count == 1 else 'are'} missing"
    if past.gone:
        yield (
            f"this run lacks {_points(len(past.gone))} of the baseline, such as {min(map(str, past.gone))}; "
            "if that is meant, accept the run with `seatrial baseline`"
        )
    counts = Counter(point.verdict for point in points)
    for verdict, verb in ((Verdict.FAILED, "failed"), (Verdict.NOT_RUN, "did not run")):
        if counts[verdict]:
            yield f"{_points(counts[verdict])} {verb}"
    is_of_nodes = {name: bool(each.survey) for name, each in past.run.experiments.items()}
    surveys = [point.verdict for point in points if is_of_nodes[point.planned.point.benchmark]]
    if count := surveys.count(Verdict.MISSED):
        yield f"{_points(count)} found a suspect node or link"
    if missed := sum(
        _misses_a_fixed_reference(each) for each in points if not is_of_nodes[each.planned.point.benchmark]
    ):
        yield f"{_points(missed)} missed a reference from the hardware or the system file"
    if counts.keys() <= {Verdict.SKIPPED}:
        yield "no point could run"


def _misses_a_fixed_reference(point: PointVerdict) -> bool:
    return any(each.verdict is Verdict.MISSED and each.reference.basis != BASELINE for each in point.comparisons)


def _doubts(past: Past, points: Sequence[PointVerdict], verdicts: Verdicts) -> Iterator[str]:
    if not past.accepted:
        if slower := sum(row["verdict"] == "regressed" for _, row in verdicts):
            yield f"{slower:,} series did worse than in earlier runs, which fails a run only against a baseline"
        if past.entries:
            yield "the baseline is newer than this run"
        else:
            yield f"the suite {past.run.suite.name} has no baseline; `seatrial baseline` accepts a run as one"
        return
    if not past.judging:
        yield "this run is the baseline, and can't vouch for itself; a new label measures afresh"
    if past.lost:
        yield (
            f"an earlier result of {_points(len(past.lost))} cannot be read, so a slowdown may go unseen; "
            f"restore or remove what is damaged in run {past.stored.lost[0].run}"
        )
    known = {point for point, _ in past.accepted}
    if new := {key[0] for key, row in verdicts if row["verdict"] == "new"} - known:
        yield f"the baseline lacks {_points(len(new))} of this run, such as {min(map(str, new))}"
    if reset := _with_other_settings(past, points):
        yield f"{_points(len(reset))} ran with other settings than in the baseline, such as {min(map(str, reset))}"
    judged = [(key[0], row["verdict"]) for key, row in verdicts if key in past.judging]
    unsure = [point for point, verdict in judged if verdict == "inconclusive"]
    if 2 * len(unsure) > len(judged):
        yield f"{len(unsure):,} of {len(judged):,} series are inconclusive"
    elif blind := set(unsure) - {point for point, verdict in judged if verdict != "inconclusive"}:
        yield f"every series of {_points(len(blind))} is inconclusive, such as {min(map(str, blind))}"
    open_rows = (row for key, row in verdicts if key in past.judging and row["verdict"] == "inconclusive")
    if worse := [row["series"] for row in open_rows if is_worrying(row)]:
        yield f"{len(worse):,} series did over {SIZEABLE_PCT}% worse, which may yet be chance, such as {worse[0]}"


def _with_other_settings(past: Past, points: Sequence[PointVerdict]) -> set[Point]:
    """A lighter problem would make up for a slower machine."""
    own = facts_by_point(past.run, (record for point in points for record in point.records))
    sources = {(point, past.runs_of(series)[-1]) for (point, _), series in past.judging.items()}
    return {
        point
        for point, run in sources
        if any(map(is_of_the_problem, changes_between(past.facts(run).get(point, {}), own.get(point, {}))))
    }


def _remarks(past: Past, verdicts: Verdicts) -> Iterator[str]:
    counts = Counter(row["verdict"] for key, row in verdicts if key in past.judging)
    if cleared := sum(counts[verdict] for verdict in _CLEARED):
        improved = f", and {counts['improved']:,} of those improved" if counts["improved"] else ""
        yield f"{cleared:,} of {counts.total():,} series held against the baseline{improved}"
    if dismissed := sum(row["measured_again"] == "not confirmed" for _, row in verdicts):
        yield f"a second measurement did not confirm the suspicion on {dismissed:,} series"
    if past.judging and (own := len(past.accepted) - len(past.judging)):
        yield f"this run was accepted as the baseline of {own:,} series"
