"""Cache blocking, for variants named `block-N`: the best size, whether it moves with scale, and what it wins back."""

import re
from collections.abc import Iterator
from dataclasses import replace

from seatrial.report import wording
from seatrial.report.analyses import packing
from seatrial.report.analyses.advice import NO_DIFFERENCE, ON_SHARED_CORES, Advice, advise
from seatrial.report.analyses.application import Application, layout
from seatrial.report.analyses.comparisons import VARIANT, Contest
from seatrial.report.document import Finding
from seatrial.report.series import Result
from seatrial.report.views import contrasts

_BLOCKED = re.compile(r"block-\d+")


def findings(application: Application) -> Iterator[Finding]:
    blocked = [result for result in application.sound if _BLOCKED.fullmatch(result.key.variant)]
    if not blocked:
        return
    advice = advise(replace(application, results=blocked, planned=()), VARIANT)
    parts = [_best_size(advice), _with_scale(advice), _won_back(application, blocked)]
    text = wording.sentences(*parts, ON_SHARED_CORES if application.shares_cores else "")
    scope = application.scope(advice.main.key, ["variant"]) if advice.main else ""
    yield Finding(text, topic="Block size", scope=scope)


def _best_size(advice: Advice) -> str:
    if (main := advice.main) is None:
        return ""
    last = main.ranking.results[-1]
    lead = wording.lead(main.leads[last.key], last.key.variant)
    where = layout(main.key) or "an unknown layout"
    if advice.basis is None:
        why = "No size beats the noise" if advice.verdict == NO_DIFFERENCE else "Too few repeats allow no best size"
        return f"{why}: at {where}, {main.key.variant} is {lead}."
    tied = wording.listed(each.key.variant for each in main.ranking.contenders[1:])
    return f"At {where}, the best is {main.key.variant}, {lead}" + (
        f", with no clear lead over {tied}." if tied else "."
    )


def _with_scale(advice: Advice) -> str:
    if (main := advice.basis) is None or not main.key.cores:
        return ""
    alike = main.key.without("variant", "nodes", "ranks")
    scales = [
        each for each in advice.contests if each.key.cores and each.key.without("variant", "nodes", "ranks") == alike
    ]
    if len(scales) < 2:
        return "It was swept at one scale only."

    def beats(winner: Contest, loser: Contest) -> bool:
        return loser.key.variant in (result.key.variant for result in winner.beaten)

    # Each must win on its own ground; else one size would do for both.
    if moved := [each for each in scales if beats(each, main) and beats(main, each)]:
        others = (f"{each.key.variant} on {wording.counted(each.key.cores, 'core')}" for each in moved)
        return f"The best size changes with scale: it is {wording.listed(others, 4)}."
    cores = sorted(each.key.cores for each in scales)
    return f"From {cores[0]:,} to {cores[-1]:,} cores, no change in the best size stands out from the noise."


def _won_back(application: Application, blocked: list[Result]) -> str:
    for packed in packing.widest_first(application):
        gap = packed.fullest
        rivals = [each for each in blocked if each.key.without("variant") == gap.result.key]
        if not rivals:
            continue
        if gap.slowdown.value <= 1 or (gap.slowdown.interval and not gap.is_clear):
            return "There is no clear ppn gap to win back."
        best = max(contrasts([(gap.result, each) for each in rivals]), key=lambda each: each.speedup.value)
        where = f"at {gap.result.key.ppn:,} per node"
        lead = wording.lead(best.speedup, f"plain {where}")
        text = f"On {wording.counted(gap.result.key.ranks, 'rank')}, {best.other.key.variant} is {lead}"
        of_gap = f"of the ppn gap of {wording.percent(gap.slowdown.value - 1)}"
        if best.speedup.value <= 1 or (best.speedup.interval and best.winner is None):
            return f"{text}, so it wins back no clear part {of_gap}."
        part = (1 - 1 / best.speedup.value) / (1 - 1 / gap.slowdown.value)
        return f"{text}, which wins back {'all' if part >= 1 else wording.percent(part)} {of_gap}."
    return "Blocking was not tried in the fullest layout of a ppn sweep, so what it wins back of a gap is open."
