"""Everything that an experiment's analysis.py imports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from seatrial.analyse.estimates import CONFIDENCE, LEAST_REPEATS, Estimate
from seatrial.analyse.pairs import ratios
from seatrial.analyse.points import (
    beside,
    compared,
    each_group,
    end_to_end,
    foremost,
    largest_points,
    matches,
    point_keys,
)
from seatrial.analyse.summary import groups, in_unit, keys_without, row_keys, scaled, select
from seatrial.plan.point import PlannedPoint
from seatrial.system.axes import KEY_COLUMNS, PARTS
from seatrial.system.system_file import System

__all__ = [
    "CONFIDENCE",
    "LEAST_REPEATS",
    "CannotTune",
    "Context",
    "Estimate",
    "Frames",
    "beside",
    "compared",
    "each_group",
    "end_to_end",
    "foremost",
    "groups",
    "in_unit",
    "keys_without",
    "largest_points",
    "matches",
    "point_keys",
    "ratios",
    "scaled",
    "select",
]

Frames = dict[str, pd.DataFrame]


class CannotTune(Exception):
    """An analysis's `tuning` finds no tuning in a point's results. `seatrial tune` leaves it out, with this reason."""


@dataclass(frozen=True)
class Context:
    """What an analysis may know beside its summary. The frames are made only if it asks for them."""

    system: System | None
    """None only for a table that came without a system file."""
    swept: list[str]
    """The axes that tell the experiment's points apart."""
    _machine: Callable[[], pd.DataFrame]
    _series: Callable[[], pd.DataFrame]
    _table: Callable[[], pd.DataFrame]
    _plan: Mapping[str, PlannedPoint] = field(default_factory=dict)

    @cached_property
    def machine(self) -> pd.DataFrame:
        """The summary of all experiments."""
        return self._machine()

    @cached_property
    def details(self) -> pd.DataFrame:
        """The experiment's series of single hosts and pairs, which its summary leaves out."""
        series = self._series()
        return series[series[list(PARTS)].astype("string").fillna("").ne("").any(axis=1)]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The experiment's valid rows of the results table, with a column for each kind of note."""
        return self._table()

    def notes(self, rows: pd.DataFrame, name: str) -> pd.Series:
        """For each series, a list of the texts that its repeats have under this name."""
        texts: dict[tuple[Any, ...], list[str]] = {}
        if name in self.table and len(rows):
            noted = self.table[(self.table[name] != "") & self.table["metric"].isin(rows["metric"])]
            for key, text in zip(row_keys(noted, KEY_COLUMNS), noted[name].tolist(), strict=True):
                texts.setdefault(key, []).append(text)
        return pd.Series(np.fromiter((texts.get(key, []) for key in row_keys(rows, KEY_COLUMNS)), object), rows.index)

    def setting(self, rows: pd.DataFrame, name: str) -> pd.Series:
        """For each series, the value that its point was planned with, or None."""
        return pd.Series([each and each.settings.get(name) for each in self._planned(rows)], rows.index, object)

    def preloads(self, rows: pd.DataFrame, library: str) -> pd.Series:
        """For each series, whether its variant preloads this library."""
        found = [each is not None and library in each.variant.preload for each in self._planned(rows)]
        return pd.Series(found, rows.index, bool)

    def _planned(self, rows: pd.DataFrame) -> list[PlannedPoint | None]:
        return [self._plan.get(ids[0]) if ids else None for ids in self.notes(rows, "point")]
