"""One start of the DAG. Its folder holds what the steps share, and Snakemake's marker files.

Each start has a new folder, so Snakemake never decides what is measured: the store does.
"""

import os
import threading
import time
from pathlib import Path

import psutil

from seatrial.build.manifest import Manifest
from seatrial.judge.gate import withdraw_go
from seatrial.plan.draft import Draft
from seatrial.plan.planner import draft_plans
from seatrial.plan.request import Request, refuse_examples
from seatrial.project import Project
from seatrial.report import check_reports
from seatrial.results.store.cost import check_budget
from seatrial.results.store.formats import Run
from seatrial.results.store.lease import Lease, lease_systems
from seatrial.results.store.runs import new_id
from seatrial.results.store.store import Store
from seatrial.system.schema import Model
from seatrial.util.files import write_atomically
from seatrial.util.processes import stop
from seatrial.workflow.leftovers import SESSION_FILE, remove_leftovers, remove_start

SESSION_VARIABLE = "SEATRIAL_SESSION"
_WATCH_SECONDS = 0.5


class Batch(Model):
    """The pending points of one experiment and toolchain, which one ReFrame process measures."""

    benchmark: str
    toolchain: str
    points: tuple[str, ...]
    """Their ids."""
    max_jobs: int
    share: float
    """Of Snakemake's cores. At 1, no other rule runs beside it."""


class Opened(Model):
    run: str
    batches: tuple[Batch, ...]
    site_tests: bool = False
    """Whether the project's ordinary ReFrame tests are to run."""

    def batch(self, toolchain: str, benchmark: str) -> Batch:
        return next(batch for batch in self.batches if (batch.toolchain, batch.benchmark) == (toolchain, benchmark))


class Session(Model):
    id: str
    root: Path
    results: Path
    request: Request
    drafts: dict[str, Draft]
    leases: tuple[Lease, ...] = ()
    announces: bool = True
    """Whether the last rule judges. `seatrial run` does that itself, with the verdicts on its standard output."""

    @classmethod
    def plan(cls, project: Project, request: Request) -> "Session":
        """Raises for bad input, before anything is written."""
        drafts = {draft.system.name: draft for draft in draft_plans(project, request)}
        session = cls(id=new_id(), root=project.root, results=project.results, request=request, drafts=drafts)
        refuse_examples([draft.system for draft in drafts.values()])
        check_reports(session.store, project.reports, drafts, ())
        for name, draft in drafts.items():
            check_budget(draft.suite, name, filter(request.selects, draft.points))
        return session

    @classmethod
    def load(cls, folder: Path) -> "Session":
        return cls.model_validate_json((folder / SESSION_FILE).read_bytes())

    def begin(self) -> "Session":
        """Takes the leases until this process ends, and makes the session known to those that it starts."""
        leases = lease_systems(self.store, [draft.system for draft in self.drafts.values()])
        remove_leftovers(self.project, self.drafts)
        for name in self.drafts if self.results == self.project.results else ():
            withdraw_go(self.project, name)
        session = self.model_copy(update={"leases": tuple(leases)})
        write_atomically(self.folder / SESSION_FILE, session.model_dump_json())
        os.environ[SESSION_VARIABLE] = str(self.folder)
        return session

    def end(self) -> None:
        remove_start(self.project, self.folder)

    def die_with_holder(self, *, with_children: bool) -> None:
        """After kill -9 of the first process, the others must not work on beside the next start."""

        def watch() -> None:
            while all(lease.holder.is_alive() for lease in self.leases):
                time.sleep(_WATCH_SECONDS)
            if with_children:
                stop(psutil.Process().children(recursive=True))
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()

    @property
    def project(self) -> Project:
        return Project(self.root)

    @property
    def store(self) -> Store:
        return Store(self.results)

    @property
    def folder(self) -> Path:
        return self.project.starts / self.id

    def manifest_file(self, system: str, toolchain: str) -> Path:
        return self.folder / system / "manifests" / f"{toolchain}.json"

    def manifests(self, system: str) -> dict[str, Manifest]:
        files = {name: self.manifest_file(system, name) for name in self.drafts[system].needs()}
        return {name: Manifest.model_validate_json(path.read_bytes()) for name, path in files.items()}

    def opened_file(self, system: str, *, again: bool = False) -> Path:
        return self.folder / system / ("again.json" if again else "run.json")

    def opened(self, system: str, *, again: bool = False) -> Opened:
        return Opened.model_validate_json(self.opened_file(system, again=again).read_bytes())

    def run(self, system: str) -> Run:
        run = self.store.run(system, self.opened(system).run)
        assert run is not None
        return run

    @property
    def queue_file(self) -> Path:
        """Holds Slurm's latest listing, for the batches that run side by side."""
        return self.folder / "queue.json"

    @property
    def outcome_file(self) -> Path:
        """Holds the exit status, once a step has decided it."""
        return self.folder / "outcome"
