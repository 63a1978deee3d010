"""Barrier: the worst against the best, and the growth with the layout."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.collectives import growths
from seatrial.analyse.estimates import ratio
from seatrial.analyse.series import Result, select
from seatrial.report import wording
from seatrial.report.document import Block, Finding
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.findings._collective_parts import featured, growth_text, layout_figure, name, one
from seatrial.report.values import measured

# Any distribution of times leans a little to the slow side.
HEAVY_TAIL = 1.25
_DRAWN = ("worst", "p99", "mean", "median", "best")


def findings(experiment: Experiment) -> Iterator[Finding]:
    for key, results in featured(experiment).items():
        if text := _spread(results):
            yield Finding(text, topic="Best and worst", scope=name(experiment, key))
    for key in featured(experiment):
        medians = select(experiment.results, metric="median", toolchain=key.toolchain, variant=key.variant)
        by_nodes = growths(medians, "nodes")
        # The fullest and the emptiest nodes.
        for growth in [*by_nodes[:1], *by_nodes[1:][-1:]]:
            scope = name(experiment, growth.last.key, "nodes")
            yield Finding(growth_text(growth, "nodes"), topic="More nodes", scope=scope)
        for growth in growths(medians, "ppn")[:1]:
            scope = name(experiment, growth.last.key, "ppn")
            yield Finding(growth_text(growth, "ppn"), topic="Fuller nodes", scope=scope)
    yield from _cut_short(experiment)


def _spread(results: Sequence[Result]) -> str:
    median, best, mean, worst = (one(results, metric) for metric in ("median", "best", "mean", "worst"))
    if not (median and best and mean and worst):
        return ""
    text = f"The median barrier takes {measured(median)}, and the worst {measured(worst)}."
    if span := ratio(worst.estimate, best.estimate):
        text += f" Worst ÷ best is {wording.factor(span)}."
    if (tail := ratio(mean.estimate, median.estimate)) and tail.exceeds_noise and tail.value >= HEAVY_TAIL:
        text += f" The slow ones matter: mean ÷ median is {wording.factor(tail)}."
    return text


def _cut_short(experiment: Experiment) -> Iterator[Finding]:
    def is_short(count: Result) -> bool:
        asked = experiment.by_point[point_of(count.key)][0].planned.settings.get("barriers")
        return isinstance(asked, int) and min(count.estimate.values) < asked

    if short := list(filter(is_short, select(experiment.results, metric="barriers"))):
        fewest = min(min(count.estimate.values) for count in short)
        text = (
            f"At {wording.counted(len(short), 'point')}, the time budget allowed fewer barriers than were asked for, "
            f"down to {fewest:,.0f}. The worst of fewer barriers tends to be less bad."
        )
        yield Finding(text, "caution", "Cut short")


def blocks(experiment: Experiment) -> Iterator[Block]:
    drawn = [result for metric in _DRAWN for result in select(experiment.results, metric=metric)]
    return layout_figure(experiment, drawn, "From the best barrier to the worst")
