"""What the store's files hold."""

import re
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal

from pydantic import AwareDatetime, ConfigDict, Field, JsonValue

from seatrial.build.manifest import Manifest
from seatrial.config.hostlists import expand_hosts, require_few
from seatrial.config.schema import Model
from seatrial.config.suite import Suite
from seatrial.config.system import SiteReference, System
from seatrial.parsers.measurement import Measurement
from seatrial.plan.description import Description
from seatrial.plan.point import PlannedPoint, Point, Reference
from seatrial.units import Better

FORMAT = 1
# Facts about the system's software, in groups such as `system`, `toolchain NAME` and `program TOOLCHAIN/NAME`.
Fingerprint = dict[str, dict[str, str]]
Whole = Annotated[int, Field(ge=0, lt=2**63)]


def now() -> datetime:
    return datetime.now(UTC)


class StoredFile(Model):
    format: int = Field(FORMAT, ge=1, le=FORMAT)
    is_strict: ClassVar[bool] = True
    """Otherwise `true` would be read as the value 1, and any number as a time."""

    def check(self) -> None:
        """After reading: raises ValueError for what has the right types, and yet was never written so."""
        if "format" not in self.model_fields_set:
            raise ValueError("it states no format")


def _check_point(point: Point) -> None:
    if not all(0 < count < 2**31 for count in (point.nodes, point.ppn, point.threads)):
        raise ValueError(f"no job has the layout {point.layout}")
    _check_hosts(point.group)


def _check_hosts(*hostlists: str) -> None:
    """Without listing them, which would take longer than reading the file."""
    for hosts in filter(None, hostlists):
        if re.search(r"[^\w.:+,\[\]-]", hosts):
            raise ValueError(f"'{hosts[:60]}' is no host list")
        require_few([hosts])


class Run(StoredFile):
    """A run's plan. Starting the run again with a changed plan stores a revision beside it."""

    # The config's schemas convert what they are given.
    is_strict = False
    id: str
    label: str = ""
    started: AwareDatetime
    revision: int = 1
    seatrial: str
    """The version that made this revision."""
    system: System
    suite: Suite
    fingerprint: Fingerprint
    manifests: dict[str, Manifest]
    experiments: dict[str, Description]
    points: tuple[PlannedPoint, ...]
    unused_references: tuple[SiteReference, ...] = ()
    hosts: str = ""
    """The nodes that were named for it, if it is not about the whole machine."""

    @property
    def is_timed(self) -> bool:
        return not all(planned.point.profiled for planned in self.points)

    def check(self) -> None:
        super().check()
        _check_hosts(self.hosts)
        if not self.points:
            raise ValueError("it holds no point")
        metrics = {name: {metric.name for metric in each.metrics} for name, each in self.experiments.items()}
        for planned in self.points:
            _check_point(planned.point)
            if not (declared := metrics.get(planned.point.benchmark)):
                raise ValueError(f"it does not describe {planned.point.benchmark}")
            if any(each.series.metric not in declared or not each.nominal for each in planned.references):
                raise ValueError(f"a reference of `{planned.point}` fits no metric")


class _Unjudged(PlannedPoint):
    model_config = ConfigDict(extra="ignore")
    references: tuple[Reference, ...] = Field((), validation_alias="not read")


class Outline(Run):
    """A plan without its references, which are most of it once there is a baseline."""

    points: tuple[_Unjudged, ...]


class Provenance(Model):
    seatrial: str
    program: str = ""
    program_sha256: str = ""
    compiler: str = ""
    mpi: str = ""
    blas: str = ""
    kernel: str = ""
    """The Linux releases that the ranks ran on."""
    nodes: dict[str, str] = {}
    """The microcode, governor, huge pages and NUMA balancing of the job's nodes, as far as they tell."""
    modules: tuple[str, ...] | None = None
    """Those that the job had loaded, if that is known."""
    variables: dict[str, str] = {}
    """Those that affect performance, as the job had them."""


class Row(Measurement):
    bytes: Whole | None = None
    repeat: Whole
    better: Better


class Record(StoredFile):
    """One attempt at one point."""

    attempt: str
    system: str
    suite: str
    run: str
    label: str = ""
    revision: int = 1
    """Of the run's plan, which holds the config."""
    point: Point
    settings: dict[str, JsonValue] = {}
    recipe: str = ""
    status: Literal["ok", "failed"]
    reason: str = ""
    interrupted: bool = False
    """It failed for a cause outside the machine under test, so the next start tries again unasked."""
    flags: tuple[str, ...] = ()
    time: AwareDatetime
    seconds: float | None = None
    """How long the job ran, if known."""
    job_id: str = ""
    hosts: str = ""
    """As a host list."""
    asked_hosts: str = ""
    """Those of its point's group that the job asked for."""
    left_out: dict[str, str] = {}
    """Those that it could not have, by the reason."""
    provenance: Provenance
    rows: tuple[Row, ...] = ()

    @property
    def nodes(self) -> int:
        """A job on a group may have had fewer than its point."""
        return len(expand_hosts(self.asked_hosts)) if self.asked_hosts else self.point.nodes

    def check(self) -> None:
        super().check()
        _check_point(self.point)
        _check_hosts(self.hosts, self.asked_hosts, *self.left_out.values())
        if self.status == "ok" and not self.rows:
            raise ValueError("it is ok, and holds no value")


class Lost(Record):
    """Stands for a record that cannot be read. It is never stored, and its time is that of the damage.

    It may have held the point's worst result, so only an attempt made after it lets the point pass.
    """


class Bulk(StoredFile):
    """A record's compressed side file."""

    script: str = ""
    stdout: str = ""
    stderr: str = ""
    placement: tuple[tuple[str, str], ...] = ()
    """Host and CPU list by rank, in the last launch. The output holds those of every launch."""


class Submission(StoredFile):
    """A journal entry: a job that has no record yet."""

    attempt: str
    system: str
    run: str
    revision: int
    point: Point
    time: AwareDatetime
    stage: str
    """The job's folder, relative to the project where it lies inside."""
    scheduler: str
    job_name: str
    job_id: str = ""
    """Empty until the scheduler has answered."""
    host: str = ""
    """Where it was submitted from."""
    asked_hosts: str = ""
    left_out: dict[str, str] = {}
    """As in its record."""
    abandoned: str = ""
    """What stopped the run and cancelled the job, if anything did."""
    abandoned_at: AwareDatetime | None = None
