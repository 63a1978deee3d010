"""HPL: its rate against the peak, and against DGEMM."""

import pandas as pd

from seatrial.analyse.findings import Context, Frames

from ...standard_codes import against_dgemm, rating

FOR_TABLES = True


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    return {"ratings": against_dgemm(rating(summary, "flop_rate", context), context)}
