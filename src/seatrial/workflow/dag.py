"""What the Snakefile wires together."""

import atexit
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import psutil
from snakemake_interface_common.exceptions import WorkflowError

from seatrial.judge.again import ROUNDS
from seatrial.plan.request import Request
from seatrial.project import Project
from seatrial.util.errors import UsageError, explained
from seatrial.util.messages import show_messages
from seatrial.workflow.session import SESSION_VARIABLE, Session
from seatrial.workflow.step_process import run_step
from seatrial.workflow.steps import perform

_CANCELLING_SECONDS = 120
# Matplotlib serves one thread at a time.
_DRAWING = threading.Lock()


def _or_exit(action: Callable[[], None]) -> None:
    """Snakemake would wrap bad input in a traceback, and exit with the status of a failed result."""
    if status := explained(action):
        sys.stdout.flush()
        os._exit(status)


def _wait_for_steps() -> None:
    """After a second Ctrl-C, Snakemake would leave while a step is still cancelling its jobs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    psutil.wait_procs(psutil.Process().children(), timeout=_CANCELLING_SECONDS)


def _as_typed(key: str, value: object) -> object:
    """Snakemake makes numbers of `label=007` and `label=3.10`, so these are read again from the command line."""
    field = Request.model_fields.get(key)
    if not isinstance(value, int | float) or not field or field.annotation is bool:
        return value
    for word in reversed(sys.argv):
        name, _, text = word.removeprefix("--config=").partition("=")
        if name == key:
            return text.strip("'\"")
    raise UsageError(f"Snakemake has read {key} as {value}, which is no text; put it in quotes in the config file")


class Dag:
    session: Session

    def __init__(self, config: Mapping[str, object]) -> None:
        show_messages(sys.stderr)
        self._owns_session = SESSION_VARIABLE not in os.environ
        if self._owns_session:
            _or_exit(lambda: self._plan(config))
        else:
            self.session = Session.load(Path(os.environ[SESSION_VARIABLE]))
            self.session.die_with_holder(with_children=False)
        self.folder = self.session.folder.relative_to(self.session.root)
        self.systems = list(self.session.drafts)

    def _plan(self, config: Mapping[str, object]) -> None:
        project = Project.here()
        project.share()
        project.require_writable()
        self.session = Session.plan(
            project, Request.resolve(project, {key: _as_typed(key, config[key]) for key in config})
        )

    def begin(self) -> None:
        def take_leases() -> None:
            self.session = self.session.begin()

        if self._owns_session:
            _or_exit(take_leases)
        # Standard error carries Snakemake's own log from here on.
        show_messages(sys.stdout)
        atexit.register(_wait_for_steps)

    def end(self) -> None:
        if self._owns_session:
            self.session.end()

    def manifests(self, wildcards: Any) -> list[Path]:
        toolchains = self.session.drafts[wildcards.system].needs()
        return [self.folder / wildcards.system / "manifests" / f"{name}.json" for name in toolchains]

    def measurements(self, plan: Any) -> Callable[[Any], list[Path]]:
        """The batches that the checkpoint `plan` found pending."""

        def markers(wildcards: Any) -> list[Path]:
            system = wildcards.system
            plan.get(system=system)
            return [
                self.folder / system / "measured" / batch.toolchain / batch.benchmark
                for batch in self.session.opened(system).batches
            ]

        return markers

    def threads(self, cores: int) -> Callable[[Any], int]:
        def of_batch(wildcards: Any) -> int:
            batch = self.session.opened(wildcards.system).batch(wildcards.toolchain, wildcards.benchmark)
            return math.ceil(cores * batch.share)

        return of_batch

    def step(self, log: Any, name: str, *arguments: object) -> None:
        """A step's messages go to the terminal. Only a fault in seatrial itself reaches its log."""
        with Path(log[0]).open("w") as errors:
            status = run_step(self.session, name, *arguments, stderr=errors)
        if status:
            raise WorkflowError(Path(log[0]).read_text() or f"the step '{name}' has said why, above")

    def step_here(self, name: str, *arguments: object) -> None:
        """For a step that starts no job and ends soon, which is not worth a process of its own."""
        if status := perform(self.session, name, *map(str, arguments)):
            if self._owns_session and (name == "gate" or len(self.systems) == 1):
                self._leave(status)
            raise WorkflowError(f"the step '{name}' has said why, above")

    def _leave(self, status: int) -> None:
        """No rule may follow a no go, and Snakemake would show one that fails as a crash, always with status 1."""
        self.session.end()
        for lease in self.session.leases:
            lease.release()
        sys.stdout.flush()
        os._exit(status)

    def confirm(self, log: Any, system: str) -> None:
        if self.session.opened(system).site_tests:
            self.step(log, "site_tests", system)
        for _ in range(ROUNDS):
            self.step_here("suspect", system)
            if not (batches := self.session.opened(system, again=True).batches):
                return
            for batch in batches:
                self.step(log, "measure_again", system, batch.toolchain, batch.benchmark)

    def report(self, log: Any, system: str) -> None:
        if self.session.opened(system).batches:
            self.step(log, "report", system)
            return
        # It is most likely up to date, and the step costs less to find that out than a process to start.
        with _DRAWING:
            self.step_here("report", system)

    def recover(self, log: Any, system: str) -> None:
        if self.session.store.submissions(system):
            self.step(log, "recover", system)
