"""The histograms of message sizes, laid over the machines' latency curves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from seatrial.advice.machine import SUITE
from seatrial.analyse.estimates import LEAST_EFFECT, ratio
from seatrial.analyse.profile import Profile
from seatrial.analyse.profile_parts import Messages
from seatrial.analyse.roles import benchmark_for
from seatrial.report import charts, drawing, marks, wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.analyses.machine_figures import precedence_of, with_any_role
from seatrial.report.document import Block, Figure, Finding, Findings
from seatrial.report.downloads import as_csv, result_row
from seatrial.report.profiles import pictures
from seatrial.report.profiles.study import Study
from seatrial.report.series import Result, select
from seatrial.report.values import measured
from seatrial.util.grouping import grouped, weighted_middle

_ROUTES = {
    "off_node": "messages between nodes",
    "on_node": "messages within a node",
    "self": "messages to the rank itself",
    "unknown": "messages of unknown route",
}
_COLLECTIVES = "collective calls"
_STYLES = dict(zip([*_ROUTES.values(), _COLLECTIVES], marks.BINS, strict=True))
_NEAREST = ("other-node", "same-socket", "shared-cache", "neighbour")
# Below this many times the smallest message's latency, the start of a message costs more than its bytes.
_START_UP = 2
_TINY_BYTES = 64


@dataclass(frozen=True)
class _Curve:
    system: str
    is_between: bool
    results: Sequence[Result]
    """Latencies in µs, by size."""

    @property
    def where(self) -> str:
        return "between nodes" if self.is_between else "within a node"

    def near(self, size: float) -> Result:
        return min(self.results, key=lambda each: abs(math.log2(max(each.key.bytes or 0, 1) / max(size, 1))))


def _curve(study: Study, system: str, toolchain: str, *, is_between: bool) -> _Curve | None:
    def merit(own: Sequence[Result]) -> tuple[int, ...]:
        key = own[0].key
        nearness = [*_NEAREST, key.case].index(key.case)
        precedence = precedence_of(own[0], "message_latency")
        return not key.variant, -precedence, -nearness, key.toolchain == toolchain, len(own)

    found = [
        time
        for each in with_any_role(select(study.timed, system=system, x=None), "message_latency")
        if (key := each.key).bytes is not None and key.nodes and (key.nodes > 1) == is_between
        if each.estimate.low > 0 and (time := each.to("us"))
    ]
    curves = [own for own in grouped(found, lambda each: each.key.without("bytes")).values() if len(own) > 1]
    best = max(curves, key=merit, default=None)
    return _Curve(system, is_between, sorted(best, key=lambda each: each.key.bytes or 0)) if best else None


def _leaving(profile: Profile) -> list[Messages]:
    """Those that leave their node, or may."""
    return [each for each in profile.messages if each.route in ("off_node", "unknown")]


def _leaves_node(profile: Profile) -> bool:
    return bool(_leaving(profile)) if profile.messages else profile.key.nodes != 1


def _curves(study: Study, profile: Profile) -> list[_Curve]:
    """Several machines get one each, for the dearer route; a lone machine gets both."""
    routes = [_leaves_node(profile)] if len(study.looks) > 1 else [_leaves_node(profile), not _leaves_node(profile)]
    found = (_curve(study, name, profile.key.toolchain, is_between=route) for route in routes for name in study.looks)
    return list(filter(None, found))


def _bins(profile: Profile) -> list[tuple[str, int, float]]:
    """Kind, least size, and count per second."""
    sent = [(_ROUTES[each.route], each.bin, each.count) for each in profile.messages]
    called = [(_COLLECTIVES, each.bin, each.calls) for each in profile.collectives]
    return [(kind, size, count / profile.seconds) for kind, size, count in (*sent, *called)]


def blocks(study: Study) -> Iterator[Block]:
    shown = [profile for profile in study.leading if profile.messages or profile.collectives][: len(study.featured)]
    if not shown:
        return
    curves = [_curves(study, profile) for profile in shown]
    yield _figure(study, shown, curves)
    findings = [
        Finding(_sizes(profile, own), topic=profile_name(profile), scope=study.remarks(profile))
        for profile, own in zip(shown, curves, strict=True)
    ]
    yield Findings([*findings, *_without_curves(study, shown, curves)])


def _figure(study: Study, shown: Sequence[Profile], curves: Sequence[Sequence[_Curve]]) -> Figure:
    is_lone, inches = len(study.looks) == 1, drawing.WIDE if len(shown) == 1 else drawing.NARROW
    kinds = {kind for profile in shown for kind, _, _ in _bins(profile)}
    legend = {kind: style for kind, style in _STYLES.items() if kind in kinds}
    panels = []
    for profile, own in zip(shown, curves, strict=True):
        lines = []
        for curve in own:
            look = study.looks[curve.system]
            look = look._replace(style=int(not curve.is_between)) if is_lone else look
            legend[f"latency {curve.where}" if is_lone else curve.system] = marks.line_style(*look)
            own_marks = (
                marks.Mark(each.key.bytes or 0, each.median, each.estimate.low, each.estimate.high)
                for each in curve.results
            )
            lines.append(marks.Line(list(own_marks), *look))
        axis = f"Latency {own[0].where} (µs)" if own and not is_lone else "Latency (µs)"
        panels.append(pictures.draw_sizes(study.label(profile), _bins(profile), _STYLES, lines, axis, inches))
    latencies = list({each.key: each for own in curves for curve in own for each in curve.results}.values())
    caption = wording.sentences(
        "Bars, on the right axis: how often a rank sends each size. A collective counts by one rank's block.",
        *(_on_lines(latencies), study.origin) if latencies else (),
        study.left_out(len(shown)),
    )
    rows = [
        study.columns(profile) | {"kind": kind, "bytes": size, "per_rank_and_second": rate}
        for profile in study.profiles
        for kind, size, rate in _bins(profile)
    ]
    data = as_csv(study.file("message-sizes"), [*rows, *({"kind": "latency"} | result_row(each) for each in latencies)])
    title = "Message sizes over latency" if latencies else "Message sizes"
    return Figure(title, caption, panels, drawing.draw_legend(legend), data)


def _on_lines(latencies: Sequence[Result]) -> str:
    benchmarks = wording.listed(dict.fromkeys(each.key.benchmark for each in latencies))
    statistics = charts.statistics_caption(latencies, "upright lines").removesuffix(" Lower is better.")
    return f"Lines: one message alone, by {benchmarks}. {statistics}"


def _middle(messages: Sequence[Messages], weight: str) -> int:
    """The bin in which half of their `count` or `bytes` is reached."""
    return weighted_middle(messages, attrgetter(weight)).bin


def _bin_text(least: int) -> str:
    return f"{wording.byte_size(least)} to {wording.byte_size(2 * least)}" if least else wording.byte_size(0)


def _sizes(profile: Profile, curves: Sequence[_Curve]) -> str:
    if not profile.messages:
        most = max(profile.collectives, key=lambda each: each.calls)
        absent = (
            "It sends nothing point to point" if profile.origin == "seatrial" else "It lists no point-to-point sizes"
        )
        return f"{absent}. Its most frequent collective is {most.function}, of {wording.volume(most.mean_bytes)}."
    by_count, by_bytes = _middle(profile.messages, "count"), _middle(profile.messages, "bytes")
    text = f"The median message has {_bin_text(by_count)}"
    text += "." if by_bytes == by_count else f", but the median byte travels in one of {_bin_text(by_bytes)}."
    total, leaving = sum(each.bytes for each in profile.messages), _leaving(profile)
    if profile.origin == "mpiP":
        text += " mpiP gives only each call site's mean size."
    elif leaving and total:
        text += f" Of its bytes, {wording.percent(sum(each.bytes for each in leaving) / total)} leave their node"
        is_alike = _middle(leaving, "count") == by_count
        text += "." if is_alike else f", in a median message of {_bin_text(_middle(leaving, 'count'))}."
    own = [curve for curve in curves if curve.is_between == _leaves_node(profile)]
    priced = leaving or [each for each in profile.messages if each.route != "self"] or profile.messages
    middle = [each for each in priced if each.bin == _middle(priced, "count")]
    if not leaving and middle[0].bin != by_count:
        text += f" Of those to other ranks, the median has {_bin_text(middle[0].bin)}."
    size = sum(each.bytes for each in middle) / sum(each.count for each in middle)
    return wording.sentences(text, _cost(own, size) if own else "")


def _cost(curves: Sequence[_Curve], size: float) -> str:
    """At the nearest size that all have measured."""
    shared = set.intersection(*({each.key.bytes or 0 for each in curve.results} for curve in curves))
    if not shared:
        return "The machines measured no size in common."
    at = min(shared, key=lambda each: abs(math.log2(max(each, 1) / max(size, 1))))
    which = "The curves end below that. At the largest" if size > 2 * max(shared) else "At the nearest"
    ranked = sorted(curves, key=lambda curve: curve.near(at).median)
    best, worst = ranked[0].near(at), ranked[-1].near(at)
    text = f"{which} size measured, {wording.byte_size(at)}, one message {curves[0].where}"
    text += f" takes {measured(best)}"
    if len(curves) > 1:
        text += f" on {best.key.system} and {measured(worst)} on {worst.key.system}"
        gap = ratio(worst.estimate, best.estimate)
        is_clear = gap and (gap.exceeds_noise if gap.interval else gap.value >= 1 + LEAST_EFFECT)
        return f"{text}: a factor of {wording.factor(gap)}." if gap and is_clear else f"{text}: no clear difference."
    smallest = curves[0].results[0]
    if (
        size > 2 * max(shared)
        or (smallest.key.bytes or 0) > _TINY_BYTES
        or not (growth := ratio(best.estimate, smallest.estimate))
    ):
        return f"{text}."
    if smallest is best:
        return f"{text}. Latency sets most of that cost."
    low, high = growth.interval or (growth.value, growth.value)
    cause = "Latency" if high < _START_UP else "Bandwidth" if low > _START_UP else ""
    text += f", or {wording.number(growth.value)} times the smallest ({wording.ratio_uncertainty(growth)})."
    return f"{text} {cause} sets most of that cost." if cause else text


def _without_curves(study: Study, shown: Sequence[Profile], curves: Sequence[Sequence[_Curve]]) -> Iterator[Finding]:
    absent = {
        (_leaves_node(profile), name): None
        for profile, own in zip(shown, curves, strict=True)
        for name in study.looks
        if not any((curve.system, curve.is_between) == (name, _leaves_node(profile)) for curve in own)
    }
    for is_between, own in grouped(absent, lambda pair: pair[0]).items():
        where, names = "between nodes" if is_between else "within a node", wording.listed(name for _, name in own)
        remedy = f"The suite {SUITE} measures it, with {benchmark_for('message_latency')}."
        text = f"There is no latency curve {where} for {names}. {remedy}"
        yield Finding(text, "caution", "No curve")
