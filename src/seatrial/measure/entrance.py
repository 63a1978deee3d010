"""What a project's config/reframe.py calls."""

from pathlib import Path
from typing import Any

from seatrial.measure import context
from seatrial.project import Project


def site_configuration(config_file: str) -> dict[str, Any]:
    """ReFrame's configuration, from the system files. `config_file` is the caller's own path."""
    if context.current is None:
        # A process that seatrial has started does not pay for importing the planner and the builds.
        from seatrial.measure.plain import PlainStart

        context.current = PlainStart(Project(Path(config_file).resolve().parents[1]))
    return context.current.settings()
