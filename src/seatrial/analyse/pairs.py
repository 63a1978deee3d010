"""Series set against each other: their ratio, its interval, and whether it is clear of the noise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike, NDArray

from seatrial.analyse.estimates import CONFIDENCE, LEAST_EFFECT, welch
from seatrial.analyse.summary import joined_flags, keys_without


def paired(top: pd.DataFrame, bottom: pd.DataFrame, differing: Sequence[str]) -> pd.DataFrame:
    """Each row of `top` beside each row of `bottom` that agrees with it in all keys but `differing`.

    The other columns of `bottom` end in `_base`, and `flags` holds those of both. The columns of `ratios` are added,
    for top ÷ bottom, and `is_clear`, for which all pairs are one family. Units must agree: see `in_unit`.
    """
    pairs = top.merge(bottom, on=keys_without(*differing), suffixes=("", "_base"))
    found = ratios(pairs["estimate"], pairs["estimate_base"])
    flags = pd.array(list(map(joined_flags, pairs["flags"], pairs["flags_base"])), dtype="string")
    return pairs.assign(**{str(name): found[name] for name in found}, flags=flags, is_clear=beyond_noise(found))


def ratios(top: pd.Series, bottom: pd.Series) -> pd.DataFrame:
    """For two columns of estimates: `ratio`, of the medians; `ratio_low` and `ratio_high`; and `p_value`.

    The ratio is NaN if a median is zero, and so is its interval with too few repeats.
    """
    columns = ["ratio", "ratio_low", "ratio_high", "p_value"]
    return pd.DataFrame(welch(top.tolist(), bottom.tolist()), top.index, columns)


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
