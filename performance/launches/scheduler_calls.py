"""Counting what a run asks of a real Slurm: the test cluster's."""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launches.sweep import call

CLUSTER = Path(__file__).resolve().parents[2] / "tests" / "cluster"
COMMANDS = ("sbatch", "squeue", "srun", "sinfo", "scontrol", "sacct", "scancel")


class CallCounter:
    """Under its `variables`, each of Slurm's commands first notes that it was called."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._diary = folder / "diary"
        self._diary.touch()
        self.variables = {"PATH": f"{folder}:{os.environ['PATH']}"}
        for name in filter(shutil.which, COMMANDS):
            note = f'[ "$1" = --version ] || echo {name} >>{shlex.quote(str(self._diary))}'
            (folder / name).write_text(f'#!/bin/sh\n{note}\nexec {shutil.which(name)} "$@"\n')
            (folder / name).chmod(0o755)

    def take(self) -> Counter[str]:
        """The calls since the last time. `--version` does not reach the scheduler, and is not counted."""
        calls = Counter(self._diary.read_text().split())
        self._diary.write_text("")
        return calls


def why_no_cluster() -> str:
    if os.geteuid() != 0 or not shutil.which("slurmctld"):
        return "the test cluster needs root, and Debian's slurm-wlm, munge and iproute2"
    return ""


@contextmanager
def cluster(folder: Path) -> Iterator[list[object]]:
    """Gives the words that run a command on its login node."""
    script: list[object] = ["env", f"CLUSTER_DIR={folder}", f"OWNER_PID={os.getpid()}", CLUSTER / "cluster.sh"]
    try:
        call(folder.parent, *script, "up")
        yield [*script, "run"]
    finally:
        call(folder.parent, *script, "down")
