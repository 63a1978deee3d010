"""The topology as the kernels read it. A job's hosts are known only once it runs, so they get all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from seatrial.system.network import Network, expand_hosts
from seatrial.system.placement import CannotRun
from seatrial.util.memo import once_per_model

TOPOLOGY_FILE = "topology.txt"


@dataclass(frozen=True)
class Topology:
    kind: Literal["tree", "grid"]
    axes: Sequence[tuple[int, bool]]
    """The extent of each level or dimension, and whether it wraps."""
    coordinates: dict[str, tuple[int, ...]]
    """By host. In a tree, two hosts agree on each level at which a switch joins them."""

    @cached_property
    def text(self) -> str:
        lines = [
            f"{self.kind} {len(self.axes)} {len(self.coordinates)}",
            *(f"{extent} {wrapped:d}" for extent, wrapped in self.axes),
            *(" ".join([host, *map(str, place)]) for host, place in self.coordinates.items()),
        ]
        return "\n".join(lines) + "\n"

    @property
    def most_distances(self) -> int:
        """Across the levels of a tree, or along any one dimension of a grid."""
        if self.kind == "tree":
            return len(self.axes)
        return max(extent // 2 if wrapped else extent - 1 for extent, wrapped in self.axes)

    def require_nodes(self, count: int) -> None:
        """For `admit`: a kernel refuses a host that it cannot place."""
        if count > len(self.coordinates):
            raise CannotRun(f"needs {count} nodes, and the topology in the system file places {len(self.coordinates)}")


@once_per_model
def topology_of(network: Network) -> Topology | None:
    if grid := network.grid:
        return Topology("grid", [(each.size, each.wrapped) for each in grid.dimensions], grid.positions)
    if not (leaves := network.leaves):
        return None
    levels = _groups_by_level(network)
    if len({levels[-1][leaf] for leaf in leaves}) > 1:
        # Slurm's blocks, and some trees, leave out the switch that joins them.
        levels.append(dict.fromkeys(leaves, 0))
    coordinates: dict[str, tuple[int, ...]] = {}
    for leaf, hosts in leaves.items():
        for host in hosts:
            coordinates.setdefault(host, tuple(groups[leaf] for groups in levels))
    return Topology("tree", [(len(network.switches), False)] * len(levels), coordinates)


def _groups_by_level(network: Network) -> list[dict[str, int]]:
    """For each level, a number that switches share if they are joined without going any higher.

    A fat tree has many switches above each leaf, so no single parent can name the group.
    """
    level_of = network.levels
    joined = {name: name for name in network.switches}
    numbers = {name: number for number, name in enumerate(joined)}

    def representative(name: str) -> str:
        while joined[name] != name:
            joined[name] = joined[joined[name]]
            name = joined[name]
        return name

    levels = []
    for level in range(max(level_of.values()) + 1):
        for name in (name for name, own in level_of.items() if own == level):
            for child in expand_hosts(network.switches[name].switches):
                joined[representative(child)] = representative(name)
        levels.append({name: numbers[representative(name)] for name in joined})
    return levels
