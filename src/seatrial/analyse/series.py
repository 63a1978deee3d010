"""From a results table to one result per series."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter, itemgetter
from typing import Any

import pandas as pd

from seatrial.analyse import summary
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.summary import common_units as common_units
from seatrial.analyse.summary import flag_words as flag_words
from seatrial.util.units import factor_between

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
    return as_results(summary.summarise(table, apart))


def as_results(series: pd.DataFrame) -> list[Result]:
    """The rows of a summary frame."""
    keys = series.assign(profiled=series["modifier"] != "")[list(KEY_FIELDS)].astype(object)
    cells = (keys[name].where(keys[name].notna(), _DEFAULTS[name]).tolist() for name in KEY_FIELDS)
    rest = (series[name].tolist() for name in ("better", "estimate", "flags", "job_runs"))
    return [
        Result(Key(*key), better, estimate, flag_words(flags), runs)
        for key, better, estimate, flags, runs in zip(zip(*cells, strict=True), *rest, strict=True)
    ]


def as_frame(results: Iterable[Result]) -> pd.DataFrame:
    """The summary frame that has these rows, indexed by their places."""
    rows = list(results)
    columns = {}
    for name in KEY_FIELDS:
        cells = [getattr(each.key, name) for each in rows]
        if name in LAYOUT:
            cells = [cell or None for cell in cells]
        kind = "Int64" if name in (*LAYOUT, "bytes") else {"x": "Float64", "profiled": "bool"}.get(name, "string")
        columns[name] = pd.Series(cells, dtype=kind)
    series = pd.DataFrame(columns)
    series["modifier"] = pd.array(["profiled" * each for each in series.pop("profiled")], dtype="string")
    series = series.assign(
        cores=series["ranks"] * series["threads"],
        better=pd.array([each.better for each in rows], dtype="string"),
        flags=pd.array([" ".join(sorted(each.flags)) for each in rows], dtype="string"),
    )
    return summary.with_estimates(series, (each.estimate for each in rows), (each.runs for each in rows))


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
