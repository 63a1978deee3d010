"""What one message costs on a machine, while its rank receives one too and the node's other ranks do the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from seatrial.advice.curve import LARGE_BYTES, Curve, covering
from seatrial.advice.machine import Caveats, Machine, MissingMeasurement
from seatrial.advice.measurements import Origin
from seatrial.advice.prediction import Layout, Span
from seatrial.analyse.summary import keys_without

Pattern = Literal["light", "usual", "heavy"]
"""A profile does not tell how far its messages go, nor how many meet on a link. These are the ends and the middle."""
PATTERNS: tuple[Pattern, ...] = ("light", "usual", "heavy")
Reach = Literal["near", "far"]

_WITHIN: dict[Reach, tuple[str, ...]] = {
    "near": ("shared-cache", "same-socket", "same-node"),
    "far": ("other-socket", "far-socket", "same-socket"),
}
_BETWEEN: dict[Reach, tuple[str, ...]] = {
    "near": ("other-node", "neighbour", "node-groups"),
    "far": ("other-switch", "random"),
}
_ONE_WAY = ("message_latency", "message_bandwidth")
_SWAP = ("swap_time",)
_MANY_SWAPS = ("total_swap_bandwidth",)
_ALL_AT_RANDOM = ("contended_latency", "contended_bandwidth")


@dataclass
class Links:
    machine: Machine
    layout: Layout
    caveats: Caveats
    _found: dict[tuple[object, ...], list[Curve]] = field(default_factory=dict)

    def within(self, size: float, pattern: Pattern) -> Span:
        return self._price(size, pattern, self.layout.ppn, is_between=False)

    def between(self, size: float, pattern: Pattern, senders: float | None = None) -> Span:
        """`senders` of each node send at once; by default, all its ranks."""
        return self._price(size, pattern, senders or self.layout.ppn, is_between=True)

    def _price(self, size: float, pattern: Pattern, senders: float, *, is_between: bool) -> Span:
        def at(reach: Reach) -> Span:
            alone = self._swap(size, pattern, reach, is_between)
            crowded = self._crowded(size, pattern, reach, senders) if is_between else self._crowded_node(size, reach)
            return max(alone, crowded, key=lambda span: span.value) if crowded else alone

        near, far = at("near"), at("far")
        if pattern != "usual":
            return (min if pattern == "light" else max)(near, far, key=lambda span: span.value)
        if self._fits_one_switch if is_between else self._fits_one_socket:
            return near
        both = near * far
        return Span(math.sqrt(both.value), math.sqrt(both.low), math.sqrt(both.high))

    @cached_property
    def _fits_one_switch(self) -> bool:
        leaves = self.machine.description.network.leaves if self.machine.description else {}
        return self.layout.nodes <= max(map(len, leaves.values()), default=2)

    @property
    def _fits_one_socket(self) -> bool:
        node = self.machine.description and self.machine.description.node
        return bool(node and self.layout.ppn * self.layout.threads * node.sockets <= node.cores)

    def _curves(self, roles: tuple[str, ...], reach: Reach, is_between: bool) -> list[Curve]:
        """Those at this reach, then those at any other on the same side of the node's edge."""
        if (roles, reach, is_between) not in self._found:
            found = self.machine.curves(roles, self.layout, lambda origin: _crosses_nodes(origin) is is_between)
            cases = (_BETWEEN if is_between else _WITHIN)[reach]
            found.sort(key=lambda curve: [case not in curve.origin.case for case in cases])
            found.sort(key=lambda curve: ("simulated" in curve.flags, "oversubscribed" in curve.flags))
            self._found[roles, reach, is_between] = found
        return self._found[roles, reach, is_between]

    def _read(self, curve: Curve, size: float) -> Span:
        self.caveats.flags |= curve.flags
        return curve.at(size)

    def _one_way(self, size: float, reach: Reach, is_between: bool) -> Curve:
        found, where = self._curves(_ONE_WAY, reach, is_between), "between nodes" if is_between else "within a node"
        if not (curve := covering(found, size)):
            raise MissingMeasurement(
                f"message times {where}" + " at the profile's sizes" * bool(found), "message_latency"
            )
        if curve.is_far_below(size):
            self.caveats.warn(f"the messages {where} are larger than the largest measured, {curve.largest:,} B")
        return curve

    def _swap(self, size: float, pattern: Pattern, reach: Reach, is_between: bool) -> Span:
        one_way = self._one_way(size, reach, is_between)
        time = self._read(one_way, size)
        if not (swap := covering(self._curves(_SWAP, reach, is_between), size)):
            self.caveats.add_optional_lack("messages in both directions at once", "swap_time")
            return time * (2 if pattern == "heavy" else 1)
        both_ways = self._read(swap, size)
        return (min if pattern == "light" else max)(time, both_ways, key=lambda span: span.value)

    def _crowded(self, size: float, pattern: Pattern, reach: Reach, senders: float) -> Span | None:
        """The time in which the node's link, or the network behind it, carries a message for each sender."""
        if reach == "far" and self.layout.nodes > 2:
            found = self._curves(_ALL_AT_RANDOM, reach, True)
            if curve := covering((curve for curve in found if curve.origin.ppn and curve.origin.ranks), size):
                self._warn_of_scale([each.origin for each in found])
                return self._read(curve, size) * (senders / _messages_per_node(curve.origin))
            self.caveats.add_optional_lack("message times while all nodes send", "contended_latency")
        if senders <= 1:
            return None
        if curve := self._many_pairs(reach, True):
            pairs = curve.origin.x or 1
            nodes = min(pairs, max(curve.origin.nodes / 2, 1))
            if pairs / nodes < senders and pattern == "light":
                # More senders than were measured may get more out of the link.
                senders = pairs / nodes
            return self._read(curve, curve.largest) * (2 * nodes * senders * size / curve.largest)
        self.caveats.add_optional_lack("the rate of a node whose ranks all send", "total_swap_bandwidth")
        curve = self._one_way(size, reach, True)
        per_byte = curve.at(curve.largest) * (1 / curve.largest) if curve.largest >= LARGE_BYTES else None
        network = self.machine.description and self.machine.description.network
        if pattern == "light":
            stated = network and (network.injection_gbs or network.link_gbs)
            per_byte = Span.exactly(1e-9 / stated) if stated else None
        return per_byte and per_byte * (senders * size)

    def _crowded_node(self, size: float, reach: Reach) -> Span | None:
        if self.layout.ppn <= 2:
            return None
        if not (curve := self._many_pairs(reach, False)):
            self.caveats.add_optional_lack("the rate of many pairs within a node", "total_swap_bandwidth")
            return None
        # A socket's pairs were measured, and each socket has its own memory.
        senders = min(self.layout.ppn, curve.origin.ppn or self.layout.ppn)
        return self._read(curve, curve.largest) * (senders * size / curve.largest)

    def _many_pairs(self, reach: Reach, is_between: bool) -> Curve | None:
        """The time in which all pairs together move one message, for the count of pairs most like the layout's."""
        found = self._curves(_MANY_SWAPS, reach, is_between)
        alike = [curve for curve in found if curve.origin.x and _but_for_pairs(curve) == _but_for_pairs(found[0])]

        def excess(curve: Curve) -> float:
            ranks = self.layout.ppn * (min(self.layout.nodes, curve.origin.nodes or 2) if is_between else 1)
            return abs(math.log(2 * (curve.origin.x or 1) / ranks))

        return min(alike, key=excess, default=None)

    def _warn_of_scale(self, origins: Sequence[Origin]) -> None:
        opening = "this is beyond its measured scale: contention was measured"
        if self.layout.nodes > (nodes := max(each.nodes for each in origins)):
            self.caveats.warn(f"{opening} on {nodes:,} nodes")
        if self.layout.ppn > (ppn := max(each.ppn for each in origins)):
            self.caveats.warn(f"{opening} with {ppn:,} rank{'s' * (ppn > 1)} per node")

    def hidden_share(self, size: float) -> float | None:
        """How much of a transfer the MPI was seen to hide behind work at most, at the nearest size."""
        found = [each.origin for each in self.machine.own(self.machine.measurements.overlap)]
        nearest = min(found, key=lambda each: abs(math.log((1 + (each.bytes or 0)) / (1 + size))), default=None)
        return min(nearest.estimate.high / 100, 1) if nearest else None


def _but_for_pairs(curve: Curve) -> list[object]:
    return [getattr(curve.origin, name) for name in keys_without("metric", "unit", "bytes", "x")]


def _crosses_nodes(origin: Origin) -> bool | None:
    """None if the rows do not say."""
    if nodes := origin.nodes or origin.assumed_nodes:
        return bool(nodes > 1)
    if origin.case.endswith(("other-node", "other-switch")):
        return True
    return False if origin.case.endswith((*_WITHIN["near"], *_WITHIN["far"])) else None


def _messages_per_node(origin: Origin) -> float:
    """How many leave a node in the measured time. Some of the random partners share the sender's node."""
    leaving = origin.ppn * (origin.ranks - origin.ppn) / max(origin.ranks - 1, 1)
    return float(max(leaving, origin.turns))
