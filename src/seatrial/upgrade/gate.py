"""The end of a start, by any way in: the judgement in words and as JUnit XML, and whether it passes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from seatrial.analyse.verdicts import PointVerdict, Verdict, judge_run
from seatrial.files import write_atomically
from seatrial.plan.point import PlannedPoint
from seatrial.plan.rehearsal import SUFFIX
from seatrial.project import Project
from seatrial.store.formats import Run, now
from seatrial.store.store import Store
from seatrial.upgrade.changes import listed
from seatrial.upgrade.judgement import judge
from seatrial.upgrade.junit import junit_xml
from seatrial.upgrade.outcome import Alarm, Upgrade

SUITE = "regression"
_MOST_LINES = 20
_FRESH = timedelta(hours=1)


@dataclass(frozen=True)
class Gate:
    upgrade: Upgrade
    points: list[PointVerdict]
    selected: list[PointVerdict]
    """Those that the start asked for."""

    @classmethod
    def of(cls, project: Project, store: Store, run: Run, selects: Callable[[PlannedPoint], bool]) -> "Gate":
        upgrade = judge(project, store, run, for_gate=True)
        points = judge_run(upgrade.run, upgrade.records)
        if upgrade.acceptance:
            points = upgrade.acceptance.ruled(points)
        return cls(upgrade, points, [result for result in points if selects(result.planned)])

    @property
    def none_ran(self) -> bool:
        return all(result.verdict is Verdict.SKIPPED for result in self.selected)

    @property
    def passes(self) -> bool:
        """Something ran, and nothing that was asked for failed, regressed or is missing."""
        return not (self.none_ran or self.alarms or any(result.verdict.fails_gate for result in self.selected))

    @property
    def alarms(self) -> list[Alarm]:
        """Those that count for this start. A point that has left the plan goes with its benchmark."""
        asked = {result.planned.point for result in self.selected}
        left_out = {result.planned.point for result in self.points} - asked
        benchmarks = {point.benchmark for point in asked}
        return [
            alarm
            for alarm in self.upgrade.alarms
            if self.upgrade.gates
            and (not left_out or (alarm.point not in left_out and alarm.point.benchmark in benchmarks))
        ]

    @property
    def is_about_an_upgrade(self) -> bool:
        return self.upgrade.gates or self.upgrade.run.suite.name.removesuffix(SUFFIX) == SUITE

    def write_junit(self, project: Project) -> Path:
        path = project.reports / self.upgrade.run.system.name / "junit.xml"
        write_atomically(
            path, junit_xml(self.upgrade, self.points, self.selected, self.alarms, self.is_about_an_upgrade)
        )
        return path

    def lines(self) -> Iterator[str]:
        """None for a suite that judges neither each node, nor the run against a baseline."""
        return told(self.upgrade, with_decision=self.is_about_an_upgrade, with_age=True)


def told(upgrade: Upgrade, *, with_decision: bool = True, with_age: bool = False) -> Iterator[str]:
    if upgrade.acceptance:
        yield from upgrade.acceptance.lines()
    if with_age and (upgrade.acceptance or with_decision):
        yield from _age(upgrade)
    if not with_decision:
        return
    yield f"{upgrade.run.system.name}: {upgrade.decision.upper()}"
    yield from (f"  {reason}" for reason in upgrade.reasons)
    for group in upgrade.groups:
        yield f"regressed: {group.shared}".rstrip()
        yield from _named(group.alarms)
    if missing := tuple(alarm for alarm in upgrade.alarms if alarm.verdict == "missing"):
        yield "missing:"
        yield from _named(missing)
    if upgrade.compared_with:
        yield f"what changed since run {upgrade.compared_with}:"
        yield "  " + (listed(upgrade.changes, _MOST_LINES, "\n  ") or "nothing that seatrial records")


def _age(upgrade: Upgrade) -> Iterator[str]:
    """A start that carries a run on may repeat a verdict from before the upgrade."""
    times = [record.time for record in upgrade.records if record.status == "ok"]
    if times and now() - min(times) > _FRESH:
        span = f"{min(times):%Y-%m-%d %H:%M} to {max(times):%Y-%m-%d %H:%M %Z}"
        yield f"run {upgrade.run.id} was measured from {span}; a new label measures afresh"


def _named(alarms: tuple[Alarm, ...]) -> Iterator[str]:
    yield from (f"  {alarm.name}: {alarm.detail.removeprefix('missing: ')}" for alarm in alarms[:_MOST_LINES])
    if len(alarms) > _MOST_LINES:
        yield f"  and {len(alarms) - _MOST_LINES} more, which `seatrial regress` lists"
