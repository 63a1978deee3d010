"""Which way a row of `regress` leans, whatever its verdict."""

import math
from collections.abc import Mapping
from typing import Any

SIZEABLE_PCT = 10


def slowdown(row: Mapping[str, Any], column: str = "change_pct") -> float:
    """As a logarithm; above zero if worse."""
    factor = max(1 + (row[column] or 0) / 100, 1e-9)
    return math.log(factor) * (-1 if row["better"] == "higher" else 1)


def is_surely_slower(row: Mapping[str, Any], by_pct: float = 0) -> bool:
    """By its own interval, which does not allow for the many other series."""
    return min(slowdown(row, "change_low_pct"), slowdown(row, "change_high_pct")) > math.log1p(by_pct / 100)


def is_sizeably_slower(row: Mapping[str, Any]) -> bool:
    return slowdown(row) >= math.log1p(SIZEABLE_PCT / 100)


def is_suspect(row: Mapping[str, Any]) -> bool:
    """It is worth a second measurement."""
    return row["verdict"] == "regressed" or (row["verdict"] == "inconclusive" and is_sizeably_slower(row))


def has_held(row: Mapping[str, Any]) -> bool:
    """Noise leaves many series inconclusive. Those that lie about where they did count too."""
    is_compared = row["verdict"] == "inconclusive" and row["is_judged"] and row["change_pct"] is not None
    return row["verdict"] in ("ok", "improved") or (is_compared and not is_sizeably_slower(row))
