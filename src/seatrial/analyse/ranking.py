"""Rivals that measure the same thing, ranked by their medians, and whether the best wins beyond the noise."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from seatrial.analyse.estimates import LEAST_REPEATS
from seatrial.analyse.pairs import beyond_noise, ratio_columns, speedups
from seatrial.analyse.summary import matches


def rank(series: pd.DataFrame, contests: ArrayLike = 0, *, as_one_family: bool = False) -> pd.DataFrame:
    """For series in which higher or lower is better. `contests` numbers the sets of rivals, each in one unit.

    The frame has their index and only these columns: `place`, which is 0 for the best; `best_row`; `lead`, how many
    times better the best is, with its interval; `is_beaten`, beyond the noise; and `standing`, which words all that.
    Each contest is a family for `beyond_noise`, unless all are to be one.
    """
    contest = pd.factorize(np.broadcast_to(contests, len(series)))[0]
    signed = np.where(matches(series, "better", "higher"), -1, 1) * series["value"].to_numpy(float)
    order, sizes = np.lexsort((signed, contest)), np.bincount(contest)
    start = (sizes.cumsum() - sizes)[contest]
    place, best = np.argsort(order) - start, order[start]
    is_best = place == 0

    compared = series[["better", "estimate"]]
    leads = speedups(compared.take(best), compared, is_itself=is_best)
    is_beaten = beyond_noise(leads, None if as_one_family else contest) & (leads["ratio"].to_numpy() > 1)

    has_repeats = np.array([len(each.samples) >= LEAST_REPEATS for each in series["estimate"].tolist()], bool)
    contenders = np.bincount(contest, ~is_beaten)[contest]
    standings = {
        "": sizes[contest] == 1,
        "yes": is_best & (contenders == 1),
        "by median": is_best,
        "within noise": ~is_beaten & has_repeats & has_repeats[best],
    }
    standing = np.select(list(standings.values()), list(standings), "no")
    columns = {"place": place, "best_row": series.index[best], "is_beaten": is_beaten, "standing": standing}
    return pd.DataFrame(columns | ratio_columns(leads, "lead"), series.index)
