"""The machines in order for each application, with the five parts of each predicted time."""

from collections.abc import Iterator, Sequence

from seatrial.advice import PART_TITLES, Prediction
from seatrial.report import drawing, marks, wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Block, Cell, Column, Figure, Finding, Findings, Section, Table
from seatrial.report.predictions import pictures
from seatrial.report.predictions.forecasts import Forecast, Forecasts, measured_cell, span_cell
from seatrial.report.predictions.remarks import cautions, misses, why_none
from seatrial.report.profiles.study import MOST_FEATURED
from seatrial.report.tables import without_empty_columns
from seatrial.system.axes import DOUBTFUL_FLAGS

ANCHOR = "advice"
MOST_ROWS = 12
_STYLES = dict(zip(PART_TITLES.values(), marks.PREDICTED_PARTS, strict=True))
_LEAST_WAITING = 0.05


def sections(forecasts: Forecasts) -> Iterator[Section]:
    for index, forecast in enumerate(forecasts.leading[:MOST_FEATURED]):
        profile = forecast.profile
        scope = ", ".join(
            filter(None, [forecasts.study.scope(profile, with_system=False), f"profiled on {profile.key.system}"])
        )
        findings = Findings(
            [Finding(forecast.advice.verdict, "fact", "Prediction", scope), *misses(forecast), *cautions([forecast])]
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
        _bar(f"{each.name} ({place})" if (place := forecast.rank(each)) else each.name, each, factor, each.rank)
        for each, _ in shown
    ]
    axis = f"Predicted time per {forecast.advice.per} ({wording.unit(unit)})"
    caption = wording.sentences(
        "The bars are predicted. Lower is better" + ("; the rank is in brackets." if len(shown) > 1 else "."),
        "Compute and memory include waiting for other ranks."
        * any(each.waiting > _LEAST_WAITING * time.value for each, time in shown),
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
    return sorted(prediction.flags.intersection(DOUBTFUL_FLAGS))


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
                Cell(each.limit if each.time else why_none(each)),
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
