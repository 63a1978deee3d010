"""Finding the lines that a stray message has split, whatever it says.

A message ends the half line that it lands in, and the other half starts a later line. Nothing shows where the message
begins, so each place is tried at which the halves would make up a line of a known form.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

# By the literal text that marks a line: a pattern for what follows, up to something after the last thing that is read.
LineForms = Mapping[str, str]
ROW = ""
"""The mark of a table's rows, which start with a digit. Their pattern is for the whole line."""
_MOST_MESSAGE_LINES = 16
_WIDEST_LINE = 400
_LAST_DIGITS = re.compile(r"\n(?=[\d.]+(?:[eE][-+]\d+)?[ ,]*\n)")


class Split(NamedTuple):
    first: int
    last: int
    """The indices of the lines that hold the halves."""
    printed: str
    """The first half, with the message."""
    joined: str


class _Form(NamedTuple):
    mark: str
    whole: re.Pattern[str]
    first_half: re.Pattern[str]
    """Finds the mark without what should follow it."""
    second_half: re.Pattern[str]
    """Finds a line that starts within the mark."""


@cache
def _form(mark: str, rest: str) -> _Form:
    ends = "|".join(re.escape(mark[cut:]) for cut in range(1, len(mark))) or "(?!)"
    start = re.escape(mark) or r"^ *(?=\d)"
    patterns = (f"{start}(?:{rest})", f"{start}(?!{rest})", f"\n(?=(?:{ends})(?:{rest}))")
    return _Form(mark, *(re.compile(pattern, re.MULTILINE) for pattern in patterns))


def possible_splits(text: str, forms: LineForms) -> Iterator[Split]:
    """Some are by chance. One is real if the text reads otherwise with its halves joined."""
    known, lines = [_form(*entry) for entry in forms.items()], text.split("\n")
    for form in known:
        unjoinable = set()
        for first in _line_indices(form.first_half, text):
            # A long log may repeat a line that only resembles the form.
            if (shape := re.sub(r"\d+", "0", "\n".join(lines[first : first + 2]))) not in unjoinable:
                splits = list(_after_mark(lines, first, form, known))
                yield from splits
                if not splits:
                    unjoinable.add(shape)
        for last in _line_indices(form.second_half, text):
            yield from _within_mark(lines, last, form)
    for last in _line_indices(_LAST_DIGITS, text):
        yield from _within_last_number(lines, last, [form for form in known if form.mark])


def with_halves_joined(text: str, split: Split) -> str:
    lines = text.split("\n")
    lines[split.first] = split.joined
    # An empty half may be the text's end, or a blank line of the program's.
    if lines[split.last]:
        del lines[split.last]
    return "\n".join(lines)


def ends_in_a_line(text: str, forms: LineForms) -> bool:
    """Whether the last line is the start of a marked one, and no more."""
    last = text.rpartition("\n")[2]
    return bool(last.strip()) and any(
        mark.startswith(last.lstrip()) or (mark in last and not _form(mark, rest).whole.search(last))
        for mark, rest in forms.items()
        if mark != ROW
    )


def _line_indices(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    index = position = 0
    for found in pattern.finditer(text):
        index, position = index + text.count("\n", position, found.end()), found.end()
        yield index


def _after_mark(lines: list[str], first: int, form: _Form, known: list[_Form]) -> Iterator[Split]:
    head = lines[first][:_WIDEST_LINE]
    least = head.find(form.mark) + len(form.mark) if form.mark else len(head) - len(head.lstrip()) + 1
    for last in range(first + 1, min(first + 1 + _MOST_MESSAGE_LINES, len(lines))):
        tail = lines[last][:_WIDEST_LINE]
        is_whole = any(other.whole.search(tail) for other in known)
        # Half a row can look like a row, but is narrower than its neighbours.
        if is_whole and (form.mark or len(tail) in map(len, [*lines[first - 1 : first], *lines[last + 1 : last + 2]])):
            return
        ends = [end for end in range(len(head), least - 1, -1) if form.whole.search(head[:end] + tail)]
        # Plain words after a line that is whole, with no second half, do not show that its last number was shorter.
        if ends and not tail.strip() and re.fullmatch("(?: |. )[^:]*", head[ends[0] - 1 :]):
            ends = ends[:1]
        yield from (Split(first, last, head, head[:end] + tail) for end in ends)
        if is_whole:
            return


def _within_mark(lines: list[str], last: int, form: _Form) -> Iterator[Split]:
    tail = lines[last]
    for start in (form.mark[:cut] for cut in range(1, len(form.mark)) if tail.startswith(form.mark[cut:])):
        for first in range(last - 1, max(last - _MOST_MESSAGE_LINES, 0) - 1, -1):
            if form.whole.search(lines[first]):
                break
            for found in re.finditer(re.escape(start), lines[first][:_WIDEST_LINE]):
                yield Split(first, last, lines[first], lines[first][: found.end()] + tail)


def _within_last_number(lines: list[str], last: int, known: list[_Form]) -> Iterator[Split]:
    """A message that starts with a line break leaves a line that looks whole, and its last digits alone on another."""

    def nearest(indices: range) -> int | None:
        return next((index for index in indices if any(form.whole.search(lines[index]) for form in known)), None)

    first = nearest(range(last - 1, max(last - _MOST_MESSAGE_LINES, 0) - 1, -1))
    if first is None or not any(re.search("[A-Za-z]", line) for line in lines[first + 1 : last]):
        return
    if not any("$" in form.whole.pattern and form.whole.search(lines[first]) for form in known):
        return
    # Between two runs, a job script may print a number.
    after = nearest(range(last + 1, min(last + _MOST_MESSAGE_LINES, len(lines))))
    if after is not None and not known[0].whole.search(lines[after]):
        yield Split(first, last, lines[first], lines[first] + lines[last])
