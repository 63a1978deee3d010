"""Series set against each other: their ratio, its interval, and whether it is clear of the noise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike, NDArray

from seatrial.analyse.estimates import CONFIDENCE, LEAST_EFFECT, welch
from seatrial.analyse.summary import joined_flags, keys_without, row_keys
from seatrial.util.grouping import grouped


def with_ends(name: str) -> list[str]:
    """A column, and the two for its interval."""
    stem, percent, _ = name.partition("_pct")
    return [name, f"{stem}_low{percent}", f"{stem}_high{percent}"]


_RATIO_COLUMNS = pd.Index([*with_ends("ratio"), "p_value"])


def paired(top: pd.DataFrame, bottom: pd.DataFrame, differing: Sequence[str]) -> pd.DataFrame:
    """Each row of `top` beside each row of `bottom` that agrees with it in all keys but `differing`.

    The other columns of `bottom` end in `_base`, and `flags` holds those of both. The columns of `ratios` are added,
    for top ÷ bottom, and `is_clear`, for which all pairs are one family. Units must agree: see `in_unit`.
    """
    keys = keys_without(*differing)
    partners = grouped(range(len(bottom)), row_keys(bottom, keys).__getitem__)
    places = [(own, other) for own, key in enumerate(row_keys(top, keys)) for other in partners.get(key, ())]
    own, other = np.array(places, np.intp).reshape(-1, 2).T
    tops, bases = top.take(own).reset_index(drop=True), bottom.drop(columns=keys).take(other).reset_index(drop=True)
    found = ratios(tops["estimate"], bases["estimate"])
    flags = both_flags(tops["flags"], bases["flags"])
    bases.columns = pd.Index([f"{name}_base" if name in top else name for name in bases.columns])
    pairs = pd.concat([tops, bases, found], axis="columns", verify_integrity=True)
    return pairs.assign(flags=flags, is_clear=beyond_noise(found))


def both_flags(*columns: "pd.Series[str]") -> "pd.Series[str]":
    """Row by row, since a figure shows the flags of all that it comes from."""
    return pd.Series(map(joined_flags, *(column.tolist() for column in columns)), columns[0].index, "string")


def ratios(top: pd.Series, bottom: pd.Series) -> pd.DataFrame:
    """For two columns of estimates: `ratio`, of the medians; `ratio_low` and `ratio_high`; and `p_value`.

    The ratio is NaN if a median is zero, and so is its interval with too few repeats.
    """
    return pd.DataFrame(welch(top.tolist(), bottom.tolist()), top.index, _RATIO_COLUMNS)


def speedups(series: pd.DataFrame, baselines: pd.DataFrame, *, is_itself: ArrayLike = False) -> pd.DataFrame:
    """The `ratios` of two summaries in the same units, row by row, turned so that above 1 the series is the better.

    They are NaN unless both agree on what is better. Where a series `is_itself` the baseline, it is 1 and not tested.
    """
    better, own, base = series["better"].to_numpy(), series["estimate"].to_numpy(), baselines["estimate"].to_numpy()
    top, bottom = np.where(better == "higher", [own, base], [base, own])
    is_same = np.broadcast_to(np.asarray(is_itself, bool), len(series))
    is_tested = ~is_same & (better != "neither") & (better == baselines["better"].to_numpy())
    found = np.tile([np.nan, np.nan, np.nan, 1.0], (len(series), 1))
    found[is_tested] = welch(top[is_tested].tolist(), bottom[is_tested].tolist())
    found[is_same, 0] = 1.0
    return pd.DataFrame(found, series.index, _RATIO_COLUMNS)


def ratio_columns(found: pd.DataFrame, name: str, *, inverse: ArrayLike = False) -> dict[str, NDArray[np.float64]]:
    """The value and the interval of `ratios`, to be assigned under another name. `inverse` may differ by row."""
    columns = np.array([found[column].to_numpy() for column in with_ends("ratio")])
    np.divide(1, columns[[0, 2, 1]], out=columns, where=np.asarray(inverse))
    return dict(zip(with_ends(name), columns, strict=True))


def verdicts(found: pd.DataFrame, is_clear: NDArray[np.bool_]) -> NDArray[np.str_]:
    """For `speedups`."""
    value, low = found["ratio"].to_numpy(), found["ratio_low"].to_numpy()
    cases = {"not judged": np.isnan(value), "too few repeats": np.isnan(low), "within noise": ~is_clear}
    return np.select([*cases.values(), value > 1], [*cases, "better"], "worse")


def beyond_noise(found: pd.DataFrame, families: ArrayLike | None = None) -> NDArray[np.bool_]:
    """Which `ratios` differ from 1. Among many, some would by chance alone, so Benjamini-Hochberg holds each family."""
    value, low, high, chances = (
        found[name].to_numpy(float) for name in ("ratio", "ratio_low", "ratio_high", "p_value")
    )
    is_clear = ((low > 1) | (high < 1)) & (np.maximum(value, 1 / value) >= 1 + LEAST_EFFECT)
    tested = np.flatnonzero(~np.isnan(low))
    family = np.zeros(len(tested)) if families is None else pd.factorize(np.asarray(families))[0][tested]
    tested, family = tested[order := np.argsort(family, kind="stable")], family[order]
    sizes = np.bincount(family.astype(int))[family.astype(int)]
    # Families of one size are the rows of one matrix, and so take one call.
    for size in np.unique(sizes):
        places = tested[sizes == size].reshape(-1, size)
        is_clear[places] &= scipy.stats.false_discovery_control(chances[places], axis=1) < 1 - CONFIDENCE
    return np.asarray(is_clear)
