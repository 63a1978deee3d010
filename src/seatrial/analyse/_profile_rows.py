"""The rows of the analysis `profiles`."""

from collections.abc import Iterator, Sequence

import pandas as pd

from seatrial.analyse._rows import Row, key_row
from seatrial.analyse.profile import Profile, point_of_profile
from seatrial.analyse.profile import profiles as find_profiles
from seatrial.analyse.series import LAYOUT, Key, Result, flag_words, summarise

RATES = ("l1_hit_pct", "cache_hit_pct", "tlb_miss_pct")
PROFILES = (
    *("system", "name", "benchmark", "case", "size", "scaling", "variant", "toolchain", "binding", *LAYOUT),
    *("seconds", "setup_seconds", "steps", "seconds_per_step", "mpi_pct"),
    *("messages_per_rank", "bytes_per_rank", "off_node_pct", "collectives_per_rank"),
    *("flops_per_byte", "flops_per_byte_source", "flop_rate", *RATES),
    *("no_counters", "origin", "lacks", "flags", "run"),
)


def profiles(results: Sequence[Result]) -> Iterator[Row]:
    for profile in find_profiles(results):
        work = profile.arithmetic
        own = ("name", "seconds", "setup_seconds", "steps", "seconds_per_step", "origin", "run")
        yield {
            **key_row(profile.key),
            **{name: getattr(profile, name) for name in own},
            **_traffic(profile),
            "mpi_pct": profile.mpi_share,
            "flops_per_byte": work.flops_per_byte,
            "flops_per_byte_source": work.source,
            "flop_rate": work.flop_rate,
            **_rates(profile),
            "no_counters": work.no_counters,
            "lacks": "; ".join(profile.lacks),
            "flags": " ".join(sorted(profile.flags)),
        }


def rates_by_point(table: pd.DataFrame) -> dict[Key, Row]:
    """The cache and TLB rates, to stand beside the same points' timings."""
    flags = [text for text in table["flags"].unique() if "profiled" in flag_words(text)]
    found = find_profiles(summarise(table[table["flags"].isin(flags)]))
    return {point_of_profile(profile.key): _rates(profile) for profile in found}


def _rates(profile: Profile) -> Row:
    work = profile.arithmetic
    return dict(zip(RATES, (work.l1_hit_rate, work.cache_hit_rate, work.tlb_miss_rate), strict=True))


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
