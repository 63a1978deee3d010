"""Tuning: the points of a `tuned` variant use the collective algorithms in their system's tuning file."""

from pathlib import Path

from seatrial.plan.modifiers.modifier import Modifier
from seatrial.plan.point import Point
from seatrial.project import Project
from seatrial.system.loading import load
from seatrial.system.placement import CannotRun
from seatrial.system.suite import Variant
from seatrial.system.system_file import System
from seatrial.system.tuning import TunedLayout, Tuning, tuning_key
from seatrial.util.memo import once_per_model

LIBRARY = "seatrial-tuned.so"
RULES_VARIABLE = "SEATRIAL_TUNING"
# The library then fails a launch in which it took over no call, so that none counts as tuned.
STRICT_VARIABLE = "SEATRIAL_TUNING_STRICT"


def tuning_file(project: Project, system_name: str) -> Path:
    return project.root / "config" / "tuning" / f"{system_name}.yaml"


@once_per_model
def _layouts(system: System, path: Path) -> dict[object, TunedLayout]:
    return {layout.key: layout for layout in load(path, Tuning).layouts} if path.exists() else {}


def library_rules(layout: TunedLayout) -> str:
    """The value of RULES_VARIABLE; empty where the MPI keeps every size."""
    switches = [
        f"{operation}={','.join(f'{sizes.from_bytes}-{sizes.to_bytes}' for sizes in ranges)}"
        for operation, ranges in layout.ranges.items()
        if ranges
    ]
    return " ".join([f"layout={layout.nodes}x{layout.ppn}", *switches]) if switches else ""


class TunedCollectives(Modifier):
    title = "tuning library"
    library = LIBRARY

    def applies(self, point: Point, variant: Variant) -> bool:
        return variant.tuned or LIBRARY in variant.preload

    def variant(self, project: Project | None, system: System, point: Point, variant: Variant) -> Variant:
        """One that only preloads the library states its own rules."""
        if not variant.tuned:
            return variant
        layouts = _layouts(system, tuning_file(project, system.name)) if project else {}
        if (layout := layouts.get(tuning_key(point))) is None:
            raise CannotRun(
                "there is no tuning for this toolchain, layout and binding; "
                "measure allreduce with them, then run `seatrial tune`"
            )
        if not (rules := library_rules(layout)):
            raise CannotRun("the tuning leaves every size to the MPI here, so this would repeat the plain variant")
        preload = tuple(dict.fromkeys([*variant.preload, LIBRARY]))
        variables = variant.variables | {RULES_VARIABLE: rules, STRICT_VARIABLE: "1"}
        return variant.model_copy(update={"preload": preload, "variables": variables})
