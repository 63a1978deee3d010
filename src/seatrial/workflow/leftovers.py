"""Removing what earlier starts have left, since centres limit the number of files. None of it holds a result."""

import json
import shutil
from base64 import urlsafe_b64decode
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from seatrial.project import Project

SESSION_FILE = "session.json"
_SNAKEMAKE_LOGS_KEPT = 2


def remove_leftovers(project: Project, leased: Collection[str]) -> None:
    """`leased` names the systems on which no other start can be at work."""
    for path in project.starts.glob(f"*/{SESSION_FILE}"):
        with suppress(OSError, ValueError, KeyError):
            if json.loads(path.read_bytes())["drafts"].keys() <= set(leased):
                remove_start(project, path.parent)
    # Their names begin with the time.
    for path in sorted(project.root.glob(".snakemake/log/*.snakemake.log"))[:-_SNAKEMAKE_LOGS_KEPT]:
        with suppress(OSError):
            path.unlink()


def remove_start(project: Project, folder: Path) -> None:
    """With Snakemake's notes on the rule that was at work, which it names after the rule's output."""
    shutil.rmtree(folder, ignore_errors=True)
    for path in project.root.glob(".snakemake/incomplete/*"):
        with suppress(OSError, ValueError):
            if (project.root / urlsafe_b64decode(path.name).decode()).is_relative_to(folder):
                path.unlink()
