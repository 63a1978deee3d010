"""The rows of a summary as named tuples, for work that goes row by row. A frame for each group costs a millisecond."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from seatrial.analyse.summary import group_numbers
from seatrial.system.axes import LAYOUT

Row = Any
UNKNOWN_COUNTS = dict.fromkeys((*LAYOUT, "cores"), 0)


def rows_of(series: pd.DataFrame) -> list[Row]:
    """An unknown count of the layout is 0, so that it can be tested for truth. Any other empty number is None."""
    cells = series.fillna(UNKNOWN_COUNTS).astype(object)
    return list(cells.where(cells.notna(), None).itertuples(index=False, name="Row"))


def row_groups(series: pd.DataFrame, columns: Sequence[str]) -> list[list[Row]]:
    """Those that agree in these columns, in order of appearance."""
    rows = rows_of(series)
    places = series.groupby(group_numbers(series, columns)).indices
    return [[rows[place] for place in own] for own in places.values()]
