"""Verdicts, derived from a run's plan and records. ReFrame, the report and the gate all judge through here."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import median

from seatrial.plan.baseline import series_at
from seatrial.plan.description import Description, Metric
from seatrial.plan.point import BASELINE, PlannedPoint, Reference, Series
from seatrial.results.store.formats import Lost, Record, Run
from seatrial.util.percent import percent_text

SMALL_MESSAGE = 8


class Verdict(StrEnum):
    """From worst to best."""

    FAILED = "failed"
    MISSED = "missed"
    NOT_RUN = "not run"
    INCONCLUSIVE = "inconclusive"
    WARNING = "warning"
    NO_REFERENCE = "no reference"
    PASS = "pass"
    SKIPPED = "skipped"

    @property
    def fails_gate(self) -> bool:
        return self in (Verdict.FAILED, Verdict.MISSED, Verdict.NOT_RUN)


_SEVERITY = {verdict: place for place, verdict in enumerate(Verdict)}


def severity(verdict: Verdict) -> int:
    """Sorts the worst first."""
    return _SEVERITY[verdict]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=severity, default=Verdict.SKIPPED)


def telling_first(better: str, size: int | None, x: float | None) -> tuple[float, float]:
    """Sorts first what stands for a curve: a time at a small message, and anything else at the far end of its axis."""
    return abs((size or 0) - SMALL_MESSAGE) if better == "lower" else -(size or 0), -(x or 0)


@dataclass(frozen=True)
class Comparison:
    """One series against its reference."""

    reference: Reference
    metric: Metric
    value: float
    """The median."""
    is_disturbed: bool = False

    @property
    def percent(self) -> float:
        return 100 * self.value / self.reference.nominal

    @property
    def loss(self) -> float:
        """The share of `nominal`'s speed that is gone."""
        pair = self.value, self.reference.nominal
        top, bottom = pair if self.metric.better == "lower" else pair[::-1]
        return 1 - bottom / top if top else -math.inf

    @property
    def _sign(self) -> int:
        return -1 if self.metric.better == "lower" else 1

    @property
    def is_met(self) -> bool:
        return self._sign * self.value >= self._sign * self.reference.limit

    @property
    def is_implausible(self) -> bool:
        bound = self.reference.implausible
        return bound is not None and self._sign * self.value > self._sign * bound

    @property
    def verdict(self) -> Verdict:
        if self.reference.ruling == "regressed":
            return Verdict.MISSED
        if self.reference.ruling == "inconclusive" or (self.is_disturbed and not self.is_met):
            return Verdict.INCONCLUSIVE
        if self.is_met:
            return Verdict.WARNING if self.is_implausible else Verdict.PASS
        return Verdict.WARNING if self.reference.guessed or self.reference.ruling else Verdict.MISSED

    def __str__(self) -> str:
        reference, unit = self.reference, self.metric.unit
        basis = f"{reference.basis} ({reference.nominal:.4g} {unit}{', not certain' if reference.guessed else ''})"
        text = f"{reference.series}: {self.value:.4g} {unit} is {percent_text(self.percent)} of {basis}"
        if reference.ruling == "regressed":
            return f"{text}; it has regressed"
        if reference.ruling == "inconclusive":
            return f"{text}; the noise leaves open whether it has regressed"
        if not self.is_met:
            overruled = ", but all jobs together show no regression" if reference.ruling else ""
            return f"{text}; the limit is {reference.limit:.4g} {unit}{overruled}"
        return f"{text}, too good to be true; check the system file" if self.is_implausible else text


@dataclass(frozen=True)
class PointVerdict:
    planned: PlannedPoint
    verdict: Verdict
    reason: str = ""
    comparisons: tuple[Comparison, ...] = ()
    records: tuple[Record, ...] = ()
    """Every attempt, oldest first. Earlier ones may have failed."""

    @property
    def is_disturbed(self) -> bool:
        return any(record.is_disturbed for record in self.records)

    @property
    def misses_a_firm_reference(self) -> bool:
        """One from the hardware, the system file or the check itself."""
        firm = (each for each in self.comparisons if each.reference.basis != BASELINE and not each.reference.guessed)
        return not all(each.is_met for each in firm) or any(each.own_verdict == "missed" for each in self.records)


