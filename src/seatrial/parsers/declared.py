"""The format that an application file declares."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from seatrial.parsers.measurement import Measurement, OutputError
from seatrial.parsers.reading import Format, Reading
from seatrial.parsers.split_lines import LineForms
from seatrial.system.application import Answer, Application, DeclaredMetric

_NUMBER = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?")
_NUMBER_GOES_ON = re.compile(r"\.?\d|[eEdD][-+]?\d|[-+]\d{3}\b|:\d\d\b")
_NUMBER_BEGAN = re.compile(r"(?:\d\.?|(?<!\.)\.|(?<![\w-])-|[\d.][eEdD][-+]?)\Z")
_CLOCK_BEGAN = re.compile(r"(?<![\w.])\d+:\Z")
_LITERAL_START = re.compile(r"\^?(?:(?: |\\s)[*+])?([\w:=,/][\w :=,/-]+)(?![*+?{])")
# A stray message mostly starts with its sender, such as `cn12:`.
_SENDER = re.compile(r"\[?(?!sec|min)[A-Za-z](?:[\w.-]{4,}|[\w.-]*\d):")


def declared_format(application: Application) -> Format:
    def recognises(text: str) -> bool:
        return bool(application.start and _matches(application.start, text))

    title = application.title or application.name
    return Format(application.name, title, recognises, partial(_read, application), lines=_lines(application))


def _lines(application: Application) -> LineForms:
    """The patterns that may lose a match without failing the run, each parted into its literal start and the rest."""
    # The halves of a short word, such as NaN, meet by chance.
    words = [pattern for pattern in (application.start, *application.failure) if pattern and len(pattern) > 4]
    taken = [metric.pattern for metric in application.metrics.values() if metric.take != "only"]
    forms = defaultdict[str, list[str]](list)
    for pattern in (*words, *taken):
        if (start := _LITERAL_START.match(pattern)) and "(?P" not in pattern:
            forms[start[1]].append(f"(?:{pattern[start.end() :]})")
    return {mark: "|".join(rests) for mark, rests in forms.items()}


def looks_like_copies(application: Application, text: str, ranks: int) -> bool:
    """Whether so many one-rank jobs could have printed the text. They print each thing as often as each other."""
    if application.outputs:
        # They would overwrite each other's files, so only standard output, which comes first, can tell.
        shapes = [re.sub(r"[\d\s]+", " ", line) for line in text.splitlines() if line.strip()]
        return shapes.count(shapes[0]) % ranks == 0
    patterns = (application.start, *application.success, *(metric.pattern for metric in application.metrics.values()))
    return all(len(_matches(pattern, text)) % ranks == 0 for pattern in patterns if pattern)


def check_answer(answer: Answer, value: float, expected: float) -> None:
    if not abs(value - expected) <= answer.tolerance * (abs(expected) or 1):
        raise OutputError(f"the answer is wrong: {value!r}, where {expected!r} is expected within {answer.tolerance:g}")


def _matches(pattern: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(pattern, text, re.MULTILINE))


def _read(application: Application, text: str) -> list[Reading]:
    # A last line without its end may hold half a number.
    text = text[:-40] + re.sub(r"\d[\d.]*(?:[eEdD][-+]?\d*)?\Z", "…", text[-40:])
    starts = [text.rfind("\n", 0, found.start()) + 1 for found in _matches(application.start or r"\A", text)]
    if not starts:
        return [Reading(application.name, failure=f"nothing matches the start pattern `{application.start}`")]
    # What comes before the first start is part of that run, since it may show a failure.
    bounds = [0, *list(dict.fromkeys(starts))[1:], len(text)]
    return [_run(application, text[start:end]) for start, end in pairwise(bounds)]


def _run(application: Application, text: str) -> Reading:
    facts = dict(_facts(application, text))
    counts = {key: int(found) for key, found in facts.items() if key != "case" and re.fullmatch("[0-9]{1,18}", found)}
    reading = partial(
        Reading,
        application.name,
        case=facts.get("case", ""),
        size=counts.get("size") or None,
        size_kind="total",
        nodes=counts.get("nodes") or None,
        ranks=counts.get("ranks") or None,
        threads=counts.get("threads") or None,
    )
    for pattern in application.failure:
        if found := _matches(pattern, text):
            return reading(failure=f"the output shows a failure: {_line_of(found[0])}")
    if absent := [pattern for pattern in application.success if not _matches(pattern, text)]:
        return reading(missing=f"nothing matches the success pattern `{absent[0]}`")
    try:
        for key, pattern in application.printed:
            if pattern and not (facts.get(key) if key == "case" else counts.get(key)):
                kind = "name" if key == "case" else "count"
                raise OutputError(f"printed.{key}: `{pattern}` does not give one {kind}")
        notes = _answer(application.answer, text) if application.answer else {}
        measurements = [found for name in application.metrics for found in _measurements(application, name, text)]
    except OutputError as error:
        return reading(failure=str(error))
    better = {name: metric.better for name, metric in application.metrics.items() if metric.better}
    return reading(measurements, better=better, notes=notes)


def _facts(application: Application, text: str) -> Iterator[tuple[str, str]]:
    for key, pattern in application.printed:
        if pattern and len(found := {(match[1] or "").strip() for match in _matches(pattern, text)}) == 1:
            yield key, found.pop()


def _answer(answer: Answer, text: str) -> dict[str, str]:
    value = _number("answer", _required("answer", answer.pattern, text)[-1])
    # Any other expression needs the point.
    if _NUMBER.fullmatch(answer.expected.removeprefix("-")):
        check_answer(answer, value, _as_float(answer.expected))
    return {"answer": repr(value)}


def _measurements(application: Application, name: str, text: str) -> Iterator[Measurement]:
    metric = application.metrics[name]
    divisor = _number(f"{name}.per", _only(f"{name}.per", metric.per, text)) if metric.per else 1
    if divisor <= 0:
        raise OutputError(f"{name}.per: cannot divide by {divisor:g}")
    for printed in _values(name, metric, text):
        value = printed * metric.factor / divisor
        if not math.isfinite(value) or (value == 0 and not application.may_be_zero(name)):
            raise OutputError(f"the value of {name} is {'zero' if value == 0 else 'too large'}")
        yield Measurement(metric=name, value=abs(value), unit=application.unit_of(name))


def _values(name: str, metric: DeclaredMetric, text: str) -> list[float]:
    found = [_only(name, metric.pattern, text)] if metric.take == "only" else _required(name, metric.pattern, text)
    values = [_number(name, match) for match in (found[-1:] if metric.take == "last" else found)]
    if min(values) < 0:
        raise OutputError(f"the value of {name} is negative: {min(values):g}")
    return {"sum": [sum(values)], "max": [max(values)]}.get(metric.take, values)


def _required(name: str, pattern: str, text: str) -> list[re.Match[str]]:
    if not (found := _matches(pattern, text)):
        raise OutputError(f"{name}: nothing matches `{pattern}`")
    return found


def _only(name: str, pattern: str, text: str) -> re.Match[str]:
    if len(found := _required(name, pattern, text)) > 1:
        raise OutputError(f"{name}: `{pattern}` matches {len(found)} times; narrow it, or say which to `take`")
    return found[0]


def _number(name: str, found: re.Match[str]) -> float:
    printed = (found[1] or "").strip()
    if not _NUMBER.fullmatch(printed.removeprefix("-")) or not math.isfinite(value := _as_float(printed)):
        raise OutputError(f"{name}: '{printed[:40]}' is no number, in the line: {_line_of(found)}")
    start = found.start(1) + found[1].index(printed)
    end, text = start + len(printed), found.string
    if end == found.end() and _SENDER.match(text, end):
        raise OutputError(f"{name}: a stray message splits a line: {_line_of(found)}")
    before_comma = end == found.end() and "." not in printed and re.match(r",\d", text[end : end + 2])
    in_clock = re.match(r"\d\d\b", printed) and _CLOCK_BEGAN.search(text[max(0, start - 8) : start])
    if (
        before_comma
        or in_clock
        or _NUMBER_GOES_ON.match(text, end)
        or _NUMBER_BEGAN.search(text[max(0, start - 3) : start])
    ):
        raise OutputError(f"{name}: the pattern takes '{printed}', a part of the number, in: {_line_of(found)}")
    return value


def _as_float(text: str) -> float:
    return float(text.lower().replace("d", "e"))


def _line_of(found: re.Match[str]) -> str:
    start = found.string.rfind("\n", 0, found.start()) + 1
    return found.string[start : start + 160].strip().partition("\n")[0]
