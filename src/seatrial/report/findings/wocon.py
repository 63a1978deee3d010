"""wocon: what distance costs a lone message, how much the peers differ, and where the protocol switches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.analyse.curves import Fitted, NoFit
from seatrial.analyse.estimates import ratio
from seatrial.analyse.latency_model import LEAST_STEP, Step, fit_hops, protocol_steps
from seatrial.analyse.series import Result, select
from seatrial.judge.references import SMALL_MESSAGE
from seatrial.plan.description import Plot
from seatrial.report import wording
from seatrial.report.document import Block, Finding
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.figures import line_figure
from seatrial.report.findings._pairs import (
    ADD_TOPOLOGY,
    NO_TOPOLOGY,
    by_point,
    count,
    curve,
    distance_words,
    figure_by_distance,
    leading,
)


def findings(experiment: Experiment) -> Iterator[Finding]:
    points = [select(layout, case="random") or layout for layout in leading(by_point(experiment.results, "case"))]
    for topic, tell in (("Distance", _distance), ("Spread", _spread), ("Fit", _fit), ("Protocol", _protocol)):
        for point in points:
            if text := tell(point):
                yield Finding(text, topic=topic, scope=experiment.label(point_of(point[0].key)))
    if select(experiment.results, metric="rank_latency"):
        yield Finding(f"{NO_TOPOLOGY} {ADD_TOPOLOGY}", "caution", topic="Topology")


def _small_size(sizes: Sequence[int]) -> int:
    return min(sizes, key=lambda size: abs(size - SMALL_MESSAGE))


def _distance(point: Sequence[Result]) -> str:
    results = select(point, metric="hop_latency") or select(point, metric="rank_latency")
    if not results:
        return ""
    size = _small_size([result.key.bytes or 0 for result in results])
    ordered = sorted(select(results, bytes=size), key=lambda result: result.key.x or 0)
    near, far = ordered[0], ordered[-1]

    def at(result: Result) -> str:
        distance = distance_words(result.key.x or 0, is_hops=result.key.metric == "hop_latency")
        return f"{wording.measured(result.estimate, 'us')} at {distance}"

    text = f"{wording.byte_size(size)} take {at(near)}"
    if near is far or (cost := ratio(far.estimate, near.estimate)) is None:
        return f"{text}. No other distance was measured."
    text += f" and {at(far)}: a factor of {wording.factor(cost)}."
    if cost.exceeds_noise:
        return text
    return f"{text} {wording.no_effect([cost], 'No effect of distance stands out from the noise.')}"


def _spread(point: Sequence[Result]) -> str:
    spreads, latencies, peers = curve(point, "spread"), curve(point, "latency"), count(point, "peers")
    sizes = sorted(spreads.keys() & latencies.keys())
    if not sizes or not peers or peers < 2:
        return ""
    shown = dict.fromkeys([_small_size(sizes), sizes[-1]])
    values = (f"{wording.measured(spreads[size], '%')} at {wording.byte_size(size)}" for size in shown)
    others = point[0].key.nodes - 1
    sample = f"all {peers:,} peers" if peers >= others else f"a sample of {peers:,} of {others:,} peers"
    text = f"Over {sample}, (max − min) ÷ min is {wording.listed(values)}."
    if latencies[sizes[-1]].repeats == 1:
        return f"{text} How much of that is noise is unknown."
    noise = wording.listed(wording.percent(latencies[size].spread) for size in shown)
    return f"{text} That includes noise: the mean over the peers itself varies by {noise} between repeats."


def _fitted(fitted: Fitted, unit: str) -> str:
    return (
        f"{wording.quantity(fitted.value, unit)} (95% CI {wording.number(fitted.low)} to {wording.number(fitted.high)})"
    )


def _fit(point: Sequence[Result]) -> str:
    times = {(each.key.bytes or 0, each.key.x or 0): each.median for each in select(point, metric="hop_latency")}
    if not times:
        return ""
    steps = protocol_steps(curve(point, "latency"))
    fit = fit_hops(times, steps.found if steps else ())
    if isinstance(fit, NoFit):
        return f"No conclusion from latency = a + b × hops + bytes ÷ bandwidth: {fit.reason}."
    model = "a + b × hops" if fit.per_hop_us else "a"
    terms = [f"a = {_fitted(fit.base_us, 'us')}"]
    terms += [f"b = {_fitted(fit.per_hop_us, 'us')}"] if fit.per_hop_us else []
    terms += [f"a bandwidth of {_fitted(fit.bandwidth_gbs, 'GB/s')}"]
    text = (
        f"Up to {wording.byte_size(fit.largest)}, latency = {model} + bytes ÷ bandwidth holds within "
        f"{wording.percent(fit.misfit)} on average, with {wording.listed(terms)}."
    )
    if fit.per_hop_us is None:
        return f"{text} One distance does not show what a hop costs."
    return text if fit.per_hop_us.low > 0 else f"{text} No cost per hop stands out from the noise."


def _protocol(point: Sequence[Result]) -> str:
    def between(step: Step) -> str:
        return f"between {wording.byte_size(step.below)} and {wording.byte_size(step.above)}"

    if not (latencies := curve(point, "latency")):
        return ""
    if (steps := protocol_steps(latencies)) is None:
        return "Too few sizes or repeats allow no conclusion on where the protocol switches."
    sentences = []
    if steps.found:
        found = (f"{between(step)}, by a factor of {wording.factor(step.factor)}" for step in steps.found)
        sentences.append(f"The curve steps, as when the MPI switches protocol, {wording.listed(found, 4)}.")
    if steps.hidden:
        sentences.append(f"Noise allows no conclusion on a step {wording.listed(map(between, steps.hidden), 3)}.")
    return " ".join(sentences) or f"The medians show no step of {wording.percent(LEAST_STEP - 1)} or more."


def blocks(experiment: Experiment) -> Iterator[Block]:
    for metric in ("hop_latency", "rank_latency"):
        results = select(experiment.results, metric=metric, case="random")
        if len({result.key.x for result in results}) > 1:
            size = _small_size([result.key.bytes or 0 for result in results])
            # Under the headline's name, the axes read "Latency" by "Hops".
            drawn = [replace(each, key=replace(each.key, metric="latency")) for each in select(results, bytes=size)]
            yield figure_by_distance(experiment, drawn, is_hops=metric == "hop_latency")
    spreads = select(experiment.results, metric="spread")
    if len({result.key.bytes for result in spreads}) > 1 and any(result.median for result in spreads):
        yield line_figure(experiment, Plot(metric="spread", along="bytes"), spreads)
