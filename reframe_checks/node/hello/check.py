"""The smallest MPI job, with which `seatrial doctor` tries a toolchain."""

import reframe as rfm

from seatrial.check import Check, Description, Experiment, Metric, Point, kernel, points_of


class Hello(Experiment):
    description = Description(
        benchmark="hello",
        title="Launch test",
        subject="node",
        method="The ranks start, report where they run and verify one Allreduce.",
        metrics=(
            Metric(name="ranks_reached", unit="count", better="neither", title="Ranks reached", role="ranks_reached"),
        ),
    )
    software = kernel("hello")

    def arguments(self, point: Point) -> list[str]:
        return []

    def launch_seconds(self, point: Point) -> float:
        return 10


@rfm.simple_test
class HelloCheck(Check):
    point = points_of(Hello)
