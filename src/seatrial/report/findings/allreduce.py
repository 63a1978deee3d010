"""Allreduce and Reduce: where Rabenseifner's algorithm wins, and what the tuned variant gained."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.compare import Contrast
from seatrial.analyse.estimates import LEAST_REPEATS
from seatrial.analyse.reductions import (
    drift,
    duel,
    is_gain,
    is_loss,
    is_testable,
    size_of,
    switched_sizes,
    tuned_gain,
    winning_ranges,
)
from seatrial.analyse.series import Key, Result, select
from seatrial.plan.tuning import LIBRARY
from seatrial.report import wording
from seatrial.report.document import Block, Cell, Column, Figure, Finding, Table
from seatrial.report.downloads import as_csv, results_csv
from seatrial.report.drawing import Mark, Scale
from seatrial.report.experiment import Experiment
from seatrial.report.figures import spread
from seatrial.report.findings._collective_parts import (
    Panel,
    Points,
    featured,
    left_out_findings,
    marks,
    name,
    panel_figure,
    statistics,
)
from seatrial.system.tuning import OPERATIONS

_MOST_TUNED_FINDINGS = 4
_MOST_ROWS = 20
_SIZES = Scale("Vector size", (), is_bytes=True)


def _split(experiment: Experiment) -> tuple[Points, Points]:
    """The points that ran the MPI's own algorithms, and those that were meant to run with the tuning library."""
    own: Points = {}
    tuned: Points = {}
    for key, results in experiment.point_results.items():
        is_preloaded = LIBRARY in experiment.by_point[key][0].planned.variant.preload
        (tuned if is_preloaded or select(results, metric="allreduce_switched") else own)[key] = results
    return own, tuned


def findings(experiment: Experiment) -> Iterator[Finding]:
    own, tuned = _split(experiment)
    largest_first = sorted(tuned, key=lambda key: -key.ranks)
    for key in largest_first[:_MOST_TUNED_FINDINGS]:
        yield from _tuning(name(experiment, key), own.get(key.without("variant"), []), tuned[key])
    for key in featured(experiment):
        for operation in OPERATIONS:
            if contrasts := duel(own.get(key, []), operation):
                yield Finding(_duel_text(contrasts), topic=operation.capitalize(), scope=name(experiment, key))
    yield from left_out_findings(experiment)


def _ranges(contrasts: Sequence[Contrast]) -> str:
    ends = (dict.fromkeys([size_of(wins[0]), size_of(wins[-1])]) for wins in winning_ranges(contrasts))
    return wording.listed(" to ".join(map(wording.byte_size, sizes)) for sizes in ends)


def _best_gain(contrasts: Sequence[Contrast]) -> str:
    best = max(filter(is_gain, contrasts), key=lambda contrast: contrast.speedup.value)
    return f"{wording.factor(best.speedup)} at {wording.byte_size(size_of(best))}"


def _duel_text(contrasts: Sequence[Contrast]) -> str:
    total = wording.counted(len(contrasts), "size")
    if not is_testable(contrasts):
        speedups = wording.extremes([contrast.speedup.value for contrast in contrasts])
        return (
            f"No conclusion: it takes {LEAST_REPEATS} repeats to tell a gain from noise. Over {total}, the speed-up "
            f"of Rabenseifner's algorithm over the MPI's own is {speedups}."
        )
    wins, losses = sum(map(is_gain, contrasts)), sum(map(is_loss, contrasts))
    rest = f"The MPI's own wins at {losses} of {total}, and {len(contrasts) - wins - losses} are undecided."
    if not wins:
        return f"Rabenseifner's algorithm wins nowhere by more than the noise, so a tuning switches nothing. {rest}"
    return (
        f"Rabenseifner's algorithm wins at {_ranges(contrasts)}, by a factor of up to {_best_gain(contrasts)}. "
        f"{rest} `seatrial tune` makes the hybrid of the two."
    )


