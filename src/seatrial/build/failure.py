"""Why a program cannot be had. These errors end as a manifest's problems."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from seatrial.build.manifest import Problem
from seatrial.util.errors import SeatrialError
from seatrial.util.files import shown

Result = TypeVar("Result")
_TAIL_LINES = 40


class BuildError(SeatrialError):
    def __init__(self, reason: str, output: str = "", log: Path | None = None) -> None:
        log = log and shown(log)
        super().__init__(f"{reason} (full log: {log})" if log else reason)
        self.tail = "\n".join(output.strip().splitlines()[-_TAIL_LINES:])

    @property
    def problem(self) -> Problem:
        return Problem(status="failed", reason=str(self), log=self.tail)


class NotBuiltError(BuildError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is missing or out of date; run `seatrial build`")


class NotSuppliedError(BuildError):
    @property
    def problem(self) -> Problem:
        return Problem(status="skipped", reason=str(self))


def attempt(step: Callable[..., Result], *arguments: object) -> Result | BuildError:
    """The step's result, or the error that stopped it."""
    try:
        return step(*arguments)
    except BuildError as error:
        return error
    except OSError as error:
        return BuildError(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))


def unwrap(outcome: Result | BuildError) -> Result:
    if isinstance(outcome, BuildError):
        raise outcome
    return outcome
