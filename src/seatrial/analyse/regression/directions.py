"""The refusal to judge a metric of which nobody has said whether more or less is better."""

import pandas as pd

from seatrial.util.errors import UsageError
from seatrial.util.phrases import first_few


def require_directions(rows: pd.DataFrame, problem: str = "neither the rows nor the unit say") -> None:
    """For the rows or series that lack one. Left unjudged, they would pass however far they fell."""
    if rows.empty:
        return
    metrics = rows[["benchmark", "metric", "unit"]].drop_duplicates().to_numpy().tolist()
    named = ", ".join(first_few(f"{benchmark} {metric} (unit '{unit}')" for benchmark, metric, unit in metrics))
    raise UsageError(
        f"cannot judge {named}: {problem} whether higher or lower is better. "
        "Give the table a column `better` with higher or lower, or with neither for what is not to be judged"
    )
