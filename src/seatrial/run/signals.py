"""What a signal does to a ReFrame process's jobs.

Ctrl-C and SIGTERM cancel them. A lost login leaves them to be collected; ReFrame would cancel them, even under nohup.
"""

import os
import signal
from types import FrameType

_ON_HANGUP = signal.getsignal(signal.SIGHUP)
_received: int | None = None


def take_over() -> None:
    """Call after ReFrame has set its own handlers."""
    signal.signal(signal.SIGHUP, _ON_HANGUP)
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)


def interruption() -> str:
    """What has stopped this process, if anything has."""
    if _received is None:
        return ""
    if _received == signal.SIGINT and "SLURM_JOB_ID" not in os.environ:
        return "the run was stopped by the user"
    cause = "the end of its allocation or by the user" if "SLURM_JOB_ID" in os.environ else "SIGTERM"
    return f"the run was stopped by {cause}"


def _interrupt(number: int, frame: FrameType | None) -> None:
    global _received
    # The terminal and the parent may both send one, and the second must not break off the cancelling.
    if _received is None:
        _received = number
        raise KeyboardInterrupt
