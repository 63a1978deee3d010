"""From a stored run to go or no go."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from seatrial.judge.again import budget_left, can_repeat, jobs_by_point
from seatrial.judge.changes import HOSTS, Facts, changes_between, facts_by_point, listed, overall_changes
from seatrial.judge.decision import Ground, decide, weightiest_first
from seatrial.judge.leaning import has_held, is_suspect, slowdown
from seatrial.judge.outcome import Alarm, Change, Upgrade
from seatrial.judge.past import Past
from seatrial.judge.peers import judge_nodes
from seatrial.judge.references import PointVerdict, judge_run, with_own_metrics
from seatrial.judge.run_grounds import (
    Verdicts,
    baseline_grounds,
    judged_by_baseline,
    lost_grounds,
    node_grounds,
    point_grounds,
    site_test_grounds,
)
from seatrial.judge.series_grounds import history_grounds, open_questions
from seatrial.plan import gating
from seatrial.plan.baseline import load_baseline, with_floors
from seatrial.plan.point import BASELINE, PlannedPoint, Point
from seatrial.project import Project
from seatrial.results.store.formats import Record, Run
from seatrial.results.store.store import Store
from seatrial.util.files import shown
from seatrial.util.grouping import grouped
from seatrial.util.percent import signed

History = Literal["ignored", "informs", "decides"]

_AGAIN = {
    "confirmed": "confirmed by a second measurement",
    "failed": "not confirmed, as the second measurement failed",
    "over budget": "not measured again, as the budget did not reach",
    "no": "not measured again",
}


def judge(project: Project, store: Store, run: Run, *, history: History = "ignored") -> Upgrade:
    """`history` says what the suite's earlier runs count for if it has no baseline. Only they need pandas."""
    planned = {each.point.id for each in run.points}
    records = [record for record in store.records(run.system.name, run.id) if record.point.id in planned]
    past = Past(store, load_baseline(project, run.system.name), with_own_metrics(store.vouched(run), records))
    if past.accepted or history == "decides" or (history == "informs" and past.stored.runs):
        return _against(past, records, history)
    return _decided(past, records, [], history)


def _decided(past: Past, records: Sequence[Record], verdicts: Verdicts, history: History) -> Upgrade:
    run, acceptance = _settled(past, records, verdicts), judge_nodes(past.store, past.run, records)
    points = acceptance.ruled(judge_run(run, records)) if acceptance else judge_run(run, records)
    tests = past.store.site_tests(run)
    is_gated = history == "decides" or gating.is_gated(
        run.system, run.suite, run.points, has_baseline=bool(past.entries)
    )
    grounds = [
        *_of_the_past(past, points, verdicts, history),
        *point_grounds(run, points, is_gated=is_gated),
        *(node_grounds(acceptance) if acceptance else ()),
        *site_test_grounds(run, tests, is_gated=is_gated),
    ]
    decision = decide(grounds, is_gated=is_gated)
    if decision.exit_status == 0 and not past.entries:
        grounds.append(Ground("remark", "nothing failed or missed a firm reference"))
    return Upgrade(run, decision, weightiest_first(grounds), points, tests or (), records, acceptance=acceptance)


def _of_the_past(past: Past, points: Sequence[PointVerdict], verdicts: Verdicts, history: History) -> Iterator[Ground]:
    suite, rows = past.run.suite, [row for _, row in verdicts]
    if past.entries:
        yield from baseline_grounds(past, points, verdicts)
        yield from lost_grounds(past)
    elif history == "decides":
        yield from history_grounds(rows)
        yield from lost_grounds(past)
        for folder in past.store.unknown_runs(past.run.system.name):
            yield Ground("doubt", f"nothing tells what {shown(folder)} measured", "restore it or remove it")
    else:
        others = " and ".join(sorted({entry.suite for entry in past.baseline.points}))
        reason = f"the suite {suite.name} has no baseline" + f"; that of {others} does not judge it" * bool(others)
        if gating.needs_baseline(suite):
            yield Ground("doubt", reason, "while the machine is sound, make one with `seatrial baseline --measure 3`")
        elif others:
            yield Ground("remark", reason)
        if slower := sum(row["verdict"] == "regressed" for row in rows):
            yield Ground(
                "remark", f"{slower:,} series did worse than in earlier runs, which counts only with a baseline"
            )


