"""The nodes and what connects them."""

import itertools
import math
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from typing import Self

from pydantic import Field, field_validator, model_validator

from seatrial.system.hostlists import HostList, expand_hosts, fold_hosts, require_few
from seatrial.system.schema import Count, Model, Positive
from seatrial.util.limits import MOST_NODES

__all__ = ["MOST_AXES", "Dimension", "Grid", "HostList", "Network", "Switch", "expand_hosts", "fold_hosts"]

MOST_AXES = 16
"""The dimensions of a grid or the levels of a tree, as far as the kernels read them."""


class Switch(Model):
    """A switch of Slurm's tree topology, or a block of its block topology."""

    nodes: HostList = Field("", description="The nodes on a leaf, as a host list.")
    switches: HostList = Field("", description="The switches below this one, as a host list.")


class Dimension(Model):
    size: Count = Field(description="How many positions it has.")
    wrapped: bool = Field(description="Whether a link joins its last position to its first, as in a torus.")


class Grid(Model):
    """A torus, a mesh, or a mix of both."""

    dimensions: tuple[Dimension, ...] = Field(
        min_length=1, max_length=MOST_AXES, description="In the order of the coordinates."
    )
    nodes: HostList = Field(
        "", description="One node for each position, as a host list. In sorted order, the last coordinate runs fastest."
    )
    coordinates: dict[HostList, tuple[int, ...]] = Field(
        {}, description="In place of `nodes`: the position, from 0, of each host or list of hosts that share a router."
    )

    @field_validator("coordinates", mode="before")
    @classmethod
    def _hosts_are_few(cls, coordinates: object) -> object:
        require_few(map(str, coordinates) if isinstance(coordinates, dict) else ())
        return coordinates

    @model_validator(mode="after")
    def _nodes_fit(self) -> Self:
        sizes = [dimension.size for dimension in self.dimensions]
        shape, room = "×".join(map(str, sizes)), math.prod(sizes)
        if room > MOST_NODES:
            raise ValueError(f"a grid of {shape} has more than {MOST_NODES:,} positions")
        if bool(self.nodes) == any(self.coordinates):
            raise ValueError("give either nodes or coordinates")
        if self.nodes and (count := len(expand_hosts(self.nodes))) != room:
            raise ValueError(f"a grid of {shape} has {room} positions, but nodes names {count}; use coordinates")
        for hosts, position in self.coordinates.items():
            if len(position) != len(sizes) or not all(0 <= at < size for at, size in zip(position, sizes, strict=True)):
                raise ValueError(f"{hosts} at {list(position)} is not within a grid of {shape}, counted from 0")
        listed = Counter(host for hosts in self.coordinates for host in expand_hosts(hosts))
        if twice := [host for host, count in listed.items() if count > 1]:
            raise ValueError(f"{twice[0]} has more than one position")
        return self

    @property
    def positions(self) -> dict[str, tuple[int, ...]]:
        """By host."""
        if not self.nodes:
            return {host: position for hosts, position in self.coordinates.items() for host in expand_hosts(hosts)}
        in_order = itertools.product(*(range(dimension.size) for dimension in self.dimensions))
        return dict(zip(expand_hosts(self.nodes), in_order, strict=True))


class Network(Model):
    description: str = Field("", description="A few words for the report.")
    nodes: Count = Field(1, le=MOST_NODES, description="How many nodes a job may ask for.")
    latency_us: Positive | None = Field(None, description="The data-sheet MPI latency between two nodes.")
    link_gbs: Positive | None = Field(None, description="One link's rate in one direction, in GB/s.")
    injection_gbs: Positive | None = Field(None, description="What one node can send, in GB/s. Default: link_gbs.")
    per_core_gbs: Positive | None = Field(
        None, description="Bandwidth per core as a vendor or study counts it, in GB/s. Default: injection_gbs ÷ cores."
    )
    switches: dict[str, Switch] = Field({}, description="The topology, by switch name.")
    grid: Grid | None = Field(None, description="A torus or mesh. Hops then come from it, and not from the switches.")

    @field_validator("switches", mode="before")
    @classmethod
    def _hosts_are_few(cls, switches: object) -> object:
        typed = (each for each in switches.values() if isinstance(each, dict)) if isinstance(switches, dict) else ()
        require_few(hosts for each in typed for hosts in each.values() if isinstance(hosts, str))
        return switches

    @model_validator(mode="after")
    def _switches_form_levels(self) -> Self:
        for name, switch in self.switches.items():
            if missing := sorted(set(expand_hosts(switch.switches)) - self.switches.keys()):
                raise ValueError(f"switch {name} lies above {missing[0]}, which is not defined")
        if max(self.levels.values(), default=0) + 2 > MOST_AXES:
            raise ValueError(f"the switches have more than {MOST_AXES - 1} levels")
        return self

    @property
    def levels(self) -> dict[str, int]:
        """As in Slurm, a leaf is on level 0, and any other switch one above the highest below it."""
        below = {name: expand_hosts(switch.switches) for name, switch in self.switches.items()}
        levels: dict[str, int] = {}
        try:
            for name in TopologicalSorter(below).static_order():
                levels[name] = 1 + max((levels[child] for child in below[name]), default=-1)
        except CycleError as error:
            raise ValueError(f"switches lie above each other in a circle: {' > '.join(error.args[1])}") from None
        return levels

    @property
    def leaves(self) -> dict[str, list[str]]:
        """The hosts on each switch that has any."""
        return {name: expand_hosts(switch.nodes) for name, switch in self.switches.items() if switch.nodes}
