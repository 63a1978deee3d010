"""The output of MILC's programs, of versions 6 and 7."""

import math
import re
from dataclasses import replace

from seatrial.parsers.formats._copies import mixed_copies
from seatrial.parsers.formats._scanning import (
    CTIME,
    END,
    VALUE,
    abort_in,
    find,
    find_count,
    local_time,
    measured,
    number,
    pieces,
    stated,
)
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Format, Reading

_MACHINE = r"^ *Machine = .*, with (\d+) nodes"
# Up to five lines of titles come first, and stray messages may lie among them.
_START = re.compile(rf"(?:^ *(?:SU3|SU\(3\)) .*\n(?:.*\n){{0,21}}?)?{_MACHINE}", re.MULTILINE)
_TIME = re.compile(r"^ *Time = (\S+) seconds", re.MULTILINE)
_SET_BEGUN = re.compile(
    r"^ *(?:warms \d|WARMUPS COMPLETED|RUNNING COMPLETED|CONGRAD5:|reload_\w+ |fresh\b)", re.MULTILINE
)
_FAILURE = r"^ *(Termination: node \d+, status = -?[1-9].*|.*(?i:error in input).*|LAYOUT: Can't.*)"
_KERNEL = re.compile(
    r"^ *(CONGRAD5|[FGL][FL]TIME)(?:\((?:Fat|long)\))?: +time = +(\S+) .*?mflops = (\S+)\s", re.MULTILINE
)
_PHASES = {"CONGRAD5": "cg", "FFTIME": "fermion_force", "GFTIME": "gauge_force", "FLTIME": "links", "LLTIME": "links"}
_ALGORITHMS = {"Rational function": "rhmc", "Hybrid Monte Carlo": "hmc", "PHI algorithm": "phi", "R algorithm": "rmd"}
_COUNTS = ("nx", "ny", "nz", "nt", "warms", "trajecs", "steps_per_trajectory")
_LINES = {
    "Machine = ": r".*, with \d+ nodes",
    "SU3 ": f"[^:\n]*(?:action|fermions){END}",
    "start:": CTIME,
    "Time =": f"{VALUE} seconds",
    **dict.fromkeys((*_ALGORITHMS, "WARMUPS COMPLETED", "NOT converged", "CG not converged"), ""),
    **dict.fromkeys(_COUNTS, rf" +\d+{END}"),
    **dict.fromkeys(_PHASES, rf"(?:\(\w+\))?: +time ={VALUE} .*?mflops = \d\.\d+e[-+]\d\d{END}"),
}


def _recognises(text: str) -> bool:
    return bool(re.search(_MACHINE, text, re.MULTILINE))


def _read(text: str) -> list[Reading]:
    return [reading for run in pieces(text, _START) for reading in _read_run(run)]


def _read_run(text: str) -> list[Reading]:
    """A reading for each set of parameters in the input. Being unlike, several are told apart by `x`."""
    run = _identify(text)
    if failure := mixed_copies(r"^ *exit: ", text):
        return [replace(run, failure=failure)]
    *parts, rest = _TIME.split(text)
    sets = list(zip(parts[::2], parts[1::2], strict=True))
    is_unfinished = not sets or bool(_SET_BEGUN.search(rest))
    are_several = len(sets) + is_unfinished > 1
    readings = [_read_set(run, *found, place if are_several else None) for place, found in enumerate(sets, 1)]
    if is_unfinished:
        failure = find(_FAILURE, rest) or abort_in(rest) or ("it printed no time" if "\nexit: " in rest else "")
        readings.append(replace(run, failure=failure, missing="" if failure else "the time of the last input set"))
    return readings


