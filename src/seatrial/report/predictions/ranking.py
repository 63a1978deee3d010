"""The machines in order for each application, with the five parts of each predicted time."""

from collections.abc import Iterator, Sequence

from seatrial.advice import PART_TITLES, Prediction
from seatrial.grouping import grouped
from seatrial.report import drawing, marks, wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Block, Cell, Column, Figure, Finding, Findings, Section, Table
from seatrial.report.predictions import pictures
from seatrial.report.predictions.forecasts import Forecast, Forecasts, as_sentence, measured_cell, span_cell
from seatrial.report.profiles.study import MOST_FEATURED
from seatrial.report.tables import without_empty_columns

ANCHOR = "advice"
MOST_ROWS = 12
_MOST_CAUTIONS = 5
_STYLES = dict(zip(PART_TITLES.values(), marks.PREDICTED_PARTS, strict=True))
_FLAGS = ("simulated", "oversubscribed")


def advice_summary(forecasts: Forecasts) -> Iterator[Table]:
    """For the comparison's first page."""
    if not (forecasts.has_rivals and forecasts.study.timed):
        return
    rows = []
    for index, forecast in enumerate(forecasts.leading[:MOST_ROWS]):
        profile, link = forecast.profile, f"{ANCHOR}-{index + 1}" if index < MOST_FEATURED else ""
        rows.append([Cell(profile_name(profile), forecasts.study.remarks(profile), link=link), *_order(forecast)])
    columns = [Column(title, "prose") for title in ("Application, and its profile", "Predicted fastest", "Then")]
    note = "Predictions, not measurements. Machines whose predicted ranges overlap are tied."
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
    return [Cell(named(best), f"{reach} {wording.unit(unit)} per {forecast.advice.per}"), Cell(then, unranked)]


def sections(forecasts: Forecasts) -> Iterator[Section]:
    for index, forecast in enumerate(forecasts.leading[:MOST_FEATURED]):
        profile = forecast.profile
        scope = ", ".join(
            filter(None, [forecasts.study.scope(profile, with_system=False), f"profiled on {profile.key.system}"])
        )
        findings = Findings(
            [Finding(as_sentence(forecast.advice.verdict), "fact", "Prediction", scope), *_cautions([forecast])]
        )
        blocks: list[Block] = (
            [_figure(forecasts, forecast), findings, _table(forecast)] if forecast.timed else [findings]
        )
        yield Section(f"{ANCHOR}-{index + 1}", f"For {profile_name(forecast.profile)}", blocks)


def _bar(name: str, prediction: Prediction, factor: float, group: int | None = None) -> pictures.Bar:
    assert prediction.time
    time, found = prediction.time * factor, prediction.measured.estimate.times(factor) if prediction.measured else None
    return pictures.Bar(
        name,
        {
            title: factor * prediction.parts[part].value
            for part, title in PART_TITLES.items()
            if part in prediction.parts
        },
        marks.Mark(0, time.value, time.low, time.high),
        marks.Mark(0, found.median, found.low, found.high) if found else None,
        group,
    )


def _legend(bars: Sequence[pictures.Bar]) -> dict[str, marks.Style]:
    legend = {wording.in_sentence(title): style for title, style in _STYLES.items()}
    legend["predicted range"] = marks.PREDICTED_RANGE
    return legend | ({"measured": marks.MEASURED} if any(bar.measured for bar in bars) else {})


def _figure(forecasts: Forecasts, forecast: Forecast) -> Figure:
    shown = forecast.timed[:MOST_ROWS]
    unit, factor = wording.time_unit(shown[0][1].value)
    bars = [
        _bar(f"{each.name} ({rank})" if (rank := forecast.rank(each)) else each.name, each, factor, each.rank)
        for each, _ in shown
    ]
    axis = f"Predicted time per {forecast.advice.per} ({wording.unit(unit)})"
    caption = wording.sentences(
        "The bars are predicted. Lower is better" + ("; the rank is in brackets." if len(shown) > 1 else "."),
        "Machines on one grey band are tied." * (len({bar.group for bar in bars}) < len(bars)),
        "Measurements are from runs without the profiler, and enter no prediction." * any(bar.measured for bar in bars),
        f"Shown are the first {len(shown)} of {len(forecast.timed):,}." * (len(shown) < len(forecast.timed)),
    )
    return Figure(
        f"Predicted time of {profile_name(forecast.profile)}",
        caption,
        [pictures.draw_predictions(bars, _STYLES, axis)],
        drawing.draw_legend(_legend(bars)),
        forecasts.data([forecast], f"advice-{forecast.profile.name}"),
    )


def _remarks(prediction: Prediction) -> list[str]:
    return sorted(prediction.flags.intersection(_FLAGS))


def _table(forecast: Forecast) -> Table:
    unit, factor = wording.time_unit(forecast.timed[0][1].value)
    rows = []
    for each in forecast.advice.predictions[:MOST_ROWS]:
        remarks = ["profiled here"] * each.is_profiled + [str(each.layout)] * (each.layout != forecast.advice.layout)
        rows.append(
            [
                Cell(each.name, ", ".join([*remarks, *_remarks(each)])),
                Cell(forecast.rank(each)),
                span_cell(each.time, unit, factor) if each.time else Cell("none"),
                measured_cell(each, unit, factor),
                span_cell(each.node_hours),
                span_cell(each.energy_kwh, "Wh", 1000),
                Cell(each.limit if each.time else _why_none(each)),
            ]
        )
    numbers = (Column(title, "number") for title in ("Predicted", "Measured", "Node-hours", "Energy"))
    columns = [Column("Machine"), Column("Rank"), *numbers, Column("Limiting factor", "prose")]
    steps = forecast.profile.steps
    run = f"the profile's {wording.counted(steps, 'step')}" if steps else "a run like the profiled one"
    has_energy = any(each.energy_kwh for each, _ in forecast.timed)
    costs = f"Node-hours and energy are predicted for {run}." if has_energy else f"Node-hours are predicted for {run}."
    energy = "" if all(each.energy_kwh for each, _ in forecast.timed) else "Energy takes power_kw in the system file."
    note = wording.sentences(f"Times are per {forecast.advice.per}, with their ranges below.", costs, energy)
    return without_empty_columns(Table("Ranking", columns, rows, note))


def _why_none(prediction: Prediction) -> str:
    if needed := [each.what for each in prediction.lacks if each.is_needed]:
        return f"its data lacks {wording.listed(needed, 3)}"
    return "; ".join(prediction.warnings)


def _cautions(forecasts: Sequence[Forecast]) -> list[Finding]:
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
    alike = grouped(concerned, lambda text: wording.listed(dict.fromkeys(filter(None, concerned[text])), 4))
    found = [Finding(" ".join(map(as_sentence, texts)), "caution", "Caution", whom) for whom, texts in alike.items()]
    if len(found) > _MOST_CAUTIONS:
        more = len(found) - _MOST_CAUTIONS + 1
        found[_MOST_CAUTIONS - 1 :] = [Finding(f"The CSV data holds {more:,} more cautions.", "caution")]
    return found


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


def alone(forecasts: Forecasts) -> Iterator[Block]:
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
        for opening, text in [("Predicted limit", each.limit) if each.time else ("No prediction", _why_none(each))]
    ]
    if shown:
        yield Findings([*limits, *_cautions([each for each in shown if each.timed])])
