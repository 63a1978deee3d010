"""The predictions for one machine, which say where each application's time goes."""

from collections.abc import Iterator

from seatrial.advice import PART_TITLES, Prediction
from seatrial.report import wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Block, Cell, Column, Finding, Findings, Table
from seatrial.report.predictions.forecasts import Forecast, Forecasts, measured_cell, span_cell
from seatrial.report.predictions.ranking import MOST_ROWS
from seatrial.report.predictions.remarks import cautions, misses, why_none
from seatrial.report.profiles.study import MOST_FEATURED
from seatrial.report.tables import without_empty_columns


def _part_cell(forecast: Forecast, prediction: Prediction, part: str) -> Cell:
    if not (prediction.time and part in prediction.parts):
        return Cell()
    if (
        part == "noise"
        and not prediction.parts[part].value
        and any(lack.benchmark == part for lack in prediction.lacks)
    ):
        return Cell("unknown")
    is_guess = part in ("compute", "memory") and forecast.profile.arithmetic.flops_per_byte is None
    return Cell(wording.percent(prediction.parts[part].value / prediction.time.value), "a guess" * is_guess)


def blocks(forecasts: Forecasts) -> Iterator[Block]:
    """For one machine, with a row for each application."""
    shown, rows = forecasts.leading[:MOST_ROWS], []
    for forecast in shown:
        (each,) = forecast.advice.predictions
        unit, factor = wording.time_unit(each.time.value if each.time else 0)
        predicted = span_cell(each.time, unit, factor)
        rows.append(
            [
                Cell(profile_name(forecast.profile), forecasts.study.remarks(forecast.profile)),
                Cell(f"{predicted.text}/{forecast.advice.per}", predicted.note) if each.time else Cell("none"),
                measured_cell(each, unit, factor),
                *(_part_cell(forecast, each, part) for part in PART_TITLES),
            ]
        )
    numbers = (Column(title, "number") for title in ("Predicted", "Measured", *PART_TITLES.values()))
    note = "The five parts are shares of the predicted time, which has its range below."
    data = forecasts.data(forecasts.every, "predictions")
    if any(forecast.timed for forecast in shown):
        yield without_empty_columns(Table("", [Column("Application", "prose"), *numbers], rows, note, data))
    limits = [
        Finding(f"{opening}: {wording.sentence(text)}", topic=profile_name(forecast.profile))
        for forecast in shown[:MOST_FEATURED]
        for each in forecast.advice.predictions
        for opening, text in [("Predicted limit", each.limit) if each.time else ("No prediction", why_none(each))]
    ]
    missed = [found for each in shown for found in misses(each, profile_name(each.profile))]
    if shown:
        yield Findings([*limits, *missed, *cautions([each for each in shown if each.timed])])
