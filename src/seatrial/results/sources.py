"""What `analyse` and `report` read: the tables that were named, or else the store, and the systems' files."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from seatrial.project import Project
from seatrial.results.store.export import store_table
from seatrial.results.store.fingerprint import differences
from seatrial.results.store.formats import Fingerprint, Run
from seatrial.results.store.store import Store
from seatrial.results.table import join_tables, read_table
from seatrial.system.loading import load, yaml_files
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError, unknown

log = logging.getLogger(__name__)


def load_table(paths: Sequence[Path], systems: Sequence[str] = (), *, every_run: bool = False) -> pd.DataFrame:
    """The rows of these tables, which need no project folder; or else the store's. `systems` keeps only those.

    The store's runs from before a change of a system's software are left out, unless `every_run` is set.
    """
    if not paths:
        return _stored(systems, every_run)
    # A file that is named twice would pass for repeats.
    table = join_tables(read_table(path) for path in {path.resolve(): path for path in paths}.values())
    _require_systems(systems, table["system"].unique())
    return table[table["system"].isin(systems)].reset_index(drop=True) if systems else table


def load_systems(paths: Sequence[Path], names: Iterable[str]) -> dict[str, System]:
    """Those that have a file: in `systems/` beside a table, or else in the project's `config/systems`.

    Without tables, a system that has no file is as its latest run stored it.
    """
    folders = [path.parent / "systems" for path in paths if str(path) != "-"]
    with suppress(UsageError):
        folders.append(Project.here().systems)
    files = yaml_files(folders)
    in_any_case = {name.lower(): file for name, file in files.items()}
    found = {}
    for name in dict.fromkeys(names):
        if file := files.get(name) or in_any_case.get(name.lower()):
            found[name] = load(file, System).model_copy(update={"name": name})
        elif not paths and (stored := _stored_system(name)):
            found[name] = stored
    return found


def _require_systems(wanted: Iterable[str], present: Iterable[str]) -> None:
    names = list(present)
    for name in wanted:
        if name not in names:
            raise UsageError(f"in the results, {unknown('system', name, names)}")


def _stored(systems: Sequence[str], every_run: bool) -> pd.DataFrame:
    store = Store(Project.here().results)
    _require_systems(systems, store.systems())
    table = store_table(store, systems or store.systems())
    is_outdated = pd.Series(False, table.index)
    for system in () if every_run else table["system"].unique():
        measured = set(table.loc[(table["system"] == system) & (table["status"] == "ok"), "run"])
        for run, change in outdated_runs([run for run in store.outlines(system) if run.id in measured]).items():
            log.info("%s: run %s is left out, as the software has changed since (%s)", system, run, change)
            is_outdated |= (table["system"] == system) & (table["run"] == run)
    return table[~is_outdated].reset_index(drop=True) if is_outdated.any() else table


def outdated_runs(runs: Sequence[Run]) -> dict[str, str]:
    """By id, with one thing that has changed since. The runs come oldest first."""
    current: Fingerprint = {}
    found = {}
    for run in reversed(runs):
        if changes := differences(run.fingerprint, current):
            found[run.id] = changes[0]
        current = run.fingerprint | current
    return found


def _stored_system(name: str) -> System | None:
    runs = Store(Project.here().results).outlines(name)
    return runs[-1].system if runs else None
