"""Deciding what a file adds to the store."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from seatrial import __version__
from seatrial.errors import UsageError
from seatrial.files import shown
from seatrial.importing.options import require_agreement
from seatrial.parsers.rows import TableRow
from seatrial.store import imports
from seatrial.store.formats import now
from seatrial.store.imports import TAIL, Import, Part
from seatrial.store.store import Store

log = logging.getLogger(__name__)
ALREADY_STORED = "already stored"


@dataclass(frozen=True)
class Source:
    path: Path
    system: str
    text: str
    parts: list[list[TableRow]]
    """The rows of each run in an output; each row of a table alone."""
    is_table: bool = False


@dataclass
class Intake:
    """Nothing is written before `save`, so that one bad file or option leaves the store as it was."""

    store: Store
    options: TableRow
    _current: dict[str, list[Import]] = field(default_factory=dict)
    _unsaved: list[Import] = field(default_factory=list)
    _texts: dict[str, str] = field(default_factory=dict)

    def add(self, source: Source) -> str:
        """Says what becomes of it."""
        if source.system not in self._current:
            known = {*self.store.systems(), *self._current}
            twins = [name for name in known if name.lower() == source.system.lower()]
            if twins and source.system not in twins:
                raise UsageError(f"{source.path}: the system '{source.system}' is spelt '{twins[0]}' in the store")
            self._current[source.system] = imports.current_imports(self.store, source.system)
        current, fresh = self._current[source.system], _entry(source)
        if any(self._holds_more(stored, fresh) for stored in current):
            return f"{ALREADY_STORED}, within a longer file"
        before = [stored for stored in current if _is_carried_on(stored, fresh, source.text)]
        earlier = max(before, key=lambda stored: stored.length, default=None)
        entry = self._revised(fresh, earlier, before)
        is_same_text = earlier is not None and earlier.source == entry.source
        if earlier and is_same_text and (earlier.parts, earlier.options) == (entry.parts, entry.options):
            return ALREADY_STORED
        after = [*(stored for stored in current if all(stored is not old for old in before)), entry]
        if source.is_table and not earlier and not self._new_rows(source.system, current, after):
            return ALREADY_STORED
        self._current[source.system], self._texts[entry.source] = after, source.text
        self._unsaved.append(entry)
        if earlier:
            return "corrected" if is_same_text else f"extends {earlier.file}"
        if others := imports.systems_with(self.store, entry.source):
            log.warning("%s is also stored for %s, as imports/%s*", source.path, ", ".join(others), entry.source)
        return "stored"

    def save(self) -> None:
        for entry in self._unsaved:
            imports.save_import(self.store, entry, self._texts[entry.source])

    def _holds_more(self, stored: Import, fresh: Import) -> bool:
        if fresh.source in stored.replaces:
            return True
        if stored.length <= fresh.length or not fresh.first_value or stored.first_value != fresh.first_value:
            return False
        return fresh.starts(self._texts.get(stored.source) or imports.raw_text(self.store, stored))

    def _new_rows(self, system: str, before: list[Import], after: list[Import]) -> int:
        runs = self.store.run_ids(system)
        old, new = (sum(1 for _ in imports.imported_rows(entries, runs)) for entries in (before, after))
        return new - old

    def _revised(self, fresh: Import, earlier: Import | None, before: list[Import]) -> Import:
        parts = tuple(self._parts(fresh, earlier))
        for part in parts:
            require_agreement(fresh.file, part.rows, part.given)
        is_same_text = earlier is not None and earlier.source == fresh.source
        replaced = {source for old in before for source in (old.source, *old.replaces)} - {fresh.source}
        return fresh.model_copy(
            update={
                "parts": parts,
                "options": (earlier.options if earlier and is_same_text else {}) | self.options,
                "revision": 1 + max((old.revision for old in before), default=0),
                "replaces": tuple(sorted(replaced)),
            }
        )

    def _parts(self, fresh: Import, earlier: Import | None) -> Iterator[Part]:
        """The runs from before a file grew keep their options. With the same text, a changed option is for all."""
        correction = {}
        if earlier and earlier.source == fresh.source:
            correction = {name: value for name, value in self.options.items() if earlier.options.get(name) != value}
        for part, old in _paired(fresh.parts, earlier.parts if earlier else ()):
            options = correction if old and old.rows == part.rows else self.options
            given = {name: value for name, value in ((old.given if old else {}) | options).items() if value != ""}
            yield Part(rows=part.rows, given=given, origin=(old or part).origin)


def _entry(source: Source) -> Import:
    digest = imports.source_of(source.text)
    return Import(
        system=source.system,
        source=digest,
        length=len(source.text),
        tail=source.text[-TAIL:],
        file=str(shown(source.path.absolute())).encode(errors="replace").decode(),
        is_table=source.is_table,
        time=now(),
        seatrial=__version__,
        parts=tuple(Part(rows=tuple(rows), origin=digest) for rows in source.parts),
    )


def _is_carried_on(stored: Import, fresh: Import, text: str) -> bool:
    """An output that ended before its first value may be the start of any other, unless it is the same file."""
    return stored.starts(text) and bool(stored.first_value or stored.file == fresh.file or stored.length == len(text))


def _paired(new: tuple[Part, ...], old: tuple[Part, ...]) -> Iterator[tuple[Part, Part | None]]:
    """Each with its equal, or else with the earlier state of a run that was not finished then."""
    equals, unfinished = defaultdict[str, deque[Part]](deque), defaultdict[object, deque[Part]](deque)
    for part in old:
        equals[repr(part.rows)].append(part)
    pairs = [(part, same.popleft() if (same := equals[repr(part.rows)]) else None) for part in new]
    for part in (part for left in equals.values() for part in left):
        unfinished[part.rows[0].get("benchmark")].append(part)
    for part, equal in pairs:
        left = unfinished[part.rows[0].get("benchmark")]
        yield part, equal or (left.popleft() if left else None)
