"""One step of the DAG: python -m seatrial.workflow SESSION STEP [ARGUMENT...]"""

import os
import sys
from pathlib import Path

from seatrial.util.messages import show_messages
from seatrial.util.startup import pause_gc


def main(scratch: str, step: str, *arguments: str) -> int:
    pause_gc()
    from seatrial.workflow import steps
    from seatrial.workflow.session import Session

    # Standard error carries Snakemake's log, and ReFrame is given both streams later.
    show_messages(os.fdopen(os.dup(sys.stdout.fileno()), "w"))
    session = Session.load(Path(scratch))
    session.die_with_holder(with_children=step == "build")
    return steps.perform(session, step, *arguments)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
