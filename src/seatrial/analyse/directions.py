"""The refusal to judge a metric of which nobody has said whether more or less is better."""

import pandas as pd

from seatrial.util.errors import UsageError

_MOST_NAMED = 5


def require_directions(rows: pd.DataFrame, problem: str = "neither the rows nor the unit say") -> None:
    """For the rows or series that lack one. Left unjudged, they would pass however far they fell."""
    if rows.empty:
        return
    metrics = rows[["benchmark", "metric", "unit"]].drop_duplicates().to_numpy().tolist()
    named = [f"{benchmark} {metric} (unit '{unit}')" for benchmark, metric, unit in metrics[:_MOST_NAMED]]
    more = f" and {len(metrics) - _MOST_NAMED:,} more" if len(metrics) > _MOST_NAMED else ""
    raise UsageError(
        f"cannot judge {', '.join(named)}{more}: {problem} whether higher or lower is better. "
        "Give the table a column `better` with higher or lower, or with neither for what is not to be judged"
    )
