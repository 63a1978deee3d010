"""IMB: whether the latency agrees with that of pingpong."""

import pandas as pd

from seatrial.analyse.findings import Context, Frames

from ...standard_codes import latency_agreement

FOR_TABLES = True


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    return {"latency": latency_agreement(summary, "pingpong", context)}
