"""A run's judgement as JUnit XML: a test case for each point, and with a baseline one for each series."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from seatrial.judge.decision import Decision
from seatrial.judge.outcome import Upgrade
from seatrial.judge.references import PointVerdict, Verdict

_OF_POINT = {Verdict.FAILED: "error", Verdict.NOT_RUN: "error", Verdict.MISSED: "failure", Verdict.SKIPPED: "skipped"}
_OF_POINT |= {Verdict.INCONCLUSIVE: "skipped"}
_OF_TEST = _OF_POINT | {Verdict.NOT_RUN: "skipped"}
_OF_SERIES = {"regressed": "failure", "missing": "failure", "inconclusive": "skipped", "new": "skipped"}
_OF_DECISION = {Decision.NO_GO: "failure", Decision.UNDECIDED: "error"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
# A program's complaint may hold characters that XML has no way to write.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Case(NamedTuple):
    group: str
    name: str
    outcome: str
    """The element that marks it; none for a pass."""
    message: str
    text: str = ""
    seconds: float = 0


def junit_xml(upgrade: Upgrade) -> bytes:
    """It holds a failure or an error just where the exit status is not 0."""
    run, left = upgrade.run, set(upgrade.run.left_for_later)
    suites = {"points": [_point_case(result, result.planned.point.id in left) for result in upgrade.points]}
    suites["points"] += [
        Case(
            "reframe",
            f"{test.name} {test.environment}".strip(),
            _OF_TEST.get(Verdict(test.verdict), ""),
            f"{test.verdict}: {test.reason}",
        )
        for test in upgrade.site_tests
    ]
    if upgrade.has_baseline:
        suites["series"] = list(_series_cases(upgrade))
    outcome, message = _OF_DECISION.get(upgrade.decision, ""), f"{upgrade.decision}: {'; '.join(upgrade.reasons)}"
    suites["upgrade"] = [Case("upgrade", "go or no go", outcome, message, "\n".join(map(str, upgrade.changes)))]
    root = ElementTree.Element("testsuites", name=f"seatrial {run.system.name} {run.suite.name} {run.label or run.id}")
    root.attrib |= _counts([case for cases in suites.values() for case in cases])
    for name, cases in suites.items():
        started = f"{run.started:%Y-%m-%dT%H:%M:%S}"
        suite = ElementTree.SubElement(root, "testsuite", _counts(cases), name=name, timestamp=started)
        for case in cases:
            _add(suite, case, f"{run.system.name}.{name}.{case.group}")
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _point_case(result: PointVerdict, is_left_out: bool) -> Case:
    point, seconds = result.planned.point, sum(record.seconds or 0 for record in result.records)
    outcome = _OF_POINT.get(result.verdict, "")
    message = ": ".join(filter(None, [result.verdict, result.reason]))
    return Case(point.benchmark, str(point), "skipped" if is_left_out else outcome, message, "", seconds)


def _series_cases(upgrade: Upgrade) -> Iterator[Case]:
    assert upgrade.table is not None
    alarms = {alarm.row: alarm for alarm in upgrade.alarms}
    columns = upgrade.table[["benchmark", "series", "verdict", "reason"]]
    for row, (benchmark, name, verdict, reason) in enumerate(columns.to_numpy().tolist()):
        outcome = _OF_SERIES.get(verdict, "")
        if alarm := alarms.get(row):
            yield Case(benchmark, name, outcome, alarm.detail, "\n".join(map(str, alarm.changes)))
        else:
            yield Case(benchmark, name, outcome, ": ".join(filter(None, [verdict, reason])))


def _counts(cases: Sequence[Case]) -> dict[str, str]:
    marked = {name: str(sum(case.outcome == outcome for case in cases)) for name, outcome in _COUNTS.items()}
    return {"tests": str(len(cases)), **marked, "time": f"{sum(case.seconds for case in cases):.0f}"}


def _add(suite: ElementTree.Element, case: Case, classname: str) -> None:
    message, text = (_UNWRITABLE.sub("?", words) for words in (case.message, case.text))
    element = ElementTree.SubElement(suite, "testcase", classname=classname, name=case.name, time=f"{case.seconds:.0f}")
    if case.outcome:
        ElementTree.SubElement(element, case.outcome, message=message).text = text or None
    else:
        ElementTree.SubElement(element, "system-out").text = f"{message}\n{text}".strip()
