"""DGEMM: the rate of one core, and what it keeps when the others work too."""

import pandas as pd

from seatrial.analyse.findings import Context, Frames, compared, foremost, select


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    rates = select(summary, metric="rate")
    kept = compared(select(rates, case="star"), select(rates, case="single"), ["case", "nodes", "ppn", "ranks", "size"])
    return {
        "cores": _main(rates, rates["case"] == "single"),
        "contention": _main(kept[kept["ppn"] > kept["ppn_base"]]),
    }


def _main(rates: pd.DataFrame, *first: pd.Series) -> pd.DataFrame:
    """For each toolchain, the plain variant at the largest order, on the fewest and fullest nodes."""
    return foremost(rates, *first, rates["variant"] == "", "x", -rates["nodes"], "ppn", per=["toolchain"])
