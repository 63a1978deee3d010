"""Halo: whether an update costs more on more nodes or on fuller ones, and which protocol is fastest."""

import math

import pandas as pd

from seatrial.analyse.findings import Context, Frames, end_to_end, foremost, groups, matches, point_keys, select

from ..analysis import protocol_search

SEARCHED = ("time",)


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    times = select(summary, metric="time")
    # A prime number of ranks forms a single row, which sends only half of a halo.
    grids = times.loc[[any(ranks % rows == 0 for rows in range(2, math.isqrt(ranks) + 1)) for ranks in times["ranks"]]]
    return {
        "growths": pd.concat([_growths(grids, "nodes", "ppn"), _growths(grids, "ppn", "nodes")]),
        "costs": _ends(times[matches(times, foremost(times, "ranks"))]),
        **protocol_search(summary, context, SEARCHED),
    }


def _ends(times: pd.DataFrame) -> pd.DataFrame:
    """Those of the smallest halo, which shows latency, and of the largest, which shows bandwidth."""
    sizes = groups(times, point_keys("nodes", "ppn", "ranks"))["bytes"]
    is_end = (times["bytes"] == sizes.transform("min")) | (times["bytes"] == sizes.transform("max"))
    return times.assign(place=sizes.ngroup())[is_end].sort_values(["place", "bytes"])


def _growths(times: pd.DataFrame, along: str, held: str) -> pd.DataFrame:
    """Along one part of the layout, at the largest value of the other for which there is a curve."""
    curves = times[groups(times, point_keys(along, "ranks"))["ranks"].transform("nunique") > 1]
    curves = foremost(curves, held, per=point_keys(along, held, "ranks"), ties=True)
    found = end_to_end(_ends(curves), "ranks", [along])
    return found.assign(along=along, start=found[f"{along}_base"], end=found[along])
