"""From a results table to one result per series."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
import pandas as pd

from seatrial.analyse.estimates import Estimate
from seatrial.results.table import with_defaults
from seatrial.system.axes import KEY_COLUMNS
from seatrial.util.units import Unit, factor_between, unit_of

UNKNOWN = 0
LAYOUT = ("nodes", "ppn", "ranks", "threads")


@dataclass(frozen=True)
class Key:
    """What the rows of one series agree in. The unit is part of it, so that no median spans two.

    `nodes`, `ppn` and `ranks` are UNKNOWN, which is 0, where the rows do not say, and `cores` is then too.
    Test them for truth before you show one, divide by it or put it on an axis.
    """

    system: str = ""
    benchmark: str = ""
    metric: str = ""
    unit: str = ""
    case: str = ""
    size: str = ""
    scaling: str = ""
    variant: str = ""
    toolchain: str = ""
    binding: str = ""
    nodes: int = UNKNOWN
    ppn: int = UNKNOWN
    ranks: int = UNKNOWN
    threads: int = 1
    bytes: int | None = None
    x: float | None = None
    host: str = ""
    peer: str = ""
    profiled: bool = False
    """A profiler slows what it watches, so such rows form series of their own."""
    note: str = ""
    """The value of the column that `summarise` was told to keep apart, such as the run."""

    @property
    def cores(self) -> int:
        return self.ranks * self.threads

    def pick(self, columns: Iterable[str]) -> tuple[Any, ...]:
        return tuple([getattr(self, column) for column in columns])

    def without(self, *columns: str) -> "Key":
        """Equal for the series that differ only in these columns."""
        return self.changed(**{column: _DEFAULTS[column] for column in columns})

    def changed(self, **cells: object) -> "Key":
        """As `dataclasses.replace`, in a tenth of the time: a large report does this a million times."""
        key = object.__new__(Key)
        vars(key).update(vars(self), **cells)
        return key


_DEFAULTS = {each.name: each.default for each in fields(Key)}
KEY_FIELDS = tuple(_DEFAULTS)


@dataclass(frozen=True)
class Result:
    key: Key
    better: str
    estimate: Estimate
    flags: frozenset[str] = frozenset()
    """Those of any of its rows, such as `simulated` and `oversubscribed`. Show them wherever it is shown."""
    runs: tuple[str, ...] = ()
    """The run of each of the estimate's jobs."""

    @property
    def median(self) -> float:
        return self.estimate.median

    def scaled(self, factor: float, unit: str) -> "Result":
        return replace(self, key=replace(self.key, unit=unit), estimate=self.estimate.times(factor))

    def to(self, unit: str) -> "Result | None":
        """In another unit; None if that is of another kind."""
        if unit == self.key.unit:
            return self
        factor = factor_between(self.key.unit, unit)
        return None if factor is None else self.scaled(factor, unit)


def summarise(table: pd.DataFrame, apart: str = "") -> list[Result]:
    """The series of the `ok` rows, in the order in which they first appear.

    A benchmark's metric comes out in one unit for each kind: the one that most of its rows have.
    The runs of a series are pooled, each counting as a job. `apart` names a column that is no key, such as `run`,
    whose values are to be series of their own; they go to `Key.note`.
    """
    values = table["value"].to_numpy(float, na_value=np.nan)
    rows = with_defaults(table[table["status"].isin(["ok", ""]).to_numpy() & np.isfinite(values) & (values >= 0)])
    if rows.empty:
        return []
    rows = rows.assign(note=rows[apart].astype("string") if apart else "", attempt=rows.get("attempt", ""))
    columns = [*KEY_COLUMNS, "unit", "note", "better", "flags", "run", "attempt"]
    numbers = rows.groupby(columns, sort=False, dropna=False).ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    starts = np.flatnonzero(np.diff(numbers[order], prepend=-1))
    heads = rows.iloc[order[starts]][columns].astype(object)
    ordered = rows["value"].to_numpy(float)[order].tolist()
    units = common_units(rows)

    series: dict[tuple[Any, ...], _Gathered] = defaultdict(_Gathered)
    spans = pairwise([*starts.tolist(), len(ordered)])
    for head, (start, end) in zip(heads.where(heads.notna(), None).to_numpy().tolist(), spans, strict=True):
        *cells, unit, note, better, flags, run, attempt = head
        name, factor = units[cells[1], cells[2], unit]
        found = series[*cells, name, note, "profiled" in flag_words(flags)]
        found.jobs.setdefault((run, attempt), []).extend(value * factor for value in ordered[start:end])
        found.directions.add(better)
        found.flags |= flag_words(flags)
    names = [*KEY_COLUMNS, "unit", "note", "profiled"]
    return [
        found.result(Key(**{name: cell for name, cell in zip(names, cells, strict=True) if cell is not None}))
        for cells, found in series.items()
    ]


@dataclass
class _Gathered:
    jobs: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    directions: set[str] = field(default_factory=set)
    flags: frozenset[str] = frozenset()

    def result(self, key: Key) -> Result:
        stated = self.directions - {"neither", ""}
        estimate = Estimate(tuple(map(tuple, self.jobs.values())))
        runs = tuple(run for run, _ in self.jobs)
        return Result(key, stated.pop() if len(stated) == 1 else "neither", estimate, self.flags, runs)


@cache
def flag_words(flags: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w-]+", flags.lower()))


def common_units(rows: pd.DataFrame) -> dict[tuple[str, str, str], tuple[str, float]]:
    """By benchmark, metric and unit: the unit to convert to, and the factor."""
    sizes = rows.groupby(["benchmark", "metric", "unit"], sort=False).size()
    kinds: dict[tuple[str, str, str], dict[str, int]] = defaultdict(dict)
    for (benchmark, metric, text), count in zip(sizes.index, sizes, strict=True):
        kind = unit_of(text).kind
        # Where the metric's name says that it is per step, its unit need not.
        kinds[benchmark, metric, kind.removesuffix("/step") if metric.endswith("per_step") else kind][text] = count
    found: dict[tuple[str, str, str], tuple[str, float]] = {}
    for (benchmark, metric, _), spellings in kinds.items():
        counts = Counter[Unit]()
        for text, count in spellings.items():
            counts[unit_of(text)] += count
        target = counts.most_common(1)[0][0]
        found |= {(benchmark, metric, text): (target.name, unit_of(text).factor / target.factor) for text in spellings}
    return found


def flags_of(results: Iterable[Result]) -> frozenset[str]:
    """Those that a figure made from all these results has to show."""
    return frozenset(flag for result in results for flag in result.flags)


def select(results: Iterable[Result], **wanted: object) -> list[Result]:
    if not wanted:
        return list(results)
    pick, cells = attrgetter(*wanted), itemgetter(*wanted)(wanted)
    return [result for result in results if pick(result.key) == cells]


def telling_columns(keys: Iterable[Key], columns: Sequence[str]) -> list[str]:
    """As few of the columns as tell the keys apart. One that follows from earlier ones is left out."""
    distinct = {key.pick(columns) for key in keys}

    def count(chosen: Sequence[str]) -> int:
        return len(set(map(itemgetter(*map(columns.index, chosen)), distinct))) if chosen else min(len(distinct), 1)

    kept, needed = list(columns), count(columns)
    for column in reversed(columns):
        if count(fewer := [other for other in kept if other != column]) == needed:
            kept = fewer
    return kept
