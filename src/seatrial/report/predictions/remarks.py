"""What qualifies a prediction."""

from collections.abc import Iterator, Sequence

from seatrial.advice import Prediction
from seatrial.report import wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Finding
from seatrial.report.predictions.forecasts import Forecast, as_sentence
from seatrial.util.grouping import grouped
from seatrial.util.percent import signed

_MOST_CAUTIONS = 5


def why_none(prediction: Prediction) -> str:
    if needed := [each.what for each in prediction.lacks if each.is_needed]:
        return f"its data lacks {wording.listed(needed, 3)}"
    return "; ".join(prediction.warnings)


def misses(forecast: Forecast, scope: str = "") -> Iterator[Finding]:
    missed = [
        f"{signed(each.error_pct or 0)} on {each.name}"
        for each, time in forecast.timed
        if each.measured and each.measured.median not in time
    ]
    if missed:
        text = f"The measured median lies outside the range: the prediction is off by {wording.listed(missed, 6)}."
        yield Finding(text, "caution", "Measurement", scope)


def cautions(forecasts: Sequence[Forecast]) -> list[Finding]:
    """Each once, by whom they concern. One forecast's concern machines, and several forecasts' applications."""
    concerned: dict[str, list[str]] = {}
    for forecast in forecasts:
        name = profile_name(forecast.profile) if len(forecasts) > 1 else ""
        for text in forecast.advice.warnings:
            concerned.setdefault(text, []).append(name)
        for each in forecast.advice.predictions:
            # Where there is a table, it says why a machine has no time.
            for text in each.warnings if each.time or not forecast.timed else ():
                concerned.setdefault(text, []).append(name or each.name)
    names = {name for own in forecasts for each in own.advice.predictions for name in (each.system, own.profile.name)}
    alike = grouped(concerned, lambda text: wording.listed(dict.fromkeys(filter(None, concerned[text])), 4))
    found = [
        Finding(" ".join(as_sentence(text, names) for text in texts), "caution", "Caution", whom)
        for whom, texts in alike.items()
    ]
    if len(found) > _MOST_CAUTIONS:
        more = len(found) - _MOST_CAUTIONS + 1
        found[_MOST_CAUTIONS - 1 :] = [Finding(f"The CSV data holds {more:,} more cautions.", "caution")]
    return found
