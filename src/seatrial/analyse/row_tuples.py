"""The rows of a summary as named tuples, for work that goes row by row. A frame for each group costs a millisecond."""

from collections import defaultdict, namedtuple
from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import pandas as pd

from seatrial.system.axes import LAYOUT

Row = Any
_UNKNOWN_COUNTS = dict.fromkeys((*LAYOUT, "cores"), 0)


def rows_of(series: pd.DataFrame) -> list[Row]:
    """An unknown count of the layout is 0, so that it can be tested for truth. Any other NA is None."""
    columns = (
        [_UNKNOWN_COUNTS.get(str(name)) if cell is pd.NA else cell for cell in column.tolist()]
        for name, column in series.items()
    )
    return list(map(_row_type(tuple(series.columns)), *columns)) if len(series) else []


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns)


def row_groups(series: pd.DataFrame, columns: Sequence[str]) -> list[list[Row]]:
    """Those that agree in these columns, in order of appearance."""
    found, cells = defaultdict(list), attrgetter(*columns)
    for row in rows_of(series):
        found[cells(row)].append(row)
    return list(found.values())
