"""Cache hit and TLB miss rates, from the profiles of an application's points."""

from collections.abc import Sequence

from seatrial.analyse.profile import Profile
from seatrial.report import wording
from seatrial.report.document import Cell, Column

_TITLES = {"l1_hit_rate": "L1 hits", "cache_hit_rate": "Last-level hits", "tlb_miss_rate": "TLB misses"}
COLUMNS = [Column(title, "number") for title in _TITLES.values()]
NOTE = (
    "Hit and miss rates come from hardware counters, in a profiled run of their own. They are shares of all loads, or "
    "of those that reach the last-level cache."
)


def rates(profile: Profile | None) -> dict[str, float]:
    """In percent."""
    found = {name: getattr(profile.arithmetic, name) for name in _TITLES} if profile else {}
    return {name: rate for name, rate in found.items() if rate is not None}


def _rate(percent: float) -> str:
    """A small change in these matters."""
    return f"{wording.number(percent)}%" if percent < 99.95 else wording.percent(percent / 100)


def cells(profile: Profile | None) -> list[Cell]:
    own = rates(profile)
    return [Cell(_rate(own[name]) if name in own else "") for name in _TITLES]


def note(profiles: Sequence[Profile]) -> str:
    """For a table of these profiles' points."""
    if any(map(rates, profiles)):
        return NOTE
    reason = next(filter(None, (profile.arithmetic.no_counters for profile in profiles)), "")
    return f"There are no cache hit or TLB miss rates: {reason}." if reason else ""


def change(sparse: Profile | None, dense: Profile | None) -> str:
    """Empty unless both have a rate."""
    before, after = rates(sparse), rates(dense)
    clauses = [
        f"{wording.in_sentence(title)} go from {_rate(before[name])} to {_rate(after[name])}"
        for name, title in _TITLES.items()
        if name in before and name in after
    ]
    if not (sparse and dense and clauses):
        return ""
    return (
        f"From {sparse.key.ppn:,} to {dense.key.ppn:,} ranks per node, {wording.listed(clauses)}. Each rate is that of "
        "one profile, so its noise is unknown."
    )
