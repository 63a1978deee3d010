"""The score of advice_trial.py: what `seatrial advise` says in a project folder, against what was measured there."""

import csv
import io
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import median

from seatrial.advice import Span, machines_of
from seatrial.advice.demand import profiled_layout
from seatrial.advice.measured import measured
from seatrial.analyse.estimates import Estimate, ratio
from seatrial.analyse.profile import profiles
from seatrial.analyse.summary import summarise
from seatrial.results.store.export import store_table
from seatrial.results.store.store import Store
from seatrial.util.errors import SeatrialError
from seatrial.util.grouping import grouped
from seatrial.util.messages import as_text

MOST_MEDIAN_ERROR_PCT = 25
COLUMNS = ("program", "profiled on", "machine", "predicted, ms", "range", "measured", "error", "in range", "no change")


@dataclass(frozen=True)
class Case:
    program: str
    profiled_on: str
    machine: str
    predicted: Span
    rank: int
    measured: Estimate
    unchanged: float
    """The naive prediction: the time that was measured on the profiled machine."""

    def error_pct(self, prediction: float) -> float:
        return 100 * (prediction / self.measured.median - 1)


def seatrial(folder: Path, *arguments: str) -> str:
    command = [str(Path(sys.executable).with_name("seatrial")), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SeatrialError(f"seatrial {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cases_in(project: Path, programs: Sequence[str]) -> list[Case]:
    store = Store(project / "results")
    results = summarise(store_table(store, store.systems()))
    found, machines, cases = profiles(results), machines_of(results), []
    if absent := sorted({*programs} - {profile.name for profile in found}):
        raise SeatrialError(f"there is no profile of {', '.join(absent)}")
    for profile in sorted(found, key=lambda each: (each.key.system, each.name)):
        origin = profile.key.system
        times = {machine.system: measured(profile, machine, profiled_layout(profile)) for machine in machines}
        for row in csv.DictReader(io.StringIO(seatrial(project, "advise", profile.name, "--profiled-on", origin))):
            time, at_origin = times[row["system"]], times[origin]
            if not (row["time"] and time and at_origin):
                raise SeatrialError(f"{profile.name} on {row['system']} lacks a prediction or a time: {row['lacks']}")
            span = Span(*(float(row[name]) for name in ("time", "time_low", "time_high")))
            cases.append(
                Case(profile.name, origin, row["system"], span, int(row["rank"]), time.estimate, at_origin.median)
            )
    return cases


def clear_pairs(cases: Sequence[Case]) -> list[tuple[Case, Case]]:
    """The faster and the slower machine, wherever their measured times differ by more than the noise."""
    return [
        (faster, slower)
        for own in grouped(cases, lambda case: (case.program, case.profiled_on)).values()
        for faster, slower in combinations(sorted(own, key=lambda case: case.measured.median), 2)
        if (change := ratio(slower.measured, faster.measured)) and change.exceeds_noise
    ]


def score(cases: Sequence[Case]) -> int:
    """Prints the table, and returns the exit status."""
    others = [case for case in cases if case.machine != case.profiled_on]
    print(as_text(COLUMNS, [_row(case) for case in others]))
    error = median(abs(case.error_pct(case.predicted.value)) for case in others)
    naive = median(abs(case.error_pct(case.unchanged)) for case in others)
    inside = sum(case.measured.median in case.predicted for case in others)
    print(f"\nMedian error: {error:.1f}% (at most {MOST_MEDIAN_ERROR_PCT}%). Predicting no change: {naive:.1f}%.")
    print(f"In range: {inside} of {len(others)}.")
    pairs = clear_pairs(cases)
    wrong = [pair for pair in pairs if pair[0].predicted.value >= pair[1].predicted.value]
    apart = sum(faster.rank < slower.rank for faster, slower in pairs)
    print(f"Order: right for {len(pairs) - len(wrong)} of the {len(pairs)} pairs that differ by more than the noise.")
    print(f"The advice ranks {apart} of those apart; the others share a rank.")
    for faster, slower in wrong:
        print(f"Wrong order: {faster.program} is faster on {faster.machine} than on {slower.machine}.")
    if is_too_easy := naive <= MOST_MEDIAN_ERROR_PCT or not pairs:
        print("The machines differ too little for this to prove anything.")
    return int(bool(wrong) or is_too_easy or error > MOST_MEDIAN_ERROR_PCT)


def _row(case: Case) -> list[str]:
    time, seen = case.predicted * 1e3, case.measured.median
    return [
        *(case.program, case.profiled_on, case.machine, f"{time.value:.1f}", f"{time.low:.1f} to {time.high:.1f}"),
        *(f"{1e3 * seen:.1f}", f"{case.error_pct(case.predicted.value):+.1f}%"),
        *("yes" if seen in case.predicted else "no", f"{case.error_pct(case.unchanged):+.0f}%"),
    ]


def judge(project: Path, programs: Sequence[str]) -> int:
    return score(cases_in(project, programs))
