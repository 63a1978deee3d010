"""What the analyses of the network share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seatrial.analyse.estimates import standard_errors
from seatrial.analyse.findings import (
    LEAST_REPEATS,
    Context,
    Estimate,
    Frames,
    compared,
    foremost,
    groups,
    point_keys,
    ratios,
    select,
)

LEAST_SIZES = 3
UNAFFECTED = 1.25
# How far from k a slowdown may lie, and its interval reach, to count as a link shared k ways.
NEAR_K, INTERVAL_NEAR_K = 1.25, 1.6
Numbers = NDArray[np.float64]


def least_squares(terms: Numbers, targets: Numbers) -> tuple[Numbers, float]:
    """Each term's coefficient, with the ends of its 95% interval; and the residuals' sum of squares."""
    inverse, freedom = np.linalg.pinv(terms), len(terms) - terms.shape[1]
    values = inverse @ targets
    squares = float(np.sum((terms @ values - targets) ** 2))
    margins = standard_errors(freedom) * np.sqrt(squares / freedom * np.sum(inverse**2, axis=1))
    return np.array([values, values - margins, values + margins]).T, squares


def fitted(name: str, coefficient: Numbers) -> dict[str, object]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), coefficient, strict=True))


def fitted_gbs(microseconds_per_byte: Numbers) -> dict[str, object]:
    # A byte per microsecond is 0.001 GB/s.
    return fitted("gbs", 1e-3 / microseconds_per_byte[[0, 2, 1]])


def most_nodes(summary: pd.DataFrame) -> pd.DataFrame:
    """Each toolchain's points of the plain variant on the most nodes, the fullest first."""
    rows = foremost(summary, summary["variant"] == "", "nodes", per=["toolchain"], ties=True)
    return rows.iloc[np.lexsort((-rows["ppn"].to_numpy(int), groups(rows, ["toolchain"]).ngroup().to_numpy()))]


def main_case(summary: pd.DataFrame) -> pd.DataFrame:
    """Of each layout the random pairs, if they were measured."""
    return foremost(summary, summary["case"] == "random", per=point_keys("case"), ties=True)


def with_crowding(rows: pd.DataFrame) -> pd.DataFrame:
    """Reads `slowdown`, each launch's time with all `pairs` ÷ alone. `sharing` is the most pairs on one link."""
    one = pd.Series([Estimate.of(*[1.0] * LEAST_REPEATS)] * len(rows), rows.index, object)
    value, low, high, _ = ratios(rows["slowdown_estimate"], one).to_numpy().T
    sharing = rows["sharing"].round().to_numpy(float) if "sharing" in rows else np.zeros(len(rows))
    is_near = (sharing / NEAR_K <= value) & (value <= sharing * NEAR_K)
    is_sure = (sharing / INTERVAL_NEAR_K <= low) & (high <= sharing * INTERVAL_NEAR_K)
    readings = {
        "single": rows["pairs"].round().to_numpy(float) < 2,
        "disturbed": high < 1 / UNAFFECTED,
        "unaffected": (low >= 1 / UNAFFECTED**2) & (high <= UNAFFECTED),
        "unclear": ~(low > 1),
        "divided": (sharing >= 2) & is_near & is_sure,
    }
    crowding = np.select(list(readings.values()), list(readings), "slowed")
    return rows.assign(slowdown_low=low, slowdown_high=high, crowding=crowding)


def shortfalls(rows: pd.DataFrame, context: Context, done: str, wanted: str) -> pd.DataFrame:
    """The series for which time ran out in a launch, with the least `done` of those `wanted`, by these two notes."""
    least = [
        min(((int(own), int(most)) for own, most in zip(*notes, strict=True) if int(own) < int(most)), default=(0, 0))
        for notes in zip(context.notes(rows, done), context.notes(rows, wanted), strict=True)
    ]
    rows = rows.assign(done=[own for own, _ in least], wanted=[most for _, most in least], among=len(rows))
    return rows[rows["wanted"] > 0]


def protocol_search(summary: pd.DataFrame, context: Context, metrics: Sequence[str]) -> Frames:
    """For protocols.j2. Each metric is the time of a search's winner, and the last is set against MPI_Sendrecv."""
    searches = summary[summary["metric"].isin(metrics)]
    counts = [Counter(names) for names in context.notes(searches, "protocol")]
    searches = searches.assign(
        protocols=np.fromiter(map(list, counts), object),
        winner=[max(own, key=own.__getitem__, default="") for own in counts],
        wins=[max(own.values(), default=0) for own in counts],
        launches=[own.total() for own in counts],
    )
    gains = compared(select(summary, metric="sendrecv_time"), select(searches, metric=metrics[-1]), ["metric"], [])
    is_gain = gains["difference"] == "higher"
    gains = gains.assign(gains=is_gain.sum(), comparisons=len(gains), tested=gains["ratio_low"].count())
    return {
        "searches": searches,
        "largest_gain": foremost(gains, is_gain, "ratio"),
        "short_searches": shortfalls(searches, context, "tried", "candidates"),
    }
