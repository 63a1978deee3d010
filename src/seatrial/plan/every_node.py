"""An experiment that gives a figure for each node, or for pairs of nodes, of a whole machine."""

from collections.abc import Iterator
from dataclasses import replace

from seatrial.parsers.kernel import parse_kernel
from seatrial.parsers.measurement import Measurement, Output, OutputError
from seatrial.plan.experiment import Experiment
from seatrial.plan.point import Point
from seatrial.system.network import expand_hosts
from seatrial.system.schema import Positive
from seatrial.util.grouping import grouped

TOLERANCE = "tolerance_pct"


class EveryNode(Experiment):
    """Subclass this, and give the description a `survey`. A point's `group` then names the nodes of its job."""

    tolerance_pct: Positive = 5
    """A node that takes less than this much longer than the others is no suspect."""

    def hosts(self, point: Point) -> str:
        return point.group

    def figures(self, output: Output, point: Point) -> list[Measurement]:
        """Those of single hosts or pairs."""
        return [found for found in output.measurements if found.host]

    def parse(self, text: str, point: Point) -> Output:
        """The job's own figure for each metric is its worst host's."""
        output = parse_kernel(text)
        hosts = set(expand_hosts(point.group))

        def as_planned(host: str) -> str:
            return short if host not in hosts and (short := host.partition(".")[0]) in hosts else host

        named = [
            found.model_copy(update={"host": as_planned(found.host), "peer": as_planned(found.peer)})
            for found in output.measurements
        ]
        figures = self.figures(replace(output, measurements=named), point)
        for metric in self.description.metrics:
            given = {host for found in figures if found.metric == metric.name for host in (found.host, found.peer)}
            if len(given - {""}) != point.nodes:
                raise OutputError(f"{len(given - {''})} of {point.nodes} nodes have a figure for {metric.name}")
        return replace(output, measurements=[*self._worst(figures), *figures])

    def _worst(self, figures: list[Measurement]) -> Iterator[Measurement]:
        # Between a pair, x is the distance, and not an axis of the job.
        for own in grouped(figures, lambda found: (found.metric, found.bytes, found.peer == "" and found.x)).values():
            pick = min if self.description.metric(own[0].metric).better == "higher" else max
            worst = pick(own, key=lambda found: found.value)
            yield worst.model_copy(update={"host": "", "peer": "", "notes": {}} | ({"x": None} if worst.peer else {}))
