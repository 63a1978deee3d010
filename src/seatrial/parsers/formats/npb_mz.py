"""The multi-zone NAS Parallel Benchmarks."""

from functools import partial

from seatrial.parsers.formats._nas import LINES, read_runs, shows
from seatrial.parsers.reading import Format

FORMAT = Format(
    "npb-mz", "NAS multi-zone benchmarks", partial(shows, "npb-mz"), partial(read_runs, "npb-mz"), lines=LINES
)
