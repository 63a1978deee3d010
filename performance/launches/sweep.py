"""What every side does alike."""

import os
import resource
import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from seatrial.util.errors import SeatrialError

REPEATS = 5
PROGRAM = "/bin/echo"
"""It is given `value` and the point's size."""
# MPICH's launcher can die of SIGPIPE when it passes the end of its input on to a program that has ended already.
_NEVER_ENDS = os.pipe()[0]


@dataclass(frozen=True)
class Sweep:
    points: int
    launcher: str
    """The command that starts one rank."""

    @property
    def sizes(self) -> range:
        return range(1, self.points + 1)

    def check(self, side: str, table: Iterable[tuple[object, object]]) -> None:
        """`table` holds each launch's size and value."""
        found = Counter((float(str(size)), float(str(value) or "nan")) for size, value in table)
        if found != {(size, size): REPEATS for size in self.sizes}:
            raise SeatrialError(f"the table of {side} does not hold each of {self.points} values {REPEATS} times")


@dataclass(frozen=True)
class Done:
    output: str
    cpu: float
    """User and system seconds, with those of all its descendants."""
    wall: float


def call(folder: Path, *command: object, variables: Mapping[str, str] | None = None) -> Done:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SEATRIAL_")}
    words, before, start = list(map(str, command)), _cpu_of_children(), time.monotonic()
    done = subprocess.run(
        words,
        cwd=folder,
        env=environment | dict(variables or {}),
        stdin=_NEVER_ENDS,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SeatrialError(f"{' '.join(words)[:200]} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return Done(done.stdout, _cpu_of_children() - before, time.monotonic() - start)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def files_in(folder: Path) -> int:
    """With its folders, which count against a quota too."""
    return sum(len(folders) + len(files) for _, folders, files in os.walk(folder))
