"""Which machine suits an application: its profile, priced on each machine's measurements. See docs/advice.md.

`advise(profile, machines_of(summary, systems))` is a pure function, and `rank_machines` does the same from a table.
"""

from seatrial.advice.demand import Scale
from seatrial.advice.machine import Machine, machines_of
from seatrial.advice.prediction import PART_TITLES, Advice, Lack, Layout, Measured, Prediction, Span
from seatrial.advice.ranking import advise
from seatrial.advice.table import rank_machines

__all__ = [
    "PART_TITLES",
    "Advice",
    "Lack",
    "Layout",
    "Machine",
    "Measured",
    "Prediction",
    "Scale",
    "Span",
    "advise",
    "machines_of",
    "rank_machines",
]
