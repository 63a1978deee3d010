"""What one step asks of a machine: as profiled, or on another layout."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from seatrial.advice.links import Pattern
from seatrial.advice.prediction import Layout
from seatrial.analyse.profile import Collective, Profile
from seatrial.system.axes import Scaling
from seatrial.util.errors import UsageError

_OPERATION = re.compile(
    r"i?(barrier|bcast|allgather|gather|scatter|alltoall|allreduce|reduce_scatter|reduce|(?:ex)?scan)"
)
# How a message's size follows a rank's share of the problem: as its volume, as its surface, or not at all.
_SHRINKING: dict[Pattern, float] = {"light": 1, "usual": 2 / 3, "heavy": 0}
_DIMENSIONS = 3


@dataclass(frozen=True)
class Scale:
    """Where to predict. What is left out stays as profiled; `ppn` alone keeps the number of ranks."""

    nodes: int | None = None
    ppn: int | Literal["full"] | None = None
    scaling: Scaling | None = None


@dataclass(frozen=True)
class Traffic:
    size: float
    count: float
    is_between: bool


@dataclass(frozen=True)
class Call:
    operation: str
    size: float
    ranks: int
    nodes: int
    count: float


def profiled_layout(profile: Profile) -> Layout:
    key = profile.key
    nodes = key.nodes or (math.ceil(key.ranks / key.ppn) if key.ppn else int(key.ranks == 1))
    if not (nodes and key.ranks):
        raise UsageError(
            f"the profile of {profile.name} does not say how many ranks ran on how many nodes; "
            "store it with `seatrial import --nodes N --ranks N`"
        )
    return Layout(nodes, key.ppn or math.ceil(key.ranks / nodes), key.ranks, key.threads)


@dataclass(frozen=True)
class Demand:
    profile: Profile
    layout: Layout
    is_strong: bool = True

    @property
    def _growth(self) -> float:
        return self.layout.ranks / int(self.profile.key.ranks)

    @property
    def work_share(self) -> float:
        """A rank's work, against the profiled one's."""
        return 1 / self._growth if self.is_strong else 1

    def _per_step(self, pattern: Pattern) -> float:
        """Some of the traffic may belong to the set-up."""
        profile = self.profile
        stepping = 1 - (profile.setup_seconds or 0) / profile.seconds if profile.steps and pattern == "light" else 1
        return stepping / (profile.steps or 1)

    def traffic(self, pattern: Pattern) -> Iterator[Traffic]:
        before, now = profiled_layout(self.profile), self.layout
        # A grid of few ranks is not cut along every axis, so a larger one has more neighbours.
        more_faces = max(_axes(now.ranks) / _axes(before.ranks), 1) if pattern == "heavy" and before.ranks > 1 else 1
        for messages in self.profile.messages if now.ranks > 1 else ():
            if messages.route == "self" and (now.ranks <= before.ranks or pattern == "light"):
                continue
            size = messages.mean_bytes * self.work_share ** _SHRINKING[pattern]
            count = messages.count * self._per_step(pattern) * (1 if self._sends_to_itself else more_faces)
            leaving = self._leaving(messages.route, pattern)
            for share, is_between in ((1 - leaving, False), (leaving * self._busiest_node(pattern), True)):
                if share > 0:
                    yield Traffic(size, count * share, is_between)

    @property
    def _sends_to_itself(self) -> bool:
        return any(messages.route == "self" for messages in self.profile.messages)

    def _leaving(self, route: str, pattern: Pattern) -> float:
        """The share of a route's messages that go to another node on this layout."""
        before, now = _share_leaving(profiled_layout(self.profile), pattern), _share_leaving(self.layout, pattern)
        if route == "off_node":
            return min(now / before, 1) if before else now
        if route == "on_node" and before < 1:
            return max((now - before) / (1 - before), 0)
        return now

    def _busiest_node(self, pattern: Pattern) -> float:
        """The node that sends most sets the pace."""
        sent = self.profile.spreads.get("node_off_node_bytes")
        return sent.most / sent.mean if sent and sent.mean and pattern != "light" else 1

    @property
    def burst(self) -> float:
        """How many messages a rank sends on average before it waits."""
        bursts = sum(each.count for each in self.profile.bursts)
        return max(sum(each.messages for each in self.profile.bursts) / bursts, 1) if bursts else 1

    def calls(self, pattern: Pattern) -> Iterator[Call]:
        for collective in self.profile.collectives:
            found = _OPERATION.match(collective.function)
            ranks, nodes = self._communicator(collective, pattern)
            if found and ranks > 1:
                operation = found[1].removeprefix("ex")
                members = ranks / (collective.ranks or self.profile.key.ranks)
                size = collective.mean_bytes * self._block_share(operation, members)
                if collective.ranks is None and collective.function.endswith(("alltoallv", "alltoallw")):
                    # mpiP counts all of the blocks.
                    size /= self.profile.key.ranks
                yield Call(operation, size, ranks, nodes, collective.calls * self._per_step(pattern))

    def _block_share(self, operation: str, members: float) -> float:
        """An alltoall deals a rank's data out to all. A gather moves it whole, and a reduction keeps its length."""
        if operation == "alltoall":
            return self.work_share / members
        return self.work_share if operation in ("allgather", "gather", "scatter", "reduce_scatter") else 1

    def _communicator(self, collective: Collective, pattern: Pattern) -> tuple[int, int]:
        before, now = profiled_layout(self.profile), self.layout
        if collective.ranks in (None, before.ranks):
            return now.ranks, now.nodes
        assert collective.ranks is not None
        if before == now:
            return collective.ranks, collective.nodes or 1
        # It grows as the rows of a square grid do. Whether its ranks are adjacent shows only on several nodes.
        ranks = min(round(collective.ranks * math.sqrt(self._growth)), now.ranks) if collective.ranks > 1 else 1
        is_strided = (collective.nodes or 1) > math.ceil(collective.ranks / before.ppn)
        is_spread = is_strided or (before.nodes == 1 and pattern == "heavy")
        return ranks, max(min(ranks if is_spread else math.ceil(ranks / now.ppn), now.nodes), 1)


def _axes(parts: int) -> float:
    return min(math.log2(parts), _DIMENSIONS)


def _share_leaving(layout: Layout, pattern: Pattern) -> float:
    """Of the messages between neighbours in a chain, in a three-dimensional grid, or between any two ranks."""
    if layout.nodes == 1 or layout.ppn == 1:
        return float(layout.nodes > 1)
    anywhere = (layout.ranks - layout.ppn) / (layout.ranks - 1)
    chain = min(1 / layout.ppn, anywhere)
    grid = math.pow(layout.ppn, -1 / _DIMENSIONS) * _axes(layout.nodes) / _DIMENSIONS
    return {"light": chain, "usual": min(max(grid, chain), anywhere), "heavy": anywhere}[pattern]
