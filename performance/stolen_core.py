"""Does `noise` see a known theft? A process takes a set share of one of two cores, and this prints stolen against seen.

Where real-time priority is allowed, the thief outranks the ranks and they outrank all else, so that the theft is
exact even on a busy machine.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from seatrial.build import provide
from seatrial.parsers.kernel import parse_kernel
from seatrial.plan.software import Need, kernel
from seatrial.project import BUNDLE, Project
from seatrial.system.probe.machine import probe_machine
from seatrial.util.messages import print_table

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
RANK_PRIORITY, THIEF_PRIORITY = 1, 2
COLUMNS = ("period_us", "rank", "stolen_us", "seen_us", "stolen_pct", "seen_pct", "other_rank_pct")
# The burst and the period in µs, and the rank that is robbed.
THEFTS = ((100, 2000, 0), (300, 3000, 1), (1000, 5000, 0), (2000, 20000, 1))


def may_use_real_time() -> bool:
    return subprocess.run(["chrt", "--fifo", str(THIEF_PRIORITY), "true"], capture_output=True).returncode == 0


def steal(cpu: int, burst_us: int, period_us: int, parent: Connection) -> None:
    """Until told to stop. Answers with the CPU time that a burst really took, with its waking, and the share."""
    os.sched_setaffinity(0, {cpu})
    if may_use_real_time():
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(THIEF_PRIORITY))
    parent.send("ready")
    started, used, bursts = time.monotonic(), time.thread_time(), 0
    while not parent.poll():
        end = time.monotonic() + burst_us / 1e6
        while time.monotonic() < end:
            pass
        bursts += 1
        time.sleep(period_us / 1e6 - (time.monotonic() - started) % (period_us / 1e6))
    taken = time.thread_time() - used
    parent.send((1e6 * taken / bursts, 100 * taken / (time.monotonic() - started)))


def measure_noise(program: Path, mpiexec: Path, cpus: list[int]) -> dict[tuple[str, float | None], float]:
    priority = ["chrt", "--fifo", str(RANK_PRIORITY)] if may_use_real_time() else []
    # Long steps keep the ranks at work rather than waiting, and the whole is too short for Linux to throttle it.
    noise = [str(program), "--steps", "4", "--pieces", "4000"]
    first, second = (["-n", "1", *priority, "taskset", "-c", str(cpu), *noise] for cpu in cpus)
    environment = os.environ | AS_ROOT | {"OMP_NUM_THREADS": "1", "MPIEXEC_TIMEOUT": "60"}
    output = subprocess.check_output([mpiexec, "--bind-to", "none", *first, ":", *second], env=environment, text=True)
    return {(found.metric, found.x): found.value for found in parse_kernel(output).measurements}


def trial(program: Path, mpiexec: Path, cpus: list[int], burst_us: int, period_us: int, rank: int) -> list[float]:
    ours, theirs = multiprocessing.Pipe()
    thief = multiprocessing.Process(target=steal, args=(cpus[rank], burst_us, period_us, theirs), daemon=True)
    thief.start()
    theirs.close()
    ours.recv()
    try:
        seen = measure_noise(program, mpiexec, cpus)
    finally:
        ours.send("stop")
    stolen_us, stolen_pct = ours.recv()
    thief.join()
    return [stolen_us, seen["rank_stretch", rank], stolen_pct, seen["rank_lost", rank], seen["rank_lost", 1 - rank]]


def built_kernel() -> tuple[Path, Path]:
    """The program and its launcher. The build stays in the checkout's work/."""
    need = Need(software=kernel("noise"))
    manifest = provide(Project(BUNDLE), probe_machine(), "embedded", [need], jobs=2)
    if problem := manifest.problems.get(need.key):
        sys.exit(problem.reason)
    return Path(manifest.programs[need.key].path), Path(manifest.mpiexec)


def compare(program: Path, mpiexec: Path, cpus: list[int], thefts: list[list[int]], repeats: int) -> None:
    rows = []
    for burst_us, period_us, rank in thefts:
        trials = [trial(program, mpiexec, cpus, burst_us, period_us, rank) for _ in range(repeats)]
        rows.append([period_us, rank, *(f"{median(column):.1f}" for column in zip(*trials, strict=True))])
    print_table(COLUMNS, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, help="a seatrial-noise (default: build it)")
    parser.add_argument("--mpiexec", type=Path, default="mpiexec", help="the launcher of that program's MPI")
    parser.add_argument("--theft", nargs=3, type=int, action="append", metavar=("BURST_US", "PERIOD_US", "RANK"))
    parser.add_argument("--repeats", type=int, default=5, help="the table holds their medians")
    arguments = parser.parse_args()
    thefts = arguments.theft or [list(theft) for theft in THEFTS]
    if arguments.repeats < 1 or not all(0 < burst <= period / 2 and rank in (0, 1) for burst, period, rank in thefts):
        parser.error("a burst lasts at most half of its period, the rank is 0 or 1, and repeats are positive")
    if len(cpus := sorted(os.sched_getaffinity(0))[-2:]) < 2:
        parser.error("this needs two CPUs")
    if not may_use_real_time():
        print("warning: without real-time priority, the scheduler may split or delay the thefts", file=sys.stderr)
    program, mpiexec = (arguments.program, arguments.mpiexec) if arguments.program else built_kernel()
    compare(program, mpiexec, cpus, thefts, arguments.repeats)


if __name__ == "__main__":
    main()
