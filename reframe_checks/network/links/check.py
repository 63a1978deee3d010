"""Links: ping-pong over pairs of all nodes, arranged so that a slow node, switch and uplink look different."""

import reframe as rfm
from pydantic import Field

from seatrial.check import (
    CannotRun,
    Count,
    Description,
    EveryNode,
    EveryNodeCheck,
    Measurement,
    Metric,
    Output,
    Point,
    Positive,
    Reference,
    Series,
    Survey,
    Sweep,
    kernel,
    points_of,
)
from seatrial.plan.groups import by_leaf
from seatrial.plan.rounds import MOST_INNER_ROUNDS, rounds_of
from seatrial.plan.topology import topology_of
from seatrial.system.network import expand_hosts

from ..distances import slowest_seconds

LATENCY_BYTES = 8
LEAST_SHARE_OF_LINK = 0.5
# Smaller messages do not fill a link.
LEAST_JUDGED_BYTES = 2**20


class Links(EveryNode):
    description = Description(
        benchmark="links",
        title="Links of every node (ping-pong)",
        subject="network",
        method=(
            "Each node plays ping-pong with two others on its switch, all pairs at once. Then pairs cross between "
            "switches, one from each switch at a time and with changing partners. The payload is verified."
        ),
        metrics=(
            Metric(name="bandwidth", unit="GB/s", better="higher", title="Bandwidth"),
            Metric.time("latency", "Latency", "us"),
        ),
        survey=Survey(aspect="links", pairs=True),
    )
    software = kernel("links")

    bytes: Count = 4 * 2**20
    """The message size for bandwidth."""
    seconds: Positive = 0.2
    """The time spent on each round and size."""
    crossings: int = Field(6, ge=1, le=1000)
    """The rounds between switches."""
    tolerance_pct: Positive = 15

    def fixed_axes(self, case: str) -> Sweep:
        return Sweep(ppn=(1,), threads=(1,))

    def admit(self, point: Point) -> None:
        if point.nodes < 2:
            raise CannotRun("a link needs a partner; name one or two sound nodes as well")
        if not point.group:
            raise CannotRun("choosing the pairs needs Slurm")

    def input_files(self, point: Point) -> dict[str, str]:
        leaves = by_leaf(self.system.network, expand_hosts(point.group))
        # Nothing tells which way a pair with a node of no known switch would take.
        unplaced = leaves.pop("") if len(leaves.get("", ())) > 1 else []
        rounds = [*rounds_of(list(leaves.values()), self.crossings), *rounds_of([unplaced], 0)]
        lines = (f"{number} {host} {peer}\n" for number, pairs in enumerate(rounds) for host, peer in pairs)
        return {"rounds.txt": "".join(lines)}

    def arguments(self, point: Point) -> list[str]:
        sizes = [f"--latency-bytes={LATENCY_BYTES}", f"--bandwidth-bytes={self.bytes}"]
        return ["--pairs=file", *sizes, f"--seconds={self.seconds}"]

    def launch_seconds(self, point: Point) -> float:
        # A warm-up and three samples, each of two round trips.
        one_round = 4 * self.seconds + slowest_seconds(self.system, 16 * self.bytes)
        return (2 * MOST_INNER_ROUNDS + self.crossings) * one_round

    def figures(self, output: Output, point: Point) -> list[Measurement]:
        """With the switches on the way as `x`, where they are known."""
        topology = topology_of(self.system.network.model_copy(update={"grid": None}))
        places = topology.coordinates if topology else {}

        def switches(host: str, peer: str) -> float | None:
            if host not in places or peer not in places:
                return None
            return 1 + 2 * sum(ours != theirs for ours, theirs in zip(places[host], places[peer], strict=True))

        return [found.model_copy(update={"x": switches(found.host, found.peer)}) for found in output.measurements]

    def expected(self, point: Point) -> list[Series]:
        return [Series(metric="bandwidth", bytes=self.bytes), Series(metric="latency", bytes=LATENCY_BYTES)]

    def references(self, point: Point) -> list[Reference]:
        network = self.system.network
        rate = min(filter(None, [network.link_gbs, network.injection_gbs]), default=None)
        if rate is None or self.bytes < LEAST_JUDGED_BYTES:
            return []
        series, limit = self.expected(point)[0], LEAST_SHARE_OF_LINK * rate
        return [Reference(series=series, nominal=rate, limit=limit, basis="the link rate")]


@rfm.simple_test
class LinksCheck(EveryNodeCheck):
    point = points_of(Links)
