"""The section that sets a run's toolchains side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.report import drawing, wording
from seatrial.report.analyses import shown_name
from seatrial.report.document import Block, Cell, Column, Figure, Finding, Findings, Paragraph, Section, Table
from seatrial.report.downloads import as_csv
from seatrial.report.experiment import Experiment, toolchains_of
from seatrial.report.figures import colour, spread
from seatrial.report.rivals import FEW_JOBS, Rivalry, pairs_of, rivalry
from seatrial.report.values import value_cell
from seatrial.report.views import Contrast
from seatrial.results.store.formats import Run
from seatrial.util.grouping import grouped

_MOST_ROWS = 14
_MOST_IN_FULL = 3
_METHOD = (
    "Toolchains are compared on each experiment's main metric, and only on like series: those that agree in case, "
    "layout, binding, variant and size. A winner is named where the difference exceeds the noise between repeats. "
    "Among many series some differ by chance, so an interval that only just excludes 1 is not enough."
)


def toolchain_sections(run: Run, experiments: Sequence[Experiment]) -> tuple[list[Section], list[Finding]]:
    """With a short finding on each pair of toolchains, for the summary."""
    blocks: list[Block] = []
    short = []
    for baseline, other in pairs_of(toolchains_of(run)):
        rivalries = [rivalry(experiment, "toolchain", baseline, other) for experiment in experiments]
        overall = _overall(baseline, other, rivalries)
        blocks.append(Findings([overall], title=""))
        short.append(overall if len(rivalries) <= _MOST_IN_FULL else replace(overall, text=_in_short(rivalries)))
        if rows := list(_rows(rivalries)):
            blocks += [_figure(run, rivalries, rows), _table(rows)]
    return [Section("toolchains", "Toolchains compared", [Paragraph(_METHOD), *blocks])] if blocks else [], short


def _in_short(rivalries: Sequence[Rivalry]) -> str:
    def winners(rivals: Rivalry) -> tuple[str, ...]:
        return tuple(side for side in (rivals.baseline, rivals.other) if rivals.wins(side))

    by_winners = grouped(rivalries, winners)
    undecided = len(by_winners.pop((), []))
    clauses = [
        f"{'each wins some series' if len(sides) > 1 else f'{sides[0]} wins'} in "
        f"{wording.listed((shown_name(rivals.experiment.name) for rivals in own), 4)}"
        for sides, own in by_winners.items()
    ]
    clauses += [f"{wording.counted(undecided, 'experiment')} with no winner"] if undecided else []
    doubt = FEW_JOBS if any(rivals.rests_on_few_jobs for rivals in rivalries) else ""
    return wording.sentences(f"{'; '.join(clauses)}.", doubt)


def _overall(baseline: str, other: str, rivalries: Sequence[Rivalry]) -> Finding:
    sentences, undecided = [], defaultdict(list)
    for rivals in rivalries:
        name = shown_name(rivals.experiment.name)
        if wins := [_score(rivals, side) for side in (baseline, other) if rivals.wins(side)]:
            sentences.append(f"In {name}, {', and '.join(wins)}.")
        elif any(contrast.speedup.interval for contrast in rivals.contrasts):
            undecided["no difference stands out from the noise"].append(name)
        elif rivals.contrasts:
            undecided["too few repeats allow no conclusion"].append(name)
        else:
            undecided["there are no like results to compare"].append(name)
    sentences += [f"In {wording.listed(names)}, {why}." for why, names in undecided.items()]
    if any(rivals.rests_on_few_jobs for rivals in rivalries):
        sentences.append(FEW_JOBS)
    return Finding(" ".join(sentences), topic="Toolchains", scope=f"{other} against {baseline}")


def _score(rivals: Rivalry, side: str) -> str:
    wins, gain = len(rivals.wins(side)), rivals.widest_win(side)[1]
    margin = f"by a factor of {'up to ' if wins > 1 else ''}{wording.factor(gain)}"
    return f"{side} wins {wins:,} of {wording.counted(len(rivals.contrasts), 'series')}, {margin}"


def _rows(rivalries: Sequence[Rivalry]) -> Iterator[tuple[Rivalry, Contrast]]:
    """Of each experiment, the series that stand for its points; of many, a spread from least to most speed-up."""
    compared = [rivals for rivals in rivalries if rivals.contrasts]
    for rivals in compared:
        keys = {result.key for result in rivals.experiment.key_results}
        contrasts = [contrast for contrast in rivals.contrasts if contrast.other.key in keys] or rivals.contrasts
        ranked = sorted(contrasts, key=lambda contrast: contrast.speedup.value)
        chosen = spread(ranked, max(2, _MOST_ROWS // len(compared)))
        yield from ((rivals, contrast) for contrast in contrasts if contrast in chosen)


def _name(rivals: Rivalry, contrast: Contrast) -> str:
    label = rivals.experiment.label(contrast.other.key, ["toolchain"])
    return ": ".join(filter(None, [shown_name(rivals.experiment.name), label]))


def _figure(run: Run, rivalries: Sequence[Rivalry], rows: Sequence[tuple[Rivalry, Contrast]]) -> Figure:
    baseline, other = rivalries[0].baseline, rivalries[0].other
    looks = {name: (colour(run, name), 0) for name in (baseline, other)} | {"": (drawing.GREY, 1)}
    lines = []
    for index, (_, contrast) in enumerate(rows):
        speedup = contrast.speedup
        mark = drawing.Mark(index, speedup.value, *(speedup.interval or (speedup.value, speedup.value)))
        lines.append(drawing.Line([mark], *looks[contrast.winner.key.toolchain if contrast.winner else ""]))
    title = f"Speed-up of {other} over {baseline}"
    # An interval from three noisy repeats may span decades, and would squeeze every dot onto the line.
    marks = [line.marks[0] for line in lines]
    ends = [end for mark in marks for end in (max(mark.low, mark.value / 2), min(mark.high, mark.value * 2))]
    scale = drawing.Scale(f"{title} (ratio)", ends)
    legend = {f"{name} wins" if name else "no winner": drawing.line_style(*look) for name, look in looks.items()}
    data = [_csv_row(contrast) for rivals in rivalries for contrast in rivals.contrasts]
    return Figure(
        title,
        f"Right of the line, {other} is better. Bars show the 95% confidence interval, given enough repeats. "
        f"Drawn are {len(rows):,} of {wording.counted(len(data), 'like series')}: one for each point, and of a large "
        "sweep a spread from the least speed-up to the most. The CSV data holds all.",
        [drawing.draw_ratios([_name(*row) for row in rows], lines, scale)],
        drawing.draw_legend(legend),
        as_csv(f"{run.system.name}-{other}-against-{baseline}", data),
    )


def _csv_row(contrast: Contrast) -> dict[str, object]:
    low, high = contrast.speedup.interval or (None, None)
    return vars(contrast.other.key) | {
        "median": contrast.other.median,
        "baseline": contrast.baseline.key.toolchain,
        "baseline_median": contrast.baseline.median,
        "speedup": contrast.speedup.value,
        "low": low,
        "high": high,
        "winner": contrast.winner.key.toolchain if contrast.winner else "",
    }


def _table(rows: Sequence[tuple[Rivalry, Contrast]]) -> Table:
    cells = [
        [
            Cell(_name(rivals, contrast), rivals.experiment.headline.title, link=rivals.experiment.anchor),
            value_cell(contrast.baseline),
            value_cell(contrast.other),
            Cell(wording.number(contrast.speedup.value), wording.ratio_uncertainty(contrast.speedup)),
            Cell(contrast.winner.key.toolchain if contrast.winner else "neither"),
        ]
        for rivals, contrast in rows
    ]
    numbers = (Column(title, "number") for title in (rows[0][0].baseline, rows[0][0].other, "Speed-up"))
    return Table("The same series in numbers", [Column("Series", "prose"), *numbers, Column("Winner")], cells)
