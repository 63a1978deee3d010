"""Overlap: the time and the share of a transfer that is hidden behind work, and what a variant changes."""

import numpy as np
import pandas as pd

from seatrial.analyse.findings import (
    LEAST_REPEATS,
    Context,
    Estimate,
    Frames,
    beside,
    foremost,
    groups,
    keys_without,
    select,
)

# All in percentage points.
MOSTLY, HARDLY = 75, 25
MOST_SPREAD = 30
LEAST_CHANGE = 15
FLAT = 1.1


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    needed = ["transfer_time", "hidden_time"]
    transfers = beside(select(summary, metric="hidden_share"), summary, needed, ["x"]).dropna(subset=needed)
    transfers = beside(_with_reading(transfers, context), _flat(select(summary, metric="total_time")), ["flat"], ["x"])
    transfers["flat"] = transfers["flat"].mask(transfers["reading"].isin(["unclear", "slower"]))
    return {"transfers": transfers, "variants": _against_plain(transfers)}


def _with_reading(shares: pd.DataFrame, context: Context) -> pd.DataFrame:
    """From the shares before they were clamped to 0 and 100, which would make wild ones agree."""
    noted = zip(context.notes(shares, "unclamped"), shares["estimate"], strict=True)
    raw = [Estimate.of(*(map(float, texts) if texts else clamped.values)) for texts, clamped in noted]
    cells = [(each.median, each.low, each.high, each.values[0], each.values[-1], each.repeats) for each in raw]
    median, low, high, least, most, launches = np.array(cells, float).reshape(-1, 6).T
    readings = {
        "unclear": (launches < LEAST_REPEATS) | (high - low > MOST_SPREAD) | (low > 100 + MOST_SPREAD),
        "slower": high < -MOST_SPREAD,
        "mostly": low >= MOSTLY,
        "hardly": high <= HARDLY,
    }
    reading = np.select(list(readings.values()), list(readings), "partly")
    shares = shares.assign(raw=median, raw_low=low, raw_high=high, raw_least=least, raw_most=most, launches=launches)
    return shares.assign(reading=reading)


def _flat(totals: pd.DataFrame) -> pd.DataFrame:
    """The most work up to which the total stays within FLAT of the total without work."""
    totals = beside(totals, select(totals, x=0).assign(metric="idle"), ["idle"], ["x"]).sort_values("x")
    totals = totals.assign(is_flat=totals["value"] <= FLAT * totals["idle"])
    flat = foremost(totals[groups(totals, keys_without("x"))["is_flat"].cummin()], "x", per=keys_without("x"))
    return flat.assign(metric="flat", value=flat["x"])


def _against_plain(transfers: pd.DataFrame) -> pd.DataFrame:
    """`change` is more or less only if a gap parts the two. A ratio would be undefined at zero."""
    is_plain = transfers["variant"] == ""
    pairs = transfers[~is_plain].merge(transfers[is_plain], on=keys_without("variant"), suffixes=("", "_base"))
    columns = ["raw_low", "raw_high", "raw_low_base", "raw_high_base"]
    low, high, plain_low, plain_high = pairs[columns].to_numpy(float).clip(0, 100).T
    changes = {
        "unclear": (pairs[["reading", "reading_base"]].to_numpy() == "unclear").any(axis=1),
        "more": low - plain_high >= LEAST_CHANGE,
        "less": plain_low - high >= LEAST_CHANGE,
    }
    return pairs.assign(change=np.select(list(changes.values()), list(changes), "none"))
