"""The end of a start, by any way in: the decision in words, in verdict.json and as JUnit XML."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from seatrial.judge.changes import listed
from seatrial.judge.decision import Decision, Ground, exit_status
from seatrial.judge.junit import junit_xml
from seatrial.judge.outcome import Alarm, Upgrade
from seatrial.project import Project
from seatrial.results.store.formats import now
from seatrial.results.store.runs import has_work
from seatrial.results.store.store import Store
from seatrial.util.files import write_atomically

VERDICT, JUNIT = "verdict.json", "junit.xml"

_VERDICT_FORMAT = 1
_MOST_LINES = 20
_FRESH = timedelta(hours=1)


def withdraw_go(project: Project, system: str) -> None:
    """When a start begins. If it is refused or dies, no earlier go answers for it; an alarm stays."""
    folder = project.reports / system
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        if Decision(json.loads((folder / VERDICT).read_bytes())["decision"]).exit_status == 0:
            (folder / VERDICT).unlink()
            (folder / JUNIT).unlink()


def announce(project: Project, store: Store, upgrades: Sequence[Upgrade], *, are_all: bool = True) -> int:
    """Writes the files, and gives the exit status. `are_all` is false if some system has not got so far."""
    for upgrade in upgrades:
        folder = project.reports / upgrade.run.system.name
        write_atomically(folder / JUNIT, junit_xml(upgrade))
        write_atomically(folder / VERDICT, json.dumps(_verdict(upgrade), indent=2, ensure_ascii=False) + "\n")
    # As long as one system has work left, the same command must be able to carry on.
    if are_all and not any(
        each.run.left_for_later or has_work(store, each.run, each.records, retry_failed=False) for each in upgrades
    ):
        for upgrade in upgrades:
            store.conclude(upgrade.run, upgrade.decision)
    return exit_status(upgrade.decision for upgrade in upgrades)


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _verdict(upgrade: Upgrade) -> dict[str, object]:
    run = upgrade.run
    points = [
        each.planned.point.model_dump(mode="json") | {"verdict": each.verdict, "reason": each.reason}
        for each in upgrade.points
    ]
    points += [
        {"benchmark": test.name, "case": "", "toolchain": test.environment}
        | {"verdict": test.verdict, "reason": test.reason}
        for test in upgrade.site_tests
    ]
    causes = [
        {"cause": _sentence(ground.reason), "evidence": ground.evidence, "next_step": _sentence(ground.next_step)}
        for ground in upgrade.grounds
        if ground.next_step
    ]
    return {
        **{"format": _VERDICT_FORMAT, "system": run.system.name, "suite": run.suite.name},
        **{"run": run.id, "label": run.label, "decision": upgrade.decision},
        **{"reasons": list(map(_sentence, upgrade.reasons)), "causes": causes, "points": points},
    }


def told(upgrade: Upgrade) -> Iterator[str]:
    """The details, and then the decision, so that it is what a terminal shows last."""
    if upgrade.acceptance:
        yield from upgrade.acceptance.lines()
    for group in upgrade.groups:
        yield f"regressed: {group.shared}".rstrip()
        yield from _named(group.alarms)
    if upgrade.compared_with:
        yield f"what changed since run {upgrade.compared_with}:"
        yield "  " + (listed(upgrade.changes, _MOST_LINES, "\n  ") or "nothing that seatrial records")
    times = [record.time for record in upgrade.records if record.status == "ok"]
    if times and now() - min(times) > _FRESH:
        yield f"run {upgrade.run.id} was measured from {min(times):%Y-%m-%d %H:%M} to {max(times):%Y-%m-%d %H:%M %Z}"
    yield from decision_lines(upgrade.run.system.name, upgrade.decision, upgrade.grounds)


def decision_lines(system: str, decision: Decision, grounds: Sequence[Ground]) -> Iterator[str]:
    yield f"{system}: {decision.upper()}"
    for ground in grounds:
        yield f"  {_sentence(ground.reason)}"
        yield from (f"    {text}" for text in ground.evidence)
        if ground.next_step:
            yield f"    Next: {ground.next_step}."


def _named(alarms: tuple[Alarm, ...]) -> Iterator[str]:
    yield from (f"  {alarm.name}: {alarm.detail}" for alarm in alarms[:_MOST_LINES])
    if len(alarms) > _MOST_LINES:
        yield f"  and {len(alarms) - _MOST_LINES} more, which `seatrial regress` lists"
