"""Runs as rows of the results table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from seatrial.parsers.reading import Reading
from seatrial.system.axes import COLUMNS, KEY_COLUMNS
from seatrial.util.units import implied_direction

_KEYS = [each.name for each in fields(Reading) if each.name in KEY_COLUMNS]
SIZE_KIND = "size_kind"
# Without its empty cells.
TableRow = dict[str, str | int | float]


def problem_of(reading: Reading) -> str:
    if reading.failure:
        return reading.failure
    if reading.missing:
        return f"the output is cut off: {reading.missing}"
    return "" if reading.measurements else "the program printed no results"


def rows_by_run(readings: Iterable[Reading]) -> Iterator[list[TableRow]]:
    """A row per value, and one for a run that failed or is cut off. A series' repeats count on from run to run."""
    repeats = Counter[object]()
    for reading in readings:
        keys = {name: getattr(reading, name) for name in _KEYS}
        rows: list[dict[str, Any]] = []
        run = keys | {"flags": " ".join(reading.flags), "time": reading.time.isoformat() if reading.time else ""}
        run[SIZE_KIND] = reading.size_kind
        for found in [] if reading.failure else reading.measurements:
            series = (*keys.values(), *found.series)
            better = reading.better.get(found.metric) or implied_direction(found.metric, found.unit)
            value = found.model_dump(exclude={"notes"}) | {"better": better, "status": "ok", "repeat": repeats[series]}
            rows.append(_as_notes(reading.notes | found.notes) | run | value)
            repeats[series] += 1
        if problem := problem_of(reading):
            rows.append(_as_notes(reading.notes) | run | {"status": "failed", "reason": problem})
        yield [{name: cell for name, cell in row.items() if cell not in (None, "")} for row in rows]


def _as_notes(notes: dict[str, str]) -> dict[str, str]:
    """One that is named like a column of the table must not fill it."""
    return {f"printed_{name}" if name in COLUMNS else name: text for name, text in notes.items()}
