"""Percentages as text."""

_MOST_DECIMALS = 4


def percent_text(percent: float, *, signed: bool = False) -> str:
    """Whole numbers from 10% on. What falls short of 100% is not rounded up to it: that would read as all."""
    decimals = 1 if 0 < abs(percent) < 9.95 else 0
    if abs(percent) < 100:
        decimals = next((more for more in range(decimals, _MOST_DECIMALS + 1) if round(abs(percent), more) < 100), 0)
    return f"{percent:{'+' if signed else ''},.{decimals}f}%"


def signed(percent: float) -> str:
    return percent_text(percent, signed=True)
