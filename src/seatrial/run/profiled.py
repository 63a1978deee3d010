"""What a profiled launch leaves on record: its profile, and none of the program's timings."""

import re

from seatrial.parsers.formats.profile import FORMAT
from seatrial.parsers.measurement import Measurement, Output, OutputError, RankCountError
from seatrial.parsers.profile_figures import Work, with_work
from seatrial.parsers.reading import sole_reading
from seatrial.plan.experiment import Experiment
from seatrial.plan.point import PlannedPoint
from seatrial.run.transcript import Launched

_GIVES_UP = re.compile("seatrial-profile: no profile: (.{1,300})")
_NEEDS = "it must load the toolchain's MPI as a shared library, and call MPI_Finalize"


def profile_of(experiment: Experiment, planned: PlannedPoint, launched: Launched, output: Output) -> list[Measurement]:
    """`output` is the program's own. Raises OutputError unless there is one whole profile, of all ranks."""
    point = planned.point
    if not (readings := FORMAT.read(launched.stdout)):
        said = _GIVES_UP.search(launched.stderr)
        raise OutputError(f"the program left no profile: {said[1] if said else _NEEDS}")
    reading = sole_reading(readings)
    if reading.ranks != point.ranks:
        raise RankCountError(f"the profile holds {reading.ranks}, not {point.ranks}")
    steps = experiment.step_count(point, output)
    own = Work(
        "application",
        steps,
        experiment.stepping_seconds(output, steps),
        output.median_of("flops_per_byte", "flop/B"),
        output.median_of("flop_rate", "Gflop/s"),
    )
    return with_work(reading.measurements, own, Work("user", flops_per_byte=planned.flops_per_byte))
