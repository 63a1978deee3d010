"""Points that lie far off their neighbours. They are flagged, and stay in every figure."""

import numpy as np
import pandas as pd

from seatrial.analyse.comparison import differences
from seatrial.analyse.crossovers import message_time
from seatrial.analyse.pairs import both_flags
from seatrial.analyse.summary import counts_of, group_numbers, keys_without
from seatrial.results.table import of_whole_jobs
from seatrial.system.axes import LAYOUT

FAR_OFF = 3
# With neighbours on one side only, a change of protocol or a full cache looks the same, so it takes more.
FAR_OFF_AT_AN_END = 10
_NEAREST_LAYOUTS = 4
_ADDED = ("neighbour_row", "verdict", "along", "factor", "neighbour", "neighbour_value")


def anomalies(series: pd.DataFrame) -> pd.DataFrame:
    """Among the layouts of a series, and among its message sizes. Each point is named once, the farthest off first.

    `along` is `layout` or `bytes`, and `verdict` is `too slow` or `too fast`. `neighbour_row` is the nearest of those
    that it lies far off, and `factor` says how many times its value is above or below that one's.
    """
    usable = of_whole_jobs(series[(series["better"] != "neither") & (series["value"] > 0)])
    laid_out, sized = usable[usable["cores"].notna()], usable[usable["bytes"].notna()]
    sized = sized.iloc[np.argsort(np.maximum(counts_of(sized, "bytes"), 1), kind="stable")]
    ways = {"layout": (laid_out, _nearest_layouts), "bytes": (sized, _next_sizes)}
    far = [_far_off(rows, near(rows)).assign(along=way) for way, (rows, near) in ways.items() if len(rows) > 1]
    if not any(map(len, far)):
        return series[:0].reindex(columns=[*series.columns, *_ADDED])
    found = pd.concat(far).groupby("row", sort=False).last().rename_axis(None)

    own, neighbours = series.loc[found.index], series.loc[found["neighbour_row"]]
    values = own["value"].to_numpy(), neighbours["value"].to_numpy()
    return (
        own.join(found)
        .assign(
            factor=np.maximum(*values) / np.minimum(*values),
            neighbour=differences(own, neighbours),
            neighbour_value=values[1],
            flags=both_flags(own["flags"], neighbours["flags"]),
        )
        .sort_values("factor", ascending=False, kind="stable")
    )


def _far_off(series: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """`pairs` has the places of each series (`own`) and of its neighbours (`other`), the nearest first.

    Ordinarily, a series takes from `least` to `most` times as long as its neighbour.
    """
    time, own, other = message_time(series), pairs["own"].to_numpy(), pairs["other"].to_numpy()
    change, is_enclosed = time[own] / time[other], pairs["is_enclosed"].to_numpy(bool)
    excess = change / np.clip(change, pairs["least"].to_numpy(), pairs["most"].to_numpy())
    is_far = excess >= np.where(is_enclosed, FAR_OFF, FAR_OFF_AT_AN_END)
    neighbours = np.bincount(own, minlength=len(series))
    is_slow = 2 * np.bincount(own, is_far, len(series)) > neighbours
    # Machines go slow far more often than fast, so a slow neighbour is no evidence against a point.
    is_beyond = is_enclosed & (excess <= 1 / FAR_OFF) & ~is_slow[other]
    is_fast = (np.bincount(own, is_beyond, len(series)) == neighbours) & (neighbours > 1)
    far = np.flatnonzero((is_far & is_slow[own]) | is_fast[own])
    far = far[np.unique(own[far], return_index=True)[1]]
    far = far[np.lexsort((is_fast[own[far]], pairs["curve"].to_numpy()[far]))]
    verdict = np.where(is_fast[own[far]], "too fast", "too slow")
    return pd.DataFrame({"row": series.index[own[far]], "neighbour_row": series.index[other[far]], "verdict": verdict})


def _nearest_layouts(series: pd.DataFrame) -> pd.DataFrame:
    """With twice the cores, nodes or ranks per node, anything from half the time to twice the time is ordinary."""
    # The step from one node to the network is no anomaly.
    keys = series.assign(is_one_node=counts_of(series, "nodes") == 1)
    curve = group_numbers(keys, [*keys_without(*LAYOUT), "is_one_node"])
    counts = np.array([series[name].to_numpy(float, na_value=np.nan) for name in ("cores", *LAYOUT)])
    sizes, by_curve = np.bincount(curve)[curve], np.argsort(curve, kind="stable")
    found = {name: [np.zeros(0, int)] for name in ("own", "other", "most", "is_enclosed")}
    # Curves with as many layouts are the rows of one matrix.
    for size in np.unique(sizes[sizes > 1]):
        members = by_curve[sizes[by_curve] == size].reshape(-1, size)
        for position, own in enumerate(members.T):
            others = np.delete(members, position, axis=1)
            ends = counts[:, own, None], counts[:, others]
            distance = np.nanmax(np.maximum(*ends) / np.minimum(*ends), axis=0)
            order = np.argsort(distance, axis=1, kind="stable")[:, :_NEAREST_LAYOUTS]
            nearest, most = np.take_along_axis(others, order, 1), np.take_along_axis(distance, order, 1)
            cores, near_cores = counts[0, own, None], counts[0, nearest]
            is_between = (near_cores <= cores).any(axis=1) & (near_cores >= cores).any(axis=1)
            columns = {"own": own[:, None], "other": nearest, "most": most}
            columns["is_enclosed"] = (is_between & (size > 2))[:, None]
            # Of two points at different counts, either may be the odd one.
            keep = (size > 2) | (near_cores == cores)
            for name, cells in columns.items():
                found[name].append(np.broadcast_to(cells, keep.shape)[keep])
    pairs = {name: np.concatenate(parts) for name, parts in found.items()}
    return pd.DataFrame(pairs | {"least": 1 / pairs["most"], "curve": curve[pairs["own"]]})


def _next_sizes(series: pd.DataFrame) -> pd.DataFrame:
    """A message of twice the size ordinarily takes from the same time to twice as long. A step is off one side only."""
    curve = group_numbers(series, keys_without("bytes"))
    places = pd.Series(np.arange(len(series))).groupby(curve)
    before, after = places.shift(1), places.shift(-1)
    # At an end, the two neighbours lie on the same side.
    nearer, further = before.fillna(after), after.fillna(places.shift(2)).where(before.notna(), places.shift(-2))
    points = pd.DataFrame({"own": before.index, "curve": curve, "is_enclosed": before.notna() & after.notna()})
    pairs = pd.concat([points.assign(other=each)[further.notna()] for each in (nearer, further)]).astype({"other": int})
    size = np.maximum(counts_of(series, "bytes"), 1)
    growth = size[pairs["own"]] / size[pairs["other"]]
    return pairs.assign(least=np.minimum(growth, 1), most=np.maximum(growth, 1)).reset_index(drop=True)
