"""The pipeline's own cost: trivial launches, repeated starts, a large plan, files and scheduler calls."""

import argparse
import itertools
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import yaml

from launches import peers, projects
from launches.projects import SEATRIAL, SNAKEMAKE
from launches.scheduler_calls import CLUSTER, CallCounter, cluster, why_no_cluster
from launches.sweep import REPEATS, Sweep, call, files_in
from ratios import Row, Target, absent, against_limit, against_peer, alternate
from seatrial.util.errors import SeatrialError, UsageError

_SECTIONS = ("launches", "quick", "commands", "scheduler")
_Side = Callable[[Sweep, Path], float]
_SHORT_ROUNDS = 3
# MPICH's launcher now and then loses a launch of a program that ends at once.
_TRIES = 3
_PACKED = "JUBE, packed"
_WHY_NOT_JUDGED = "JUBE and Ramble repeat by their own options. Packed, JUBE sees a point's launches as one."
_PLANNED_POINTS = 10_000
_EXPERIMENTS, _JOBS_EACH, _POLL_SECONDS = 3, 4, 2


def add_options(options: argparse._ArgumentGroup) -> None:
    options.add_argument("--jube", type=Path, default=shutil.which("jube"), help="JUBE's bin/jube")
    options.add_argument("--ramble", type=Path, default=shutil.which("ramble"), help="Ramble's bin/ramble")
    options.add_argument("--mpich-suffix", default=".mpich", help="of MPICH's mpicc and mpiexec (default: .mpich)")
    options.add_argument("--points", type=int, default=200, help="trivial points (default: 200)")
    options.add_argument("--pipeline", action="append", choices=_SECTIONS, help="just this section; repeatable")


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    for program in filter(None, (options.jube, options.ramble)):
        if not program.is_file():
            raise UsageError(f"{program} is no file")
    sections = dict(zip(_SECTIONS, (_launches, _quick, _commands, _scheduler), strict=True))
    for name in options.pipeline or sections:
        yield from sections[name](options, folder)


