"""Rings: what a rank keeps when all talk at once and to strangers, and how far the worst pair lags."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import ratio
from seatrial.analyse.series import Key, Result
from seatrial.analyse.trends import trend
from seatrial.report import drawing, wording
from seatrial.report.document import Block, Figure, Finding
from seatrial.report.downloads import results_csv
from seatrial.report.experiment import Experiment
from seatrial.report.figures import colour, spread
from seatrial.report.findings._swaps import MOST_FINDINGS, notes, shortfall
from seatrial.report.values import measured
from seatrial.util.grouping import grouped

_PATTERNS = {
    "mean_pair": "Mean pair",
    "worst_pair": "Worst pair",
    "natural_ring": "Ordered ring",
    "random_ring": "Random ring",
}
# Every order of fewer ranks is the same ring.
_LEAST_RANKS_TO_SHUFFLE = 4
Figures = dict[str, Result]


def _largest(experiment: Experiment) -> dict[Key, Figures]:
    """For each toolchain and variant, the point with the most ranks, and of those the most nodes."""
    points = experiment.point_results
    alike = grouped(points, lambda key: (key.toolchain, key.variant)).values()
    chosen = [max(keys, key=lambda key: (key.ranks, key.nodes)) for keys in alike]
    return {key: {result.key.metric: result for result in points[key]} for key in spread(chosen, MOST_FINDINGS)}


def _name(experiment: Experiment, key: Key) -> str:
    return experiment.label(key) or wording.counted(key.ranks, "rank")


def findings(experiment: Experiment) -> Iterator[Finding]:
    for key, figures in _largest(experiment).items():
        scope = _name(experiment, key)
        for figure in ("bandwidth", "latency"):
            if text := _rings(key, figures, figure):
                yield Finding(text, topic=f"Ring {figure}", scope=scope)
        if text := _pairs(experiment, key, figures):
            yield Finding(text, topic="Pairs", scope=scope)
    sampled = [result.key for result in experiment.results if result.key.metric.startswith(("mean", "random"))]
    if cut := [(found, key) for key in sampled if (found := shortfall(experiment, key, "sampled", "wanted"))]:
        (done, wanted), key = min(cut, key=lambda each: each[0][0] / each[0][1])
        text = (
            f"Time ran out for {len(cut):,} of {wording.counted(len(sampled), 'sampled figure')}: at worst after "
            f"{done:,} of {wanted:,} {'rings' if 'ring' in key.metric else 'pairs'}. Raise sample_seconds for more."
        )
        yield Finding(text, "caution", "Sampling cut short")


def _rings(key: Key, figures: Figures, figure: str) -> str:
    pair, natural, random = (figures.get(f"{name}_{figure}") for name in ("mean_pair", "natural_ring", "random_ring"))
    if not (pair and natural and random):
        return ""
    text = f"A lone pair has {measured(pair)} on average, and each rank of a ring in rank order {measured(natural)}."
    if key.ranks < _LEAST_RANKS_TO_SHUFFLE or (change := ratio(random.estimate, natural.estimate)) is None:
        return text
    worse, better = ("falls", "rises") if random.better == "higher" else ("rises", "falls")
    conclusion = {
        worse: "It pays to place ranks that talk to each other close together.",
        better: "Rank order is the worse placement here.",
        "steady": "The placement of ranks matters little.",
        "unclear": "That allows no conclusion on the placement of ranks.",
    }[trend(change)]
    return f"{text} In random order it has {measured(random)}: a factor of {wording.factor(change)}. {conclusion}"


def _pairs(experiment: Experiment, key: Key, figures: Figures) -> str:
    latency, bandwidth = figures.get("worst_pair_latency"), figures.get("worst_pair_bandwidth")
    if not (latency and bandwidth) or key.ranks == 2:
        return ""
    sizes = [int(size) for worst in (latency, bandwidth) for size in notes(experiment, worst.key, "sampled")]
    sample = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)})) if sizes else "a sample"
    text = (
        f"Among {sample} of the {math.comb(key.ranks, 2):,} pairs, the worst latency is {measured(latency)} and the "
        f"worst bandwidth {measured(bandwidth)}."
    )
    for figure, worst in (("latency", latency), ("bandwidth", bandwidth)):
        named = Counter(notes(experiment, worst.key, "pair"))
        # Of three pairs, one would be the worst in three launches by chance one time in nine.
        if len(named) == 1 and sizes and min(sizes) ** (1 - named.total()) < 0.05:
            text += f" Ranks {next(iter(named))} had the worst {figure} in every launch."
    return text


def blocks(experiment: Experiment) -> Sequence[Block]:
    return [*_patterns(experiment, "bandwidth", "GB/s per rank"), *_patterns(experiment, "latency", "µs")]


def _patterns(experiment: Experiment, figure: str, unit: str) -> Iterator[Figure]:
    lines, styles = [], {}
    shown: list[Result] = []
    for index, (key, figures) in enumerate(_largest(experiment).items()):
        rows = {row: each for row, name in enumerate(_PATTERNS) if (each := figures.get(f"{name}_{figure}"))}
        marks = [drawing.Mark(row, each.median, each.estimate.low, each.estimate.high) for row, each in rows.items()]
        lines.append(drawing.Line(marks, colour(experiment.run, key.toolchain), index))
        styles[_name(experiment, key)] = drawing.line_style(lines[-1].colour, index)
        shown += rows.values()
    if shown:
        extent = [value for line in lines for mark in line.marks for value in mark.extent]
        yield Figure(
            f"{figure.capitalize()}, from one pair to a random ring",
            "At the largest layout. Medians; bars show the range of the repeats or the 95% confidence interval.",
            [
                drawing.draw_dots(
                    list(_PATTERNS.values()), lines, drawing.Scale(f"{figure.capitalize()} ({unit})", extent)
                )
            ],
            drawing.draw_legend(styles),
            results_csv(experiment, shown, f"{figure}-by-pattern"),
        )
