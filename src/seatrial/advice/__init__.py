"""Which machine suits an application: its profile, priced on each machine's measurements. See docs/advice.md.

advice = advise(profile, machines_of(results, systems))
"""

from seatrial.advice.outcome import PART_TITLES, Advice, Lack, Layout, Prediction, Span

__all__ = ["PART_TITLES", "Advice", "Lack", "Layout", "Prediction", "Span"]
