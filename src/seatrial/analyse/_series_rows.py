"""The rows of the analyses that set series against each other."""

from collections.abc import Iterator, Mapping, Sequence

from seatrial.analyse._rows import SERIES, Row, described, flags_cell, judged, key_row, ratio_row, series_row, with_ends
from seatrial.analyse._selection import log, named, warn_of_gaps
from seatrial.analyse.anomalies import anomalies as find_anomalies
from seatrial.analyse.compare import Ranking, contrasts, differences, field_of, with_baselines
from seatrial.analyse.crossovers import crossovers as find_crossovers
from seatrial.analyse.estimates import LEAST_REPEATS, Ratio, ratio
from seatrial.analyse.ppn_gap import packings
from seatrial.analyse.profile import point_of_profile
from seatrial.analyse.profile_table import RATES
from seatrial.analyse.scaling import curves
from seatrial.analyse.series import Key, Result
from seatrial.system.axes import KEY_COLUMNS

SCALING = (*SERIES, "cores", *with_ends("speedup"), *with_ends("efficiency_pct"), "fastest", "below_half_at")
PPN_GAP = (
    *(*SERIES, "cores", *with_ends("gap_pct"), "verdict", "growing_phase", "phase_share_pct"),
    *("node_hours", "cost_pct", "cheapest", *RATES),
)
COMPARE = (
    "baseline",
    "baseline_repeats",
    *with_ends("change_pct"),
    *with_ends("speedup"),
    "verdict",
    "baseline_differs",
)
ANOMALIES = (*SERIES, "along", "verdict", "factor", "neighbour", "neighbour_value")


def _standing(result: Result, ranking: Ranking | None) -> str:
    if ranking is None or len(ranking.results) == 1:
        return ""
    if result is ranking.best:
        return "yes" if ranking.winner else "by median"
    is_tested = all(len(each.estimate.samples) >= LEAST_REPEATS for each in (result, ranking.best))
    return "within noise" if is_tested and result in ranking.contenders else "no"


def _in_full(rows: dict[Key, Row], results: Sequence[Result], lacking: str) -> Iterator[Row]:
    """No series is dropped: those without a figure come last."""
    others = [result for result in results if result.key not in rows]
    warn_of_gaps(others, lacking)
    yield from rows.values()
    yield from map(series_row, others)


def scaling(results: Sequence[Result], weak: bool) -> Iterator[Row]:
    rows = {}
    for curve in curves(results, weak=weak):
        half = curve.below_half
        common = {"scaling": "weak" if curve.is_weak else "strong", "below_half_at": half.cores if half else None}
        for point in curve.points:
            rows[point.result.key] = (
                series_row(point.result, curve.baseline)
                | ratio_row("speedup", point.speedup)
                | ratio_row("efficiency_pct", point.efficiency, 100)
                | common
                | {"fastest": _standing(point.result, curve.rankings[point.cores])}
            )
    return _in_full(rows, results, "the cores are unknown; give ranks, or nodes and ppn")


def ppn_gap(results: Sequence[Result], rates: Mapping[tuple[object, ...], Row]) -> Iterator[Row]:
    rows = {}
    for packing in packings(results):
        for gap in packing.gaps:
            row = series_row(gap.result, packing.baseline) | ratio_row("gap_pct", gap.slowdown, 100, 1)
            is_baseline = gap.result is packing.baseline
            row["verdict"] = "baseline" if is_baseline else judged(gap.slowdown, gap.is_clear, "worse", "better")
            if phase := gap.growing_phase:
                row |= {"growing_phase": phase.name, "phase_share_pct": 100 * phase.share}
            row |= {"node_hours": gap.node_hours, "cost_pct": 100 * gap.cost.value if gap.cost else None}
            row |= {} if gap.result.key.host else rates.get(point_of_profile(gap.result.key), {})
            rows[gap.result.key] = row | {"cheapest": _standing(gap.result, packing.cheapest)}
    return _in_full(rows, results, "the layout is unknown; give two of nodes, ppn and ranks")


def compare(results: Sequence[Result], by: str, baseline: object) -> Iterator[Row]:
    pairs = with_baselines(results, by, baseline, results)
    duels = {
        duel.other.key: duel for duel in contrasts([(base, own) for base, own in pairs if base and base.key != own.key])
    }
    if alone := [result for base, result in pairs if base is None]:
        log.warning("%s: no like series has %s '%s'", named(alone), by, baseline)
    unjudged = [own for base, own in pairs if base and base.key != own.key and own.key not in duels]
    warn_of_gaps(unjudged, "the baseline is zero, or differs in `better`")
    for base, result in pairs:
        row = series_row(result, base) | ({by: result.key.note} if field_of(by) == "note" else {})
        if base is None:
            yield row | {"verdict": "no baseline"}
            continue
        row |= {"baseline": base.median, "baseline_repeats": base.estimate.repeats}
        row["baseline_differs"] = described(differences(base.key, result.key, by))
        if base.key == result.key:
            row |= {"change_pct": 0, "speedup": None if result.better == "neither" else 1, "verdict": "baseline"}
        elif duel := duels.get(result.key):
            row |= ratio_row("change_pct", duel.change, 100, 1) | ratio_row("speedup", duel.speedup)
            row["verdict"] = judged(duel.speedup, duel.winner is not None, "better", "worse")
        else:
            row["verdict"] = "not judged"
            if base.median:
                row |= ratio_row("change_pct", ratio(result.estimate, base.estimate) or Ratio(0), 100, 1)
        yield row


def crossover_columns(by: str) -> list[str]:
    return [
        *(name for name in KEY_COLUMNS if name not in (by, "bytes", "host", "peer")),
        *("overtaker", "overtaken", "crossover_bytes", "below_bytes", "above_bytes", "below_speedup", "above_speedup"),
        *("repeats", "verdict", "overtaken_differs", "flags"),
    ]


def crossovers(results: Sequence[Result], by: str) -> Iterator[Row]:
    for found in find_crossovers(results, by):
        rising, falling = found.overtaker.key, found.overtaken.key
        ends = [result for duel in (found.below, found.above) for result in (duel.baseline, duel.other)]
        below, above = (max(duel.speedup.value, 1 / duel.speedup.value) for duel in (found.below, found.above))
        yield key_row(rising) | {
            "overtaker": str(getattr(rising, field_of(by))),
            "overtaken": str(getattr(falling, field_of(by))),
            "crossover_bytes": found.bytes,
            "below_bytes": falling.bytes,
            "above_bytes": rising.bytes,
            "below_speedup": 1 / below,
            "above_speedup": above,
            "repeats": min(result.estimate.repeats for result in ends),
            "verdict": "clear" if found.is_clear else "too few repeats",
            "overtaken_differs": described(differences(falling.without("bytes"), rising.without("bytes"), by)),
            "flags": flags_cell(*ends),
        }


def anomalies(results: Sequence[Result]) -> Iterator[Row]:
    for found in find_anomalies(results):
        nearest = found.neighbours[0]
        yield series_row(found.result, nearest) | {
            "along": found.along,
            "verdict": "too slow" if found.is_worse else "too fast",
            "factor": found.factor,
            "neighbour": described(differences(nearest.key, found.result.key, "")),
            "neighbour_value": nearest.median,
        }
