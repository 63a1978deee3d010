"""Holding the recorded placement against the layout and binding that were asked for."""

from collections import Counter
from collections.abc import Sequence

from seatrial.parsers.measurement import OutputError, Place, RankCountError
from seatrial.plan.binding import cpu_sets
from seatrial.plan.hosts import meets_wish
from seatrial.plan.point import Point
from seatrial.system.network import fold_hosts
from seatrial.system.system_file import System
from seatrial.util.cpusets import format_cpus


def check_placement(system: System, point: Point, placement: Sequence[Place]) -> None:
    places = sorted(placement, key=lambda place: place.rank)
    if [place.rank for place in places] != list(range(point.ranks)):
        distinct = len({place.rank for place in places})
        raise RankCountError(f"{point.ranks} asked for, {len(places)} reported with {distinct} distinct numbers")
    _check_layout(point, places)
    if sets := cpu_sets(system.node, point.binding, point.ppn, point.threads):
        for place in places:
            if place.cpus != (wanted := sets[place.rank % point.ppn]):
                raise _misbound(place, format_cpus(wanted))
    else:
        _check_unbound(system, point, places)


def check_hosts(system: System, wish: str, placement: Sequence[Place]) -> None:
    hosts = {place.host for place in placement}
    if wish and not meets_wish(system.network, wish, hosts):
        raise OutputError(f"wrong nodes: asked for {wish}, got {fold_hosts(list(hosts))}")


def _check_layout(point: Point, places: list[Place]) -> None:
    per_host = Counter(place.host for place in places)
    if len(per_host) != point.nodes or set(per_host.values()) != {point.ppn}:
        found = ", ".join(f"{count} on {host}" for host, count in per_host.most_common(6))
        raise OutputError(f"wrong layout: asked for {point.ppn} ranks on each of {point.nodes} nodes, got {found}")
    for place in places:
        if place.host != places[place.rank - place.rank % point.ppn].host:
            raise OutputError(f"wrong layout: ranks are not in blocks by node; rank {place.rank} ran on {place.host}")


def _check_unbound(system: System, point: Point, places: list[Place]) -> None:
    for place in places:
        neighbour = places[place.rank - place.rank % point.ppn]
        if system.can_bind and not place.cpus >= system.node.cpus:
            raise _misbound(place, f"all of {format_cpus(system.node.cpus)}")
        if place.cpus != neighbour.cpus:
            raise _misbound(place, f"unbound like its neighbour on {format_cpus(neighbour.cpus)}")
        if not system.shared_cores and len(place.cpus) < point.ppn * point.threads:
            raise _misbound(place, f"at least {point.ppn * point.threads}")


def _misbound(place: Place, wanted: str) -> OutputError:
    return OutputError(
        f"wrong binding: rank {place.rank} on {place.host} had CPUs {format_cpus(place.cpus)}, not {wanted}"
    )
