"""How the time of a collective operation grows with the layout."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.analyse.estimates import Ratio, ratio
from seatrial.analyse.series import Result
from seatrial.util.grouping import grouped


@dataclass(frozen=True)
class Growth:
    first: Result
    last: Result
    factor: Ratio

    @property
    def in_ranks(self) -> float:
        """The factor if time were proportional to the ranks."""
        return self.last.key.ranks / self.first.key.ranks

    @property
    def in_rounds(self) -> float:
        """The factor if time were proportional to the rounds of a binary tree."""
        first, last = (max(math.ceil(math.log2(end.key.ranks)), 1) for end in (self.first, self.last))
        return last / first


def growths(results: Sequence[Result], along: str) -> list[Growth]:
    """From end to end of each curve in which only `nodes` or only `ppn` changes. The most ranks come first."""
    found = []
    for curve in grouped(results, lambda result: result.key.without(along, "ranks")).values():
        # A single node has no network, so it starts a curve only if nothing else can.
        across = [result for result in curve if result.key.nodes > 1]
        first, *others = sorted(across if len(across) > 1 else curve, key=lambda result: result.key.ranks)
        if others and (factor := ratio(others[-1].estimate, first.estimate)):
            found.append(Growth(first, others[-1], factor))
    return sorted(found, key=lambda growth: -growth.last.key.ranks)
