"""seatrial run: the whole DAG through Snakemake, showing the steps' messages and not Snakemake's."""

import logging
import os
import signal
import subprocess
import sys
from argparse import Namespace
from contextlib import suppress

import psutil

from seatrial.cli.selection import request_from
from seatrial.project import BUNDLE, Project
from seatrial.util.errors import INTERRUPTED, SeatrialError
from seatrial.util.messages import print_table
from seatrial.workflow.session import Session
from seatrial.workflow.summary import COLUMNS, conclude, judged_runs, verdict_rows

log = logging.getLogger(__name__)
_LOG_LINES_SHOWN = 25


def run(arguments: Namespace) -> int:
    project = Project.here()
    session = Session.plan(project, request_from(project, arguments)).model_copy(update={"announces": False}).begin()
    if (status := _snakemake(session)) == INTERRUPTED:
        log.info("stopped; the same command carries on")
        return INTERRUPTED
    reported = {name: draft for name, draft in session.drafts.items() if (session.folder / name / "reported").exists()}
    if reported:
        finished = session.model_copy(update={"drafts": reported})
        upgrades = judged_runs(finished)
        print_table(COLUMNS, [row for upgrade in upgrades for row in verdict_rows(upgrade)])
        status = conclude(finished, upgrades, are_all=reported == session.drafts)
    if reported != session.drafts and session.outcome_file.exists():
        status = int(session.outcome_file.read_text() or 1)
    elif reported != session.drafts:
        path = session.folder / "snakemake.log"
        lines = path.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
        raise SeatrialError("\n".join([f"the workflow stopped before its report. From {path}:", *lines]))
    session.end()
    return status


def _snakemake(session: Session) -> int:
    profile = next(iter(session.project.layers("site/config.yaml"))).parent
    engine = [sys.executable, "-P", "-m", "seatrial.workflow.engine"]
    # Snakemake takes the brackets in a full path for a pattern.
    command = [*engine, "--snakefile", BUNDLE / "Snakefile", "--profile", os.path.relpath(profile)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (session.folder / "snakemake.log").open("w") as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=sys.stderr, stderr=errors)
    try:
        return process.wait()
    except KeyboardInterrupt:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        _pass_on_interrupt(process.pid)
        process.wait()
        return INTERRUPTED


def _pass_on_interrupt(pid: int) -> None:
    """A signal that did not come from the terminal has reached this process alone."""
    with suppress(psutil.NoSuchProcess):
        snakemake = psutil.Process(pid)
        for process in (snakemake, *snakemake.children()):
            process.send_signal(signal.SIGINT)
