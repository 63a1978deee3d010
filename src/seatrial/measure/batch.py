"""Running ReFrame in this process, on what has been handed to it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reframe.frontend.cli import main as reframe_main

from seatrial.measure import entrance
from seatrial.project import BUNDLE


def run_reframe(handed: entrance.DagContext, files: Iterable[Path], *options: str) -> object:
    """Its exit status. Its output goes to `log` in the prefix, and so does this process's from now on."""
    entrance.current, prefix = handed, handed.prefix
    prefix.mkdir(parents=True)
    with (prefix / "log").open("w") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    # A user's own ReFrame settings could filter the checks or move the jobs.
    for name in [name for name in os.environ if name.startswith("RFM_")]:
        del os.environ[name]
    # ReFrame leaves a log file there.
    tempfile.tempdir = str(prefix)
    # The other policy makes every point's folders at the start, and looks at every point after each job.
    policy = "serial" if handed.ledger.scheduler == "local" else "async"
    sys.argv = ["reframe", "-C", str(BUNDLE / "config" / "reframe.py"), "--run", "--nocolor", "--exec-policy", policy]
    sys.argv += [*(f"--checkpath={path}" for path in files), *options]
    try:
        reframe_main()
    except SystemExit as end:
        return end.code
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        # ReFrame's copies of what the store holds.
        shutil.rmtree(prefix / "output", ignore_errors=True)
    return 0


def without(names: Iterable[str]) -> list[str]:
    """The options that leave these tests out."""
    return [f"--exclude=^{name}\\b" for name in names]
