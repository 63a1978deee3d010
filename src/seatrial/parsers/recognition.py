"""Finding the runs in a text, whatever its formats."""

import importlib
import pkgutil
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from seatrial.parsers import formats
from seatrial.parsers.cleaning import clean, plain
from seatrial.parsers.damage import checked_runs
from seatrial.parsers.notices import stops_in
from seatrial.parsers.reading import Format, Reading

_MOST_STOPS_TRACED = 20
_PROFILER = re.compile(r"^mpiP: (?:mpiP V\d|Storing mpiP output)|@profile \{|@profiled by seatrial", re.MULTILINE)


def installed_formats() -> list[Format]:
    names = sorted(module.name for module in pkgutil.iter_modules(formats.__path__) if not module.name.startswith("_"))
    return [importlib.import_module(f"{formats.__name__}.{name}").FORMAT for name in names]


def find_runs(text: str, known: Sequence[Format], *, is_cut: bool = False) -> list[Reading]:
    """Those of every format that the text shows. `is_cut` says that the text is known to end early."""
    readings, text = _read(plain(text), [found for found in known if found.is_verbatim])
    # Where only some lines seem to have rank labels, they have if more can be read without them.
    versions = list(dict.fromkeys([clean(text), clean(text, eager=True)]))
    others = [found for found in known if not found.is_verbatim]
    readings += max((_read(version, others)[0] for version in versions), key=_yield_of)
    if is_cut and readings and not any(reading.missing for reading in readings):
        readings[-1] = replace(readings[-1], missing="the compressed file ends early")
    if _PROFILER.search(versions[-1]):
        readings = [replace(reading, flags=("profiled",)) for reading in readings]
    return readings


def _yield_of(readings: list[Reading]) -> tuple[int, int]:
    failures = sum(bool(reading.failure) for reading in readings)
    return sum(len(reading.measurements) for reading in readings), failures + len(readings)


def _read(text: str, known: Sequence[Format]) -> tuple[list[Reading], str]:
    """The runs, and the text that is left for other formats."""
    readings = []
    # A format that quotes others goes first, and takes its runs out.
    for candidate in sorted(known, key=lambda candidate: candidate.remove is None):
        recognises = lru_cache(1)(candidate.recognises)
        if (runs := checked_runs(text, replace(candidate, recognises=recognises))) or recognises(text):
            readings += _with_causes(runs, text, candidate) or [Reading(candidate.name, missing="all results")]
            text = candidate.remove(text) if candidate.remove else text
    return readings, text


def _with_causes(readings: list[Reading], text: str, found: Format) -> list[Reading]:
    """A run that is cut off names the first notice of a kill or abort that came after its start."""
    unexplained = {index for index, reading in enumerate(readings) if reading.missing and not reading.failure}
    for start, notice in _first_stops(text) if unexplained else ():
        if (index := len(found.read(text[:start])) - 1) in unexplained:
            unexplained.remove(index)
            if notice not in readings[index].missing:
                readings[index] = replace(readings[index], missing=f"{readings[index].missing} ({notice})")
    return readings


def _first_stops(text: str) -> list[tuple[int, str]]:
    """One for each group of adjacent notices, since every rank may have its own. A limit tells more than a signal."""
    groups: list[list[tuple[int, str]]] = []
    for start, notice in stops_in(text):
        if not groups or text.count("\n", groups[-1][-1][0], start) > 1:
            groups.append([])
        groups[-1].append((start, notice))
    return [
        (group[0][0], next((notice for _, notice in group if "DUE TO" in notice or "oom" in notice), group[0][1]))
        for group in groups[:_MOST_STOPS_TRACED]
    ]