def _against(past: Past, records: Sequence[Record], history: History) -> Upgrade:
    from seatrial.judge.causes import group_by_cause, size_class, traits_of
    from seatrial.judge.comparison import Comparer
    from seatrial.judge.rows import series_id

    comparer, facts = Comparer(past, records), facts_by_point(past.run, records)
    verdicts = [(series_id(row), row) for row in comparer.verdicts()]
    name_of, why_not_again = cache(str), _why_not_again(past, records)

    @cache
    def since(point: Point, run_id: str, fallback: str) -> tuple[Change, ...]:
        return changes_between(_facts_before(past, point, run_id, fallback), facts.get(point, {}))

    @cache
    def traits(point: Point, size: str, changes: tuple[Change, ...]) -> list[str]:
        return list(traits_of(past.run, point, size, facts.get(point, {}).get(HOSTS, ""), changes))

    alarms, regressed, held = [], {}, []
    for number, (key, row) in enumerate(verdicts):
        point, series = key
        changes = since(point, row["baseline_run"], past.last_filed(key))
        name = f"{name_of(point)}: {name_of(series)}".removesuffix(": ")
        row["series"] = " ".join(filter(None, [name, row["host"], row["peer"]]))
        row["changed"] = listed(changes) if row["verdict"] in ("regressed", "improved") else ""
        if row["verdict"] == "regressed" and not row["measured_again"]:
            row["measured_again"] = why_not_again.get(point, "no")
        if row["verdict"] in ("regressed", "missing"):
            alarms.append(Alarm(number, row["series"], row["verdict"], _detail(row), changes, point))
        if row["verdict"] == "regressed":
            regressed[alarms[-1]] = traits(point, size_class(series.bytes), changes)
        elif has_held(row):
            held.append(traits(point, size_class(series.bytes), changes))
    rows = [row for _, row in verdicts]
    sources = [rows[alarm.row]["baseline_run"] for alarm in regressed] or [row["baseline_run"] for row in rows]
    compared_with = next((name for name, _ in Counter(sources).most_common() if name), "")
    suspects = [(key, row) for key, row in verdicts if key in past.judging and is_suspect(row)]
    last = {key[0]: key for key, _ in verdicts} if compared_with else {}
    before = {point: _facts_before(past, point, compared_with, past.last_filed(key)) for point, key in last.items()}
    return replace(
        _decided(past, records, verdicts, history),
        has_baseline=bool(past.accepted),
        suspects=tuple(dict.fromkeys(key[0] for key, _ in sorted(suspects, key=lambda pair: -slowdown(pair[1])))),
        table=comparer.table(rows),
        course=comparer.course,
        alarms=tuple(alarms),
        groups=group_by_cause(regressed, held),
        changes=overall_changes({point: own for point, own in before.items() if own}, facts),
        compared_with=compared_with,
        milestones=tuple(past.milestones(facts)),
    )


def _facts_before(past: Past, point: Point, run_id: str, last_filed: str) -> Facts:
    """The baseline file keeps the facts of a series' last run alone."""
    return past.facts(run_id).get(point) or past.facts(last_filed).get(point, {})


def _why_not_again(past: Past, records: Sequence[Record]) -> dict[Point, str]:
    """For each point, in case it regressed and no second measurement says so."""
    attempted, left = {record.point for record in records}, budget_left(past.run, records)
    others_came_first = any(planned.again for planned in past.run.points)

    def why(jobs: Sequence[PlannedPoint]) -> str:
        if added := {planned.point for planned in jobs if planned.again}:
            return "failed" if added & attempted else "no"
        if not (past.accepted and past.run.suite.budget_node_hours):
            return "no"
        return "over budget" if others_came_first or not can_repeat(jobs, left) else "no"

    return {point: why(jobs) for point, jobs in jobs_by_point(past.run).items()}


def _detail(row: Mapping[str, Any]) -> str:
    if row["verdict"] == "missing":
        return f"missing: {row['reason']}"
    low, high = row["change_low_pct"], row["change_high_pct"]
    interval = f" ({signed(low)} to {signed(high)})" if low is not None else ""
    values = f"from {row['baseline']:.4g} to {row['value']:.4g} {row['unit']}"
    return f"{signed(row['change_pct'])}{interval}, {values}; {_AGAIN[str(row['measured_again'])]}"


def _settled(past: Past, records: Sequence[Record], verdicts: Verdicts) -> Run:
    """With today's baseline in its references, and on each of them the ruling that has the last word."""
    found = {key: row["verdict"] for key, row in verdicts if not (row["host"] or row["peer"])}
    by_point = grouped(past.accepted.items(), lambda item: item[0][0])
    judged = judged_by_baseline(past, records, verdicts)
    unsure = {id(row) for own in open_questions([row for _, row in judged]).values() for row in own}
    ruling = {key: "inconclusive" for key, row in judged if id(row) in unsure}
    ruling |= {key: verdict for key, verdict in found.items() if verdict == "regressed"}
    failing = {key[0] for key, verdict in found.items() if verdict in ("regressed", "missing")}

    def settled(planned: PlannedPoint) -> PlannedPoint:
        point = planned.point.first_job
        accepted = [series for _, series in by_point.get(point, [])]
        planned = with_floors(planned, past.run.experiments[point.benchmark], accepted)
        references = [
            each.model_copy(update={"ruling": ruling.get((point, each.series), "held")})
            if each.basis == BASELINE
            else each
            for each in planned.references
        ]
        rulings = [each for each in references if each.ruling]
        planned = planned.model_copy(update={"references": tuple(references)})
        if accepted and point in failing and (planned.skipped or len(rulings) < len(accepted)):
            cause = planned.skipped or "its check no longer gives each series in the same unit"
            return planned.model_copy(update={"skipped": "", "blocked": f"it is in the baseline, but {cause}"})
        return planned

    return past.run.model_copy(update={"points": tuple(map(settled, past.run.points))})
