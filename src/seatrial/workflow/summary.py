"""The short verdict table, and the gate's decision."""

import logging
from itertools import groupby

from seatrial.analyse.verdicts import PointVerdict, Verdict, medians, tally, telling_first, worst
from seatrial.plan.description import Description
from seatrial.store.formats import Run
from seatrial.upgrade.gate import Gate
from seatrial.workflow.session import Session

log = logging.getLogger(__name__)
COLUMNS = ("system", "benchmark", "toolchain", "verdict", "points", "detail")
_PROFILED = "profiled; see `seatrial profile --list`"


def verdict_rows(run: Run, verdicts: list[PointVerdict]) -> list[tuple[str, ...]]:
    """One for each experiment and toolchain."""
    order = list(run.experiments)

    def group_of(result: PointVerdict) -> tuple[int, str]:
        return order.index(result.planned.point.benchmark), result.planned.point.toolchain

    rows: list[tuple[str, ...]] = []
    for (index, toolchain), members in groupby(sorted(verdicts, key=group_of), key=group_of):
        group = list(members)
        # A whole profile is judged by nothing, and must not hide that the timed points passed.
        telling = (each for each in group if not each.planned.point.profiled or each.verdict.fails_gate)
        verdict = worst([result.verdict for result in telling] or [result.verdict for result in group])
        detail = next((result.reason for result in reversed(group) if result.verdict is verdict), "")
        if verdict is Verdict.NO_REFERENCE:
            timed = [each for each in group if each.verdict is verdict and not each.planned.point.profiled]
            detail = _headline(run.experiments[order[index]], timed[-1]) if timed else _PROFILED
        rows.append((run.system.name, order[index], toolchain, verdict, tally(group), detail))
    return rows


def _headline(description: Description, result: PointVerdict) -> str:
    """Of the first metric that the point has."""
    values = medians(result.records)
    for metric in description.metrics:
        if own := [series for series in values if series.metric == metric.name]:
            series = min(own, key=lambda series: telling_first(metric.better, series.bytes, series.x))
            return f"{series}: {values[series]:.5g} {metric.unit} on {result.planned.point.layout}"
    return ""


def gates_of(session: Session) -> list[Gate]:
    """One for each system."""
    runs = (session.run(system) for system in session.drafts)
    return [Gate.of(session.project, session.store, run, session.request.selects) for run in runs]


def gate_rows(gates: list[Gate]) -> list[tuple[str, ...]]:
    return [row for gate in gates for row in verdict_rows(gate.upgrade.run, gate.points)]


def conclude(session: Session, gates: list[Gate]) -> bool:
    """Writes each run's JUnit XML, and says whether all pass."""
    lines = []
    for gate in gates:
        name = gate.upgrade.run.system.name
        lines.append(f"{name}: {tally(gate.points)}" + ("; no point could run" if gate.none_ran else ""))
        if any(result.verdict is Verdict.FAILED and result.records for result in gate.selected):
            lines.append("`seatrial run --retry-failed` tries the failed points again; their failures stay on record")
        junit = gate.write_junit(session.project).relative_to(session.root)
        lines += [f"  {junit.with_name('index.html')}", f"  {junit.with_name('report.pdf')}", *gate.lines()]
    log.info("%s", "\n".join(lines))
    return all(gate.passes for gate in gates)
