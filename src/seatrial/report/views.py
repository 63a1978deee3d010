"""What the analyses find, as the objects that the report words and draws.

Each function hands its results to an analysis of `seatrial.analyse` as one frame, and computes nothing itself. A call
costs some milliseconds however few the results are, so ask for many at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from seatrial.analyse import anomalies as far_off
from seatrial.analyse import comparison, totals
from seatrial.analyse.crossovers import crossings
from seatrial.analyse.estimates import Ratio
from seatrial.analyse.pairs import speedups as speedups_of
from seatrial.analyse.pairs import with_ends
from seatrial.analyse.phases import phase_name, phases
from seatrial.analyse.ppn_gap import ppn_gap
from seatrial.analyse.ranking import rank as rank_series
from seatrial.analyse.row_tuples import Row, rows_of
from seatrial.analyse.scaling import scaling
from seatrial.analyse.summary import KEYS, scaled
from seatrial.report.series import Key, Result, as_frame, as_results
from seatrial.util.grouping import grouped


@dataclass(frozen=True)
class Contrast:
    baseline: Result
    other: Result
    speedup: Ratio
    """Above 1 where `other` is better."""
    winner: Result | None
    """None unless the difference exceeds the noise."""


@dataclass(frozen=True)
class Ranking:
    results: tuple[Result, ...]
    """By their medians, the best first."""
    contenders: tuple[Result, ...]
    """The best, and those that it does not beat by more than the noise."""
    leads: Mapping[Key, Ratio]
    """How many times better the best is than each of the others."""

    @property
    def best(self) -> Result:
        return self.results[0]

    @property
    def winner(self) -> Result | None:
        """The best, if it has rivals and beats each by more than the noise."""
        return self.best if len(self.contenders) == 1 < len(self.results) else None


@dataclass(frozen=True)
class Scaled:
    """One layout against its curve's baseline."""

    result: Result
    speedup: Ratio
    efficiency: Ratio

    @property
    def cores(self) -> int:
        return self.result.key.cores


@dataclass(frozen=True)
class Curve:
    is_weak: bool
    points: tuple[Scaled, ...]
    """By core count, and at each the fastest first."""
    best: list[Scaled]
    """At each core count, the layout with the best median."""
    clear_wins: frozenset[int]
    """The core counts at which that wins beyond the noise."""
    below_half: Scaled | None

    @property
    def baseline(self) -> Result:
        return self.points[0].result


@dataclass(frozen=True)
class PhaseGrowth:
    name: str
    """Empty if repeats show its growth or the gap to be noise."""
    share: float


@dataclass(frozen=True)
class Gap:
    result: Result
    slowdown: Ratio
    is_clear: bool
    cost: Ratio | None
    phase: PhaseGrowth | None
    """The one that adds most."""


@dataclass(frozen=True)
class Packing:
    gaps: tuple[Gap, ...]
    """By ranks per node. The first is the baseline, and may be the only one."""
    cheapest: Ranking | None

    @property
    def baseline(self) -> Result:
        return self.gaps[0].result

    @property
    def fullest(self) -> Gap:
        return self.gaps[-1]


@dataclass(frozen=True)
class Breakdown:
    """A point's time and its phases by name, all in one unit."""

    whole: Result
    phases: Mapping[str, Result]
    shares: Mapping[str, float]

    def share(self, name: str) -> float:
        return self.shares[name]


@dataclass(frozen=True)
class Anomaly:
    result: Result
    along: str
    is_worse: bool
    neighbour: Result
    factor: float


@dataclass(frozen=True)
class Crossover:
    overtaken: Result
    overtaker: Result
    """The leaders below and above, with their results there."""
    bytes: float
    below_speedup: float
    above_speedup: float
    is_clear: bool


def _rows(found: pd.DataFrame) -> list[Row]:
    """`Index` finds the key among the results, so its columns are left out."""
    wanted = [name for name in found.columns if name not in KEYS or name == "scaling"]
    return rows_of(found[wanted].reset_index(names="Index")) if len(found) else []


def _ratio(row: Any, name: str) -> Ratio | None:
    return Ratio.of(*(getattr(row, column) for column in with_ends(name)))


def _known(row: Any, name: str) -> Ratio:
    ratio = _ratio(row, name)
    assert ratio
    return ratio


def sharers(key: Key) -> int:
    """How many cores, ranks or nodes each have this rate: 1 for a total or a time, and 0 if the layout is unknown."""
    column = totals.shared_by(key.benchmark, key.metric, key.case, key.unit, key.bytes is not None)
    return int(getattr(key, column)) if column else 1


def rankable(results: Sequence[Result]) -> list[Result]:
    return [results[row] for row in totals.rankable(as_frame(results)).index]


def speedups(pairs: Sequence[tuple[Result, Result]]) -> list[Ratio | None]:
    """For pairs of a baseline and another: above 1 where the other is better."""
    baselines, others = (
        pd.DataFrame([(pair[side].better, pair[side].estimate) for pair in pairs], columns=["better", "estimate"])
        for side in (0, 1)
    )
    return [Ratio.of(*cells) for cells in speedups_of(others, baselines).to_numpy().tolist()]


def speedup(baseline: Result, other: Result) -> Ratio | None:
    return speedups([(baseline, other)])[0]


