"""Holding each host and pair against its peers and against the references."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from seatrial.analyse.standings import LEAST_PCT, Standing, standings
from seatrial.judge.peers.nodes import Reading
from seatrial.judge.peers.samples import Sample
from seatrial.judge.references import Comparison
from seatrial.plan.every_node import TOLERANCE
from seatrial.results.store.formats import Run
from seatrial.results.verdicts import Verdict
from seatrial.util.grouping import grouped

# One pair alone gets about the same bandwidth at any distance. This many tolerances allow for the longer way.
_TOLERANCES_ACROSS = 3
_BETWEEN = {False: "within a switch", True: "across switches"}


def readings_of(run: Run, own: Sequence[Sample], stored: Sequence[Sample]) -> list[Reading]:
    series = grouped([*own, *stored], lambda sample: (sample.kind, sample.metric, sample.bytes))
    return [reading for samples in series.values() for reading in _of_metric(run, samples, len(own))]


def _crosses(sample: Sample) -> bool:
    return bool(sample.peer) and (sample.x or 1) > 1


def _of_metric(run: Run, samples: Sequence[Sample], tests: int) -> Iterator[Reading]:
    if samples[0].run is not run:
        return
    description, settings = run.experiments[samples[0].planned.point.benchmark], samples[0].planned.settings
    assert description.survey is not None
    metric, tolerance = description.metric(samples[0].metric), float(str(settings.get(TOLERANCE, LEAST_PCT)))
    if metric.better == "lower" and description.survey.pairs:
        # Small messages feel which core and which port they happen to get.
        tolerance *= 2
    sides = grouped(samples, _crosses) if metric.better == "higher" else {}
    typical = {side: median(median(sample.repeats) for sample in own) for side, own in sides.items()}
    for peers in grouped(samples, lambda sample: sample.x).values():
        repeats = [sample.repeats for sample in peers]
        found = standings(repeats, metric.better, metric.unit, tests=tests, least_pct=tolerance)
        for sample, standing in zip(peers, found, strict=True):
            if sample.run is not run:
                continue
            crosses = _crosses(sample)
            place = (sample.planned.point, description.survey.aspect, metric, sample.host, sample.peer, crosses)
            basis = "for like pairs" if sample.peer else "on other nodes"
            reading = Reading(*place, median(sample.repeats), standing.verdict, standing.typical, basis)
            if other := typical.get(not crosses):
                limit = other / (1 + _TOLERANCES_ACROSS * tolerance / 100)
                standing = Standing(Verdict.SLOW if reading.value < limit else Verdict.OK, other)
                reading = _also(reading, standing, _BETWEEN[not crosses])
            yield _with_references(reading, sample)


def _with_references(reading: Reading, sample: Sample) -> Reading:
    """They find what peers cannot: that most nodes are slow. One that rests on a guess decides nothing."""
    for reference in sample.planned.references:
        series = reference.series
        applies = (series.metric, series.bytes) == (sample.metric, sample.bytes) and series.x in (None, sample.x)
        verdict = Comparison(reference, reading.metric, reading.value).verdict
        if applies and not reference.guessed and verdict is not Verdict.WARNING:
            standing = Standing(Verdict.OK if verdict is Verdict.PASS else Verdict.SLOW, reference.nominal)
            reading = _also(reading, standing, f"as {reference.basis}")
    return reading


def _also(reading: Reading, standing: Standing, basis: str) -> Reading:
    """A second test can find a reading slow, or judge one that the first could not. It clears none."""
    if reading.verdict is Verdict.INCONCLUSIVE or (reading.verdict, standing.verdict) == (Verdict.OK, Verdict.SLOW):
        return replace(reading, verdict=standing.verdict, typical=standing.typical, basis=basis)
    return reading