def medians(records: Iterable[Record]) -> dict[Series, float]:
    """Over the repeats of the valid attempts. Figures for one host or pair are no part of the point's own.

    A profile has none: it is neither judged nor logged as a timing.
    """
    values = defaultdict(list)
    for record in records:
        for row in record.rows if record.status == "ok" and not record.point.profiled else ():
            if not (row.host or row.peer):
                values[row.metric, row.bytes, row.x].append(row.value)
    return {series_at(*series): median(found) for series, found in values.items()}


def judge_point(planned: PlannedPoint, description: Description, records: Sequence[Record]) -> PointVerdict:
    attempts = tuple(records)
    # Results from before its software broke do not answer for the system as it is now.
    if planned.blocked or not any(record.status == "ok" for record in records):
        verdict, reason = _without_result(planned, records)
        return PointVerdict(planned, verdict, reason, records=attempts)
    # Of a group, the nodes that it alone had measured go without a result.
    if isinstance(records[-1], Lost) and not planned.point.group:
        return PointVerdict(planned, Verdict.FAILED, records[-1].reason, records=attempts)
    values = medians(records)
    if absent := [reference.series for reference in planned.references if reference.series not in values]:
        return PointVerdict(planned, Verdict.FAILED, f"{absent[0]} has a reference but no value", records=attempts)
    disturbed = next((record for record in records if record.is_disturbed), None)
    comparisons = tuple(
        Comparison(reference, description.metric(reference.series.metric), values[reference.series], bool(disturbed))
        for reference in planned.references
    )
    if disturbed:
        return PointVerdict(planned, Verdict.INCONCLUSIVE, str(disturbed.disturbance), comparisons, attempts)
    own = {Verdict(record.own_verdict): record.own_reason for record in records if record.own_verdict}
    if not (comparisons or own):
        return PointVerdict(planned, Verdict.NO_REFERENCE, records=attempts)
    verdict = worst([*own, *(comparison.verdict for comparison in comparisons)])
    reasons = [_in_brief([each for each in comparisons if each.verdict is verdict]), own.get(verdict)]
    return PointVerdict(planned, verdict, "; ".join(filter(None, reasons)), comparisons, attempts)


def _in_brief(comparisons: Sequence[Comparison]) -> str:
    """A baseline has a reference for every series. The one that has lost most stands for them."""
    accepted = [each for each in comparisons if each.reference.basis == BASELINE]
    shown = [each for each in comparisons if each.reference.basis != BASELINE]
    shown += sorted(accepted, key=lambda each: each.loss)[-1:]
    more = [f"and {len(accepted) - 1} more series"] if len(accepted) > 1 else []
    return "; ".join([*map(str, shown), *more])


def _without_result(planned: PlannedPoint, records: Sequence[Record]) -> tuple[Verdict, str]:
    if planned.blocked:
        return Verdict.FAILED, planned.blocked
    if any(not record.interrupted for record in records):
        return Verdict.FAILED, next(record.reason for record in reversed(records) if not record.interrupted)
    if planned.skipped:
        return Verdict.SKIPPED, planned.skipped
    return (Verdict.FAILED, records[-1].reason) if records else (Verdict.NOT_RUN, "")


def judge_run(run: Run, records: Iterable[Record]) -> list[PointVerdict]:
    """A verdict for each point of the plan, in its order."""
    by_point = defaultdict(list)
    for record in records:
        by_point[record.point.id].append(record)
    return [
        judge_point(planned, run.experiments[planned.point.benchmark], by_point[planned.point.id])
        for planned in run.points
    ]


def with_own_metrics(run: Run, records: Iterable[Record]) -> Run:
    """Describes the figures of the checks' own performance functions too, which only a finished job tells."""
    experiments = dict(run.experiments)
    for record in (each for each in records if each.own_metrics):
        description = experiments[record.point.benchmark]
        known = {metric.name for metric in description.metrics}
        rows = (row for row in record.rows if row.metric in record.own_metrics and row.metric not in known)
        if own := [Metric(name=row.metric, unit=row.unit, better=row.better, title=row.metric) for row in rows]:
            experiments[record.point.benchmark] = description.model_copy(
                update={"metrics": (*description.metrics, *own)}
            )
    return run.model_copy(update={"experiments": experiments})


def tally(verdicts: Iterable[PointVerdict]) -> str:
    """For instance "1 failed, 4 pass"."""
    counts = Counter(point.verdict for point in verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
