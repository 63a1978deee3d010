"""McCalpin's STREAM: whether its threads get what the ranks of stream get on as many cores."""

import pandas as pd

from seatrial.analyse.findings import Context, Frames, select

from ...standard_codes import agreement, twins

FOR_TABLES = True


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    pairs = twins(("stream", "triad"), select(summary, metric="triad"), context, ["nodes", "ppn", "threads", "binding"])
    is_bound_alike = (pairs["binding"] == pairs["binding_base"]) | (pairs["cores"] == 1)
    is_alike = (pairs["nodes"] == 1) & (pairs["cores"] == pairs["threads_base"]) & is_bound_alike
    return {"triad": agreement(pairs[is_alike.fillna(False)])}
