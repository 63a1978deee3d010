"""The advice for a report's profiles, and its figures in words."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from seatrial.advice import PART_TITLES, Advice, Prediction, Span, advise, machines_of
from seatrial.analyse.profile import Profile
from seatrial.report import wording
from seatrial.report.document import Cell, Download
from seatrial.report.downloads import as_csv
from seatrial.report.profiles.study import Study
from seatrial.report.series import as_frame
from seatrial.util.errors import UsageError

MOST_ADVISED = 48


@dataclass(frozen=True)
class Forecast:
    profile: Profile
    advice: Advice

    @property
    def timed(self) -> list[tuple[Prediction, Span]]:
        return [(each, each.time) for each in self.advice.predictions if each.time]

    def rank(self, prediction: Prediction) -> str:
        """Empty where there is nothing to rank it against."""
        if prediction.rank is None or len(self.timed) < 2:
            return ""
        is_tied = sum(each.rank == prediction.rank for each, _ in self.timed) > 1
        return f"{prediction.rank}{', tied' * is_tied}"


@dataclass(frozen=True)
class Forecasts:
    study: Study

    @cached_property
    def _tried(self) -> list[tuple[Profile, Advice | str]]:
        study = self.study
        chosen = list(filter(study.is_application, study.shown(MOST_ADVISED)))
        machines = machines_of(as_frame([*study.timed, *study.profiled]), study.systems.values()) if chosen else []
        tried: list[tuple[Profile, Advice | str]] = []
        for profile in chosen:
            try:
                tried.append((profile, advise(profile, machines)))
            except UsageError as error:
                # One profile that says too little must not hold up the report.
                tried.append((profile, str(error)))
        return tried

    @cached_property
    def every(self) -> list[Forecast]:
        return [Forecast(profile, advice) for profile, advice in self._tried if isinstance(advice, Advice)]

    @property
    def refused(self) -> list[tuple[Profile, str]]:
        return [(profile, reason) for profile, reason in self._tried if isinstance(reason, str)]

    @cached_property
    def leading(self) -> list[Forecast]:
        """One for each application."""
        return [each for profile in self.study.leading for each in self.every if each.profile is profile]

    @property
    def has_rivals(self) -> bool:
        return any(len(each.advice.predictions) > 1 for each in self.leading)

    def data(self, forecasts: Iterable[Forecast], name: str) -> Download:
        rows = (self._row(forecast, each) for forecast in forecasts for each in forecast.advice.predictions)
        return as_csv(self.study.file(name), rows)

    def _row(self, forecast: Forecast, prediction: Prediction) -> dict[str, object]:
        """No column is named `value`, so that these rows cannot be imported as results."""
        row = {f"profile_{name}": cell for name, cell in self.study.columns(forecast.profile).items()}
        row |= {"machine": prediction.name, "nodes": prediction.layout.nodes, "ppn": prediction.layout.ppn}
        row |= {"rank": prediction.rank, "per": forecast.advice.per}
        spans = {"s": prediction.time, **{f"{part}_s": prediction.parts.get(part) for part in PART_TITLES}}
        for name, span in (spans | {"node_hours": prediction.node_hours, "kwh": prediction.energy_kwh}).items():
            ends = {"": span and span.value, "_low": span and span.low, "_high": span and span.high}
            row |= {f"predicted_{name}{end}": value for end, value in ends.items()}
        return row | {
            "measured_s": prediction.measured and prediction.measured.median,
            "error_pct": prediction.error_pct,
            "limit": prediction.limit,
            "lacks": "; ".join(map(str, prediction.lacks)),
            "warnings": "; ".join([*forecast.advice.warnings, *prediction.warnings]),
            "flags": " ".join(sorted(prediction.flags)),
        }


def span_cell(span: Span | None, unit: str = "", factor: float = 1) -> Cell:
    if span is None:
        return Cell()
    return Cell(wording.quantity(factor * span.value, unit), wording.span(factor * span.low, factor * span.high))


def measured_cell(prediction: Prediction, unit: str, factor: float) -> Cell:
    if prediction.measured is None:
        return Cell()
    estimate = prediction.measured.estimate.times(factor)
    return Cell(wording.quantity(estimate.median, unit), wording.uncertainty(estimate))


def as_sentence(text: str, names: Collection[str]) -> str:
    """The advice's clauses may open with a name, which keeps its spelling."""
    first = text.partition(" ")[0].rstrip(",")
    is_name = first in names or not first.islower()
    return wording.sentence(text if is_name else wording.capitalized(text)).replace("`", "")
