"""Choosing among an experiment's series and setting them side by side, from frame to frame."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seatrial.analyse.pairs import beyond_noise, paired, with_ends
from seatrial.analyse.summary import groups, keys_without, row_keys
from seatrial.system.axes import WITHIN_JOB

STEADY = 1.25
Merit = str | pd.Series


def point_keys(*differing: str) -> list[str]:
    """What the series of one point agree in, or those of points that differ only in these columns."""
    return keys_without(*WITHIN_JOB, "unit", *differing)


def foremost(rows: pd.DataFrame, *merits: Merit, per: Sequence[str] = (), ties: bool = False) -> pd.DataFrame:
    """Of each group, the row that is highest in the first merit, then in the second, and so on.

    A merit is a column or its name. The groups keep their order, and of equal rows the first wins unless `ties`.
    """
    group, keep = _places(rows, rows, per), np.ones(len(rows), bool)
    for merit in merits:
        values = (rows[merit] if isinstance(merit, str) else merit).to_numpy(float, na_value=-np.inf)
        best = np.full(len(rows), -np.inf)
        np.maximum.at(best, group[keep], values[keep])
        keep &= values == best[group]
    places = np.flatnonzero(keep)
    order = np.argsort(group[places], kind="stable") if ties else np.unique(group[places], return_index=True)[1]
    return rows.iloc[places[order]]


def _places(rows: pd.DataFrame, others: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.intp]:
    """For each row, the place of the first of `others` that agrees with it, or -1."""
    keys = row_keys(others, columns)
    first = dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
    return np.array([first.get(key, -1) for key in (keys if rows is others else row_keys(rows, columns))], np.intp)


def matches(rows: pd.DataFrame, others: pd.DataFrame, columns: Sequence[str] = ()) -> NDArray[np.bool_]:
    """Which rows agree with one of `others` in these columns; by default, which belong to one of their points."""
    return _places(rows, others, columns or point_keys()) >= 0


def largest_points(summary: pd.DataFrame) -> pd.DataFrame:
    """The series of each toolchain's largest layout, of the plain variant if that was measured."""
    return summary[matches(summary, foremost(summary, summary["variant"] == "", "ranks", "nodes", per=["toolchain"]))]


def beside(
    rows: pd.DataFrame, summary: pd.DataFrame, metrics: Sequence[str], differing: Sequence[str] = ()
) -> pd.DataFrame:
    """With two more columns for each metric, NAME and NAME_estimate, from its series that agrees with the row."""
    columns: dict[str, Any] = {}
    for metric in metrics:
        others = summary[summary["metric"] == metric]
        places = _places(rows, others, keys_without("metric", "unit", *differing))
        columns[metric] = np.append(others["value"].to_numpy(float), np.nan)[places]
        columns[f"{metric}_estimate"] = np.array([*others["estimate"], None], object)[places]
    return rows.assign(**columns)


def compared(
    top: pd.DataFrame, bottom: pd.DataFrame, differing: Sequence[str], family: Sequence[str] | None = None
) -> pd.DataFrame:
    """As `paired`, less the pairs with a median of zero, and with two readings of each ratio.

    `difference` is higher, lower, none (within the noise) or untested (too few repeats). Each pair is tested alone,
    or else with all that agree with it in the columns of `family`, among which some would differ by chance.
    `trend` is steady, rises, falls or unclear. Steady is earned by a narrow interval, never by a lack of evidence.
    """
    pairs = paired(top, bottom, differing)
    if pairs["ratio"].hasnans:
        pairs = pairs.dropna(subset="ratio", ignore_index=True)
    is_clear = beyond_noise(pairs, np.arange(len(pairs)) if family is None else _places(pairs, pairs, family))
    value, low, high = (pairs[name].to_numpy(float) for name in with_ends("ratio"))
    ways = [is_clear & (value > 1), is_clear]
    return pairs.assign(
        is_clear=is_clear,
        difference=np.select([*ways, np.isnan(low)], ["higher", "lower", "untested"], "none"),
        trend=np.select([(low >= 1 / STEADY) & (high <= STEADY), *ways], ["steady", "rises", "falls"], "unclear"),
    )


def end_to_end(rows: pd.DataFrame, along: str, differing: Sequence[str] = ()) -> pd.DataFrame:
    """The last series of each curve `compared` with its first. `differing` holds what else changes along a curve."""
    curve = keys_without(along, *differing)
    last, first = (foremost(rows, sign * rows[along], per=curve) for sign in (1, -1))
    is_curve = last[along].to_numpy(float, na_value=0) > first[along].to_numpy(float, na_value=0)
    return compared(last[is_curve], first[is_curve], [along, *differing])


def each_group(
    rows: pd.DataFrame, columns: Sequence[str], function: Callable[[pd.DataFrame], Mapping[str, object] | None]
) -> pd.DataFrame:
    """A row for each group for which the function returns cells. The group's first row gives it its point."""
    found = [function(own) for _, own in groups(rows, columns)]
    heads = rows.drop_duplicates(list(columns)).loc[[cells is not None for cells in found]]
    heads = heads[list(dict.fromkeys([*point_keys(), *columns]))].reset_index(drop=True)
    return heads.join(pd.DataFrame([cells for cells in found if cells is not None]))
