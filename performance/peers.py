"""rings beside HPCC, and pingpong beside NetPIPE: the same Open MPI and cores, in alternating runs.

Within a node, what a buffer holds and who last wrote it changes the time of a copy. So each peer runs twice: with
buffers like seatrial's, which is judged, and as shipped. Exits with 1 if a figure is outside its tolerance.
Run it on an idle machine.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from matches import hpcc, pingpong
from ratios import Row, Target, absent, against_peer, alternate, exit_status, print_rows
from rig import Absent, Rig, reading_of, value_of
from seatrial.parsers.formats.hpcc import FORMAT as HPCC
from seatrial.util.errors import explained
from seatrial.util.messages import show_messages

RING_NAMES = {
    "natural_ring_latency": "ring_natural_latency",
    "random_ring_latency": "ring_random_latency",
    "natural_ring_bandwidth": "ring_natural_bandwidth",
    "random_ring_bandwidth": "ring_random_bandwidth",
}
# A small problem keeps HPCC's other tests short. The rings do not depend on it.
HPCC_ORDER = 200

Figures = dict[str, float]
Sides = dict[str, Callable[[], Figures]]


def ring_sides(rig: Rig, options: argparse.Namespace) -> Sides:
    program = rig.peer(options.hpcc, hpcc.OBTAIN)

    def own() -> Figures:
        measurements = rig.kernel(options.ranks, "rings")
        return {name: value_of(measurements, name) for name in RING_NAMES}

    def theirs(*launcher_options: str) -> Figures:
        reading = reading_of(HPCC, hpcc.output_of(rig, program, options.ranks, HPCC_ORDER, *launcher_options))
        return {name: value_of(reading.measurements, metric) for name, metric in RING_NAMES.items()}

    # HPCC sends from memory that it never filled, which Linux serves from one cached page of zeros. glibc fills it.
    return {"like": partial(theirs, "-x", "MALLOC_PERTURB_=1"), "own": own, "shipped": theirs}


def pingpong_sides(rig: Rig, options: argparse.Namespace) -> Sides:
    program, sizes = rig.peer(options.netpipe, pingpong.OBTAIN_NETPIPE), list(pingpong.NETPIPE_TRIPS)

    def figures(measure: Callable[..., pingpong.Latencies], *arguments: object) -> Figures:
        return {f"latency at {size} B": latency for size, latency in measure(rig, sizes, *arguments).items()}

    return {
        "like": partial(figures, pingpong.netpipe_latencies, program, pingpong.two_buffers(rig)),
        "own": partial(figures, pingpong.own_latencies),
        "shipped": partial(figures, pingpong.netpipe_latencies, program),
    }


MATCHES = (("HPCC", ring_sides, Target(0.85, 1.15)), ("NetPIPE", pingpong_sides, Target(0.9, 1.1)))


def rows(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    for peer, sides_of, target in MATCHES:
        try:
            results = alternate(sides_of(Rig.build(folder), options), options.rounds)
        except Absent as why:
            yield absent(peer, str(why))
            continue
        for name in results["own"][0]:
            unit = "GB/s" if "bandwidth" in name else "us"
            own, like, shipped = ([found[name] for found in results[side]] for side in ("own", "like", "shipped"))
            yield against_peer(name, unit, own, f"{peer}, like buffers", like, target)
            yield against_peer(name, unit, own, f"{peer} as shipped", shipped)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11, help="runs of each program (default 11)")
    parser.add_argument("--ranks", type=int, default=2, help="ranks in the rings, one to a core (default 2)")
    parser.add_argument("--hpcc", default="hpcc", metavar="PROGRAM", help="default: %(default)s")
    parser.add_argument("--netpipe", default="NPopenmpi", metavar="PROGRAM", help="default: %(default)s")
    options = parser.parse_args()
    if options.rounds < 1 or options.ranks < 2:
        parser.error("it takes at least 1 round and 2 ranks")

    print(f"{options.rounds} rounds on {os.cpu_count()} CPUs, with a load of {os.getloadavg()[0]:.1f}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        found = list(rows(Path(folder), options))
    print_rows(found)
    return exit_status(found)


if __name__ == "__main__":
    show_messages(sys.stderr)
    sys.exit(explained(main))
