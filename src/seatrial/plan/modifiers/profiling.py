"""Profiling: a point runs under the profile library, and leaves its profile on record in place of its timings."""

import re
from collections.abc import Mapping
from dataclasses import replace

from seatrial.parsers.counters import EVENTS_VARIABLE, events_to_count
from seatrial.parsers.formats.profile import FORMAT
from seatrial.parsers.measurement import Output, OutputError, RankCountError
from seatrial.parsers.profile_figures import Work, with_work
from seatrial.parsers.profile_names import PROFILED
from seatrial.parsers.profile_report import PREFIX, without_reports
from seatrial.parsers.reading import sole_reading
from seatrial.plan.experiment import Experiment
from seatrial.plan.modifiers.modifier import AxisModifier
from seatrial.plan.point import PlannedPoint, Point
from seatrial.system.suite import Entry
from seatrial.system.system_file import System

LIBRARY = "seatrial-profile.so"
FILE_VARIABLE = "SEATRIAL_PROFILE_FILE"
# Hidden from the patterns of a program's outputs. On standard output, another rank could write into its lines.
_FILE = ".seatrial-profile"
_GIVES_UP = re.compile("seatrial-profile: no profile: (.{1,300})")
_NEEDS = "it must load the toolchain's MPI as a shared library, and call MPI_Finalize"


class Profiling(AxisModifier):
    axis = PROFILED
    title = "profile library"
    library = LIBRARY
    default_repeats = 1
    outputs = (_FILE,)
    rank_lines = (f'export {FILE_VARIABLE}="$PWD/{_FILE}"',)

    def planned(self, planned: PlannedPoint, entry: Entry) -> PlannedPoint:
        return planned.model_copy(update={"flops_per_byte": entry.flops_per_byte})

    def merged(self, planned: PlannedPoint, again: PlannedPoint) -> PlannedPoint:
        return planned.model_copy(update={"flops_per_byte": planned.flops_per_byte or again.flops_per_byte})

    def conflict(self, planned: PlannedPoint, points: Mapping[str, PlannedPoint]) -> str:
        timed = points.get(planned.point.model_copy(update={PROFILED: False}).id)
        if timed and timed.is_runnable and timed.settings != planned.settings:
            return f"`{planned.point}` must have the same settings profiled and timed, or the two do not compare"
        return ""

    def variables(self, system: System, point: Point) -> Mapping[str, str]:
        is_stated = EVENTS_VARIABLE in system.toolchains[point.toolchain].variables
        return {} if is_stated else {EVENTS_VARIABLE: events_to_count()}

    def program_output(self, stdout: str) -> str:
        return without_reports(stdout)

    def results(
        self, experiment: Experiment, planned: PlannedPoint, output: Output, stdout: str, stderr: str
    ) -> Output:
        """Raises OutputError unless there is one whole profile, of all ranks."""
        point = planned.point
        if not (readings := FORMAT.read(stdout)):
            said = _GIVES_UP.search(stderr)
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
        stated = Work("user", flops_per_byte=planned.flops_per_byte)
        return replace(output, measurements=with_work(reading.measurements, own, stated))

    def check_absent(self, stdout: str) -> None:
        if PREFIX in stdout:
            raise OutputError("the profile library was preloaded, so this is no timing; use `profile: true` instead")
