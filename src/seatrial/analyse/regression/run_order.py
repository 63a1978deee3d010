"""The order of a table's runs, and the refusal to judge where the table does not show which one is the latest."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cmp_to_key, reduce

import numpy as np
import pandas as pd

from seatrial.analyse.regression.noise import Places
from seatrial.analyse.regression.run_dates import Span, date_columns, dates_in, first_spans
from seatrial.util.errors import UsageError
from seatrial.util.grouping import grouped

log = logging.getLogger(__name__)
_UNNUMBERED = -1
_IMPORT_ID = r"import-[0-9a-f]{12}"
_BEFORE, _AFTER = (rf"(?<![a-z])({words})(?![a-z])" for words in ("before|pre|old|baseline", "after|post|new"))
_NUMBERS = "the numbers in their names"
_REMEDY = "Give each run its time in a column `time`, or name the run to judge with --run"


@dataclass(frozen=True)
class _Run:
    place: int
    """Among the table's runs, by their first rows."""
    last_row: int
    system: str
    id: str
    label: str
    name: str
    """The id, or the file's name for an import that was given none."""
    sequence: int | None
    """None unless it is a store's own run."""
    spans: dict[str, Span]
    """When it was, by each source that says so. The most trusted comes first."""

    def __str__(self) -> str:
        return f"'{self.name}'" if self.name else "the run without a name"


def ordered_runs(table: pd.DataFrame, name: str | None = None, *, strict: bool = True) -> tuple[pd.DataFrame, Places]:
    """`system`, `run`, `label`, `suite` and `time` of the runs, each system's oldest first, and each row's run.

    With `strict`, it must be certain which is a system's latest run, or its latest with the id or label `name`.
    """
    dated, complaints = date_columns(table)
    notes = {note: table.get(note, "") for note in ("label", "file", "point", "sequence")}
    rows = table[["system", "suite", "flags"]].assign(**notes, run=_run_names(table, dated))
    numbers = np.asarray(rows.groupby(["system", "run"], sort=False).ngroup(), np.intp)
    heads = rows.iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)
    heads["last_row"] = len(rows) - np.unique(numbers[::-1], return_index=True)[1]
    runs = list(_runs(heads, {f"the column '{column}'": first_spans(each, numbers) for column, each in dated.items()}))
    if strict and not all(run.spans for run in runs):
        for complaint in complaints:
            log.warning("%s", complaint)
    by_system = grouped(runs, lambda run: run.system).values()
    order = [run.place for own in by_system for run in _in_order(_never_going_back(own), name, strict)]
    times = pd.array([next(iter(run.spans.values())).first if run.spans else None for run in runs], dtype="Int64")
    heads["time"] = pd.to_datetime(times, unit="us", utc=True)
    found = heads.loc[order, ["system", "run", "label", "suite", "time"]].reset_index(drop=True)
    return found, np.argsort(order)[numbers]


def with_run_names(table: pd.DataFrame) -> pd.DataFrame:
    """As `ordered_runs` names them."""
    return table.assign(run=_run_names(table, date_columns(table)[0]))


def _run_names(table: pd.DataFrame, dated: dict[str, "pd.Series[str]"]) -> "pd.Series[str]":
    """Rows that name no run are told apart by their label, or else by a date without a time of day."""
    names = table["run"]
    if (is_unnamed := names.str.fullmatch(f"({_IMPORT_ID})?")).any():
        for times in reversed(dated.values()):
            names = names.mask(is_unnamed & (times.str.len() == len("2024-03-31")), times)
        if "label" in table:
            names = names.mask((names == "") & (table["label"] != ""), table["label"])
    return names


def _runs(heads: pd.DataFrame, spans: dict[str, dict[int, Span]]) -> Iterator[_Run]:
    is_imported = heads["flags"].str.contains("imported")
    is_stored = (heads["point"] != "") & ~is_imported
    names = heads["run"].mask(heads["run"].str.match(_IMPORT_ID) & (heads["file"] != ""), heads["file"])
    for source, texts in (("the dates in their names", names), ("the dates in their labels", heads["label"])):
        # A store's ids repeat its clock, and its labels are free text.
        spans[source] = first_spans(dates_in(texts.mask(is_stored, "")), np.arange(len(heads)))
    rows = heads.assign(name=names, is_stored=is_stored, sequence=heads["sequence"].astype("string").fillna(""))
    for place, row in enumerate(rows.to_dict("records")):
        sequence = int(row["sequence"]) if row["sequence"].isdecimal() else _UNNUMBERED if row["is_stored"] else None
        own = {source: each[place] for source, each in spans.items() if place in each}
        yield _Run(place, row["last_row"], row["system"], row["run"], row["label"], row["name"], sequence, own)


def _never_going_back(runs: Sequence[_Run]) -> list[_Run]:
    """Other runs are placed among a store's by time, so none of those may seem older than the one before it."""
    if all(run.sequence is not None for run in runs):
        return list(runs)
    found, latest = {run.place: run for run in runs}, None
    timed = (run for run in runs if run.sequence is not None and run.spans)
    for run in sorted(timed, key=lambda run: (run.sequence, *run.spans.values())):
        source, span = next(iter(run.spans.items()))
        latest = max(latest or span, span)
        found[run.place] = replace(run, spans={source: latest})
    return list(found.values())


def _in_order(runs: list[_Run], name: str | None, strict: bool) -> list[_Run]:
    named = [run for run in runs if name in (None, run.id, run.label)]
    judged = reduce(lambda best, run: run if _compare(best, run) <= 0 else best, named or runs)
    if strict and named:
        _require_latest(judged, named)
        _require_history(judged, runs)
    # Where nothing else tells two earlier runs apart, they follow the direction of the table.
    others = [run for run in (runs[::-1] if judged is runs[0] else runs) if run is not judged]
    others.sort(key=cmp_to_key(_compare))
    later = {run.place: run for run in others if _compare(run, judged) > 0}
    return [*(run for run in others if run.place not in later), judged, *later.values()]


