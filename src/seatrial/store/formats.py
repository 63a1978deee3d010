"""What the store's files hold."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import JsonValue

from seatrial.build.manifest import Manifest
from seatrial.config.network import expand_hosts
from seatrial.config.schema import Model
from seatrial.config.suite import Suite
from seatrial.config.system import SiteReference, System
from seatrial.parsers.measurement import Measurement
from seatrial.plan.description import Description
from seatrial.plan.point import Better, PlannedPoint, Point

FORMAT = 1
# Facts about the system's software, in groups such as `system`, `toolchain NAME` and `program TOOLCHAIN/NAME`.
Fingerprint = dict[str, dict[str, str]]


def now() -> datetime:
    return datetime.now(UTC)


class Run(Model):
    """A run's plan. Starting the run again with a changed plan stores a revision beside it."""

    format: int = FORMAT
    id: str
    label: str = ""
    started: datetime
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
    repeat: int
    better: Better


class Record(Model):
    """One attempt at one point."""

    format: int = FORMAT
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
    time: datetime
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


class Bulk(Model):
    """A record's compressed side file."""

    format: int = FORMAT
    script: str = ""
    stdout: str = ""
    stderr: str = ""
    placement: tuple[tuple[str, str], ...] = ()
    """Host and CPU list by rank, in the last launch. The output holds those of every launch."""


class Submission(Model):
    """A journal entry: a job that has no record yet."""

    format: int = FORMAT
    attempt: str
    system: str
    run: str
    revision: int
    point: Point
    time: datetime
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
    abandoned_at: datetime | None = None
