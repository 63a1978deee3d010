"""Noise: how much time it takes, from whom, and which programs it hurts."""

import math
from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import LEAST_REPEATS, ratio
from seatrial.analyse.noise import HARMFUL_PCT, safe_step, standing_out, usual_loss
from seatrial.analyse.series import Key, Result, select
from seatrial.report import wording
from seatrial.report.document import Block, Finding
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.findings._collective_parts import featured, name, one
from seatrial.report.findings._noise_figures import noise_blocks
from seatrial.report.values import measured

_MOST_NAMED = 5


def findings(experiment: Experiment) -> Iterator[Finding]:
    for key, results in featured(experiment).items():
        hosts = [each for each in select(experiment.all_results, metric="host_lost") if point_of(each.key) == key]
        texts = {
            "Time lost": _lost(results),
            "Step length": _step_length(select(results, metric="slowdown")),
            "Hosts": _hosts(key, hosts),
            "Ranks": _ranks(key, results),
            "A free core": _free_core(experiment, key),
        }
        yield from (Finding(text, topic=topic, scope=name(experiment, key)) for topic, text in texts.items() if text)
    if any("oversubscribed" in record.flags for point in experiment.points for record in point.records):
        text = "The ranks shared their cores, so the time that they took from each other counts as noise here."
        yield Finding(text, "caution", "Shared cores")


def blocks(experiment: Experiment) -> Iterator[Block]:
    return noise_blocks(experiment)


def _lost(results: Sequence[Result]) -> str:
    sentences = {
        "lost": "A core loses {} of its time.",
        "longest": "The longest stretch lasts {}.",
        "step_lost": "Against the best step, and with the allreduces, the job loses {}.",
    }
    # A lone step is its own best, so its loss of exactly 0 says nothing.
    telling = [each for each in results if each.key.metric != "step_lost" or each.median]
    return " ".join(
        text.format(measured(found)) for metric, text in sentences.items() if (found := one(telling, metric))
    )


def _step_length(slowdowns: Sequence[Result]) -> str:
    # Where the budget cut launches short, only the quieter ones reached the longest steps.
    launches = max((result.estimate.repeats for result in slowdowns), default=0)
    by_length = {each.key.x: each for each in slowdowns if each.key.x and each.estimate.repeats == launches}
    if not by_length:
        return ""
    safe = safe_step({length: result.estimate for length, result in by_length.items()})
    shortest, longest = min(by_length), max(by_length)

    def length(microseconds: float) -> str:
        return wording.quantity(microseconds, "us") if microseconds <= longest else f"more than {length(longest)}"

    def cost(microseconds: float) -> str:
        return f"steps of {length(microseconds)} are slowed by {measured(by_length[microseconds])}"

    if safe.length == shortest:
        text = f"Noise costs less than {HARMFUL_PCT}% at every step length measured: {cost(shortest)}."
    elif math.isinf(safe.length):
        text = f"Noise costs {HARMFUL_PCT}% or more even at the longest step measured: {cost(longest)}."
    else:
        text = (
            f"Noise hurts, by {HARMFUL_PCT}% or more, a program whose ranks meet more often than every "
            f"{length(safe.length)}: {cost(shortest)}."
        )
    if safe.low != safe.high:
        text += f" The repeats disagree, and put the shortest safe step at {length(safe.low)} to {length(safe.high)}."
    return text


def _has_repeats(losses: Sequence[Result]) -> bool:
    return any(loss.estimate.repeats >= LEAST_REPEATS for loss in losses)


def _hosts(key: Key, losses: Sequence[Result]) -> str:
    if len(losses) < 2:
        return ""
    kept = f" Only the noisiest of the {key.nodes:,} hosts were kept." if len(losses) < key.nodes else ""
    usual = f"the median host loses {wording.quantity(usual_loss(losses), '%')}"
    if noisy := standing_out(losses):
        names = wording.listed((f"{loss.key.host} with {measured(loss)}" for loss in noisy), _MOST_NAMED)
        return f"Far noisier than the rest: {names}; {usual}.{kept}"
    worst = max(losses, key=lambda loss: loss.median)
    verdict = "No host stands out from the noise" if _has_repeats(losses) else "Too few repeats allow no conclusion"
    return f"{verdict}. The noisiest is {worst.key.host} with {measured(worst)}; {usual}.{kept}"


def _ranks(key: Key, results: Sequence[Result]) -> str:
    losses = select(results, metric="rank_lost")
    if len(losses) < 2 or not (noisy := standing_out(losses)):
        return ""
    firsts = sorted(int(loss.key.x or 0) for loss in losses)

    def described(loss: Result) -> str:
        first = int(loss.key.x or 0)
        last = next((other for other in firsts if other > first), key.ranks) - 1
        who = f"rank {first}" if first == last else f"one of ranks {first}–{last}"
        stretches = select(results, metric="rank_stretch", x=loss.key.x)
        return f"{who} loses {measured(loss)}" + "".join(f" in stretches of {measured(each)}" for each in stretches)

    usual = wording.quantity(usual_loss(losses), "%")
    return f"Far noisier than the usual {usual}: {wording.listed(map(described, noisy), 3)}."


def _free_core(experiment: Experiment, key: Key) -> str:
    """Whether the system's own work finds a core that is left idle."""
    cores, alike = experiment.system.node.cores, key.without("ppn", "ranks")
    losses = select(experiment.results, metric="lost")
    by_ppn = {loss.key.ppn: loss for loss in losses if point_of(loss.key).without("ppn", "ranks") == alike}
    full, spared = by_ppn.get(cores), by_ppn.get(cores - 1)
    if not (full and spared and (factor := ratio(full.estimate, spared.estimate))):
        return ""
    alone = f", and {measured(by_ppn[1])} on one" if 1 in by_ppn and cores > 2 else ""
    text = f"A core loses {measured(full)} with ranks on all cores, {measured(spared)} on all but one{alone}."
    if not factor.interval:
        return f"{text} Too few repeats allow no conclusion."
    if factor.exceeds_noise and factor.value > 1:
        return f"{text} Leaving a core free cuts the loss by a factor of {wording.factor(factor)}."
    return f"{text} No gain from leaving a core free stands out from the noise."
