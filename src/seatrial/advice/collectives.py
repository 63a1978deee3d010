"""What one collective call costs: on its measured curve, or else as a pattern of messages."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from seatrial.advice.curve import Curve, covering
from seatrial.advice.demand import Call
from seatrial.advice.links import Links, Pattern
from seatrial.advice.machine import Caveats, MissingMeasurement
from seatrial.advice.measurements import Origin
from seatrial.advice.prediction import Layout, Span
from seatrial.analyse.roles import benchmark_for

# MPI libraries' algorithms differ by about this much from the textbook's.
MODEL_FACTOR = 2
Cost = Callable[[float], Span]


@dataclass
class Collectives:
    links: Links
    _found: dict[tuple[str, int, int], list[Curve]] = field(default_factory=dict)

    def price(self, call: Call, pattern: Pattern) -> Span:
        caveats = self.links.caveats
        if curve := covering(self._curves(call), call.size):
            caveats.flags |= curve.flags
            if curve.is_far_below(call.size):
                caveats.warn(
                    f"the blocks of {call.operation} are larger than the largest measured, {curve.largest:,} B"
                )
            return curve.at(call.size) * self._change_of_layout(call, curve)
        where = "between nodes" if call.nodes > 1 else "within a node"
        modelled = _modelled(call, self.links, pattern).widened(MODEL_FACTOR)
        if benchmark_for("collective_time", call.operation):
            what = f"{call.operation} {where}, which is modelled from ping-pong instead"
            caveats.add_optional_lack(what, "collective_time", call.operation)
        else:
            caveats.warn(f"{call.operation} is modelled from ping-pong")
        return modelled

    def _curves(self, call: Call) -> list[Curve]:
        def fits(origin: Origin) -> bool:
            is_alike = origin.ranks > 1 and origin.nodes > 0 and (origin.nodes > 1) == (call.nodes > 1)
            return bool(is_alike and origin.operation == call.operation)

        if (shape := (call.operation, call.nodes, call.ranks)) not in self._found:
            near = Layout(call.nodes, math.ceil(call.ranks / call.nodes), call.ranks)
            self._found[shape] = self.links.machine.curves(["collective_time"], near, fits)
        return self._found[shape]

    def _change_of_layout(self, call: Call, curve: Curve) -> Span:
        """From the measured ranks to the call's, by the model. Half of that change is taken as uncertain."""
        origin, machine = curve.origin, self.links.machine
        measured = Call(call.operation, call.size, origin.ranks, origin.nodes, call.count)
        layout = Layout(origin.nodes, math.ceil(origin.ranks / origin.nodes), origin.ranks)
        if measured == call and layout.ppn == self.links.layout.ppn:
            return Span.exactly(1)
        if call.ranks > max(each.origin.ranks for each in self._curves(call) if each.covers(call.size)):
            self.links.caveats.warn(
                f"this is beyond its measured scale: {call.operation} is taken from {origin.ranks:,} ranks"
            )
        try:
            wanted = _modelled(call, Links(machine, self.links.layout, Caveats()), "usual")
            known = _modelled(measured, Links(machine, layout, Caveats()), "usual")
        except MissingMeasurement:
            wanted, known = (_algorithm(each, _by_volume, _by_volume, _by_volume) for each in (call, measured))
        change = wanted.value / known.value
        return Span.exactly(change).widened(math.sqrt(max(change, 1 / change)))


def _by_volume(size: float) -> Span:
    """For a machine without ping-pong, where only ratios count: a kilobyte takes about as long as a message's start."""
    return Span.exactly(1 + size / 1024)


def _modelled(call: Call, links: Links, pattern: Pattern) -> Span:
    # Communicators that share a node work at the same time.
    groups = max(links.layout.ppn * call.nodes / call.ranks, 1)
    return _algorithm(
        call,
        lambda size: links.within(size, pattern),
        lambda size: links.between(size, pattern, groups),
        lambda size: links.between(size, pattern),
    )


def _algorithm(call: Call, within: Cost, by_leader: Cost, by_all: Cost) -> Span:
    """The cheaper of the usual algorithms for small and for large blocks, first within the nodes and then across."""
    size, local = call.size, call.ranks / call.nodes
    stages = [(cost, math.log2(count)) for cost, count in ((within, local), (by_leader, call.nodes)) if count > 1]

    def rounds(each: float) -> Span:
        return Span.total(cost(each) * math.ceil(depth) for cost, depth in stages)

    def streamed(volume: float) -> Span:
        return Span.total(cost(volume * (1 - 2**-depth)) + cost(0) * (math.ceil(depth) - 1) for cost, depth in stages)

    match call.operation:
        case "alltoall":
            counts = (within, local - 1), (by_all, call.ranks - local)
            direct = Span.total(cost(size) * count for cost, count in counts if count > 0)
            stages = [(by_all if cost is by_leader else cost, depth) for cost, depth in stages]
            choices = [direct, rounds(size * call.ranks / 2)]
        case "allgather" | "gather" | "scatter" | "reduce_scatter":
            choices = [streamed(size * call.ranks)]
        case _:
            choices = [rounds(size), streamed(size) * 2]
    return min(choices, key=lambda span: span.value)
