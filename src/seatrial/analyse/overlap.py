"""How much of a transfer is hidden behind work."""

from collections.abc import Mapping
from typing import Literal

from seatrial.analyse.estimates import LEAST_REPEATS, Estimate

# All in percentage points.
MOSTLY, HARDLY = 75, 25
_MOST_SPREAD = 30
_LEAST_CHANGE = 15
FLAT = 1.1

Hiding = Literal["mostly", "partly", "hardly", "slower", "unclear"]


def hiding(shares: Estimate) -> Hiding:
    """The shares must not be clamped to 0 and 100, which would make wild ones agree."""
    if shares.repeats < LEAST_REPEATS or shares.high - shares.low > _MOST_SPREAD or shares.low > 100 + _MOST_SPREAD:
        return "unclear"
    if shares.high < -_MOST_SPREAD:
        return "slower"
    if shares.low >= MOSTLY:
        return "mostly"
    return "hardly" if shares.high <= HARDLY else "partly"


def clear_change(shares: Estimate, baseline: Estimate) -> float | None:
    """The points gained over the baseline, if a gap parts the two. A ratio would be undefined at zero."""
    if "unclear" in (hiding(shares), hiding(baseline)):
        return None
    gap = max(_clamped(shares.low) - _clamped(baseline.high), _clamped(baseline.low) - _clamped(shares.high))
    return _clamped(shares.median) - _clamped(baseline.median) if gap >= _LEAST_CHANGE else None


def _clamped(share: float) -> float:
    return min(max(share, 0), 100)


def flat_until(total_by_work: Mapping[float, float]) -> float | None:
    """The most work up to which the total stays within FLAT of the total without work. None without that one."""
    if 0 not in total_by_work:
        return None
    flat: float = 0
    for work, total in sorted(total_by_work.items()):
        if total > FLAT * total_by_work[0]:
            break
        flat = work
    return flat
