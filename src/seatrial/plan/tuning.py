"""Applying a system's tuning file to the points of a `tuned` variant."""

from pathlib import Path

from seatrial.plan.point import CannotRun, Point
from seatrial.project import Project
from seatrial.system.loading import load
from seatrial.system.suite import Variant
from seatrial.system.system_file import System
from seatrial.system.tuning import TunedLayout, Tuning

LIBRARY = "seatrial-tuned.so"
RULES_VARIABLE = "SEATRIAL_TUNING"
# The library then fails a launch in which it took over no call, so that none counts as tuned.
STRICT_VARIABLE = "SEATRIAL_TUNING_STRICT"


def tuning_file(project: Project, system_name: str) -> Path:
    return project.root / "config" / "tuning" / f"{system_name}.yaml"


def load_tuning(project: Project, system: System) -> Tuning | None:
    path = tuning_file(project, system.name)
    return load(path, Tuning) if path.exists() else None


def library_rules(layout: TunedLayout) -> str:
    """The value of RULES_VARIABLE; empty where the MPI keeps every size."""
    switches = [
        f"{operation}={','.join(f'{sizes.from_bytes}-{sizes.to_bytes}' for sizes in ranges)}"
        for operation, ranges in layout.ranges.items()
        if ranges
    ]
    return " ".join([f"layout={layout.nodes}x{layout.ppn}", *switches]) if switches else ""


def tuned_variant(tuning: Tuning | None, point: Point, variant: Variant) -> Variant:
    key = (point.toolchain, point.nodes, point.ppn, point.threads, point.binding)
    layout = next((layout for layout in (tuning.layouts if tuning else ()) if layout.key == key), None)
    if layout is None:
        raise CannotRun(
            "there is no tuning for this toolchain, layout and binding; "
            "measure allreduce with them, then run `seatrial tune`"
        )
    if not (rules := library_rules(layout)):
        raise CannotRun("the tuning leaves every size to the MPI here, so this would repeat the plain variant")
    preload = tuple(dict.fromkeys([*variant.preload, LIBRARY]))
    variables = variant.variables | {RULES_VARIABLE: rules, STRICT_VARIABLE: "1"}
    return variant.model_copy(update={"preload": preload, "variables": variables})
