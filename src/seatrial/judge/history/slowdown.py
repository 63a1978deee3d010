"""How much slower the rows of `regress` are, whatever their verdicts."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from seatrial.analyse.regression.noise import Floats, Mask
from seatrial.analyse.regression.verdicts import SIZEABLE
from seatrial.results.verdicts import Verdict


def has_verdict(rows: pd.DataFrame, *verdicts: Verdict) -> Mask:
    return rows["verdict"].isin(verdicts).to_numpy(bool)


def slowdown(rows: pd.DataFrame, column: str = "change_pct") -> Floats:
    """As a logarithm: above zero if worse, and zero if unknown."""
    factor = np.maximum(1 + rows[column].to_numpy(float, na_value=0) / 100, 1e-9)
    return np.asarray(np.log(factor) * np.where(rows["better"] == "higher", -1, 1))


def is_surely_slower(rows: pd.DataFrame, by: ArrayLike = 0) -> Mask:
    """By more than that share, going by each row's own interval, which does not allow for the many other series."""
    return np.asarray(np.minimum(slowdown(rows, "change_low_pct"), slowdown(rows, "change_high_pct")) > np.log1p(by))


def is_sizeably_slower(rows: pd.DataFrame) -> Mask:
    return np.asarray(slowdown(rows) >= np.log1p(SIZEABLE))


def is_suspect(rows: pd.DataFrame) -> Mask:
    """Those that are worth a second measurement."""
    return has_verdict(rows, Verdict.REGRESSED) | (has_verdict(rows, Verdict.INCONCLUSIVE) & is_sizeably_slower(rows))


def has_held(rows: pd.DataFrame) -> Mask:
    """Noise leaves many series inconclusive. Those that lie about where they did count too."""
    is_open = has_verdict(rows, Verdict.INCONCLUSIVE) & (rows["is_judged"] & rows["change_pct"].notna()).to_numpy(bool)
    return has_verdict(rows, Verdict.OK, Verdict.IMPROVED) | (is_open & ~is_sizeably_slower(rows))
