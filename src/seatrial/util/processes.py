"""Ending a process together with everything that it started."""

from collections.abc import Iterable
from contextlib import suppress

import psutil

_GRACE_SECONDS = 3


def stop_tree(pid: int) -> None:
    """MPI launchers put ranks in process groups of their own, so a signal to the group would miss them."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        stop([root, *root.children(recursive=True)])


def stop(processes: Iterable[psutil.Process]) -> None:
    alive = list(processes)
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                send(process)
        _, alive = psutil.wait_procs(alive, _GRACE_SECONDS)
