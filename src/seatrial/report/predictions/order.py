"""Which machine suits which code: the table on the comparison's first page."""

from collections.abc import Iterator, Sequence

from seatrial.advice import Prediction
from seatrial.analyse.estimates import LEAST_REPEATS
from seatrial.report import wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Cell, Column, Table
from seatrial.report.predictions.forecasts import Forecast, Forecasts
from seatrial.report.predictions.ranking import ANCHOR, MOST_ROWS
from seatrial.report.profiles.study import MOST_FEATURED
from seatrial.report.series import Key, Result
from seatrial.report.tables import without_empty_columns
from seatrial.report.views import rank
from seatrial.util.grouping import grouped


def advice_summary(forecasts: Forecasts) -> Iterator[Table]:
    """For the comparison's first page."""
    if not (forecasts.has_rivals and forecasts.study.timed):
        return
    rows = []
    for index, forecast in enumerate(forecasts.leading[:MOST_ROWS]):
        profile, link = forecast.profile, f"{ANCHOR}-{index + 1}" if index < MOST_FEATURED else ""
        rows.append(
            [
                Cell(profile_name(profile), forecasts.study.remarks(profile), link=link),
                *_order(forecast),
                _fastest(forecast),
            ]
        )
    columns = [
        Column(title, "prose")
        for title in ("Application, and its profile", "Predicted fastest", "Then", "Measured fastest")
    ]
    note = "The order is predicted, not measured. Machines whose predicted ranges overlap are tied."
    if len(forecasts.leading) > len(rows):
        note += f" Shown are {len(rows)} of {len(forecasts.leading):,} applications."
    data = forecasts.data(forecasts.every, "advice")
    yield without_empty_columns(Table("Which machine suits which code", columns, rows, note, data))


def _order(forecast: Forecast) -> list[Cell]:
    absent = [each.name for each in forecast.advice.predictions if not each.time]
    unranked = f"no prediction for {wording.listed(absent, 3)}" if absent else ""
    if len(forecast.timed) < 2:
        return [Cell("no ranking", unranked), Cell()]
    best, *others = grouped((each for each, _ in forecast.timed), lambda each: each.rank).values()

    def named(tied: Sequence[Prediction]) -> str:
        return wording.listed((each.name for each in tied), 4) + " (tied)" * (len(tied) > 1)

    fastest = forecast.timed[0][1]
    unit, factor = wording.time_unit(fastest.value)
    spans = [time for each, time in forecast.timed if each in best]
    reach = wording.span(factor * min(each.low for each in spans), factor * max(each.high for each in spans))
    then = "; ".join(map(named, others[:3])) + "; …" * (len(others) > 3)
    note = f"{reach} {wording.unit(unit)} per {forecast.advice.per}"
    if beaten := [each.name for each in best if each.name in best[0].faster_than]:
        note += f"; {best[0].name} is still ahead of {wording.listed(beaten, 3)}"
    return [Cell(named(best), note), Cell(then, unranked)]


def _fastest(forecast: Forecast) -> Cell:
    """Among the machines on which it has been timed."""
    predictions = forecast.advice.predictions
    timed = [Result(Key(each.name), "lower", each.measured.estimate) for each in predictions if each.measured]
    if len(timed) < 2:
        return Cell()
    ranking = rank(timed)
    leaders = [each.key.system for each in ranking.contenders]
    among = f"of the {len(timed)} that ran it" * (len(timed) < len(predictions))
    if min(each.estimate.repeats for each in ranking.contenders) < LEAST_REPEATS:
        return Cell(f"{leaders[0]}?", ", ".join(filter(None, [among, "too few repeats"])))
    return Cell(wording.listed(leaders, 4) + " (tied)" * (len(leaders) > 1), among)
