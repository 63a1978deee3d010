"""The profiles as a table."""

import pandas as pd

from seatrial.analyse.output import typed
from seatrial.analyse.profile import Profile, profiles
from seatrial.analyse.summary import has_flag, joined_flags, summarise
from seatrial.system.axes import POINT_KEY

Row = dict[str, object]
RATES = ("l1_hit_pct", "cache_hit_pct", "tlb_miss_pct")
COLUMNS = (
    *("system", "name", *POINT_KEY[1:]),
    *("seconds", "setup_seconds", "steps", "seconds_per_step", "mpi_pct"),
    *("messages_per_rank", "bytes_per_rank", "off_node_pct", "collectives_per_rank"),
    *("flops_per_byte", "flops_per_byte_source", "flop_rate", *RATES),
    *("no_counters", "origin", "lacks", "flags", "run"),
)


def profile_table(series: pd.DataFrame) -> pd.DataFrame:
    """A row for each profile."""
    return typed(pd.DataFrame(map(_row, profiles(series)), dtype=object), COLUMNS)


def cache_rates(table: pd.DataFrame) -> pd.DataFrame:
    """The cache and TLB rates of each profiled point of a results table, to stand beside its timings."""
    found = profile_table(summarise(table[has_flag(table, "profiled")]))
    return found[[*POINT_KEY, *RATES]]


def _row(profile: Profile) -> Row:
    work = profile.arithmetic
    own = ("name", "seconds", "setup_seconds", "steps", "seconds_per_step", "origin", "run")
    return {
        **profile.key.cells(),
        **{name: getattr(profile, name) for name in own},
        **_traffic(profile),
        "mpi_pct": profile.mpi_share,
        "flops_per_byte": work.flops_per_byte,
        "flops_per_byte_source": work.source,
        "flop_rate": work.flop_rate,
        **dict(zip(RATES, (work.l1_hit_rate, work.cache_hit_rate, work.tlb_miss_rate), strict=True)),
        "no_counters": work.no_counters,
        "lacks": "; ".join(profile.lacks),
        "flags": joined_flags(*profile.flags),
    }


def _traffic(profile: Profile) -> Row:
    """A short report of mpiP's counts nothing, which is not a count of zero."""
    if not profile.has_counts:
        return {}
    messages: Row = {
        "messages_per_rank": sum(each.count for each in profile.messages),
        "bytes_per_rank": sum(each.bytes for each in profile.messages),
        "off_node_pct": profile.off_node_share,
    }
    collectives: Row = {"collectives_per_rank": sum(each.calls for each in profile.collectives)}
    return {**messages, **collectives} if profile.has_all_messages else collectives