def _identify(text: str) -> Reading:
    extents = [find_count(rf"^ *n{axis} +(\d+)\s", text) or 0 for axis in "xyzt"]
    return Reading(
        "milc",
        case=_case(text[: text.find("\nnx ")]),
        size=math.prod(extents) if 0 < math.prod(extents) < 2**63 else None,
        size_kind="total",
        ranks=find_count(_MACHINE, text),
        time=local_time(find(r"^ *start: (.*)", text)),
        better={"cg_iterations": "neither"},
        notes=stated(
            version=find(r"MIMD version (.*)", text),
            lattice="x".join(map(str, extents)) if all(extents) else "",
            precision=find(r"Generic (\w+) precision", text),
        ),
    )


def _case(head: str) -> str:
    """The output names the action and the algorithm, but not the program."""
    action = "-".join(re.findall(r"[a-z0-9]+", find(r"^ *SU\(?3\)? (?:with )?(.*)", head).lower()))
    algorithm = next((name for title, name in _ALGORITHMS.items() if title in head), "")
    if (action, algorithm) == ("improved-ks-action", "rmd") and "HISQ" not in head:
        return "su3_rmd"
    return "-".join(filter(None, [algorithm, action]))


def _read_set(run: Reading, text: str, printed: str, place: int | None) -> Reading:
    seconds = number(printed)
    plaquettes = re.findall(r"^ *PLAQ:\s+(\S+)\s+(\S+)", text, re.MULTILINE)
    if not all(math.isfinite(number(word)) for pair in plaquettes for word in pair):
        return replace(run, failure="a plaquette is no finite number")
    if unconverged := len(re.findall(r"NOT converged|CG not converged", text)):
        return replace(run, failure=f"the solver did not converge in {unconverged} of its calls")
    if not 0 < seconds < math.inf:
        return replace(run, failure=f"the time is no positive number: {printed}")
    warm, timed, each = (
        find_count(rf"^ *{name} +(\d+)\s", text) or 0 for name in ("warms", "trajecs", "steps_per_trajectory")
    )
    measurements = measured("time", seconds, "s")
    if steps := (warm + timed) * each:
        measurements = measured("time_per_step", seconds / steps, "s") + measurements
    # What comes before this line includes the set-up, which the time leaves out.
    measurements += _kernels(text.rpartition("WARMUPS COMPLETED")[2], timed * each, run.ranks or 0)
    notes = stated(steps=str(steps or ""), plaquettes=" ".join(plaquettes[-1]) if plaquettes else "")
    numbered = [found.model_copy(update={"x": place and float(place)}) for found in measurements]
    return replace(run, measurements=numbered, notes=run.notes | notes)


def _kernels(text: str, steps: int, ranks: int) -> list[Measurement]:
    """From the line that each call prints, with one rank's rate, if the build has timers."""
    calls = [(_PHASES.get(name), number(seconds), number(rate)) for name, seconds, rate in _KERNEL.findall(text)]
    measurements = [
        *measured("cg_rate_per_rank", _mean_rate([call[1:] for call in calls if call[0] == "cg"]), "Mflop/s"),
        *measured("flop_rate", _mean_rate([call[1:] for call in calls]) * ranks / 1e3, "Gflop/s"),
    ]
    if steps:
        iterations = sum(map(int, re.findall(r"^ *CONGRAD5: .* iters = (\d{1,9}) ", text, re.MULTILINE)))
        measurements += measured("cg_iterations", iterations / steps, "count")
        for phase in dict.fromkeys(_PHASES.values()):
            measurements += measured(f"phase_{phase}", sum(call[1] for call in calls if call[0] == phase) / steps, "s")
    return measurements


def _mean_rate(calls: list[tuple[float, float]]) -> float:
    """Weighted by time. A negative rate shows that the count overflowed, and then none can be trusted."""
    timed = [(seconds, rate) for seconds, rate in calls if seconds > 0 and rate != 0]
    if not timed or any(rate < 0 for _, rate in timed):
        return math.nan
    return sum(seconds * rate for seconds, rate in timed) / sum(seconds for seconds, _ in timed)


FORMAT = Format("milc", "MILC", _recognises, _read, lines=_LINES)
