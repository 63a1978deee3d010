"""A long step runs in a process of its own, so that Ctrl-C reaches it and ReFrame starts afresh."""

import subprocess
import sys
from typing import Any

from seatrial.workflow.session import Session


def run_step(session: Session, step: str, *arguments: object, **streams: Any) -> int:
    command = [sys.executable, "-P", "-m", "seatrial.workflow", session.scratch, step, *arguments]
    return subprocess.run(list(map(str, command)), **streams).returncode
