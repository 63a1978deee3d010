"""CAM: the atmosphere of CESM, in a case that the site has built."""

import re
from pathlib import Path

import reframe as rfm

from seatrial.check import (
    CannotRun,
    Check,
    Description,
    Metric,
    Output,
    ParsedExperiment,
    Plot,
    Point,
    Reading,
    Series,
    Software,
    Staging,
    points_of,
)
from seatrial.parsers.formats.cam_coupler import FORMAT

from ..fortran_codes import THROUGHPUT_METRIC, Value, phase, require_problem, site_text, with_values

DAYS, SECONDS_PER_DAY = 5, 86_400
COMPONENTS = {
    "atm": "Atmosphere",
    "lnd": "Land",
    "ice": "Sea ice",
    "ocn": "Ocean",
    "rof": "Rivers",
    "cpl": "Coupler",
    "cpl_comm": "Coupler's communication",
}
# What `preview_namelists` writes. The rest of a run folder is output, which a link would let the job overwrite.
INPUTS = ("*_in", "*.nml", "*.rc", "*.streams.txt*")
COLUMNS = 96 * 144


class Cam(ParsedExperiment):
    description = Description(
        benchmark="cam",
        title="Atmosphere (CAM)",
        subject="applications",
        method=(
            "CESM runs the site's case of the Community Atmosphere Model, with the finite-volume core on 96×144 "
            "points. The coupler must report a successful end after the days asked for, on that grid."
        ),
        metrics=(
            THROUGHPUT_METRIC,
            Metric.time("time", "Time of all days"),
            *(phase(name, title) for name, title in COMPONENTS.items()),
        ),
        plots=(Plot(metric="throughput", along="cores"),),
    )
    software = Software(
        package="cam",
        program="cesm.exe",
        is_set=True,
        obtain="build a CESM case on the grid f19 for each layout, and name each program cesm-RANKSxTHREADS.exe",
    )
    format = FORMAT
    cases = ("96x144",)
    scalings = ("strong",)
    default_scaling = "strong"

    def size(self, point: Point) -> int:
        """The number of simulated days."""
        return point.size or DAYS

    def layout(self, point: Point) -> str:
        return f"{point.ranks}x{point.threads}"

    def folder(self, point: Point) -> Path:
        layout = self.layout(point)
        obtain = f"set up a CESM case for {layout} (ranks × threads), and copy its run folder into one named {layout}"
        return self.data("cam", f"{layout}/drv_in", f"{layout}/cpl_modelio.nml", obtain=obtain) / layout

    def admit(self, point: Point) -> None:
        if point.cores > COLUMNS:
            raise CannotRun(f"{point.cores} cores exceed the grid's {COLUMNS} columns")
        file = self.folder(point) / "drv_in"
        text = site_text(file)
        for name, asked in (("atm_ntasks", point.ranks), ("atm_nthreads", point.threads)):
            if not re.search(rf"(?im)^\s*{name}\s*=\s*{asked}\b", text):
                raise CannotRun(f"{file} does not set {name} to {asked}")

    def program(self, point: Point) -> str:
        return f"cesm-{self.layout(point)}.exe"

    def arguments(self, point: Point) -> list[str]:
        return []

    def input_files(self, point: Point) -> dict[str, str]:
        files = sorted(file for pattern in INPUTS for file in self.folder(point).glob(pattern))
        return {file.name: with_values(site_text(file), self.changes(file.name, point), str(file)) for file in files}

    def changes(self, name: str, point: Point) -> dict[str, Value]:
        """The run's length, no restart files, and logs in the job's folder."""
        if name == "drv_in":
            run: dict[str, Value] = {"stop_option": "ndays", "stop_n": self.size(point), "restart_option": "never"}
            return run | {"timing_dir": "./timing", "tchkpt_dir": "./timing/checkpoints"}
        component, is_log, _ = name.partition("_modelio.nml")
        return {"diro": ".", "logfile": f"{component}.log"} if is_log else {}

    def staging(self, point: Point) -> Staging:
        return Staging(
            preparation=("mkdir -p timing/checkpoints",),
            variables={"OMP_STACKSIZE": "256M"},
            outputs=("cpl.log", "timing/model_timing_stats"),
            large_stack=True,
        )

    def step_count(self, point: Point, output: Output) -> int | None:
        found = re.search(r"(?im)^\s*atm_cpl_dt\s*=\s*([1-9]\d*)", site_text(self.folder(point) / "drv_in"))
        return self.size(point) * SECONDS_PER_DAY // int(found[1]) if found else None

    def launch_seconds(self, point: Point) -> float:
        return 300 + self.size(point) * (20 + 10_000 / point.cores)

    def expected(self, point: Point) -> list[Series]:
        return [Series(metric=name) for name in ("throughput", "time", "phase_atm")]

    def verify(self, point: Point, reading: Reading) -> None:
        require_problem(reading, case=point.case, ranks=point.ranks, size=self.size(point))


@rfm.simple_test
class CamCheck(Check):
    point = points_of(Cam)
