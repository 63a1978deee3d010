"""Ping-pong: latency and bandwidth by distance, as measured and as fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seatrial.analyse.curves import Fitted, NoFit, TransferFit, fit_transfer
from seatrial.analyse.estimates import ratio
from seatrial.analyse.series import Key, Result, select
from seatrial.judge.references import SMALL_MESSAGE
from seatrial.report import wording
from seatrial.report.document import Block, Cell, Column, Finding, Table
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.values import measured
from seatrial.util.grouping import grouped

FITTED_BYTES = (125, 5000)
_FITTED_RANGE = f"{FITTED_BYTES[0]:,} to {wording.byte_size(FITTED_BYTES[1])}"
_NEAREST_FIRST = (
    "shared-cache",
    "same-socket",
    "other-socket",
    "far-socket",
    "same-node",
    "other-node",
    "other-switch",
)


@dataclass(frozen=True)
class Distance:
    key: Key
    latency: Result | None
    bandwidth: Result | None
    fit: TransferFit | NoFit


def _distances(experiment: Experiment) -> list[Distance]:
    distances = []
    for key, results in grouped(experiment.results, lambda result: point_of(result.key)).items():
        latencies = select(results, metric="latency")
        times = {result.key.bytes: result.median for result in latencies if result.key.bytes is not None}
        latency = next(iter(select(latencies, bytes=SMALL_MESSAGE)), None)
        bandwidth = max(select(results, metric="bandwidth"), key=lambda result: result.median, default=None)
        distances.append(Distance(key, latency, bandwidth, fit_transfer(times, *FITTED_BYTES)))
    order = list(dict.fromkeys([*_NEAREST_FIRST, *experiment.values("case")]))
    return sorted(distances, key=lambda distance: order.index(distance.key.case))


def findings(experiment: Experiment) -> Iterator[Finding]:
    """For each toolchain's plain variant, or else its first. The table holds the others."""
    chosen = []
    for own in grouped(_distances(experiment), lambda distance: distance.key.toolchain).values():
        variant = min((distance.key.variant for distance in own), key=bool)
        chosen.append([distance for distance in own if distance.key.variant == variant])
    for finding in (_latency, _bandwidth, _fit):
        for distances in chosen:
            shared = [column for column in experiment.columns if column in ("toolchain", "variant")]
            named = {experiment.label(each.key, shared) or each.key.case: each for each in distances}
            yield from finding(wording.label(distances[0].key, shared), named)


def _latency(scope: str, distances: dict[str, Distance]) -> Iterator[Finding]:
    results = {name: distance.latency for name, distance in distances.items() if distance.latency}
    if not results:
        return
    values = [f"{name} {measured(result)}" for name, result in results.items()]
    text = f"At {wording.byte_size(SMALL_MESSAGE)}: {'; '.join(values)}."
    near, far = next(iter(results)), next(reversed(results))
    spans_distances = results[near].key.case != results[far].key.case
    if spans_distances and (step := ratio(results[far].estimate, results[near].estimate)):
        if step.exceeds_noise:
            factor = wording.factor(step)
            text += (
                f" From {near} to {far}, latency {'grows' if step.value > 1 else 'changes'} by a factor of {factor}."
            )
        elif step.interval:
            text += f" No difference between {near} and {far} stands out from the noise."
        else:
            text += " Too few repeats allow no conclusion on the effect of distance."
    yield Finding(text, topic="Latency", scope=scope)


def _bandwidth(scope: str, distances: dict[str, Distance]) -> Iterator[Finding]:
    values = [
        f"{name} {wording.measured(best.estimate, best.key.unit)} at {wording.column_value('bytes', best.key.bytes)}"
        for name, distance in distances.items()
        if (best := distance.bandwidth)
    ]
    if values:
        yield Finding(f"At best: {'; '.join(values)}.", topic="Bandwidth", scope=scope)


def _fit(scope: str, distances: dict[str, Distance]) -> Iterator[Finding]:
    """The farthest distance matters most to a parallel program."""
    name, distance = list(distances.items())[-1]
    if isinstance(fit := distance.fit, NoFit):
        text = f"No conclusion for {name} from a fit over {_FITTED_RANGE}: {fit.reason}."
    else:
        latency, bandwidth = _fitted(fit.latency_us, "us"), _fitted(fit.bandwidth_gbs, "GB/s")
        text = (
            f"Fitted over {_FITTED_RANGE} ({fit.sizes} sizes), {name} has a latency of {latency.text} "
            f"({latency.note}) and a bandwidth of {bandwidth.text} ({bandwidth.note})."
        )
    yield Finding(text, topic="Fit", scope=scope)


def _fitted(fitted: Fitted, unit: str) -> Cell:
    return Cell(wording.quantity(fitted.value, unit), f"95% CI {wording.span(fitted.low, fitted.high)}")


def blocks(experiment: Experiment) -> Sequence[Block]:
    rows = []
    for distance in _distances(experiment):
        name = experiment.label(distance.key) or distance.key.case
        if isinstance(fit := distance.fit, NoFit):
            rows.append([Cell(name, fit.reason), Cell("no conclusion"), Cell("no conclusion")])
        else:
            rows.append([Cell(name), _fitted(fit.latency_us, "us"), _fitted(fit.bandwidth_gbs, "GB/s")])
    columns = [Column("Point", "prose"), Column("Latency", "number"), Column("Bandwidth", "number")]
    note = "Least squares through the medians, for time = latency + bytes ÷ bandwidth."
    return [Table(f"As fitted over {_FITTED_RANGE}", columns, rows, note)] if rows else []
