"""seatrial import: storing other people's outputs and results tables."""

import logging
import os
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from seatrial.parsers.cleaning import plain
from seatrial.parsers.decoding import Unreadable, read_content
from seatrial.parsers.profile_names import PROFILED
from seatrial.parsers.reading import Format
from seatrial.parsers.recognition import find_runs
from seatrial.parsers.rows import rows_by_run
from seatrial.plan.request import THIS_MACHINE, Request, find_systems
from seatrial.project import Project
from seatrial.results.importing.intake import Intake, Source
from seatrial.results.importing.options import Options
from seatrial.results.importing.outputs import known_formats, problems_in, unknown_format
from seatrial.results.importing.profiled_files import was_profiled
from seatrial.results.importing.tables import is_table, table_sources
from seatrial.results.store.store import Store
from seatrial.system.loading import validate
from seatrial.util.errors import UsageError
from seatrial.util.limits import TooLarge
from seatrial.util.messages import print_table

log = logging.getLogger(__name__)
_COLUMNS = ("file", "system", "benchmarks", "values", "failures", "outcome")
_CODE = re.compile(r"\.(?:[ch](?:pp|xx)?|cc|cu|f(?:77|90|95)?|lst|py|(?:ba|t?c)?sh)", re.IGNORECASE)


def run(arguments: Namespace) -> int:
    project = Project.here()
    options = validate({name: getattr(arguments, name) for name in Options.model_fields}, Options, None)
    system, known = _system(project, arguments.system), known_formats()
    store = Store(project.results)
    intake, lines, problems = Intake(store, options.by_column(), arguments.earlier), [], []
    for path, is_named in _files(arguments.files, project):
        try:
            sources, failures = _read(path, system, known, store) if is_named or not _is_code(path) else ([], [])
        except (Unreadable, TooLarge, PermissionError) as error:
            if is_named:
                raise
            problems.append(str(error))
            lines.append([path, "", "", "", "", "passed over: cannot be read"])
            continue
        if not sources and is_named:
            raise unknown_format(path, known)
        problems += failures
        lines += [_line(source, intake.add(source)) for source in sources]
        if sources and not system:
            lines += [_line(*left) for left in intake.leave_other_systems(sources)]
        lines += [] if sources else [[path, "", "", "", "", "passed over: no known format"]]
    intake.save()
    print_table(_COLUMNS, lines)
    if not any(line[1] for line in lines):
        raise unknown_format(Path(f"each file in {', '.join(map(str, arguments.files))}"), known)
    for problem in problems:
        log.error("%s", problem)
    return 1 if problems else 0


def _system(project: Project, given: list[str] | None) -> str | None:
    """It needs no system file."""
    if not given:
        return None
    names = validate({"system": given}, Request, None).system
    if len(names) > 1:
        raise UsageError("import takes one --system at a time")
    return find_systems(project, names)[0].name if names == (THIS_MACHINE,) else names[0]


def _files(paths: Sequence[Path], project: Project) -> Iterator[tuple[Path, bool]]:
    """Each with whether it was named itself. Hidden files and the store are left out of a folder."""

    def refuse(error: OSError) -> None:
        raise error

    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        for folder, folders, names in os.walk(path, onerror=refuse):
            inner = (name for name in sorted(folders) if not name.startswith("."))
            folders[:] = [name for name in inner if Path(folder, name).resolve() != project.results.resolve()]
            files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
            yield from ((file, False) for file in files if file.is_file())


def _is_code(path: Path) -> bool:
    """A benchmark's source and the scripts around it quote its output, and would pass for runs that are cut off."""
    return bool(_CODE.fullmatch(path.suffix))


def _read(path: Path, system: str | None, known: Sequence[Format], store: Store) -> tuple[list[Source], list[str]]:
    """What it holds for each system, and the messages on its failed runs."""
    content = read_content(path)
    if is_table(content):
        return list(table_sources(path, content, system)), []
    text = plain(content.text)
    if not (readings := find_runs(text, known, is_cut=content.is_cut)):
        return [], []
    if not system:
        raise UsageError(f"{path}: name the system that it comes from, with --system")
    if was_profiled(store, path):
        readings = [replace(reading, flags=(PROFILED,)) for reading in readings]
    return [Source(path, system, text, list(rows_by_run(readings)))], problems_in(path, readings)


def _line(source: Source, outcome: str) -> list[object]:
    rows = [row for part in source.parts for row in part]
    benchmarks = " ".join(dict.fromkeys(str(row.get("benchmark", "")) for row in rows))
    statuses = [row["status"] for row in rows]
    return [source.path, source.system, benchmarks, statuses.count("ok"), statuses.count("failed"), outcome]
