"""Finding an experiment's findings.j2 and analysis.py. It goes by name, since loading the checks imports ReFrame."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from seatrial.plan.catalog import import_file
from seatrial.project import Project
from seatrial.util.errors import UsageError

TEMPLATE, ANALYSIS = "findings.j2", "analysis.py"


@dataclass(frozen=True)
class Folder:
    layers: tuple[Path, ...]
    """The project's reframe_checks, then the installed one."""
    template: Path
    analysis: ModuleType | None

    @contextmanager
    def blamed(self, file: str | Path) -> Iterator[None]:
        """Turns a fault into a UsageError that names the line at which it left the experiment's own files."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [each for each in frames if any(map(Path(each.filename).is_relative_to, self.layers))]
            place = f"{own[-1].filename}, line {own[-1].lineno}" if own else file
            cause = error if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
            raise UsageError(f"{place}: {cause}".splitlines()[0]) from error


def folder_of(project: Project, benchmark: str) -> Folder | None:
    """The project's findings.j2 takes the place of an installed one, and keeps its analysis unless it has its own."""
    layers = tuple(project.layers("reframe_checks"))
    folders = [folder for layer in layers for folder in _named(layer, benchmark)]
    if not folders:
        return None
    analysis = next((path for folder in folders if (path := folder / ANALYSIS).is_file()), None)
    return Folder(layers, folders[0] / TEMPLATE, import_file(analysis, "seatrial_analysis_") if analysis else None)


def _named(layer: Path, benchmark: str) -> list[Path]:
    with_template = (Path(parent) for parent, _, names in os.walk(layer, followlinks=True) if TEMPLATE in names)
    found = sorted(each for each in with_template if each.name.replace("-", "_") == benchmark.replace("-", "_"))
    if len({each.resolve() for each in found}) > 1:
        raise UsageError(f"{found[0]} and {found[-1]} both hold the findings of {benchmark}; keep one")
    return found
