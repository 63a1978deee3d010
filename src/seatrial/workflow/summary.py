"""The short verdict table, and the decision."""

import logging
from itertools import groupby

from seatrial.judge import JudgedRun, judge
from seatrial.judge.output.files import VERDICT, announce
from seatrial.judge.output.terminal import explanation
from seatrial.judge.references import PointVerdict, medians, tally, telling_first
from seatrial.plan.description import Description
from seatrial.results.verdicts import Verdict, worst
from seatrial.workflow.session import Session

log = logging.getLogger(__name__)
COLUMNS = ("system", "benchmark", "toolchain", "verdict", "points", "detail")
_UNTIMED = "not timed; see `seatrial profile --list`"


def verdict_rows(judged: JudgedRun) -> list[tuple[str, ...]]:
    """One for each experiment and toolchain, and for each ordinary ReFrame test."""
    run, verdicts = judged.run, judged.points
    order = list(run.experiments)

    def group_of(result: PointVerdict) -> tuple[int, str]:
        return order.index(result.planned.point.benchmark), result.planned.point.toolchain

    rows: list[tuple[str, ...]] = []
    for (index, toolchain), members in groupby(sorted(verdicts, key=group_of), key=group_of):
        group = list(members)
        # A point that is not timed is judged by nothing, and must not hide that the timed points passed.
        telling = (each for each in group if each.planned.point.is_timed or each.verdict.fails_gate)
        verdict = worst([result.verdict for result in telling] or [result.verdict for result in group])
        detail = next((result.reason for result in reversed(group) if result.verdict is verdict), "")
        if verdict is Verdict.NO_REFERENCE:
            timed = [each for each in group if each.verdict is verdict and each.planned.point.is_timed]
            detail = _headline(run.experiments[order[index]], timed[-1]) if timed else _UNTIMED
        rows.append((run.system.name, order[index], toolchain, verdict, tally(group), detail))
    return rows + [
        (run.system.name, each.name, each.environment, each.verdict, "", each.reason) for each in judged.site_tests
    ]


def _headline(description: Description, result: PointVerdict) -> str:
    """Of the first metric that the point has."""
    values = medians(result.records)
    for metric in description.metrics:
        if own := [series for series in values if series.metric == metric.name]:
            series = min(own, key=lambda series: telling_first(metric.better, series.bytes, series.x))
            return f"{series}: {values[series]:.5g} {metric.unit} on {result.planned.point.layout}"
    return ""


def judged_runs(session: Session) -> list[JudgedRun]:
    """One for each system."""
    return [judge(session.project, session.store, session.run(system)) for system in session.drafts]


def conclude(session: Session, runs: list[JudgedRun], *, are_all: bool = True) -> int:
    """Says and writes each run's decision, and gives the exit status."""
    status, lines = announce(session.project, session.store, runs, are_all=are_all), []
    for judged in runs:
        name = judged.run.system.name
        folder = (session.project.reports / name).relative_to(session.root)
        lines.append(f"{name}: {tally(judged.points)}")
        lines += [*(f"  {folder / file}" for file in ("index.html", "report.pdf", VERDICT)), *explanation(judged)]
    log.info("%s", "\n".join(lines))
    return status
