"""The advice in words."""

from collections.abc import Mapping, Sequence

from seatrial.advice.prediction import Prediction, Span
from seatrial.system.axes import DOUBTFUL_FLAGS
from seatrial.util.percent import percent_text

# A second cause is named from this share of the first on.
_CLOSE = 0.6


def limit(seconds_by_cause: Mapping[str, float], total: float) -> str:
    first, second = sorted(seconds_by_cause.items(), key=lambda cause: -cause[1])[:2]
    named = [first, second] if second[1] >= _CLOSE * first[1] else [first]
    return ", then ".join(f"{cause} ({percent_text(100 * seconds / total)})" for cause, seconds in named)


def duration(seconds: Span | float) -> str:
    """Such as "12.3 ms (11.0 to 14.1)"."""
    time = seconds if isinstance(seconds, Span) else Span.exactly(seconds)
    unit, factor = next((pair for pair in (("s", 1), ("ms", 1e3)) if time.value * pair[1] >= 1), ("µs", 1e6))
    value, low, high = (_digits(factor * each) for each in (time.value, time.low, time.high))
    return f"{value} {unit}" + f" ({low} to {high})" * (time.low < time.high)


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def _joined(predictions: Sequence[Prediction]) -> str:
    *most, last = (prediction.name for prediction in predictions)
    return f"{', '.join(most)} and {last}" if most else last


def verdict(program: str, per: str, predictions: Sequence[Prediction]) -> str:
    """They come in their order."""
    ranked = [each for each in predictions if each.time]
    sentences = [_leaders(program, per, ranked) if ranked else f"No machine can be ranked for {program}."]
    if ranked and (unranked := predictions[len(ranked) :]):
        sentences.append(f"{_joined(unranked)} cannot be ranked.")
    for flag in DOUBTFUL_FLAGS:
        if doubted := [each for each in ranked if flag in each.flags]:
            sentences.append(f"The figures for {_joined(doubted)} rest on {flag} runs.")
    return " ".join(sentences)


def _leaders(program: str, per: str, ranked: Sequence[Prediction]) -> str:
    first, leaders = ranked[0], [each for each in ranked if each.rank == 1]
    assert first.time is not None
    time = f"{duration(first.time)} per {per}"
    if len(ranked) == 1:
        return f"Only {first.name} has a prediction for {program}: {time}."
    if len(leaders) == 1:
        return f"{first.name} suits {program} best, at {time}."
    opening = f"{_joined(leaders)} share the first place for {program}, as their ranges overlap"
    if beaten := [each for each in leaders if each.name in first.faster_than]:
        return f"{opening} in a chain; {first.name}, at {time}, is clearly faster than {_joined(beaten)}."
    return f"{opening}; the least time is {time}."
