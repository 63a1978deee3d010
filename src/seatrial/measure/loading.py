"""Loading tests and calling their hooks, in a process that submits nothing."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, TextIO

from reframe.core.exceptions import ReframeError

from seatrial.measure import context, internals
from seatrial.measure.internals import Case
from seatrial.measure.settings import config_file, partition_name, toolchains_by_environment
from seatrial.plan.point import Point
from seatrial.project import Project
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError, explained
from seatrial.util.messages import show_messages

# They say where a site's log handlers send their records.
_HARMLESS = ("RFM_GRAYLOG_ADDRESS", "RFM_HTTPJSON_URL", "RFM_PERFLOG_DIR", "RFM_SYSLOG_ADDRESS")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def forget_reframe_variables() -> None:
    """A user's own ReFrame settings could filter the checks or move the jobs."""
    for name in [name for name in os.environ if name.startswith("RFM_") and name not in _HARMLESS]:
        del os.environ[name]


def serve(answer: Callable[[str, TextIO], None]) -> None:
    """As a process's main function. Standard output holds only the answer, whatever the tests print."""
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as output:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        show_messages(sys.stderr)
        status = explained(lambda: answer(sys.stdin.read(), output))
    sys.exit(status)


@contextmanager
def reframe_for(project: Project, system: System, points: Sequence[Point] = ()) -> Iterator[None]:
    forget_reframe_variables()
    internals.place_warnings_cheaply()
    with TemporaryDirectory(prefix="seatrial-", ignore_cleanup_errors=True) as folder:
        context.current = context.Assignment(project, system, points, Path(folder))
        try:
            with internals.configured(config_file(project), partition_name(system)):
                yield
        except ReframeError as error:
            raise UsageError(f"{system.name}: ReFrame cannot load the tests: {error}") from error


def import_all(files: Iterable[Path]) -> list[ModuleType]:
    """ReFrame would only warn of a file that does not load, and nothing would tell which tests are missing."""
    modules = []
    for path in files:
        try:
            modules.append(internals.import_tests(path))
        except (Exception, SystemExit) as error:
            raise UsageError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    return modules


def key_of(case: Case, system: System) -> tuple[str, str]:
    """The `test` and the toolchain of its planned point."""
    return name_of(case.check), toolchains_by_environment(system)[case.environ.name]


def name_of(check: Any) -> str:
    """The same in every process. ReFrame's unique name is not: it counts the parameters' values in their order."""
    test: Any = type(check)
    name: str = variant_names(test)[check.variant_num]
    # A fixture's variables and scope.
    suffix = check.display_name.removeprefix(_printed(test, check.variant_num))
    return name + _ADDRESS.sub("", suffix)


@cache
def variant_names(test: Any) -> list[str]:
    """By variant number. Only those that print alike are told apart by their order."""
    names, seen = [], Counter[str]()
    for name in (_ADDRESS.sub("", _printed(test, number)) for number in range(test.num_variants)):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return names


def _printed(test: Any, number: int) -> str:
    """As ReFrame would display the variant, which need not load."""

    def words(test: Any, variant: Any, prefix: str) -> Iterator[str]:
        yield from (f"{prefix}{key}={test.raw_params[key].format(value)}" for key, value in variant["params"].items())
        for name, inner in variant["fixtures"].items():
            if (fixture := test.fixture_space[name]).action != "join":
                yield from words(fixture.cls, inner, f"{prefix}{name}.")
                yield from (f"{prefix}{name}.{key}={value}" for key, value in fixture.variables.items())

    return " ".join([test.__name__, *words(test, test.get_variant_info(number, recurse=True), "%")])


def with_dependencies(cases: Sequence[Case], is_wanted: Callable[[Case], object]) -> list[Case]:
    """`cases` has each after those that it needs, and so has the result."""
    needed = set()
    for case in reversed(cases):
        if case in needed or is_wanted(case):
            needed.update([case, *case.deps])
    return [case for case in cases if case in needed]


def rehearse(case: Case, system: System) -> Exception | None:
    """Calls the test's hooks up to its job, and neither copies, builds nor submits anything. Gives the first error."""
    try:
        internals.set_up(case, system.network.nodes)
    except Exception as error:
        return error
    check, errors = case.check, []
    hooks = check.pipeline_hooks()
    for hook in (hook for stage in ("pre_compile", "post_compile", "pre_run") for hook in hooks.get(stage, ())):
        try:
            getattr(check, hook.__name__)()
        except Exception as error:
            errors.append(error)
    return errors[0] if errors else None
