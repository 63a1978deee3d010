"""From a stored run to go or no go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from seatrial.acceptance import judge_nodes
from seatrial.analyse.verdicts import judge_run
from seatrial.grouping import grouped
from seatrial.percent import signed
from seatrial.plan.baseline import SeriesId, load_baseline, series_name, with_floors
from seatrial.plan.point import BASELINE, PlannedPoint, Point
from seatrial.project import Project
from seatrial.store.formats import Record, Run
from seatrial.store.store import Store
from seatrial.upgrade.again import affordable
from seatrial.upgrade.changes import HOSTS, Facts, changes_between, facts_by_point, listed, overall_changes
from seatrial.upgrade.decision import Verdicts, decide
from seatrial.upgrade.leaning import has_held
from seatrial.upgrade.outcome import Alarm, Upgrade
from seatrial.upgrade.past import Past

_AGAIN = {
    "confirmed": "confirmed by a second measurement",
    "failed": "not confirmed, as the second measurement failed",
    "over budget": "not measured again, as the budget did not reach",
    "no": "not measured again",
}


def judge(project: Project, store: Store, run: Run, *, for_gate: bool = False) -> Upgrade:
    """It imports pandas only where the run has a history. `for_gate` passes over one that could only inform."""
    past = Past(store, load_baseline(project, run.system.name), store.vouched(run))
    planned = {each.point.id for each in run.points}
    records = [record for record in store.records(run.system.name, run.id) if record.point.id in planned]
    if past.accepted or (not for_gate and (past.stored.runs or past.stored.lost)):
        return _against(past, records)
    return _decided(past, records, [])


def _decided(past: Past, records: Sequence[Record], verdicts: Verdicts) -> Upgrade:
    settled, acceptance = _settled(past, verdicts), judge_nodes(past.store, past.run, records)
    points = judge_run(settled, records)
    decision = decide(past, acceptance.ruled(points) if acceptance else points, verdicts)
    return Upgrade(settled, *decision, records, acceptance=acceptance)


def _against(past: Past, records: Sequence[Record]) -> Upgrade:
    from seatrial.upgrade.causes import group_by_cause, traits_of
    from seatrial.upgrade.comparison import Comparer
    from seatrial.upgrade.rows import series_id

    comparer, facts = Comparer(past, records), facts_by_point(past.run, records)
    verdicts = [(series_id(row), row) for row in comparer.verdicts()]
    alarms, regressed, held = [], {}, []
    for number, (key, row) in enumerate(verdicts):
        own = facts.get(key[0], {})
        changes = changes_between(_facts_before(past, key, row["baseline_run"]), own)
        row["series"] = " ".join(filter(None, [series_name(key).removesuffix(": "), row["host"], row["peer"]]))
        row["changed"] = listed(changes) if row["verdict"] in ("regressed", "improved") else ""
        if row["verdict"] == "regressed" and not row["measured_again"]:
            row["measured_again"] = _why_not_again(past, records, key[0])
        if row["verdict"] in ("regressed", "missing"):
            alarms.append(Alarm(number, row["series"], row["verdict"], _detail(row), changes, key[0]))
        if row["verdict"] == "regressed":
            regressed[alarms[-1]] = list(traits_of(past.run, key, own.get(HOSTS, ""), changes))
        elif has_held(row):
            held.append(list(traits_of(past.run, key, own.get(HOSTS, ""), changes)))
    rows = [row for _, row in verdicts]
    sources = [rows[alarm.row]["baseline_run"] for alarm in regressed] or [row["baseline_run"] for row in rows]
    compared_with = next((name for name, _ in Counter(sources).most_common() if name), "")
    before = {key[0]: _facts_before(past, key, compared_with) for key, _ in verdicts} if compared_with else {}
    return replace(
        _decided(past, records, verdicts),
        lost=past.lost,
        gates=bool(past.accepted),
        table=comparer.table(rows),
        course=comparer.course,
        alarms=tuple(alarms),
        groups=group_by_cause(regressed, held),
        changes=overall_changes({point: own for point, own in before.items() if own}, facts),
        compared_with=compared_with,
        milestones=tuple(past.milestones(facts)),
    )


def _facts_before(past: Past, key: SeriesId, run_id: str) -> Facts:
    """The baseline file keeps the facts of a series' last run alone."""
    if (facts := past.facts(run_id).get(key[0])) or key not in past.judging:
        return facts or {}
    return past.facts(past.runs_of(past.judging[key])[-1]).get(key[0], {})


def _why_not_again(past: Past, records: Sequence[Record], point: Point) -> str:
    added = {planned.point for planned in past.run.points if planned.again and planned.point.first_job == point}
    if any(record.point in added for record in records):
        return "failed"
    if added or not (past.accepted and past.run.suite.budget_node_hours):
        return "no"
    others_came_first = any(planned.again for planned in past.run.points)
    return "over budget" if others_came_first or not affordable(past.run, records, [point]) else "no"


def _detail(row: Mapping[str, Any]) -> str:
    if row["verdict"] == "missing":
        return f"missing: {row['reason']}"
    low, high = row["change_low_pct"], row["change_high_pct"]
    interval = f" ({signed(low)} to {signed(high)})" if low is not None else ""
    values = f"from {row['baseline']:.4g} to {row['value']:.4g} {row['unit']}"
    return f"{signed(row['change_pct'])}{interval}, {values}; {_AGAIN[str(row['measured_again'])]}"


def _settled(past: Past, verdicts: Verdicts) -> Run:
    """With today's baseline in its references, and on each of them the ruling that has the last word."""
    found = {key: row["verdict"] for key, row in verdicts if not (row["host"] or row["peer"])}
    by_point = grouped(past.accepted.items(), lambda item: item[0][0])
    failing = {key[0] for key, verdict in found.items() if verdict in ("regressed", "missing")}

    def settled(planned: PlannedPoint) -> PlannedPoint:
        point = planned.point.first_job
        accepted = [series for _, series in by_point.get(point, [])]
        planned = with_floors(planned, past.run.experiments[point.benchmark], accepted)
        rulings = {
            reference: "regressed" if found.get((point, reference.series)) == "regressed" else "held"
            for reference in planned.references
            if reference.basis == BASELINE
        }
        references = (
            each.model_copy(update={"ruling": rulings[each]}) if each in rulings else each
            for each in planned.references
        )
        planned = planned.model_copy(update={"references": tuple(references)})
        if accepted and point in failing and (planned.skipped or len(rulings) < len(accepted)):
            cause = planned.skipped or "its check no longer gives each series in the same unit"
            return planned.model_copy(update={"skipped": "", "blocked": f"it is in the baseline, but {cause}"})
        return planned

    return past.run.model_copy(update={"points": tuple(map(settled, past.run.points))})
