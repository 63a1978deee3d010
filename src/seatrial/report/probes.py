"""Figures and findings on any benchmark that is no application, from its results alone."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import LEAST_EFFECT
from seatrial.judge.references import SMALL_MESSAGE
from seatrial.report import charts, marks, wording
from seatrial.report.analyses import anomaly_findings
from seatrial.report.analyses.application import layout
from seatrial.report.document import Figure, Finding
from seatrial.report.evidence import Evidence
from seatrial.report.figures import spread
from seatrial.report.listings import problem_label
from seatrial.report.series import LAYOUT, UNKNOWN, Key, Result, telling_columns
from seatrial.report.values import measured
from seatrial.report.views import speedups
from seatrial.system.axes import SETTINGS
from seatrial.util.grouping import grouped

MOST_METRICS = 2
MOST_LINES = 6
MOST_BARS = 12
_NAMED = ("case", *SETTINGS, "bytes", "x")


def telling_result(evidence: Evidence, results: Sequence[Result]) -> Result:
    """On the largest layout: a time for a small message, and a rate for the largest. An anomaly comes last."""

    def merit(result: Result) -> tuple[float, ...]:
        key, size = result.key, result.key.bytes or 0
        message = -abs(size - SMALL_MESSAGE) if result.better == "lower" else size
        return key not in evidence.anomalies, key.cores, key.ppn, not key.variant, message, key.x or 0

    return max(results, key=merit)


def _curves(results: Sequence[Result], along: str) -> dict[Key, list[Result]]:
    moving = [*LAYOUT, "size"] if along == "cores" else [along] if along else []
    return grouped(results, lambda each: each.key.without(*moving))


def _along(results: Sequence[Result]) -> str:
    """The first axis that has curves, each with one result at each place; empty if none has."""
    for axis in ("bytes", "x", "cores"):
        curves = [[getattr(each.key, axis) for each in own] for own in _curves(results, axis).values()]
        unknown = UNKNOWN if axis == "cores" else None
        if len(curves) < len(results) and all(unknown not in own and len(set(own)) == len(own) for own in curves):
            return axis
    return ""


def _name(evidence: Evidence, key: Key, among: Sequence[Key]) -> str:
    telling = telling_columns(among, [*_NAMED, *LAYOUT, "size"])
    label = problem_label(evidence, key, [column for column in telling if column not in LAYOUT])
    return ", ".join(filter(None, [label.removeprefix("case "), layout(key) if set(telling) & set(LAYOUT) else ""]))


def probe_figures(evidence: Evidence, results: Sequence[Result]) -> Iterator[Figure]:
    for own in evidence.metrics(results)[:MOST_METRICS]:
        key, along = own[0].key, _along(own)
        title, file = evidence.metric_title(key), f"{key.system}-{key.benchmark}-{key.metric}"
        axis = charts.axis_title(title, key.unit)
        groups = _curves(own, along)
        shown = spread(list(groups), MOST_LINES if along else MOST_BARS)
        left_out = f"Shown are {len(shown)} of {len(groups):,}." if len(shown) < len(groups) else ""
        colours = evidence.colours(key.system)
        curves = [
            charts.Curve(
                _name(evidence, each, list(groups)),
                marks.Look(colours[each.toolchain], index if along else 0),
                groups[each],
            )
            for index, each in enumerate(shown)
        ]
        panels, odd = [charts.Panel("", curves)], evidence.anomalies
        if along:
            across = evidence.x_title(key.benchmark) if along == "x" else charts.AXES[along]
            name = f"{title}, by {wording.in_sentence(across)}"
            yield charts.curve_figure(
                name,
                panels,
                along,
                axis,
                file,
                across=across,
                caption=left_out,
                anomalies=odd,
                log_log=along == "bytes",
            )
        # Of two values, a finding says all.
        elif len(curves) > 2:
            yield charts.bar_figure(title, panels, axis, file, caption=left_out, anomalies=odd)


def probe_findings(evidence: Evidence, results: Sequence[Result]) -> Iterator[Finding]:
    metrics = evidence.metrics(results)[:MOST_METRICS]
    for own in metrics:
        yield from _cases(evidence, [each for each in own if each.key not in evidence.anomalies])
    odd = [evidence.anomalies[each.key] for own in metrics for each in own if each.key in evidence.anomalies]
    keys = [each.key for own in metrics for each in own]
    yield from anomaly_findings(odd, lambda key: _name(evidence, key, keys))


def _cases(evidence: Evidence, results: Sequence[Result]) -> Iterator[Finding]:
    """The best case against the worst, where the two differ most among those of equal ranks and size."""
    pairs = []
    for alike in grouped(results, lambda each: each.key.without("case", "binding", "nodes", "ppn")).values():
        best, *others = sorted(alike, key=lambda each: each.median, reverse=alike[0].better == "higher")
        if others and others[-1].key.case != best.key.case:
            pairs.append((others[-1], best))
    if found := [(gain, best, worst) for (worst, best), gain in zip(pairs, speedups(pairs), strict=True) if gain]:
        gain, best, worst = max(found, key=lambda each: each[0].value)
        is_clear = gain.exceeds_noise if gain.interval else gain.value >= 1 + LEAST_EFFECT
        interval = f" ({wording.ratio_uncertainty(gain)})" if gain.interval else ""
        verdict = f"a factor of {wording.number(gain.value)}{interval}" if is_clear else "no clear difference"
        text = f"Case {best.key.case} gives {measured(best)}, and {worst.key.case} {measured(worst)}: {verdict}."
        scope = problem_label(evidence, best.key, [name for name in _NAMED if name not in ("case", "binding")])
        ranks = wording.label(best.key, ["ranks"]) if best.key.ranks else ""
        yield Finding(text, topic=evidence.metric_title(best.key), scope=", ".join(filter(None, [scope, ranks])))
