"""Removing what Snakemake has left of earlier starts."""

import shutil
from base64 import urlsafe_b64decode
from collections.abc import Collection
from contextlib import suppress

from seatrial.project import Project

_LOGS_KEPT = 2


def remove_leftovers(project: Project, leased: Collection[str]) -> None:
    """`leased` names the systems on which no other start can be at work."""
    # When a rule fails, Snakemake puts its backup in place. That of a killed start could bring back a withdrawn go.
    backups = project.root / ".snakemake" / "backups" / "reports"
    for system in leased:
        shutil.rmtree(backups / system, ignore_errors=True)
    # Its marks on the outputs of an unfinished rule are named after their paths. The contents tell as much.
    own = [folder / system for folder in (project.workflow, project.reports) for system in leased]
    for mark in project.root.glob(".snakemake/incomplete/*"):
        with suppress(OSError, ValueError):
            if any(map((project.root / urlsafe_b64decode(mark.name).decode()).is_relative_to, own)):
                mark.unlink()
    # Centres limit the number of files. The names of the logs begin with the time.
    logs = sorted(project.root.glob(".snakemake/log/*.snakemake.log"))[:-_LOGS_KEPT]
    for path in (backups / "index.html", *logs):
        with suppress(OSError):
            path.unlink()
