"""Summaries of made-up results tables."""

from seatrial.analyse.summary import summarise
from seatrial.results.table import make_table

ROW = {"system": "a", "benchmark": "app", "metric": "time", "unit": "s", "status": "ok"}
NOISE = (0.99, 1, 1.01)


def summary(*rows, noise=(1,), apart="", **common):
    """A row's `value` is a list of repeats, or a median that is measured once for each factor of `noise`."""

    def repeats(value):
        return value if isinstance(value, list) else [value and value * factor for factor in noise]

    cells = (ROW | common | row | {"value": value} for row in rows for value in repeats(row.get("value")))
    return summarise(make_table(cells), apart)
