"""One machine's prediction."""

import math
from dataclasses import dataclass, replace

from seatrial.advice import words
from seatrial.advice.communication import CommunicationCost, price_communication
from seatrial.advice.demand import Demand
from seatrial.advice.links import PATTERNS, Pattern
from seatrial.advice.machine import Caveats, Machine
from seatrial.advice.model import Assumptions, Prices, Times, combined, times
from seatrial.advice.noise import Noise, noise_of, unmeasured
from seatrial.advice.prediction import Prediction, Span
from seatrial.advice.profiled_run import ProfiledRun
from seatrial.advice.roofs import Move, Split, move
from seatrial.analyse.estimates import Estimate

# Two runs of one program on one machine differ by about this factor.
REPEAT_FACTOR = 1.05
# A benchmark is near the best case. A program's messages come cold and out of step, and get in each other's way.
BENCHMARK_FACTORS = 1 / 1.15, 1.5
# Caches, imbalance and serial parts, for each doubling of the ranks.
DOUBLING_FACTOR = 1.1


def predict(profiled: ProfiledRun, machine: Machine, demand: Demand) -> Prediction:
    caveats, layout = Caveats(), demand.layout
    is_same = machine is profiled.machine and layout == profiled.layout
    moved = move(profiled.split, (profiled.machine, profiled.layout), (machine, layout), caveats)
    priced = price_communication(demand, machine, caveats)
    priced = profiled.communication if is_same else priced
    pace = (moved.factor if moved else 1) * demand.work_share
    # Nothing speaks for a quieter machine than the profiled one.
    noise = noise_of(profiled.profile, machine, layout, pace, caveats) or unmeasured(profiled.noise.slowdown.value)
    lacks = tuple(dict.fromkeys(replace(lack, is_needed=lack.is_needed and not is_same) for lack in caveats.lacks))
    bare = Prediction(
        machine.system,
        machine.toolchain,
        machine.name,
        layout,
        time=None,
        parts={},
        lacks=tuple(sorted(lacks, key=lambda lack: not lack.is_needed)),
        warnings=tuple(caveats.warnings),
        is_profiled=machine is profiled.machine,
    )
    if moved and priced:
        bare = _timed(bare, profiled, _Target(moved, priced, noise, demand, is_same))
    elif moved:
        work = profiled.step.busiest * demand.work_share
        shares = {"compute": moved.compute, "memory": moved.memory}
        spread = combined(moved.factor, moved.unknowns) * (work / moved.factor)
        bare = replace(bare, parts={name: spread * share for name, share in shares.items()})
    elif priced:
        costs = {"point_to_point": priced.messages, "collectives": priced.collectives}
        bare = replace(bare, parts={name: _across_patterns(cost) for name, cost in costs.items()})
    flags = caveats.flags | profiled.profile.flags | (profiled.caveats.flags if bare.time else set())
    return replace(bare, flags=frozenset(flags - {"profiled"}))


def _across_patterns(cost: dict[Pattern, Span]) -> Span:
    return cost["usual"].holding(*(span.value for span in cost.values()))


@dataclass(frozen=True)
class _Target:
    moved: Move
    communication: CommunicationCost
    noise: Noise
    demand: Demand
    is_as_profiled: bool


def _prices(priced: CommunicationCost, noise: Noise, pattern: Pattern = "usual") -> Prices:
    return Prices(priced.messages[pattern].value, priced.collectives[pattern].value, noise.slowdown.value)


def _at_ends(prices: Prices, priced: CommunicationCost, noise: Noise) -> list[list[Prices]]:
    """With each of the three at the ends of its measurements' intervals."""
    spans = {"messages": priced.messages["usual"], "collectives": priced.collectives["usual"], "noise": noise.slowdown}
    return [[prices._replace(**{name: end}) for end in (span.low, span.high)] for name, span in spans.items()]


def _assumptions(profiled: ProfiledRun, target: _Target) -> tuple[Assumptions, list[list[Assumptions]]]:
    """The best ones, and for each unknown those at its ends."""
    here, there = (profiled.communication, profiled.noise), (target.communication, target.noise)
    share = target.demand.work_share
    best = Assumptions(target.moved.factor * share, _prices(*here), _prices(*there), profiled.noise.lost)
    unknowns = [
        [replace(best, here=_prices(*here, pattern), there=_prices(*there, pattern)) for pattern in PATTERNS],
        [replace(best, rest="waiting"), replace(best, rest="network")],
    ]
    if target.is_as_profiled:
        return best, unknowns
    scale = DOUBLING_FACTOR ** abs(math.log2(target.demand.layout.ranks / profiled.layout.ranks))
    messages, collectives, noise = best.there
    unknowns += [
        *([replace(best, work=end * share) for end in ends] for ends in target.moved.unknowns),
        [replace(best, work=best.work * factor) for factor in (scale, 1 / scale)],
        *([replace(best, here=end) for end in ends] for ends in _at_ends(best.here, *here)),
        *([replace(best, there=end) for end in ends] for ends in _at_ends(best.there, *there)),
        [replace(best, there=Prices(messages * factor, collectives * factor, noise)) for factor in BENCHMARK_FACTORS],
        [replace(best, hidden=target.communication.may_hide)],
    ]
    if profiled.priced is None:
        unknowns.append([replace(best, here=Prices(0, 0, best.here.noise))])
    return best, unknowns


def _timed(bare: Prediction, profiled: ProfiledRun, target: _Target) -> Prediction:
    best, unknowns = _assumptions(profiled, target)
    expected = times(profiled.step, best)
    others = [[times(profiled.step, end) for end in ends] for ends in unknowns]

    def span(name: str, *more: list[float]) -> Span:
        return combined(getattr(expected, name), [*([getattr(end, name) for end in ends] for ends in others), *more])

    work, memory = span("work"), target.moved.memory / target.moved.factor
    loose = profiled.split.unexplained / 2
    parts = {
        name: work * Span(share, max(share - loose, 0), min(share + loose, 1))
        for name, share in (("compute", 1 - memory), ("memory", memory))
    }
    parts |= {"point_to_point": span("messages"), "collectives": span("collectives"), "noise": span("noise")}
    launches = Estimate.of(*profiled.profile.launch_seconds or (1,))
    repeats = (REPEAT_FACTOR, 1 / REPEAT_FACTOR), (launches.low / launches.median, launches.high / launches.median)
    return replace(
        bare,
        time=span("total", *([expected.total * factor for factor in ends] for ends in repeats)),
        parts=parts,
        waiting=expected.waiting,
        limit=_limit(expected, memory, profiled.split, target.communication),
    )


def _limit(expected: Times, memory: float, split: Split, priced: CommunicationCost) -> str:
    own = expected.work - expected.waiting
    causes = {"memory bandwidth": own * memory, "arithmetic": own * (1 - memory)}
    if split.bound is None:
        causes = {"the work outside MPI, whose place on the roofline is unknown": own}
    elif split.is_rate_known and split.unexplained > 0.5:
        causes = {"the work outside MPI, which lies far from both roofs": own}
    causes |= {
        "waiting for the busiest rank": expected.waiting - expected.unexplained,
        "time in MPI that no price explains, taken as waiting": expected.unexplained,
        priced.dearest_messages: expected.messages,
        priced.dearest_collective: expected.collectives,
        "noise": expected.noise,
    }
    return words.limit(causes, expected.total)
