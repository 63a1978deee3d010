"""Format 2 at first kept the verdicts on ordinary ReFrame tests in files of their own. They are read as points."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from seatrial.plan.ordinary import describe
from seatrial.plan.point import PlannedPoint, Point
from seatrial.results.store.formats import Provenance, Record, Run, StoredFile
from seatrial.results.store.reading import read
from seatrial.system.schema import Model

SITE_TESTS = "site-tests-[0-9][0-9][0-9][0-9]-*.json"
_LEFT_FOR_LATER = "site-tests"


class _Test(Model):
    name: str
    environment: str = ""
    verdict: Literal["pass", "no reference", "missed", "failed", "inconclusive", "skipped", "not run"]
    reason: str = ""

    def point(self, run: Run) -> Point:
        benchmark, _, parameters = self.name.partition(" %")
        toolchain = self.environment or next(iter(run.system.toolchains))
        return Point(benchmark=benchmark, case=parameters.replace(" %", ","), toolchain=toolchain)


class _Session(StoredFile):
    digest: str
    tests: tuple[_Test, ...]


def _latest(folder: Path, run: Run) -> list[_Test] | None:
    """Each test case's verdict. None if the tests, as the plan knew them, have not run."""
    found: dict[tuple[str, str], _Test] | None = None
    for session in (read(path, _Session) for path in sorted(folder.glob(SITE_TESTS))):
        if session is None or session.digest != run.site_tests:
            found = None
            continue
        found = found or {}
        for test in session.tests:
            if test.verdict != "not run" or (test.name, test.environment) not in found:
                found[test.name, test.environment] = test
    return None if found is None else list(found.values())


def with_site_tests(folder: Path, run: Run) -> Run:
    left, tests = list(run.left_for_later), _latest(folder, run)
    is_owed = tests is None and _LEFT_FOR_LATER not in left
    if tests is None:
        tests = [_Test(name=_LEFT_FOR_LATER, verdict="not run")] if run.site_tests else []
    if not tests or any(planned.test for planned in run.points):
        return run
    left += [test.point(run).id for test in tests if test.verdict == "not run" and not is_owed]
    points = (
        PlannedPoint(
            point=test.point(run),
            test=test.name,
            skipped=(test.reason or "it was skipped") if test.verdict in ("skipped", "inconclusive") else "",
            has_own_reference=test.verdict == "inconclusive",
        )
        for test in tests
    )
    experiments = {name: describe(name, name) for name in (test.point(run).benchmark for test in tests)}
    added = {"points": (*run.points, *points), "experiments": experiments | run.experiments}
    return run.model_copy(update=added | {"left_for_later": tuple(left)})


def site_test_records(folder: Path, run: Run) -> Iterator[Record]:
    for test in _latest(folder, run) or ():
        if test.verdict in ("pass", "no reference", "missed", "failed"):
            point, is_judged = test.point(run), test.verdict in ("pass", "missed")
            yield Record.model_validate(
                {"attempt": f"{point.benchmark}-{point.id}-0", "system": run.system.name, "suite": run.suite.name}
                | {"run": run.id, "label": run.label, "point": point, "time": run.started, "seconds": 0}
                | {"provenance": Provenance(seatrial=run.seatrial), "status": "ok"}
                | ({"status": "failed", "reason": test.reason} if test.verdict == "failed" else {})
                | ({"own_verdict": test.verdict, "own_reason": test.reason} if is_judged else {})
            )
