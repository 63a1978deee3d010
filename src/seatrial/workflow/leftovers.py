"""Removing what earlier starts have left, since centres limit the number of files. None of it holds a result."""

import json
import shutil
from collections.abc import Collection
from contextlib import suppress

from seatrial.project import Project

SESSION_FILE = "session.json"
_SNAKEMAKE_LOGS_KEPT = 2


def remove_leftovers(project: Project, leased: Collection[str]) -> None:
    """`leased` names the systems on which no other start can be at work."""
    for path in project.starts.glob(f"*/{SESSION_FILE}"):
        with suppress(OSError, ValueError, KeyError):
            if json.loads(path.read_bytes())["drafts"].keys() <= set(leased):
                shutil.rmtree(path.parent)
    # Their names begin with the time.
    for path in sorted(project.root.glob(".snakemake/log/*.snakemake.log"))[:-_SNAKEMAKE_LOGS_KEPT]:
        with suppress(OSError):
            path.unlink()
