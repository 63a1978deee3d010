"""Where a rank ran, and the refusal of a point that has no place on a system."""

from dataclasses import dataclass


class CannotRun(Exception):
    """The point does not fit this system. It is listed as skipped, with this reason."""


@dataclass(frozen=True)
class Place:
    """Where one rank ran."""

    rank: int
    host: str
    cpus: frozenset[int]
