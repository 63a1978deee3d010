"""The section on predictions: which machine suits each profiled application, and how they held up."""

from seatrial.report.document import Paragraph, Section
from seatrial.report.predictions import agreement, alone, ranking
from seatrial.report.predictions.forecasts import Forecasts
from seatrial.report.predictions.order import advice_summary

__all__ = ["Forecasts", "advice_summary", "prediction_sections"]

_METHOD = (
    "These are predictions, not measurements. Each sets an application's profile against a machine's measured "
    "arithmetic, memory, messages, collectives and noise, for the same problem on the same ranks. A range holds the "
    "noise of those measurements and what the model leaves open; it is no confidence interval."
)
_RANKS = "Machines whose ranges overlap share a rank. The command “seatrial advise” predicts for other layouts."
_ALONE = (
    "The profiles are from this machine, so the predictions say where the time goes; their agreement with a "
    "measurement proves little. With a second machine, the comparison ranks them."
)


def prediction_sections(forecasts: Forecasts) -> list[Section]:
    # With nothing measured, a prediction would only repeat its profile.
    if not (forecasts.study.timed and (forecasts.leading or forecasts.refused)):
        return []
    lacks = list(agreement.lacks(forecasts))
    if not forecasts.has_rivals:
        blocks = [Paragraph(f"{_METHOD} {_ALONE} {forecasts.study.origin}".strip()), *alone.blocks(forecasts), *lacks]
        return [Section(ranking.ANCHOR, "Predictions", blocks)]
    parts = [
        *ranking.sections(forecasts),
        Section("advice-measured", "Prediction beside measurement", list(agreement.blocks(forecasts))),
        Section("advice-lacks", "What the data lacks", lacks),
    ]
    opening = Paragraph(f"{_METHOD} {_RANKS} {forecasts.study.origin}".strip())
    return [Section(ranking.ANCHOR, "Advice", [opening], [part for part in parts if part.blocks])]
