"""What other experiments on the same machine say about an application. A figure that fits is no proof of a cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seatrial.analyse.estimates import LEAST_REPEATS, Estimate, Ratio, ratio
from seatrial.analyse.roles import benchmark_for
from seatrial.analyse.sustained import core_rates
from seatrial.judge.references import SMALL_MESSAGE
from seatrial.report import wording
from seatrial.report.analyses.application import Application, communicates, communication
from seatrial.report.analyses.machine_figures import precedence_of, with_any_role
from seatrial.report.document import Finding
from seatrial.report.series import Key, Result, as_frame, as_results, select
from seatrial.report.values import measured
from seatrial.report.views import Curve, Gap
from seatrial.system.axes import SETTINGS
from seatrial.system.roles import HARMFUL_PCT
from seatrial.util.grouping import grouped
from seatrial.util.units import is_time, unit_of

SHARED = "The cores were shared, so no cause can be told."
_LEAST_SHARE_GROWTH = 0.05
# A step this many times the longest that the noise benchmark timed is not short.
_LONG_STEP = 10


@dataclass(frozen=True)
class Evidence:
    fact: str = ""
    """A clause."""
    meaning: str = ""
    """A sentence."""


def _alike(application: Application, key: Key, role: str, **wanted: object) -> list[Result]:
    """With this role, no variant, and otherwise the same settings but for the binding."""
    same = {name: getattr(key, name) for name in ("system", *SETTINGS) if name != "binding"}
    same |= {"variant": "", "host": "", "peer": "", "profiled": False}
    return with_any_role(select(application.machine, **same | wanted), role)


def _preferred(results: Sequence[Result], role: str) -> list[Result]:
    by_precedence = grouped(results, lambda result: precedence_of(result, role))
    return by_precedence[min(by_precedence)] if results else []


def behind_ppn_gap(application: Application, baseline: Result, gap: Gap, phase: str) -> Evidence:
    if communicates(phase):
        found = _contention(application, gap.result.key)
    else:
        found = _memory(application, baseline.key, gap, has_phase=bool(phase))
    if application.shares_cores:
        return Evidence(found.fact, SHARED)
    return found if gap.is_clear else Evidence(found.fact)


def _memory(application: Application, sparse: Key, gap: Gap, *, has_phase: bool) -> Evidence:
    dense = gap.result.key
    found = _alike(application, dense, "memory_bandwidth")
    # The rate of a rank that works alone does not depend on how many others wait.
    rates = as_results(core_rates(as_frame(found), "memory_bandwidth").query("not is_alone")) if found else []
    pairs = [
        (few, many)
        for own in grouped(
            rates, lambda rate: rate.key.without("ppn", "ranks", "threads", "size", "x", "bytes")
        ).values()
        for few in own
        for many in own
        if (_busy(few.key), _busy(many.key)) == (_busy(sparse), _busy(dense))
    ]
    if not pairs:
        return Evidence(meaning="STREAM was not measured over the same range, so what memory adds to this is open.")

    def order(pair: tuple[Result, Result]) -> tuple[int, ...]:
        return precedence_of(pair[0], "memory_bandwidth"), pair[0].key.binding != dense.binding, pair[0].key.nodes

    few, many = min(pairs, key=order)
    if (kept := ratio(many.estimate, few.estimate)) is None:
        return Evidence()
    binding = "" if few.key.binding == dense.binding else wording.label(few.key, ["binding"])
    change = wording.changed(kept, "rises {} over the same range", "falls {} over the same range")
    name = "STREAM" if few.key.benchmark == benchmark_for("memory_bandwidth") else few.key.benchmark
    fact = f"{name} per core {change}" + (
        f", though with {binding.replace('unbound', 'no binding')}" if binding else ""
    )
    # Even a code that does nothing but wait for memory slows down only as much as STREAM does.
    if kept.interval and gap.slowdown.interval and 1 / kept.interval[0] < gap.slowdown.interval[0]:
        return Evidence(fact, "So memory bandwidth alone does not explain the gap.")
    if kept.exceeds_noise and kept.value < 1:
        doubt = "" if has_phase else ", but no phase timer bears it out"
        return Evidence(fact, f"That fits ranks that compete for memory bandwidth{doubt}.")
    return Evidence(fact, "That allows no conclusion on memory bandwidth.")


def _busy(key: Key) -> int:
    return key.ppn * key.threads


def _contention(application: Application, key: Key) -> Evidence:
    """At the same ranks per node, on the nearest number of nodes, at its largest size."""
    found = _alike(application, key, "contention_slowdown", ppn=key.ppn)
    found = [each for each in found if each.key.nodes and key.nodes and (each.key.nodes > 1) == (key.nodes > 1)]
    if not found:
        benchmark = benchmark_for("contention_slowdown")
        return Evidence(meaning=f"Contention ({benchmark}) was not measured at these ranks per node.")
    slowdown = min(
        _preferred(found, "contention_slowdown"),
        key=lambda each: (_apart(each.key.nodes, key.nodes), each.key.case != "random", -(each.key.bytes or 0)),
    )
    factor = ratio(slowdown.estimate, Estimate.of(*[1.0] * LEAST_REPEATS)) or Ratio(slowdown.median)
    fact = (
        f"when all pairs of ranks send at once ({wording.label(slowdown.key, ['case', 'nodes'])}), "
        f"{slowdown.key.benchmark}'s messages of {wording.byte_size(slowdown.key.bytes or 0)} are slowed by a factor "
        f"of {wording.factor(factor)}"
    )
    if factor.exceeds_noise and factor.value > 1:
        return Evidence(fact, "That fits messages that compete for the same paths.")
    return Evidence(fact, wording.no_effect([factor], "That shows no contention that would explain it."))


def _apart(first: int, second: int) -> float:
    return max(first, second) / min(first, second)


def communication_in_scaling(application: Application, curve: Curve) -> str:
    """Empty unless communication clearly takes a larger share at the end of the curve."""
    ends = curve.best[0].result, curve.best[-1].result
    first, last = map(application.breakdown, ends)
    if not (first and last and (name := communication(last)) and name in first.phases):
        return ""
    growth = ratio(
        last.phases[name].estimate.times(first.whole.median / last.whole.median), first.phases[name].estimate
    )
    is_noise = growth is not None and growth.interval is not None and not growth.exceeds_noise
    if is_noise or last.share(name) - first.share(name) < _LEAST_SHARE_GROWTH:
        return ""
    text = (
        f"From {ends[0].key.cores:,} to {ends[1].key.cores:,} cores, the {name} phase of {application.shown_name} "
        f"grows from {wording.percent(first.share(name))} to {wording.percent(last.share(name))} of the time."
    )
    if application.shares_cores:
        return f"{text} {SHARED}"
    for imbalance in select(application.beside(ends[1]), metric="imbalance"):
        text += f" Its load imbalance at the end is {measured(imbalance)}."
    facts = [_latencies(application, ends[1], last.share(name)), _contention(application, ends[1].key).fact]
    if not any(facts):
        return text
    caveat = "That phase also holds waiting for slower ranks, and only a profile can tell the parts apart."
    return f"{text} {wording.capitalized(', and '.join(filter(None, facts)))}. {caveat}"


def _step(application: Application, result: Result) -> Result | None:
    steps = select(application.beside(result), metric="time_per_step")
    return next((step for step in steps if is_time(step.key.unit) and step.median), None)


def _microseconds(time: Result) -> float:
    return 1e6 * time.median * unit_of(time.key.unit).factor


def _latencies(application: Application, result: Result, share: float) -> str:
    key, step = result.key, _step(application, result)
    found = [
        each
        for each in _alike(application, key, "message_latency", bytes=SMALL_MESSAGE)
        if key.nodes and each.key.nodes and (each.key.nodes > 1) == (key.nodes > 1) and each.median
    ]
    if (latency := max(_preferred(found, "message_latency"), key=_microseconds, default=None)) is None:
        return ""
    name = f"the {latency.key.case} latency".replace("  ", " ")
    if step is None:
        return f"{name} is {measured(latency)}"
    times = wording.number(share * _microseconds(step) / _microseconds(latency))
    each_step = wording.quantity(share * step.median, step.key.unit)
    return f"that is {each_step} a step, or {times} times {name} of {measured(latency)}"


def noise_findings(application: Application) -> Iterator[Finding]:
    """The shortest step on several ranks, against what noise does to steps of that length."""
    steps = [step for each in application.sound if each.key.ranks > 1 and (step := _step(application, each))]
    if not steps or "oversubscribed" in application.flags:
        return
    step = min(steps, key=_microseconds)
    if not (slowdowns := _slowdowns(application, step.key)):
        return
    if _microseconds(step) > _LONG_STEP * (slowdowns[-1].key.x or 0):
        return
    nearest = next((each for each in reversed(slowdowns) if (each.key.x or 0) <= _microseconds(step)), slowdowns[0])
    text = (
        f"The shortest step of {application.shown_name} takes {measured(step)}, on "
        f"{wording.counted(step.key.cores, 'core')}. On {wording.counted(nearest.key.cores, 'core')}, "
        f"noise slows steps of {wording.quantity(nearest.key.x or 0, 'us')} by {measured(nearest)}."
    )
    yield Finding(f"{text} {_noise_meaning(step, nearest)}", topic="Step and noise", scope=application.scope(step.key))


def _slowdowns(application: Application, key: Key) -> Sequence[Result]:
    """By step length, for the noise benchmark's point with the nearest core count."""
    found = [each for each in _alike(application, key, "noise_slowdown", unit="%") if each.key.x and each.key.cores]
    points = grouped(_preferred(found, "noise_slowdown"), lambda each: each.key.without("x")).values()
    nearest = min(points, key=lambda own: _apart(own[0].key.cores, key.cores), default=[])
    return sorted(nearest, key=lambda each: each.key.x or 0)


def _noise_meaning(step: Result, slowdown: Result) -> str:
    """Noise costs more on more cores and in shorter steps, so a measurement bounds the step's loss on one side only."""
    estimate, length, cores = slowdown.estimate, slowdown.key.x or 0, slowdown.key.cores
    if estimate.repeats >= LEAST_REPEATS:
        if estimate.low >= HARMFUL_PCT and _microseconds(step) <= 2 * length and cores <= step.key.cores:
            return "If its ranks wait for each other in every step, noise costs it time too."
        if estimate.high < HARMFUL_PCT and _microseconds(step) >= length and cores >= step.key.cores:
            return f"So noise costs it less than {HARMFUL_PCT}%, unless its ranks meet several times in a step."
    return "That allows no conclusion on what noise costs it."
