"""The messages and collectives of one step, priced on one machine."""

import re
from collections import defaultdict
from dataclasses import dataclass

from seatrial.advice.collectives import Collectives
from seatrial.advice.demand import Call, Demand, Traffic
from seatrial.advice.links import PATTERNS, Links, Pattern
from seatrial.advice.machine import Caveats, Machine, MissingMeasurement
from seatrial.advice.prediction import Span

# Of the latency of each later message in a burst, the share that hides behind the earlier ones.
_PIPELINED: dict[Pattern, float] = {"light": 1, "usual": 0.5, "heavy": 0}
_NON_BLOCKING = re.compile(r"i[bsr]?send|isendrecv|start|ineighbor|r?put|r?get")
UNMEASURED_OVERLAP = 0.5


@dataclass(frozen=True)
class CommunicationCost:
    messages: dict[Pattern, Span]
    collectives: dict[Pattern, Span]
    dearest_messages: str = "point-to-point messages"
    dearest_collective: str = "collectives"
    may_hide: float = 0
    """The share of the messages' time that could hide behind work."""


def price_communication(demand: Demand, machine: Machine, caveats: Caveats) -> CommunicationCost | None:
    """None if something is lacking, which is then in the caveats."""
    links = Links(machine, demand.layout, caveats)
    collectives = Collectives(links)
    messages: dict[Pattern, list[Span]] = {pattern: [] for pattern in PATTERNS}
    calls: dict[Pattern, list[Span]] = {pattern: [] for pattern in PATTERNS}
    causes, operations, is_whole = defaultdict[str, float](float), defaultdict[str, float](float), True
    for pattern in PATTERNS:
        items: list[Traffic | Call] = [*demand.traffic(pattern), *demand.calls(pattern)]
        for item in items:
            try:
                if isinstance(item, Traffic):
                    cost, cause = _messages(item, links, pattern, demand.burst)
                    messages[pattern].append(cost)
                    causes[cause] += cost.value * (pattern == "usual")
                else:
                    calls[pattern].append(cost := collectives.price(item, pattern) * item.count)
                    operations[item.operation] += cost.value * (pattern == "usual")
            except MissingMeasurement as error:
                caveats.add_needed_lack(error)
                is_whole = False
    if not is_whole:
        return None
    return CommunicationCost(
        {pattern: Span.total(costs) for pattern, costs in messages.items()},
        {pattern: Span.total(costs) for pattern, costs in calls.items()},
        max(causes, key=causes.__getitem__, default=CommunicationCost.dearest_messages),
        f"collectives, chiefly {max(operations, key=operations.__getitem__)}" if operations else "collectives",
        _may_hide(demand, links),
    )


def _messages(traffic: Traffic, links: Links, pattern: Pattern, burst: float) -> tuple[Span, str]:
    """Their cost, and its cause in words."""
    price, where = (links.between, "between nodes") if traffic.is_between else (links.within, "within a node")
    each = price(traffic.size, pattern)
    try:
        # Of a lone sender: no burst hides the time that a shared link takes.
        empty = links.between(0, pattern, senders=1) if traffic.is_between else links.within(0, pattern)
        latency = min(empty.value / each.value, 1)
    except MissingMeasurement:
        latency = 0
    saved = latency * (1 - 1 / burst) * _PIPELINED[pattern]
    return each * (
        traffic.count * (1 - saved)
    ), f"the {'latency' if latency > 0.5 else 'bandwidth'} of messages {where}"


def _may_hide(demand: Demand, links: Links) -> float:
    """Only a call that returns at once leaves room for work. Whether the code uses that, no profile shows."""
    functions, traffic = demand.profile.functions, list(demand.traffic("usual"))
    if not (traffic and any(_NON_BLOCKING.match(function.name) for function in functions)):
        return 0
    share = links.hidden_share(max(traffic, key=lambda each: each.size * each.count).size)
    if share is None:
        links.caveats.add_optional_lack("how much of a transfer hides behind work", "overlap_share")
    return UNMEASURED_OVERLAP if share is None else share
