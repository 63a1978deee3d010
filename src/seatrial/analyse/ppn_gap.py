"""The ppn gap: what the same ranks lose by sharing fewer nodes, where they lose it, and what it saves."""

import numpy as np
import pandas as pd

from seatrial.analyse.pairs import beyond_noise, both_flags, ratio_columns, ratios, speedups, verdicts
from seatrial.analyse.phases import PHASE, phases
from seatrial.analyse.ranking import rank
from seatrial.analyse.summary import by_value, counts_of, first_of_each, group_numbers, keys_without, matches, scaled
from seatrial.analyse.totals import rankable
from seatrial.util.units import is_time, unit_of

_SECONDS_PER_HOUR = 3600


def ppn_gap(series: pd.DataFrame) -> pd.DataFrame:
    """The series by `packing`, and in each by ranks per node. The first of a packing is its baseline.

    A packing is the series that differ only in how their ranks are spread over nodes. `slowdown` is t ÷ t₀, or r₀ ÷ r.
    `cost` is the same for node-hours, by which a packing whose nodes are all known has the columns of `rank`, with
    `cheapest` for `standing`. A series is left out if its ppn or ranks are unknown, or if it is not `rankable`.
    """
    rows = rankable(series[series["ppn"].notna() & series["ranks"].notna()])
    rows = rows.assign(packing=group_numbers(rows, [*keys_without("nodes", "ppn"), "better"]))
    costs = _charged(rows)
    ranks = rank(costs, rows["packing"].loc[costs.index]).rename(columns={"standing": "cheapest"})
    rows = rows.join(ranks).sort_values(["packing", "ppn", "nodes"], ascending=[True, True, False], kind="stable")

    bases = first_of_each(rows, "packing")
    rows = rows.assign(baseline_row=bases.index)
    gains = _against_baselines(scaled(rows, rows["sharers"]), rows)
    is_clear = beyond_noise(gains, rows["packing"])
    seconds = by_value(rows, "unit", lambda unit: unit_of(unit).factor if is_time(unit) else np.nan)
    rows = rows.assign(
        **ratio_columns(gains, "slowdown", inverse=True),
        **ratio_columns(_against_baselines(costs, rows), "cost", inverse=True),
        is_clear=is_clear,
        verdict=np.where(rows.index == bases.index, "baseline", verdicts(gains, is_clear)),
        node_hours=rows["nodes"].to_numpy(float, na_value=np.nan) * rows["value"] * seconds / _SECONDS_PER_HOUR,
        flags=both_flags(rows["flags"], bases["flags"]),
    )
    return rows.join(_growing_phases(rows, series))


def _charged(rows: pd.DataFrame) -> pd.DataFrame:
    """In proportion to node-hours, since idle cores are charged too. Only for packings whose nodes are all known."""
    known = rows[rows["nodes"].notna().groupby(rows["packing"]).transform("all").astype(bool)]
    nodes = counts_of(known, "nodes")
    return scaled(scaled(known, known["sharers"]), np.where(matches(known, "better", "lower"), nodes, 1 / nodes))


def _against_baselines(merits: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The `speedups` for each of the rows; NaN for those that `merits` lacks."""
    bases = rows["baseline_row"].loc[merits.index]
    compared = merits[["better", "estimate"]]
    return speedups(compared, compared.loc[bases], is_itself=bases == merits.index).reindex(rows.index)


def _growing_phases(gaps: pd.DataFrame, series: pd.DataFrame) -> pd.DataFrame:
    """For each time that grows and has a phase that does: the one that adds most, and its `phase_share` of the growth.

    `growing_phase` is empty where repeats show the gap or that phase's growth to be noise.
    """
    if not series["metric"].str.startswith(PHASE).any():
        return pd.DataFrame({"growing_phase": pd.array([], dtype="string"), "phase_share": np.zeros(0)})
    # A lone timer of communication would be named as the phase that grows most, however little it adds.
    parts = phases(series)
    parts = parts.loc[parts["metric"].str.startswith(PHASE), ["whole_row", "metric", "value", "estimate"]]
    added = gaps["value"] - gaps.loc[gaps["baseline_row"], "value"].to_numpy()
    is_noise = gaps["slowdown_low"].notna() & ~gaps["is_clear"]
    wholes = gaps[["baseline_row", "slowdown_low"]].assign(added=added, is_noise=is_noise)[added > 0]
    before = parts.rename(columns={"whole_row": "baseline_row"})
    pairs = parts.join(wholes, on="whole_row", how="inner")
    pairs = pairs.merge(before, on=["baseline_row", "metric"], suffixes=("", "_base"))
    is_clear = beyond_noise(ratios(pairs["estimate"], pairs["estimate_base"]), pairs["whole_row"])
    pairs = pairs.assign(
        phase_share=(pairs["value"] - pairs["value_base"]) / pairs["added"],
        growing_phase=pairs["metric"]
        .str.removeprefix(PHASE)
        .where(pairs["slowdown_low"].isna() | (is_clear & ~pairs["is_noise"]), ""),
    )
    most = pairs[pairs["phase_share"] > 0].sort_values("phase_share", ascending=False, kind="stable")
    return most.drop_duplicates("whole_row").set_index("whole_row")[["growing_phase", "phase_share"]]