def _launches(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    what = f"{options.points} points × {REPEATS}, CPU time"
    mpicc, mpiexec = (shutil.which(name + options.mpich_suffix) for name in ("mpicc", "mpiexec"))
    if not (mpicc and mpiexec):
        yield absent(what, "it needs MPICH, whose launcher costs least; see --mpich-suffix")
        return
    # What seatrial makes of one unbound rank.
    sweep = Sweep(options.points, f"{mpiexec} -n 1 -ppn 1 -bind-to none")
    named = {"JUBE": (peers.jube, options.jube), "Ramble": (peers.ramble, options.ramble)}
    rivals: dict[str, _Side] = {
        name: partial(side, program.resolve()) for name, (side, program) in named.items() if program
    }
    yield from (absent(what, f"{name} was not found; see --{name.lower()}") for name in named if name not in rivals)
    rivals = rivals or {"plain ReFrame": peers.plain_reframe}
    if options.jube:
        rivals[_PACKED] = partial(peers.jube, options.jube.resolve(), packed=True)
    sides: dict[str, _Side] = {"seatrial": partial(projects.seatrial, mpicc), **rivals, "shell": peers.bare}
    latest, numbers = dict[str, Path](), itertools.count()

    def afresh(name: str, tries: int = _TRIES) -> float:
        latest[name] = folder / f"sweep{next(numbers)}"
        latest[name].mkdir()
        try:
            return sides[name](sweep, latest[name])
        except SeatrialError as error:
            if tries == 1:
                raise
            print(f"{name} is measured again: {error}", flush=True)
            return afresh(name, tries - 1)

    seconds = alternate({name: partial(afresh, name) for name in sides}, options.rounds or 1)
    ours, root = seconds["seatrial"], latest["seatrial"]
    for name in rivals:
        target, note = (None, _WHY_NOT_JUDGED) if name == _PACKED else (Target(most=0.5), "")
        yield against_peer(what, "s", ours, name, seconds[name], target, note)
    yield against_limit("of which the launches themselves", "s", seconds["shell"], note="from a loop in the shell")
    anew = call(root, SEATRIAL, "report", "--out", folder / "reports").cpu
    yield against_limit("of which the HTML and PDF reports", "s", [anew], note="`seatrial report`; no peer writes any")
    yield from _files(root, options.points, {name: latest[name] for name in rivals})
    yield from _repeated(options, root, f"{options.points} points")


def _left_in(root: Path) -> dict[str, int]:
    return {name: files_in(root / name) for name in ("results", "work", "reports", ".snakemake")}


def _files(root: Path, points: int, rivals: dict[str, Path]) -> Iterator[Row]:
    left, records = _left_in(root), sum(map(files_in, root.glob("results/*/*/records")))
    others = ", ".join(f"{name} {files_in(path):,}" for name, path in rivals.items())
    note = ", ".join(f"{count} in {name}/" for name, count in left.items())
    yield Row("files and folders left", f"{sum(left.values()):,}", others, note=note)
    yield against_limit("of which for each point", "count", [records / points], Target(most=2))


def _repeated(options: argparse.Namespace, root: Path, after: str) -> Iterator[Row]:
    def seconds(*command: object) -> float:
        before = sorted(root.glob("results/*/*/records/*"))
        wall = call(root, *command).wall
        if sorted(root.glob("results/*/*/records/*")) != before:
            raise SeatrialError(f"the repeated run after {after} had something to measure")
        return wall

    ways = {
        "seatrial run": partial(seconds, SEATRIAL, "run"),
        "snakemake --profile site": partial(seconds, SNAKEMAKE, "--profile", "site"),
    }
    before, rounds = sum(_left_in(root).values()), options.rounds or _SHORT_ROUNDS
    for name, found in alternate(ways, rounds).items():
        yield against_limit(f"`{name}` again after {after}", "s", found, Target(most=5))
    added = sum(_left_in(root).values()) - before
    yield against_limit(f"files added by those {len(ways) * rounds} starts", "count", [added], Target(most=2))


def _quick(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    root = projects.project(folder / "quick", {})
    call(root, SEATRIAL, "run")
    yield from _repeated(options, root, "`quick`")


def _commands(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    rounds = options.rounds or _SHORT_ROUNDS
    helps = [call(folder, SEATRIAL, "--help").wall for _ in range(3 * rounds)]
    yield against_limit("`seatrial --help`", "s", helps, Target(most=0.2))
    root = projects.large_project(folder / "large")
    plans = [call(root, SEATRIAL, "plan") for _ in range(rounds)]
    if (planned := sum(row["status"] == "planned" for row in projects.rows_of(plans[0]))) != _PLANNED_POINTS:
        raise SeatrialError(f"the large plan has {planned:,} points that can run, not {_PLANNED_POINTS:,}")
    yield against_limit(f"`plan`, {planned:,} points on 4,096 nodes", "s", [p.wall for p in plans], Target(most=10))


def _scheduler(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    jobs = _EXPERIMENTS * _JOBS_EACH
    if why := why_no_cluster():
        yield absent("scheduler calls", why)
        return
    system = yaml.safe_load((CLUSTER / "testbed.yaml").read_text())
    system["scheduler"] |= {"max_jobs": _EXPERIMENTS, "poll_seconds": _POLL_SECONDS}
    names = tuple(f"trivial{number}" for number in range(_EXPERIMENTS))
    root, counter = projects.trivial_project(folder / "slurm", _JOBS_EACH, system, names), CallCounter(folder / "bin")
    with cluster(folder / "cluster") as on_login_node:
        run = partial(call, root, *on_login_node, "env", f"PATH={counter.variables['PATH']}", SEATRIAL, "run")
        wall, calls = run().wall, counter.take()
        run()
    yield against_limit(f"sbatch, for {jobs} points", "count", [calls.pop("sbatch", 0)], Target(jobs, jobs))
    launches = jobs * REPEATS
    yield against_limit(f"srun, for {launches} launches", "count", [calls.pop("srun", 0)], Target(launches, launches))
    what = f"squeue, in {wall:.0f} s of {_EXPERIMENTS} experiments side by side with poll_seconds {_POLL_SECONDS}"
    yield against_limit(what, "count", [calls.pop("squeue", 0)])
    for what, rest in {"other calls": calls, "calls of a repeated run": counter.take()}.items():
        yield against_limit(what, "count", [rest.total()], note=", ".join(f"{n} {name}" for name, n in rest.items()))
