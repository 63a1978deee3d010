"""Reading a text in one format, so that no run looks whole if a message or the text's end has broken a line of it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from seatrial.parsers.notices import KILL, kills_within_lines, without_killed_lines
from seatrial.parsers.reading import Format, Reading
from seatrial.parsers.split_lines import LineForms, Split, ends_in_a_line, possible_splits, with_halves_joined

_MOST_KILLS = 20


def checked_runs(text: str, found: Format) -> list[Reading]:
    """A split line is never mended, since the message may start with digits that look like the line's own."""
    printed = _runs_in(text, found)
    # Where nothing shows the format, only a split in its opening line can have hidden it.
    forms = found.lines if printed else dict(islice(found.lines.items(), 1))
    readings, lost = list(printed), []
    for start in islice(kills_within_lines(text), 0 if found.is_verbatim else _MOST_KILLS):
        # Whatever follows, the run ends here.
        before = _runs_in(text[:start], found)[: len(readings)]
        if before and before[-1] != (run := readings[len(before) - 1]) and not run.failure:
            readings[len(before) - 1] = replace(before[-1], missing=before[-1].missing or "all after the kill")
    for split, joined in _real_splits(text, found, forms, printed):
        changed = [index for index, reading in enumerate(printed) if reading not in joined]
        for index in changed:
            readings[index] = _spoiled(readings[index], split)
        hidden = [run for run in joined if run not in printed and (run.measurements or run.failure)]
        if hidden and not changed:
            lost.append(_spoiled(Reading(hidden[0].benchmark), split))
    if readings and not (readings[-1].missing or readings[-1].failure) and ends_in_a_line(text, forms):
        readings[-1] = replace(readings[-1], missing="the end of the last line")
    return readings + lost


def _runs_in(text: str, found: Format) -> list[Reading]:
    if not found.recognises(text):
        return []
    return found.read(text if found.is_verbatim else without_killed_lines(text))


def _real_splits(
    text: str, found: Format, forms: LineForms, printed: list[Reading]
) -> Iterator[tuple[Split, list[Reading]]]:
    """One for each line that reads otherwise with its halves joined, and the runs that the text then holds."""
    harmless, real = set(), set()
    for split in possible_splits(text, forms):
        shape = re.sub(r"\d", "0", split.joined)
        if split.first in real or shape in harmless:
            continue
        if (joined := _runs_in(with_halves_joined(text, split), found)) == printed:
            harmless.add(shape)
        else:
            real.add(split.first)
            yield split, joined


def _spoiled(reading: Reading, split: Split) -> Reading:
    if reading.missing and KILL.search(split.printed):
        return reading
    cause = f"a stray message splits a line: {' '.join(split.printed.split())[:160]}"
    return replace(reading, measurements=[], missing="", failure=reading.failure or cause)
