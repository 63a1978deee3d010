"""A report, with what its user knows of the run, as a profile to store."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field

from seatrial.parsers.formats import mpip, profile
from seatrial.parsers.measurement import Output
from seatrial.parsers.profile_figures import Work, with_work
from seatrial.parsers.reading import Reading
from seatrial.parsers.recognition import find_runs
from seatrial.parsers.rows import problem_of, rows_by_run
from seatrial.results.importing.intake import Source
from seatrial.results.importing.options import Count
from seatrial.results.store.imports import current_imports, source_of
from seatrial.results.store.store import Store
from seatrial.system.schema import Model, Name
from seatrial.util.errors import SeatrialError, UsageError

Amount = Annotated[float, Field(ge=1e-9, le=1e30)]
# Two timers of the same steps differ a little.
_MOST_OWN_SHARE = 1.05


class Known(Model):
    name: Name | None = None
    toolchain: Name | None = None
    steps: Count | None = None
    threads: Count | None = None
    flops_per_byte: Amount | None = None
    flops_per_step: Amount | None = None
    own_seconds: Amount | None = None


def whole_profiles(text: str, where: str) -> list[Reading]:
    """Raises unless the text holds a profile, and each is whole."""
    readings = find_runs(text, [profile.FORMAT, mpip.FORMAT])
    if not readings:
        raise UsageError(f"{where} holds no report of seatrial's profile library or of mpiP")
    if problem := next(filter(None, map(problem_of, readings)), ""):
        raise SeatrialError(f"{where}: {problem}")
    return readings


def as_source(
    path: Path, system: str, text: str, readings: Sequence[Reading], known: Known, time: datetime | None = None
) -> Source:
    """What is known heads the kept text, so that the same report with other options is stored anew."""
    names = [known.name or reading.case for reading in readings]
    # The launches of one script need not be repeats of each other.
    names = [f"{name}-{place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]
    own = (
        replace(_with_known(reading, known), case=name, time=reading.time or time)
        for reading, name in zip(readings, names, strict=True)
    )
    head = f"@seatrial profile {known.model_dump_json(exclude_none=True)}"
    return Source(path, system, f"{head}\n{text}", list(rows_by_run(own)))


def as_latest(source: Source, store: Store) -> Source:
    """The last profile of a name counts, so one that another has followed since must be stored again."""
    names = {part[0].get("case") for part in source.parts}
    stored = current_imports(store, source.system)
    rivals = [entry.source for entry in stored if any(part.rows[0].get("case") in names for part in entry.parts)]
    while source_of(source.text) in rivals[:-1]:
        source = replace(source, text=f"@seatrial profile again\n{source.text}")
    return source


def _with_known(reading: Reading, known: Known) -> Reading:
    output = Output(reading.measurements)
    seconds, marked = output.median_of("time", "s") or 0, output.median_of("steps", "1")
    steps = round(marked) if marked else known.steps
    if marked and known.steps not in (None, steps):
        raise UsageError(f"--steps {known.steps} contradicts the program, which marked {steps}")
    if known.flops_per_step and not steps:
        raise UsageError("--flops-per-step needs --steps")
    if (known.own_seconds or 0) > _MOST_OWN_SHARE * seconds:
        raise UsageError(f"--own-seconds {known.own_seconds:g} exceeds the {seconds:.4g} s that were profiled")
    rate = known.flops_per_step and steps and known.flops_per_step * steps / (known.own_seconds or seconds) / 1e9
    figures = with_work(reading.measurements, Work("user", steps, known.own_seconds, known.flops_per_byte, rate))
    return replace(
        reading,
        measurements=figures,
        better=dict.fromkeys((figure.metric for figure in figures), "neither"),
        threads=known.threads,
        toolchain=known.toolchain or "",
    )
