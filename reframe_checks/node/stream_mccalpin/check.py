"""McCalpin's STREAM: a node's memory bandwidth, by the program that centres quote."""

import reframe as rfm

from seatrial.check import (
    CannotRun,
    Check,
    Description,
    Metric,
    OutputError,
    ParsedExperiment,
    Plot,
    Point,
    Reading,
    Reference,
    Role,
    Software,
    Sweep,
    points_of,
)
from seatrial.parsers.formats.stream import FORMAT, NAME

from ...memory_sizing import bandwidth_reference, bytes_beyond_caches

ELEMENT_BYTES = 8
ARRAYS = 3
# As spack.yaml builds it.
STACK_ELEMENTS = 80_000_000
# A site's build may repeat the loops more often than the stack's 20 times.
MOST_ITERATIONS = 100


class StreamMccalpin(ParsedExperiment):
    description = Description(
        benchmark=NAME,
        title="Memory bandwidth (McCalpin's STREAM)",
        subject="node",
        method=(
            "One process runs STREAM's four loops with OpenMP threads, on arrays that are each at least four times "
            "the last-level caches in use. Each launch gives its best iteration, and validates the arrays."
        ),
        metrics=(
            # Only the output of its MPI version speaks of ranks.
            Metric.rate(
                "triad", "Triad", rate_per="job", role=Role(name="memory_bandwidth", precedence=1, assumed_ranks=1)
            ),
            *(Metric.rate(name, name.title()) for name in ("copy", "scale", "add")),
        ),
        plots=(Plot(metric="triad", along="threads"),),
        no_reference_hint="set node.memory_bandwidth_gbs in the system file",
    )
    software = Software(
        package="stream",
        program="stream_c.exe",
        # Not `stream`, which is one of ImageMagick's programs.
        aliases=("stream_c", "stream_omp"),
        obtain=f"build Spack's `stream +openmp stream_array_size={STACK_ELEMENTS}`",
    )
    format = FORMAT

    def fixed_axes(self, case: str) -> Sweep:
        return Sweep(nodes=(1,), ppn=(1,))

    def size(self, point: Point) -> int:
        """The elements of each array, which are fixed when the program is compiled."""
        return point.size or STACK_ELEMENTS

    def admit(self, point: Point) -> None:
        if (least_bytes := bytes_beyond_caches(self, point)) is None:
            raise CannotRun("the arrays must exceed the caches; set node.caches in the system file")
        if self.size(point) < (least := least_bytes // ELEMENT_BYTES):
            raise CannotRun(
                f"arrays of {self.size(point)} elements would measure the caches. Under the toolchain's "
                f"packages.stream, name a build such as `stream +openmp stream_array_size={least} "
                f"cflags=-mcmodel=medium`, and give the suite size: {least}"
            )
        self.require_memory(ARRAYS * ELEMENT_BYTES * self.size(point))

    def arguments(self, point: Point) -> list[str]:
        return []

    def launch_seconds(self, point: Point) -> float:
        # Ten array passes an iteration, at 2 GB/s.
        return MOST_ITERATIONS * 10 * ELEMENT_BYTES * self.size(point) / 2e9

    def verify(self, point: Point, reading: Reading) -> None:
        if reading.size != self.size(point):
            raise OutputError(
                f"the program was compiled for arrays of {reading.size} elements, not {self.size(point)}; "
                "give that as the size in the suite, or name another build"
            )
        if int(reading.notes.get("element_bytes", ELEMENT_BYTES)) != ELEMENT_BYTES:
            raise OutputError("the program was not compiled for double precision")
        if reading.threads is None and point.threads > 1:
            raise OutputError(f"the program was compiled without OpenMP, so it had one thread and not {point.threads}")

    def references(self, point: Point) -> list[Reference]:
        return bandwidth_reference(self, "triad", scale=1, cores=point.threads)


@rfm.simple_test
class StreamMccalpinCheck(Check):
    point = points_of(StreamMccalpin)
