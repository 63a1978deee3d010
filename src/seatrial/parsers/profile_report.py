"""The report of seatrial-profile.so, as docs/profile-format.md defines it. One that is not whole is refused."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from seatrial.parsers.measurement import OutputError
from seatrial.parsers.profile_names import SPREADS
from seatrial.system.schema import Model

PREFIX = "@profile {"
_FORMAT = 1
Whole = Annotated[int, Field(ge=0, lt=2**64)]
Several = Annotated[int, Field(ge=1, lt=2**63)]
Bin = Annotated[int, Field(ge=0, lt=2**63)]
Amount = Annotated[float, Field(ge=0, lt=1e30)]
Word = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class CutOffError(OutputError):
    """The report lacks its end."""


class Line(Model):
    model_config = ConfigDict(extra="ignore", strict=True, coerce_numbers_to_str=False)


class Job(Line):
    program: str = ""
    mpi: str = ""
    cpu: str | None = None
    ranks: Several
    nodes: Several
    least_ppn: Several
    most_ppn: Several
    window: Literal["whole", "switched", "steps"]
    steps: Whole | None = None


class Spread(Line):
    of: str
    mean: Amount
    max: Amount


class Function(Line):
    function: Word
    calls: Whole
    bytes: Whole
    seconds: Amount


class Messages(Line):
    function: Word
    path: Literal["self", "on_node", "off_node"]
    bin: Bin
    count: Whole
    bytes: Whole


class Collective(Function):
    ranks: Several
    nodes: Several
    bin: Bin


class Interval(Line):
    bin: Whole
    count: Whole
    seconds: Amount


class Burst(Line):
    bin: Whole
    count: Whole
    messages: Whole


class Counter(Line):
    name: str
    event: str
    count: Amount | None
    running: Amount = 1
    reason: str = ""


class Warned(Line):
    text: str


Kind = TypeVar("Kind", bound=Line)
_KINDS: dict[str, type[Line]] = {
    kind.__name__.lower(): kind for kind in (Job, Spread, Function, Messages, Collective, Interval, Burst, Counter)
} | {"warning": Warned}


@dataclass(frozen=True)
class Report:
    job: Job
    lines: list[Line] = field(default_factory=list)

    def each(self, kind: type[Kind]) -> list[Kind]:
        return [line for line in self.lines if type(line) is kind and isinstance(line, kind)]

    def spread(self, of: str) -> Spread:
        return next(spread for spread in self.each(Spread) if spread.of == of)


def split_reports(text: str) -> list[list[str]]:
    """Each report's lines, from their opening brace on. Another rank's output may stand before it."""
    reports: list[list[str]] = []
    is_open = False
    for line in text.splitlines():
        if PREFIX in line:
            body = "{" + line.partition(PREFIX)[2]
            kind = _entry(body).get("record")
            if kind == "job" or not is_open:
                reports.append([])
            reports[-1].append(body)
            is_open = kind != "end"
    return reports


def without_reports(text: str) -> str:
    return "".join(line for line in text.splitlines(keepends=True) if PREFIX not in line)


def _entry(body: str) -> dict[str, Any]:
    """Empty if it is garbled."""
    try:
        return dict(json.loads(body))
    except (ValueError, RecursionError):
        return {}


def read_report(bodies: list[str]) -> Report:
    """Raises OutputError."""
    entries = [_entry(body) for body in bodies]
    if entries[-1].get("record") != "end":
        raise CutOffError("the end of the profile")
    if entries[0].get("record") != "job":
        raise OutputError("the profile lacks its first line")
    if entries[0].get("format") != _FORMAT:
        raise OutputError(f"the profile has format {entries[0].get('format')}, and this seatrial reads {_FORMAT}")
    if (whole := sum(map(bool, entries))) != len(entries) or whole != entries[-1].get("records"):
        raise OutputError(f"the profile is damaged: {whole} lines are whole, of {entries[-1].get('records')}")
    job, *lines = (_line(entry) for entry in entries if str(entry.get("record")) in _KINDS)
    assert isinstance(job, Job)
    report = Report(job, lines)
    known = {spread.of for spread in report.each(Spread)}
    if absent := [name for name in ("seconds", "mpi_seconds", "outside_seconds", *SPREADS) if name not in known]:
        raise OutputError(f"the profile is damaged: it lacks the spread of {absent[0]}")
    if not report.spread("seconds").mean:
        raise OutputError("the profile is empty: the program's MPI_Pcontrol left no time to record")
    return report


def _line(entry: dict[str, Any]) -> Line:
    try:
        return _KINDS[entry["record"]].model_validate(entry)
    except ValidationError as error:
        name = ".".join(map(str, error.errors()[0]["loc"]))
        raise OutputError(f"the profile is damaged: a line on {entry['record']} has no valid {name}") from None
