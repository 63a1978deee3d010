"""Finding a table's header below whatever titles stand above it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from seatrial.util.text import visible

Row = tuple[int, list[str]]
"""Its line in the file, counted from 1, and its cells."""


def column_name(label: object) -> str:
    return visible(str(label)).strip().lower()


@dataclass(frozen=True)
class Header:
    line: int = 1
    labels: Sequence[str] = ()
    delimiter: str = ""
    """Empty in a workbook."""

    @classmethod
    def best(cls, candidates: Iterable["Header"], expected: Sequence[str]) -> "Header":
        """The first of those that lack the fewest of the expected columns."""
        return min(candidates, key=lambda header: len(header.lacks(expected)), default=cls())

    @cached_property
    def names(self) -> list[str]:
        return [*map(column_name, self.labels)]

    def lacks(self, expected: Sequence[str]) -> set[str]:
        return {*expected} - {*self.names}
