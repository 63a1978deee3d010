"""Profiling as an option on any check: the library, and any suite with all its points profiled."""

from collections.abc import Collection

from seatrial.system.suite import Suite
from seatrial.util.errors import UsageError

LIBRARY = "seatrial-profile.so"
FILE_VARIABLE = "SEATRIAL_PROFILE_FILE"
SUFFIX = "-profiled"


def all_profiled(suite: Suite, surveys: Collection[str]) -> Suite:
    """It is a suite of its own, so it neither carries on a timed run nor meets that suite's baseline.

    `surveys` are the experiments on every node, which it leaves out. One launch gives a profile.
    """
    once = {"profile": (True,), "repeats": 1, "jobs": 1}
    entries = tuple(entry.model_copy(update=once) for entry in suite.entries() if entry.benchmark not in surveys)
    if not entries:
        raise UsageError(f"profile: the suite {suite.name} only tests each node, which gives no profile")
    description = f"Each point runs once under the profile library, and none is timed. {suite.description}"
    return suite.model_copy(update={"name": suite.name + SUFFIX, "description": description, "experiments": entries})
