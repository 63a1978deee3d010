"""The NAS Parallel Benchmarks: MPI, OpenMP and serial builds."""

from functools import partial

from seatrial.parsers.formats._nas import LINES, read_runs, shows
from seatrial.parsers.reading import Format

FORMAT = Format("npb", "NAS Parallel Benchmarks", partial(shows, "npb"), partial(read_runs, "npb"), lines=LINES)
