"""What a stored run's points, tests and baseline say for the decision."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from seatrial.judge.changes import changes_between, facts_by_point, is_of_the_problem
from seatrial.judge.decision import Ground, Weight, counted, examples
from seatrial.judge.past import Past
from seatrial.judge.peers import Acceptance
from seatrial.judge.references import PointVerdict, Verdict
from seatrial.judge.series_grounds import series_grounds
from seatrial.plan.baseline import SeriesId, series_name
from seatrial.plan.gating import has_site_reference
from seatrial.plan.point import Point
from seatrial.results.store.formats import SITE_TESTS_LEFT, Record, Run, SiteTest
from seatrial.util.grouping import grouped

Verdicts = Sequence[tuple[SeriesId, Mapping[str, Any]]]

_RETRY = "mend the cause; the same command with --retry-failed then tries again, and the failures stay on record"
_CARRY_ON = "give the same command again, which carries on"
_MEASURE_THE_REST = "start the same run again without --only or a filter"


def _clause(count: int, noun: str, words: str) -> str:
    return f"{counted(count, noun)} {words.replace('were', 'was') if count == 1 else words}"


def _evidence(points: Sequence[PointVerdict]) -> tuple[str, ...]:
    return examples(": ".join(filter(None, [str(each.planned.point), each.reason])) for each in points)


def point_grounds(run: Run, points: Sequence[PointVerdict], *, is_gated: bool) -> Iterator[Ground]:
    by_verdict = grouped(points, lambda each: each.verdict)

    def ground(weight: Weight, own: Sequence[PointVerdict], words: str, step: str) -> Iterator[Ground]:
        if own:
            yield Ground(weight, _clause(len(own), "point", words), step, _evidence(own))

    yield from ground("fault", by_verdict.get(Verdict.FAILED, []), "failed", _RETRY)
    left = set(run.left_for_later)
    owed = [each for each in by_verdict.get(Verdict.NOT_RUN, []) if each.planned.point.id not in left]
    yield from ground("fault", owed, "did not run", _CARRY_ON)
    left_out = [each for each in points if each.planned.point.id in left and not each.records]
    yield from ground("doubt" if is_gated else "remark", left_out, "were left out", _MEASURE_THE_REST)
    missed = grouped(
        by_verdict.get(Verdict.MISSED, []), lambda each: bool(run.experiments[each.planned.point.benchmark].survey)
    )
    step = "drain the nodes that `seatrial nodes` lists, and test them with --hosts after their repair"
    yield from ground("fault", missed.get(True, []), "found a suspect node or link", step)
    firm = [each for each in missed.get(False, []) if each.misses_a_firm_reference]
    step = "check the machine and its software, or else correct the reference"
    yield from ground("fault", firm, "missed a reference", step)
    busy = [each for each in by_verdict.get(Verdict.INCONCLUSIVE, []) if each.is_disturbed]
    # Whether the machine or the other work is to blame for a miss, it is no pass.
    weight: Weight = "doubt" if is_gated or any(each.misses_a_firm_reference for each in busy) else "remark"
    step = "give the same command again when the machine is idle, which measures only these"
    yield from ground(weight, busy, "ran on a busy machine, and may understate it", step)
    skipped = by_verdict.get(Verdict.SKIPPED, [])
    if len(skipped) == len(points):
        yield Ground("fault", "no point could run", "supply what they lack", _evidence(skipped))
    unjudged = [each for each in skipped if has_site_reference(run.system, each.planned)]
    step = "supply what they lack, or narrow the reference to the points that can run"
    yield from ground("doubt", unjudged, "with a reference in the system file could not run", step)


def node_grounds(acceptance: Acceptance) -> Iterator[Ground]:
    for aspect, why in acceptance.untestable.items():
        step = "test the node together with two sound ones of its switch; this needs Slurm"
        yield Ground("doubt", f"the {aspect} were not tested", step, (why,))


def site_test_grounds(run: Run, tests: Sequence[SiteTest] | None, *, is_gated: bool) -> Iterator[Ground]:
    unsure: Weight = "doubt" if is_gated else "remark"
    if run.site_tests and tests is None:
        if SITE_TESTS_LEFT in run.left_for_later:
            yield Ground(unsure, "the project's ordinary ReFrame tests were left out", _MEASURE_THE_REST)
        else:
            yield Ground("fault", "the project's ordinary ReFrame tests did not run", _CARRY_ON)
    outcomes: dict[str, tuple[Weight, str, str]] = {
        "failed": ("fault", "failed", _RETRY),
        "missed": ("fault", "missed a reference", _RETRY),
        "not run": (unsure, "were left out", _MEASURE_THE_REST),
        "inconclusive": (unsure, "with a reference could not run", "supply what they lack"),
        "skipped": ("remark", "could not run here", ""),
    }
    for verdict, own in grouped(tests or (), lambda test: test.verdict).items():
        if verdict in outcomes:
            weight, words, step = outcomes[verdict]
            evidence = examples(": ".join(filter(None, [test.name, test.reason])) for test in own)
            names = ", ".join(examples(dict.fromkeys(test.name for test in own)))
            yield Ground(weight, f"{_clause(len(own), 'ReFrame test', words)} ({names})", step, evidence)


def baseline_grounds(past: Past, points: Sequence[PointVerdict], verdicts: Verdicts) -> Iterator[Ground]:
    """For a suite that has a baseline."""
    accept = "if that is meant, accept the run with `seatrial baseline`"
    if not past.judging:
        reason = "this run is the baseline, and cannot vouch for itself"
        yield Ground("doubt", reason if past.accepted else "the baseline is newer than this run", "measure afresh")
        return
    records = [record for point in points for record in point.records]
    yield from series_grounds([row for _, row in judged_by_baseline(past, records, verdicts)], "the baseline")
    if past.gone:
        reason = f"this run lacks {counted(len(past.gone), 'point')} of the baseline"
        yield Ground("fault", reason, accept, examples(sorted(map(str, past.gone))))
    known = {point for point, _ in past.accepted}
    if new := {key[0] for key, row in verdicts if row["verdict"] == "new"} - known:
        reason = f"the baseline lacks {counted(len(new), 'point')} of this run"
        yield Ground("doubt", reason, accept, examples(sorted(map(str, new))))
    compared = {key for key, row in verdicts if row["verdict"] != "new"}
    if unseen := past.judging.keys() - compared:
        reason = f"{len(unseen):,} series of the baseline could not be compared with this run"
        yield Ground("doubt", reason, accept, examples(sorted(map(series_name, unseen))))
    if reset := _with_other_settings(past, records):
        reason = f"{counted(len(reset), 'point')} ran with other settings than in the baseline"
        yield Ground("doubt", reason, accept, examples(sorted(map(str, reset))))
    if own := len(past.accepted) - len(past.judging):
        yield Ground("remark", f"this run was accepted as the baseline of {own:,} series")


def judged_by_baseline(past: Past, records: Sequence[Record], verdicts: Verdicts) -> Verdicts:
    """A point that was left out, or ran on a busy machine, has a ground of its own."""
    aside = past.left_for_later | {record.point.first_job for record in records if record.is_disturbed}
    return [
        (key, row)
        for key, row in verdicts
        if row["verdict"] in ("regressed", "missing") or (key in past.judging and key[0] not in aside)
    ]


def lost_grounds(past: Past) -> Iterator[Ground]:
    if past.lost:
        reason = f"an earlier result of {counted(len(past.lost), 'point')} cannot be read, so a slowdown may go unseen"
        yield Ground("doubt", reason, f"restore or remove what is damaged in run {past.stored.lost[0].run}")


def _with_other_settings(past: Past, records: Sequence[Record]) -> set[Point]:
    """A lighter problem would make up for a slower machine."""
    own = facts_by_point(past.run, records)
    sources = {(point, past.runs_of(series)[-1]) for (point, _), series in past.judging.items()}
    return {
        point
        for point, run in sources
        if any(map(is_of_the_problem, changes_between(past.facts(run).get(point, {}), own.get(point, {}))))
    }
