"""Values of one column, compared on the series that agree in all the others."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from seatrial.analyse.pairs import beyond_noise, both_flags, ratio_columns, ratios, speedups, verdicts
from seatrial.analyse.summary import by_value, column_of, counts_of, group_numbers, keys_without, matches, scaled
from seatrial.system.axes import LAYOUT, SITE_SPECIFIC
from seatrial.util.units import is_throughput, unit_of

_SPREAD = ("nodes", "ppn")
# Some columns seldom change alone. Where no baseline agrees in all the others, these may differ, tried in order.
_MOVES_WITH = {
    "nodes": (("ranks",), ("ppn",)),
    "ppn": (("nodes",), ("ranks",)),
    "ranks": (("nodes",), ("ppn",), _SPREAD),
    "threads": (("ppn", "ranks"),),
    "benchmark": (("ppn", "ranks"),),
    "case": (("size",), ("binding", *_SPREAD)),
    "system": (
        SITE_SPECIFIC,
        _SPREAD,
        (*SITE_SPECIFIC, *_SPREAD),
        (*SITE_SPECIFIC, *_SPREAD, "size"),
        (*SITE_SPECIFIC, "ppn", "ranks"),
    ),
}


def compare(series: pd.DataFrame, by: str, baseline: object) -> pd.DataFrame:
    """Every series, with the columns of `contrasts` against the like series whose column `by` is `baseline`.

    For a column that is no key, such as `run`, the series must come from `summarise(table, apart=by)`.
    """
    own, bases = with_baselines(series, by, baseline)
    is_itself = own.index == bases.index
    found = contrasts(own[~is_itself], bases[~is_itself])
    found["baseline_differs"] = differences(own[~is_itself], bases[~is_itself], by)
    base = own[is_itself]
    base = base.assign(baseline_row=base.index, baseline=base["value"], baseline_repeats=base["repeats"])
    base = base.assign(change=1.0, speedup=np.where(base["better"] == "neither", np.nan, 1), verdict="baseline")
    alone = series.drop(own.index).assign(verdict="no baseline")
    return pd.concat([found, base, alone]).loc[series.index]


def compare_two(series: pd.DataFrame, by: str, baseline: object, other: object) -> pd.DataFrame:
    """The `contrasts` of the series whose column `by` is `other`, for those that can be judged against `baseline`."""
    own, bases = with_baselines(series, by, baseline)
    is_wanted = matches(own, column_of(by), other)
    return contrasts(own[is_wanted], bases[is_wanted]).dropna(subset="speedup")


def contrasts(series: pd.DataFrame, baselines: pd.DataFrame, families: ArrayLike | None = None) -> pd.DataFrame:
    """Each series against the baseline in the same place, which is in its unit. `families` is as for `beyond_noise`.

    Adds `baseline_row`, `baseline`, `baseline_repeats` and `verdict`, and with their intervals `speedup`, which is
    above 1 where the series is better, and `change`, which is its value ÷ the baseline's.
    """
    gains = speedups(series, baselines)
    is_unjudged = gains["ratio"].isna().to_numpy()
    changes = pd.DataFrame(ratio_columns(gains, "ratio", inverse=matches(series, "better", "lower")))
    changes[is_unjudged] = ratios(series["estimate"][is_unjudged], baselines["estimate"][is_unjudged]).to_numpy()[:, :3]
    changes.loc[(series["value"].to_numpy() == 0) & (baselines["value"].to_numpy() > 0), "ratio"] = 0.0
    return series.assign(
        baseline_row=baselines.index,
        baseline=baselines["value"].to_numpy(),
        baseline_repeats=baselines["repeats"].to_numpy(),
        **ratio_columns(gains, "speedup"),
        **ratio_columns(changes, "change"),
        verdict=verdicts(gains, beyond_noise(gains, families)),
        flags=both_flags(series["flags"], baselines["flags"]),
    )


def with_baselines(series: pd.DataFrame, by: str, baseline: object) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The series that have a baseline, and row by row their baselines, converted to their units.

    The two agree in every other column, or else in all but those that go with `by`, as a machine has its own
    toolchains and cores per node. That holds only where neither side has a second series to choose from.
    """
    by = column_of(by)
    keys = series.assign(unit=by_value(series, "unit", lambda unit: unit_of(unit).kind))
    sides = pd.DataFrame({"side": group_numbers(series, [by]), "place": np.arange(len(series))})
    is_base, places = matches(series, by, baseline), np.full(len(series), -1)
    for moving in ((), *_MOVES_WITH.get(by, ())):
        if (places >= 0).all():
            break
        sides["rest"] = group_numbers(keys, keys_without(by, *moving))
        is_single = ~sides.duplicated(["side", "rest"], keep=False).to_numpy()
        pairs = sides[is_single & (places < 0)].merge(sides[is_single & is_base], on="rest", suffixes=("", "_base"))
        own, base = pairs["place"].to_numpy(), pairs["place_base"].to_numpy()
        is_fair = _is_fair(by, series.iloc[own], series.iloc[base]) if moving else np.ones(len(own), bool)
        places[own[is_fair]] = base[is_fair]
    found, bases = series[places >= 0], series.iloc[places[places >= 0]]
    factors = [by_value(side, "unit", lambda unit: unit_of(unit).factor) for side in (bases, found)]
    return found, scaled(bases, factors[0] / factors[1], found["unit"].tolist())


def _is_fair(by: str, series: pd.DataFrame, baselines: pd.DataFrame) -> NDArray[np.bool_]:
    """For pairs that differ in more than `by`."""

    def agree(name: str) -> NDArray[np.bool_]:
        return np.asarray(counts_of(series, name) == counts_of(baselines, name))

    are_messages = series["bytes"].notna().to_numpy()
    cross_network = (counts_of(series, "nodes") > 1) & (counts_of(baselines, "nodes") > 1)
    same_layout = np.logical_and.reduce([agree(name) for name in LAYOUT])
    same_ranks = agree("ranks") & (counts_of(series, "ranks") > 0)
    match by:
        case "threads":
            return agree("cores")
        case "benchmark":
            # As messages from every core are set against those from one rank on each of the same nodes.
            return np.asarray(are_messages & cross_network)
        case "case":
            return np.asarray(same_layout | same_ranks)
        case "system":
            # Machines size a benchmark to their memory, which leaves rates comparable and times not.
            same_work = (series["size"].array == baselines["size"].array) | by_value(series, "unit", is_throughput)
            # Messages within a node say nothing about those between nodes.
            return np.asarray(same_work & (same_layout | np.where(are_messages, cross_network, same_ranks)), bool)
    return np.ones(len(series), bool)


def differences(series: pd.DataFrame, others: pd.DataFrame, *ignored: str) -> list[str]:
    """Row by row, the other's value in each key column in which the two differ, such as "nodes=4 ppn=8"."""
    found = [""] * len(series)
    for name in keys_without("unit", *map(column_of, ignored)):
        own, other = (side[name].astype("string").fillna("").to_numpy() for side in (series, others))
        for place in np.flatnonzero(own != other):
            found[place] += f" {name}={other[place]}"
    return [text.removeprefix(" ") for text in found]
