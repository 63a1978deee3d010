"""The project's ordinary ReFrame tests. Those with the suite's name among their tags belong to its runs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from reframe.core.exceptions import PerformanceError, SkipTestError
from reframe.frontend.executors import generate_testcases

from seatrial.measure.backends import ending_of
from seatrial.measure.own_judgement import has_bounds, one_line, performance_values, unmeasured
from seatrial.measure.settings import PARTITION, reframe_name
from seatrial.plan.catalog import ordinary_tests
from seatrial.plan.request import own_systems
from seatrial.project import Project
from seatrial.results.store.formats import Run, SiteTest

_WORST_FIRST = ("failed", "missed", "inconclusive", "skipped", "no reference", "pass")


def verdict_on(task: Any) -> SiteTest:
    check, error = task.check, task.exc_info[1]
    verdict: Any = "failed"
    reason = f"{task.failed_stage}: {one_line(error)}"
    if check.job and (cause := ending_of(check.job).cause):
        reason = cause
    elif task.succeeded and (absent := unmeasured(check)):
        reason = f"the performance function {absent[0]} gave no number"
    elif task.succeeded:
        verdict, reason = (
            "pass" if has_bounds(performance_values(check)) or not check.perfvalues else "no reference",
            "",
        )
    elif task.xfailed:
        verdict, reason = "no reference", f"it failed as expected: {one_line(error)}"
    elif task.skipped and not task.failed_deps:
        verdict, reason = "inconclusive" if check.reference else "skipped", one_line(error)
    elif isinstance(error, PerformanceError):
        verdict, reason = "missed", one_line(error)
    return SiteTest(name=check.display_name, environment=task.testcase.environ.name, verdict=verdict, reason=reason)


def verdicts_on(tasks: Iterable[Any], *, is_retry: bool) -> list[SiteTest]:
    """Of a case that ran several times, the last attempt counts under --max-retries, and otherwise the worst."""
    found = list(map(verdict_on, tasks))
    if not is_retry:
        found.sort(key=lambda test: -_WORST_FIRST.index(test.verdict))
    return list({(test.name, test.environment): test for test in found}.values())


def left_out(project: Project, run: Run, ran: Iterable[SiteTest]) -> Iterator[SiteTest]:
    """The suite's tests that a session has not run. ReFrame drops those that it cannot use with a warning at most."""
    done, suite = {(test.name, test.environment) for test in ran}, run.suite.name
    variants = Counter(name.split()[0] for name in {name for name, _ in done})
    for test in (test for tests in ordinary_tests(project).values() for test in tests):
        # With ReFrame's -S or --skip-system-check, a test may have run that would not as it stands.
        is_whole = variants[test.__name__] >= test.num_variants
        for number in range(test.num_variants):
            try:
                check = test(variant_num=number)
            except Exception as error:
                # Its tags may be set by the very code that has stopped.
                if not is_whole and (suite in test.tags or not len(test.tags)):
                    yield _unloaded(test, number, error)
                continue
            if suite not in check.tags:
                continue
            cases = [(check.display_name, case.environ.name) for case in generate_testcases([check])]
            for name, environment in (case for case in cases if case not in done):
                yield SiteTest(name=name, environment=environment, verdict="not run")
            if not (cases or is_whole):
                yield _misfit(project, run, check)


def _unloaded(test: Any, number: int, error: Exception) -> SiteTest:
    name = test.variant_name(number)
    if not isinstance(error, SkipTestError):
        return SiteTest(name=name, verdict="failed", reason=f"it does not load: {one_line(error)}")
    is_owed = len(test.reference) and len(test.tags)
    return SiteTest(name=name, verdict="inconclusive" if is_owed else "skipped", reason=one_line(error))


def _misfit(project: Project, run: Run, check: Any) -> SiteTest:
    here, named = reframe_name(run.system.name), {pattern.partition(":")[0] for pattern in check.valid_systems}
    if named and named <= {reframe_name(system.name) for system in own_systems(project)} - {here}:
        return SiteTest(name=check.display_name, verdict="skipped", reason="it is for another system")
    environments = ", ".join(map(reframe_name, run.system.toolchains))
    reason = f"its valid_systems and valid_prog_environs must allow {here}:{PARTITION} and one of {environments}"
    return SiteTest(name=check.display_name, verdict="failed", reason=reason)