def _require_latest(judged: _Run, runs: Sequence[_Run]) -> None:
    # Hashes and job names may look alike by chance.
    is_counted = 2 * sum(_parts(run.id)[0] == _parts(judged.id)[0] for run in runs) > len(runs)
    for run in (run for run in runs if run is not judged):
        clues = dict(_clues(run, judged))
        doubt = f"{judged.system}: cannot tell whether {run} or {judged} is the later run"
        if not clues:
            untimed = [each for each in (run, judged) if not each.spans]
            cause = "their times do not tell them apart" if not untimed else f"{untimed[0]} has no time"
            raise UsageError(f"{doubt}: {cause}, and their names show no order. {_REMEDY}")
        first = next(iter(clues))
        against = [clue for clue, sign in clues.items() if sign != clues[first] and (is_counted or clue != _NUMBERS)]
        if against:
            raise UsageError(
                f"{doubt}: {first} and {against[0]} disagree. Correct one of them, or name the run to judge with --run"
            )
        if clues[first] > 0:
            raise UsageError(f"{doubt}: the runs' times and names give no single order. {_REMEDY}")
    counted = [run for run in runs if run is judged or next(_clues(run, judged))[0] == _NUMBERS]
    if _may_start_again(judged, counted):
        raise UsageError(
            f"{judged.system}: cannot tell the latest run: {judged} has the highest number, "
            f"but stands in the middle of the table, as if the count had started again. {_REMEDY}"
        )


def _may_start_again(highest: _Run, runs: Sequence[_Run]) -> bool:
    """As weeks and job ids do. It has not after a year, without a gap, or in a table that is sorted by name."""
    by_last_row, names = sorted(runs, key=lambda run: run.last_row), [run.name or run.label for run in runs]
    if any(highest is run for run in (runs[0], runs[-1], by_last_row[0], by_last_row[-1])):
        return False
    if all(_has_year(_parts(name)[1]) for name in names):
        return False
    counts = [sum(_parts(name)[1]) for name in names]
    return max(counts) - min(counts) >= len(runs) and sorted(names) not in (names, names[::-1])


def _require_history(judged: _Run, runs: Sequence[_Run]) -> None:
    """A run that is named, and stands at an end of those that show no order, is taken for the latest of them."""
    unplaced = [run for run in runs if run is not judged and not _compare(run, judged)]
    if unplaced and unplaced[0].place < judged.place < unplaced[-1].place:
        raise UsageError(
            f"{judged.system}: cannot tell whether {unplaced[0]} or {unplaced[-1]} came before {judged}, "
            "as neither times nor names show it. Give each run its time in a column `time`"
        )


def _compare(one: _Run, other: _Run) -> int:
    """Negative if `one` is the earlier, and 0 if nothing shows it."""
    return next((sign for _, sign in _clues(one, other)), 0)


def _clues(one: _Run, other: _Run) -> Iterator[tuple[str, int]]:
    """All that tells which of the two is the earlier, the most trusted first, with the signs of `_compare`."""
    are_stored = one.sequence is not None and other.sequence is not None
    if one.sequence is not None and other.sequence is not None and one.sequence != other.sequence:
        yield "the column 'sequence'", one.sequence - other.sequence
        return
    pairs = {source: (span, other.spans[source]) for source, span in one.spans.items() if source in other.spans}
    if one.spans and other.spans and (source := next(iter(one.spans))) != (theirs := next(iter(other.spans))):
        pairs = {"their times": (one.spans[source], other.spans[theirs])} | pairs
    signs = {source: (span.first > rival.last) - (span.last < rival.first) for source, (span, rival) in pairs.items()}
    is_timed = any(signs.values())
    if not is_timed:
        names = [(one.name, other.name), (one.label, other.label)]
        signs[_NUMBERS] = next(filter(None, (_by_number(*pair) for pair in names)), 0)
        signs["their names"] = sum(_follows(name, rival) - _follows(rival, name) for name, rival in names)
    elif one.name == one.id and other.name == other.id and not are_stored:
        signs[_NUMBERS] = _by_number(one.id, other.id)
    told = [(source, 1 if sign > 0 else -1) for source, sign in signs.items() if sign]
    yield from told[:1] if are_stored else told


@cache
def _parts(name: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The words and the numbers."""
    parts = re.split(r"([0-9]{1,18})", name.lower())
    return tuple(word.strip(" _-") for word in parts[::2]), tuple(map(int, parts[1::2]))


def _by_number(name: str, other: str) -> int:
    """Only one number may differ, unless a year leads: 31.03 comes before 01.04, and 3.31 before 4.01."""
    (words, numbers), (other_words, others) = _parts(name), _parts(other)
    if words != other_words:
        return 0
    steps = [number - rival for number, rival in zip(numbers, others, strict=True) if number != rival]
    return steps[0] if len(steps) == 1 or (steps and _has_year(numbers) and _has_year(others)) else 0


def _has_year(numbers: tuple[int, ...]) -> bool:
    return len(numbers) > 1 and 1990 < numbers[0] < 2100


def _follows(name: str, other: str) -> bool:
    """As after-upgrade follows before-upgrade and before-upgrade-2."""
    rest, count = re.subn(_AFTER, "", name.lower())
    other_rest, other_count = re.subn(_BEFORE, "", other.lower())
    return count == other_count == 1 and rest.strip(" _-") == other_rest.strip(" _-0123456789")
