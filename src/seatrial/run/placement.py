"""Holding the recorded placement against the layout and the resources that were asked for."""

from collections import Counter
from collections.abc import Sequence

from seatrial.parsers.measurement import OutputError, RankCountError
from seatrial.plan.hosts import meets_wish
from seatrial.plan.point import Point
from seatrial.system.network import fold_hosts
from seatrial.system.placement import Place
from seatrial.system.resources import RESOURCES
from seatrial.system.system_file import System


def check_placement(system: System, point: Point, placement: Sequence[Place], stderr: str) -> None:
    places = sorted(placement, key=lambda place: place.rank)
    if [place.rank for place in places] != list(range(point.ranks)):
        distinct = len({place.rank for place in places})
        raise RankCountError(f"{point.ranks} asked for, {len(places)} reported with {distinct} distinct numbers")
    _check_layout(point, places)
    for resource in RESOURCES:
        if fault := next(resource.faults(system, point, places, stderr), ""):
            raise OutputError(fault)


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
