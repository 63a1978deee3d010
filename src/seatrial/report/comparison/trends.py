"""What the machines' curves show: crossovers, scaling and the ppn gap."""

from collections.abc import Iterator

from seatrial.analyse.estimates import Ratio
from seatrial.report import wording
from seatrial.report.comparison.findings import doubts_on, leader, scope
from seatrial.report.comparison.matching import Match, ppn_lines
from seatrial.report.document import Finding
from seatrial.report.evidence import Evidence
from seatrial.report.series import LAYOUT, Result, select
from seatrial.report.views import curves, packings, rank

_MOST_CROSSOVERS = 2


def crossover_findings(evidence: Evidence, match: Match) -> Iterator[Finding]:
    found = match.overtakings
    parts = []
    for each in found if len(found) <= _MOST_CROSSOVERS else found[-1:]:
        below, above = (wording.byte_size(side.key.bytes or 0) for side in (each.overtaken, each.overtaker))
        before, after = 1 / each.below_speedup, each.above_speedup
        parts.append(
            f"{each.overtaker.key.system} overtakes {each.overtaken.key.system} at about "
            f"{wording.byte_size(float(f'{each.bytes:.2g}'))}: it is {wording.number(before)} times as slow at "
            f"{below}, and {wording.number(after)} times as fast at {above}."
        )
    if found:
        more = f"The lead changes {len(found)} times, and this is the last." if len(found) > len(parts) else ""
        doubts = doubts_on(evidence, match, match.rankings[0])
        unsure = "" if all(each.is_clear for each in found) else "There are too few repeats to rule out noise."
        about = ", ".join(
            filter(None, [wording.in_sentence(evidence.metric_title(match.problem)), scope(evidence, match)])
        )
        yield Finding(
            wording.sentences(*parts, more, unsure, doubts), "caution" if doubts else "fact", "Crossover", about
        )


def scaling_findings(evidence: Evidence, match: Match) -> Iterator[Finding]:
    """Over the counts that all share, since an efficiency means nothing without its range."""
    places = list(match.shared)
    if match.along != match.basis or len(places) < 2 or not match.problem.scaling:
        return
    lines = (
        [each for each in match.lines[name] if match.place(each) in (places[0], places[-1])] for name in match.rivals
    )
    ends = [end for line in lines if not any(end.key in evidence.anomalies for end in line) for end in line]
    whole = [curve for curve in curves(ends) if len(curve.points) == 2]
    efficiencies = {curve.baseline.key.system: curve.best[-1].efficiency for curve in whole}
    has_other_layouts = any(_has_other_layouts(evidence, point.result) for curve in whole for point in curve.points)
    if len(efficiencies) < 2:
        return
    text = (
        f"From {places[0]:,.0f} to {places[-1]:,.0f} {match.basis}, the efficiency is {_by_machine(efficiencies, 0)}."
    )
    # A machine's own report takes the fastest layouts, and so may give another efficiency.
    text += " That is on the fullest nodes measured." if has_other_layouts else ""
    first, last = leader(rank(match.shared[places[0]])), leader(match.rankings[0])
    if first and last and first.key.system != last.key.system:
        text += f" {first.key.system} is ahead at the start, and {last.key.system} at the end."
    yield Finding(text, topic=f"{match.problem.scaling.capitalize()} scaling", scope=scope(evidence, match))


def _has_other_layouts(evidence: Evidence, result: Result) -> bool:
    alike = select(evidence.by_benchmark[result.key.benchmark], cores=result.key.cores)
    return sum(each.key.without(*LAYOUT) == result.key.without(*LAYOUT) for each in alike) > 1


def ppn_findings(evidence: Evidence, match: Match) -> Iterator[Finding]:
    gaps = {}
    lines = ([each for each in line if each.key not in evidence.anomalies] for line in ppn_lines(match).values())
    sound = [each for line in lines if len(line) > 1 for each in line]
    for packing in packings(sound):
        first, fullest = packing.baseline.key, packing.fullest
        is_noise = fullest.slowdown.interval and not fullest.is_clear
        steps = f"{first.ppn} to {fullest.result.key.ppn}{wording.TIE}ppn"
        gaps[f"{first.system} ({steps}{', within the noise' if is_noise else ''})"] = fullest.slowdown
    if len(gaps) > 1:
        text = f"Packing the same {first.ranks:,} ranks onto fewer nodes changes their time by {_by_machine(gaps, 1)}."
        yield Finding(text, topic="ppn gap", scope=scope(evidence, match))


def _by_machine(ratios: dict[str, Ratio], less: int) -> str:
    """In per cent, the largest first. With a `less` of 1, as signed changes."""
    parts = []
    for name, each in sorted(ratios.items(), key=lambda item: -item[1].value):
        ends = each.interval and (each.interval[0] - less, each.interval[1] - less)
        interval = f" ({wording.interval_in_percent(ends)})" if ends else ""
        sign = "+" if less and each.value > 1 else ""
        parts.append(f"{sign}{wording.percent(each.value - less)}{interval} on {name}")
    return wording.listed(parts) if len(parts) <= 5 else f"between {parts[-1]} and {parts[0]}"