def compare(results: Sequence[Result], by: str, baseline: object, other: object) -> list[Contrast]:
    """A contrast for each series that both have, and in which higher or lower is better."""
    found = comparison.compare_two(as_frame(results), by, baseline, other)
    return [_contrast((results[row.baseline_row], results[row.Index]), row) for row in _rows(found)]


def contrasts(pairs: Sequence[tuple[Result, Result]]) -> list[Contrast]:
    """For pairs of a baseline and another, judged as one family."""
    return [_contrast(pairs[row.baseline_row], row) for row in _rows(_contrasted(pairs))]


def _contrasted(pairs: Sequence[tuple[Result, Result]], families: Sequence[int] | None = None) -> pd.DataFrame:
    """The baselines are labelled from 0, and the others after them."""
    both = as_frame([pair[side] for side in (0, 1) for pair in pairs])
    return comparison.contrasts(both[len(pairs) :], both[: len(pairs)], families).dropna(subset="speedup")


def _contrast(pair: tuple[Result, Result], row: Any) -> Contrast:
    baseline, other = pair
    baseline = baseline.to(other.key.unit) or baseline
    return Contrast(baseline, other, _known(row, "speedup"), {"better": other, "worse": baseline}.get(row.verdict))


def rankings(
    contests: Sequence[Sequence[Result]], factors: Sequence[float] = (1,), *, as_one_family: bool = False
) -> list[Ranking]:
    """One for each set of rivals. `factors` rescale the results first, and go by their order in all the sets."""
    if not (results := [result for rivals in contests for result in rivals]):
        return []
    merits = pd.DataFrame([(each.better, each.median, each.estimate) for each in results])
    merits = scaled(merits.set_axis(["better", "value", "estimate"], axis="columns"), factors)
    numbers = np.repeat(np.arange(len(contests)), list(map(len, contests)))
    rows = iter(_rows(rank_series(merits, numbers, as_one_family=as_one_family)))
    return [_ranking(results, list(islice(rows, len(rivals)))) for rivals in contests]


def rank(rivals: Sequence[Result]) -> Ranking:
    return rankings([rivals])[0]


def _ranking(results: Sequence[Result], rows: Sequence[Any]) -> Ranking:
    rows = sorted(rows, key=lambda row: row.place)
    return Ranking(
        tuple(results[row.Index] for row in rows),
        tuple(results[row.Index] for row in rows if not row.is_beaten),
        {results[row.Index].key: lead for row in rows[1:] if (lead := _ratio(row, "lead"))},
    )


def curves(results: Sequence[Result], apart: tuple[str, ...] = ()) -> list[Curve]:
    """A curve may have a single core count."""
    if not results:
        return []
    found = []
    for rows in grouped(_rows(scaling(as_frame(results), apart=apart)), lambda row: row.curve).values():
        points = tuple(Scaled(results[row.Index], _known(row, "speedup"), _known(row, "efficiency")) for row in rows)
        best = {point.cores: point for point, row in zip(points, rows, strict=True) if row.place == 0}
        wins = frozenset(results[row.Index].key.cores for row in rows if row.fastest == "yes")
        found.append(
            Curve(rows[0].scaling == "weak", points, list(best.values()), wins, best.get(rows[0].below_half_at))
        )
    return found


def packings(results: Sequence[Result]) -> list[Packing]:
    if not results:
        return []

    def gap(row: Any) -> Gap:
        phase = None if pd.isna(row.phase_share) else PhaseGrowth(row.growing_phase, row.phase_share)
        return Gap(results[row.Index], _known(row, "slowdown"), row.is_clear, _ratio(row, "cost"), phase)

    return [
        Packing(tuple(map(gap, rows)), None if pd.isna(rows[0].place) else _ranking(results, rows))
        for rows in grouped(_rows(ppn_gap(as_frame(results))), lambda row: row.packing).values()
    ]


def breakdowns(results: Sequence[Result]) -> list[Breakdown]:
    if not any(phase_name(result.key.metric) for result in results):
        return []
    found = phases(as_frame(results))
    parts = grouped(zip(_rows(found), as_results(found), strict=True), lambda pair: pair[0].whole_row)
    return [
        Breakdown(results[whole], {row.phase: part for row, part in own}, {row.phase: row.share for row, _ in own})
        for whole, own in parts.items()
    ]


def anomalies(results: Sequence[Result]) -> list[Anomaly]:
    if len(results) < 2:
        return []
    return [
        Anomaly(results[row.Index], row.along, row.verdict == "too slow", results[row.neighbour_row], row.factor)
        for row in _rows(far_off.anomalies(as_frame(results)))
    ]


def crossovers(curve_pairs: Sequence[Sequence[tuple[Result, Result]]]) -> list[Crossover]:
    """For every two curves, as their pairs of results at the sizes that both measured."""
    if not (pairs := [pair for own in curve_pairs for pair in own]):
        return []
    numbers = np.repeat(np.arange(len(curve_pairs)), list(map(len, curve_pairs)))
    results, found = [pair[side] for side in (0, 1) for pair in pairs], _contrasted(pairs, numbers.tolist())
    return [
        Crossover(
            results[row.overtaken_row],
            results[row.overtaker_row],
            *(row.crossover_bytes, row.below_speedup, row.above_speedup, row.verdict == "clear"),
        )
        for row in _rows(crossings(found, numbers[found["baseline_row"]]))
    ]
