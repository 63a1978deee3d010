"""Exchange: what limits many pairs, what a second direction adds, and which protocol is fastest."""

import numpy as np
import pandas as pd

from seatrial.analyse.findings import (
    Context,
    Frames,
    beside,
    compared,
    end_to_end,
    foremost,
    groups,
    matches,
    point_keys,
    select,
)

from ..analysis import protocol_search

SEARCHED = ("one_way_time", "both_ways_time")
# A rate that keeps this share of the ideal has lost nothing worth naming.
KEEPS_UP = 0.8
# Nodes that share cores slow each other down. Only a loss far beyond that is the network's.
KEPT_ON_SHARED_CORES = 0.5


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    assert context.system
    totals = select(summary, metric="total_bandwidth")
    crossing = totals[totals["case"].isin(["other-switch", "node-groups"]) & (totals["x"] == totals["ranks"] // 2)]
    both = foremost(select(summary, metric="both_ways_bandwidth"), "bytes", per=point_keys())
    return {
        "crossing": crossing,
        "limits": _limits(crossing, select(totals, case="other-node"), context.system.shared_cores),
        "sharing": _sharing(select(summary, metric="pair_bandwidth")),
        "directions": compared(both, select(summary, metric="one_way_bandwidth"), ["metric"]),
        **protocol_search(summary, context, SEARCHED),
    }


def _limits(crossing: pd.DataFrame, node: pd.DataFrame, shared_cores: bool) -> pd.DataFrame:
    """`kept` is the total between two groups of nodes ÷ what their nodes send when each is alone."""
    most = foremost(node, "x", per=point_keys())
    halved = node[2 * node["x"] <= groups(node, point_keys())["x"].transform("max")]
    gains = compared(most, foremost(halved, "x", per=point_keys()), ["bytes", "x"])
    # A node has levelled off if the last doubling clearly gained less than half of what it could, on a log scale.
    levelled = gains[gains["ratio_high"] < (gains["x"] / gains["x_base"]).astype(float) ** 0.5]
    most = most.assign(has_levelled_off=matches(most, levelled))
    found = compared(crossing, most, ["case", "nodes", "ranks", "bytes", "x"])
    senders = found["nodes"].to_numpy(int) // 2
    kept, low, high = found[["ratio", "ratio_low", "ratio_high"]].to_numpy(float).T / senders
    keeps_up = (low >= KEEPS_UP) & (not shared_cores)
    causes = {
        "network": high < (KEPT_ON_SHARED_CORES / senders if shared_cores else KEEPS_UP),
        "injection": keeps_up & found["has_levelled_off"].to_numpy(bool),
        "neither": keeps_up,
    }
    cause = np.select(list(causes.values()), list(causes), "unclear")
    return found.assign(kept=kept, kept_low=low, kept_high=high, cause=cause)


def _sharing(rates: pd.DataFrame) -> pd.DataFrame:
    """A pair's rate among the most pairs ÷ its rate alone. On `one path`, k pairs get about 1/k each."""
    rates = beside(rates, select(rates, x=1).assign(metric="alone"), ["alone"], ["bytes", "x"]).dropna(subset="alone")
    uneven = rates[~(rates["x"] * rates["value"] / rates["alone"]).between(KEEPS_UP, 1 / KEEPS_UP)]
    found = end_to_end(rates, "x", ["bytes"])
    pairs, low, high = found[["x", "ratio_low", "ratio_high"]].to_numpy(float).T
    is_sure = (pairs * low >= KEEPS_UP**2) & (pairs * high <= 1 / KEEPS_UP**2)
    shapes = {
        "independent": low >= KEEPS_UP,
        "unclear": found["difference"].to_numpy() != "lower",
        "one path": is_sure & ~matches(found, uneven),
    }
    return found.assign(shape=np.select(list(shapes.values()), list(shapes), "partial"))
