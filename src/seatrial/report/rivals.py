"""Toolchains, bindings and variants, compared on like series of an experiment's headline metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from seatrial.analyse.estimates import LEAST_EFFECT, LEAST_REPEATS, Ratio
from seatrial.report import wording
from seatrial.report.document import Finding
from seatrial.report.experiment import Experiment, toolchains_of
from seatrial.report.views import Contrast

RIVAL_COLUMNS = ("toolchain", "binding", "variant")
FEW_JOBS = "The noise between jobs is not known, and could account for some or all of a win."
_MOST_FOR_ALL_PAIRS = 3


@dataclass(frozen=True)
class Rivalry:
    """Two values of one column in one experiment."""

    experiment: Experiment
    column: str
    baseline: str
    other: str
    contrasts: Sequence[Contrast]

    def name(self, value: str) -> str:
        return "unbound" if (self.column, value) == ("binding", "none") else wording.column_value(self.column, value)

    def wins(self, value: str) -> list[Contrast]:
        return [each for each in self.contrasts if each.winner and getattr(each.winner.key, self.column) == value]

    @property
    def rests_on_few_jobs(self) -> bool:
        """Whether any win could be the luck of one job's nodes or hour."""
        sides = (side for each in self.contrasts if each.winner for side in (each.baseline, each.other))
        return any(len(side.estimate.jobs) < LEAST_REPEATS for side in sides)

    def widest_win(self, value: str) -> tuple[Contrast, Ratio]:
        """With the winner's speed-up."""
        gains = ((each, each.speedup if value == self.other else each.speedup.inverse) for each in self.wins(value))
        return max(gains, key=lambda pair: pair[1].value)


def pairs_of(values: Sequence[str]) -> list[tuple[str, str]]:
    """Each pair of a few; of more, the first with each other."""
    pairs = combinations(values, 2)
    return [pair for pair in pairs if len(values) <= _MOST_FOR_ALL_PAIRS or pair[0] == values[0]]


def rivalry(experiment: Experiment, column: str, baseline: str, other: str) -> Rivalry:
    return Rivalry(experiment, column, baseline, other, experiment.contrasts(column, baseline, other))


def rival_findings(experiment: Experiment) -> Iterator[Finding]:
    for column in RIVAL_COLUMNS:
        if column not in experiment.columns:
            continue
        present = {getattr(result.key, column) for result in experiment.results}
        order = toolchains_of(experiment.run) if column == "toolchain" else experiment.values(column)
        # The plain variant has the empty name, and is the natural baseline.
        values = sorted((value for value in order if value in present), key=bool)
        for baseline, other in pairs_of(values):
            if (rivals := rivalry(experiment, column, baseline, other)).contrasts:
                yield Finding(describe(rivals), topic=f"{column.capitalize()}s", scope=experiment.headline.title)


def describe(rivals: Rivalry) -> str:
    contrasts = rivals.contrasts
    baseline, other = rivals.name(rivals.baseline), rivals.name(rivals.other)
    total = wording.counted(len(contrasts), "like series")
    untested = sum(contrast.speedup.interval is None for contrast in contrasts)
    speedups = f"{wording.extremes([contrast.speedup.value for contrast in contrasts])} in {total}"
    if untested == len(contrasts):
        return (
            f"No conclusion between {baseline} and {other}: it takes {LEAST_REPEATS} repeats to tell a difference "
            f"from noise. The speed-up of {other} over {baseline} is {speedups}."
        )
    sides = sorted([(rivals.baseline, other), (rivals.other, baseline)], key=lambda side: -len(rivals.wins(side[0])))
    sentences = [
        f"In {len(wins):,} of {total}, {rivals.name(value)} beats {loser}, {_margin(rivals, value)}."
        for value, loser in sides
        if (wins := rivals.wins(value))
    ]
    too_small = f"within the noise or below {LEAST_EFFECT:.0%}"
    if not sentences:
        speedups = wording.factor(contrasts[0].speedup) if len(contrasts) == 1 else speedups
        sentences.append(
            f"No winner between {baseline} and {other}: any difference is {too_small}. "
            f"The speed-up of {other} over {baseline} is {speedups}."
        )
    elif tied := sum(contrast.winner is None for contrast in contrasts) - untested:
        sentences.append(f"In {tied:,}, the difference is {too_small}.")
    if untested:
        sentences.append(f"In {untested:,}, too few repeats allow no conclusion.")
    return " ".join([*sentences, FEW_JOBS] if rivals.rests_on_few_jobs else sentences)


def _margin(rivals: Rivalry, value: str) -> str:
    contrast, gain = rivals.widest_win(value)
    text = f"by a factor of {'up to ' if len(rivals.wins(value)) > 1 else ''}{wording.factor(gain)}"
    return " for ".join(filter(None, [text, rivals.experiment.label(contrast.other.key, [rivals.column])]))
