"""From slow pairs to their cause: a node's own link, a switch, a switch's uplinks, or one path."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from seatrial.judge.peers.outcome import Reading, Suspect
from seatrial.system.network import fold_hosts
from seatrial.util.grouping import grouped

# Fewer slow pairs than this could be one node's doing.
_LEAST_PAIRS_OF_SWITCH = 3


@dataclass(frozen=True)
class Blame:
    suspects: list[Suspect]
    unknown: list[str]
    """The hosts that met only suspects, and so have no verdict."""


def blame(readings: Sequence[Reading], leaves: Mapping[str, str]) -> Blame:
    """`readings` are those of pairs that were measured in one way."""
    return _Inquiry(readings, leaves).conclude()


def slowest(readings: Sequence[Reading]) -> Reading:
    return min(readings, key=lambda reading: (reading.verdict != "slow", reading.speed))


class _Inquiry:
    """A node with one sound pair is cleared. Each step takes the slow pairs that it explains."""

    def __init__(self, readings: Sequence[Reading], leaves: Mapping[str, str]) -> None:
        judged = [reading for reading in readings if reading.verdict != "inconclusive"]
        pairs = [slowest(own) for own in grouped(judged, lambda reading: frozenset(reading.hosts)).values()]
        self.leaves = leaves
        self.slow = [pair for pair in pairs if pair.verdict == "slow"]
        self.sound = [pair for pair in pairs if pair.verdict == "ok"]
        self.cleared = {host for pair in self.sound for host in pair.hosts}

    def conclude(self) -> Blame:
        doubted = dict.fromkeys(host for pair in self.slow for host in pair.hosts if host not in self.cleared)
        suspects = [*self._switches(), *self._nodes(), *self._uplinks(), *self._paths()]
        named = {host for suspect in suspects if suspect.is_of_nodes for host in suspect.hosts}
        return Blame(suspects, [host for host in doubted if host not in named])

    def _leaves(self, pair: Reading) -> tuple[str, ...]:
        return tuple(sorted({self.leaves[host] for host in pair.hosts if host in self.leaves}))

    def _slow_by(self, ends: Callable[[Reading], Sequence[str]]) -> dict[str, list[Reading]]:
        found = defaultdict(list)
        for pair in self.slow:
            for end in ends(pair):
                found[end].append(pair)
        return found

    def _take(self, pairs: Sequence[Reading]) -> tuple[str, tuple[str, ...]]:
        """The evidence, and the hosts."""
        taken, worst = set(map(id, pairs)), slowest(pairs)
        self.slow = [pair for pair in self.slow if id(pair) not in taken]
        count = f"{len(pairs)} slow pairs, such as " if len(pairs) > 1 else ""
        hosts = tuple(dict.fromkeys(host for pair in pairs for host in pair.hosts))
        return f"{count}{worst.host} with {worst.peer}: {worst}", hosts

    def _switches(self) -> Iterator[Suspect]:
        working = {self.leaves.get(host) for host in self.cleared}
        for leaf, pairs in self._slow_by(self._leaves).items():
            if leaf not in working and len(pairs) >= _LEAST_PAIRS_OF_SWITCH and not all(p.crosses for p in pairs):
                fault = "slow for every pair, within it and beyond"
                yield Suspect("switch", f"switch {leaf}", fault, *self._take(pairs), pairs[0].point, (leaf,))

    def _nodes(self) -> Iterator[Suspect]:
        for host, pairs in self._slow_by(lambda pair: pair.hosts).items():
            telling = [pair for pair in pairs if not self.cleared.isdisjoint(pair.hosts)]
            if host not in self.cleared and telling:
                # With no neighbour to meet, a node cannot be told from the way to its switch.
                fault = "slow link of its own" + ", or of its switch" * all(pair.crosses for pair in pairs)
                yield Suspect("node", host, fault, self._take(pairs)[0], (host,), pairs[0].point)

    def _uplinks(self) -> Iterator[Suspect]:
        crossing = self._slow_by(lambda pair: self._leaves(pair) if pair.crosses else ())
        reachable = {leaf for pair in self.sound if pair.crosses for leaf in self._leaves(pair)}
        for leaf, pairs in crossing.items():
            others = {other for pair in pairs for other in self._leaves(pair)} - {leaf}
            if leaf not in reachable and not reachable.isdisjoint(others):
                fault = "slow to every other switch, and sound within"
                yield Suspect("link", f"uplinks of {leaf}", fault, *self._take(pairs), pairs[0].point, (leaf,))

    def _paths(self) -> Iterator[Suspect]:
        for ends, pairs in grouped([pair for pair in self.slow if pair.crosses], self._leaves).items():
            sound = sum(self._leaves(pair) == ends for pair in self.sound)
            fault = f"slow for {len(pairs)} of {len(pairs) + sound} pairs" if sound else "slow for every pair"
            if self.cleared.issuperset(host for pair in pairs for host in pair.hosts):
                name = f"link between {' and '.join(ends)}"
                yield Suspect("link", name, f"{fault} that crossed it", *self._take(pairs), pairs[0].point, ends)
        for pair in self.slow:
            found, name = (*self._take([pair]), pair.point), fold_hosts(list(pair.hosts))
            if self.cleared.issuperset(pair.hosts):
                yield Suspect("link", f"path between {name}", "slow, though each is sound with another", *found)
            else:
                yield Suspect("pair", name, "slow link of one or both; a third node would tell which", *found)
