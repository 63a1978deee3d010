"""The store as a results table."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from seatrial.parsers.profile_names import PROFILED
from seatrial.plan.point import Point
from seatrial.store.formats import Record, Run
from seatrial.store.imports import current_imports, imported_rows
from seatrial.store.store import Store
from seatrial.table import make_table, with_defaults


def store_table(store: Store, systems: Iterable[str]) -> pd.DataFrame:
    """For analysis: as if it had been exported and read back."""
    return with_defaults(stated_table(store, systems))


def stated_table(store: Store, systems: Iterable[str]) -> pd.DataFrame:
    """Every run's rows, then the imported ones, in which what a file did not say is empty."""
    return make_table(row for system in systems for row in _system_rows(store, system))


def _system_rows(store: Store, system: str) -> Iterator[Mapping[str, object]]:
    runs = store.runs(system)
    for run in runs:
        yield from run_rows(run, store.records(system, run.id))
    yield from imported_rows(current_imports(store, system), {run.id for run in runs})


def run_rows(run: Run, records: list[Record]) -> Iterator[dict[str, object]]:
    """A row per value, per failed attempt, and per point that could not be attempted. `point` holds the point's id."""
    common = {"system": run.system.name, "run": run.id, "suite": run.suite.name, "label": run.label}
    for record in records:
        attempt = (
            common | _point_columns(record.point) | {"nodes": record.nodes, "ranks": record.nodes * record.point.ppn}
        )
        attempt |= {"status": record.status, "reason": record.reason, "flags": " ".join(record.flags)}
        attempt |= {"time": record.time.isoformat(), "attempt": record.attempt}
        if record.status == "failed":
            yield attempt
        for row in record.rows:
            yield row.notes | attempt | row.model_dump(exclude={"notes"})
    measured = {record.point.id for record in records if record.status == "ok"}
    for planned in run.points:
        if not planned.is_runnable and planned.point.id not in measured:
            yield (
                common
                | _point_columns(planned.point)
                | {
                    "status": "skipped" if planned.skipped else "failed",
                    "reason": planned.skipped or planned.blocked,
                    "flags": PROFILED * planned.point.profiled,
                    "time": run.started.isoformat(),
                }
            )


def _point_columns(point: Point) -> dict[str, object]:
    return point.model_dump(exclude={"job", "group", "profiled"}) | {"ranks": point.ranks, "point": point.id}
