"""The message sizes at which one machine overtakes another."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from seatrial.analyse.comparison import contrasts, differences, with_baselines
from seatrial.analyse.estimates import LEAST_EFFECT
from seatrial.analyse.pairs import both_flags
from seatrial.analyse.summary import by_value, column_of, counts_of, group_numbers, keys_without, matches
from seatrial.results.table import of_whole_jobs
from seatrial.util.units import unit_of


def crossovers(series: pd.DataFrame, by: str = "system") -> pd.DataFrame:
    """For every two systems, or values of another column, on the sizes that both measured of like curves.

    A row is the overtaker's series above the crossover, with the columns of `crossings` and the names of both sides.
    """
    column, sized = column_of(by), of_whole_jobs(series[series["bytes"].notna()])
    sized = sized.assign(side=group_numbers(sized, [column]), curve=group_numbers(sized, keys_without("bytes")))
    found = []
    for side, value in list(enumerate(sized[column].drop_duplicates()))[:-1]:
        own, bases = with_baselines(sized[sized["side"] >= side], by, value)
        is_other = (own["side"] > side).to_numpy()
        pairs = contrasts(own[is_other], bases[is_other], own.loc[is_other, "side"]).dropna(subset="speedup")
        pairs = pairs.assign(base_curve=sized.loc[pairs["baseline_row"], "curve"].to_numpy())
        pairs = pairs.sort_values("side", kind="stable")
        found.append(crossings(pairs, group_numbers(pairs, ["curve", "base_curve"])))
    changes = pd.concat(found or [crossings(contrasts(sized[:0], sized[:0]), 0)], ignore_index=True)
    rising, falling = (series.loc[changes[name]].reset_index(drop=True) for name in ("overtaker_row", "overtaken_row"))
    return (
        rising.drop(columns=["repeats", "flags"])
        .join(changes)
        .assign(
            overtaker=rising[column].astype("string"),
            overtaken=falling[column].astype("string"),
            overtaken_differs=differences(rising, falling, by, "bytes"),
        )
    )


def crossings(pairs: pd.DataFrame, curves: ArrayLike) -> pd.DataFrame:
    """A row for each change of the leader. `pairs` are `contrasts`, and `curves` numbers those of the same two curves.

    `below_bytes` and `above_bytes` are the nearest sizes at which one of the two leads, since curves that wander within
    the noise do not cross. `overtaken_row` and `overtaker_row` are the leaders there, and the speedups the overtaker's.
    `crossover_bytes` is where straight lines through the times meet.
    """
    curve = np.broadcast_to(curves, len(pairs))
    order = np.lexsort((counts_of(pairs, "bytes"), curve))
    pairs, curve = pairs.iloc[order], curve[order]
    size, speedup = counts_of(pairs, "bytes"), pairs["speedup"].to_numpy()
    lead, is_clear = np.maximum(speedup, 1 / speedup), pairs["verdict"].isin(["better", "worse"]).to_numpy()
    leads = np.flatnonzero(np.where(pairs["speedup_low"].isna(), lead >= 1 + LEAST_EFFECT, is_clear))
    below, above = leads[:-1], leads[1:]
    changes = (curve[below] == curve[above]) & ((speedup[below] > 1) != (speedup[above] > 1))
    below, above = below[changes], above[changes]

    margin = message_time(pairs) - message_time(pairs, "baseline")
    meetings = np.flatnonzero((margin[:-1] != 0) & (margin[:-1] * margin[1:] <= 0))
    small = meetings[np.searchsorted(meetings, below)]
    width, fall = size[small + 1] - size[small], margin[small] - margin[small + 1]
    leader = np.where(speedup > 1, pairs.index, pairs["baseline_row"])
    repeats = np.minimum(pairs["repeats"].to_numpy(), pairs["baseline_repeats"].to_numpy())
    return pd.DataFrame(
        {
            "overtaker_row": leader[above],
            "overtaken_row": leader[below],
            "crossover_bytes": size[small] + width * margin[small] / fall,
            "below_bytes": size[below],
            "above_bytes": size[above],
            "below_speedup": 1 / lead[below],
            "above_speedup": lead[above],
            "repeats": np.minimum(repeats[below], repeats[above]),
            "verdict": np.where(is_clear[below] & is_clear[above], "clear", "too few repeats"),
            "flags": both_flags(pairs["flags"].iloc[below], pairs["flags"].iloc[above]).array,
        }
    )


def message_time(series: pd.DataFrame, column: str = "value") -> NDArray[np.float64]:
    """In proportion to the time that one message takes. No median may be zero."""
    moves_bytes = by_value(series, "unit", lambda unit: unit_of(unit).kind.startswith(("B/", "bit/")))
    amount, median = np.where(moves_bytes, np.maximum(counts_of(series, "bytes"), 1), 1), series[column].to_numpy()
    return np.where(matches(series, "better", "lower"), median, amount / median)
