"""What a core sustains, from whichever benchmarks have measured it."""

import pandas as pd

from seatrial.analyse.roles import with_role
from seatrial.analyse.summary import in_unit, scaled, select
from seatrial.system.roles import ROLES


def of_whole_jobs(series: pd.DataFrame) -> pd.DataFrame:
    """The timings that are not those of one host or pair of hosts."""
    return select(series, host="", peer="", modifier="")


def core_rates(series: pd.DataFrame, role: str) -> pd.DataFrame:
    """Each series of `compute_rate` or `memory_bandwidth` as the rate of one core, in Gflop/s or GB/s.

    `busy` is how many of a node's cores worked at once. It is NA for several, where the layout is unknown.
    """
    found = with_role(of_whole_jobs(series), role)
    found = in_unit(found[found["value"] > 0], ROLES[role].unit)
    ranks = found["ranks"].fillna(found["assumed_ranks"]).mask(found["is_alone"], 1)
    ppn, threads, per = found["ppn"].mask((ranks == 1).fillna(False), 1), found["threads"], found["rate_per"]
    cores = threads * ranks.where(per == "job", ppn.where(per == "node", 1))
    cores = cores.mask(per == "core", 1)
    return scaled(found.assign(busy=ppn * threads)[cores.notna()], 1 / cores.dropna().to_numpy(float))


def sustained(series: pd.DataFrame, role: str) -> pd.DataFrame:
    """Each system's best `core_rates`: on an otherwise idle node, and on the fullest nodes that were measured.

    The column `is_loaded` tells the two apart. A plain variant comes before a better rate.
    """
    rates = core_rates(series, role)
    busy = rates["busy"].fillna(0)
    rates = rates.assign(is_loaded=(busy != 1).astype(bool), fullness=busy, is_plain=rates["variant"] == "")
    best_first = rates.sort_values(
        ["is_loaded", "fullness", "is_plain", "value", "precedence"], ascending=[True, False, False, False, True]
    )
    return best_first.drop_duplicates(["system", "is_loaded"]).drop(columns=["fullness", "is_plain"])


def network_rates(series: pd.DataFrame) -> pd.DataFrame:
    """Each core's bandwidth in any pattern of messages, in GB/s. Only what is known to involve several nodes counts."""
    between = of_whole_jobs(series[(series["nodes"] > 1).fillna(False)])
    found = in_unit(with_role(between, "message_bandwidth", "contended_bandwidth", "pattern_bandwidth"), "GB/s")
    return scaled(found, 1 / found["threads"].to_numpy(float))