def _tuning(scope: str, plain: Sequence[Result], tuned: Sequence[Result]) -> Iterator[Finding]:
    operations = [operation for operation in OPERATIONS if switched_sizes(tuned, operation)]
    if not operations:
        text = (
            "The tuning library took over none of the timed calls, so these are the times of the MPI's own algorithms."
        )
        yield Finding(text, "caution", "Not tuned", scope)
    for operation in operations:
        topic = f"Tuned {operation.capitalize()}"
        if not (contrasts := tuned_gain(plain, tuned, operation)):
            yield Finding("There is no plain result of this layout to set it against.", "caution", topic, scope)
            continue
        text = f"The library took over {wording.counted(len(contrasts), 'size')}."
        if wins := sum(map(is_gain, contrasts)):
            text += f" At {wins} it beats the plain variant, by a factor of up to {_best_gain(contrasts)}."
        if losses := list(filter(is_loss, contrasts)):
            worst = min(losses, key=lambda contrast: contrast.speedup.value)
            text += (
                f" At {len(losses)} it is slower, with a speed-up as low as {wording.factor(worst.speedup)} at "
                f"{wording.byte_size(size_of(worst))}: tune again."
            )
        if undecided := [contrast.speedup.value for contrast in contrasts if contrast.winner is None]:
            why = "is within the noise" if is_testable(contrasts) else "has too few repeats for a conclusion"
            text += f" At {len(undecided)}, the speed-up of {wording.extremes(undecided)} {why}."
        if control := [contrast.speedup.value for contrast in drift(plain, tuned, operation)]:
            text += f" At the other sizes, which show the noise between jobs, the ratio is {wording.extremes(control)}."
        yield Finding(text, "caution" if losses else "fact", topic, scope)


def blocks(experiment: Experiment) -> Iterator[Block]:
    own, tuned = _split(experiment)
    for operation in OPERATIONS:
        yield from _algorithms_figure(experiment, own, operation)
    yield from _gain_figure(experiment, own, tuned)
    rows = [
        [Cell(name(experiment, key)), *(_ranges_cell(duel(own[key], operation)) for operation in OPERATIONS)]
        for key in spread(list(own), _MOST_ROWS)
    ]
    if rows:
        columns = [Column(title, "prose") for title in ("Point", "Allreduce", "Reduce")]
        note = "The hybrid uses Rabenseifner's algorithm at these sizes, and the MPI's own at all others."
        if len(rows) < len(own):
            note += f" Shown are {len(rows)} of {len(own):,} points; `seatrial tune` lists all."
        yield Table("Where Rabenseifner's algorithm wins by more than the noise", columns, rows, note)


def _ranges_cell(contrasts: Sequence[Contrast]) -> Cell:
    if ranges := _ranges(contrasts):
        return Cell(ranges, f"speed-up up to {_best_gain(contrasts)}")
    return Cell("nowhere" if is_testable(contrasts) else "no conclusion")


def _algorithms_figure(experiment: Experiment, own: Points, operation: str) -> Iterator[Figure]:
    metrics = {"The MPI's own": operation, "Rabenseifner's": f"{operation}_rabenseifner"}
    panels = [
        Panel(
            name(experiment, key),
            key.toolchain,
            {label: marks(select(results, metric=metric), "bytes") for label, metric in metrics.items()},
        )
        for key, results in own.items()
    ]
    drawn = (result for results in own.values() for result in results if result.key.metric in metrics.values())
    data = results_csv(experiment, drawn, f"{operation}-algorithms")
    title = f"{operation.capitalize()}, by algorithm"
    return panel_figure(experiment, panels, title, statistics(experiment), (_SIZES, "Time (µs)"), data)


def _gain_marks(contrasts: Sequence[Contrast]) -> list[Mark]:
    speedups = ((size_of(contrast), contrast.speedup) for contrast in contrasts)
    return [Mark(size, each.value, *(each.interval or (each.value, each.value))) for size, each in speedups]


def _gain_figure(experiment: Experiment, own: Points, tuned: Points) -> Iterator[Figure]:
    curves: dict[Key, dict[str, list[Mark]]] = {
        key: {
            operation.capitalize(): _gain_marks(tuned_gain(own.get(key.without("variant"), []), results, operation))
            for operation in OPERATIONS
        }
        for key, results in tuned.items()
    }
    panels = [Panel(name(experiment, key), key.toolchain, lines) for key, lines in curves.items()]
    rows = (
        {"point": panel.title, "operation": label, "bytes": mark.at, "speedup": mark.value}
        | {"low": mark.low, "high": mark.high}
        for panel in panels
        for label, line in panel.curves.items()
        for mark in line
    )
    data = as_csv(f"{experiment.system.name}-allreduce-tuned", rows)
    caption = "Only the sizes that the library took over. Above 1 is a gain; bars show the 95% confidence interval."
    return panel_figure(experiment, panels, "The tuned variant against the plain", caption, (_SIZES, "Speed-up"), data)
