"""pingpong beside OSU's latency test and NetPIPE. The best of them is judged.

As shipped, both make it easy: OSU takes the mean where pingpong takes the median, and NetPIPE's one buffer moves
between the cores' caches. So NetPIPE, which takes its best trial, also runs with two buffers.
"""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ratios import Row, Target, absent, alternate
from rig import Absent, Rig, against_best, reading_of, value_of
from seatrial.parsers.formats import osu

SMALL, LARGE = 8, 2**20
ROUNDS = 6
LATENCY_TARGET, BANDWIDTH_TARGET = Target(most=1.05), Target(least=0.95)
OBTAIN_NETPIPE = "install Debian's netpipe-openmpi, or name one with --netpipe"
OBTAIN_OSU = "build OSU's with FLOAT_PRECISION=4, and name it with --osu"
# Round trips for each size: a few ms a trial within a node, like one of pingpong's batches.
NETPIPE_TRIPS = {8: 5000, 1024: 2000, 65536: 400, 1048576: 40}

Latencies = dict[int, float]
"""In µs, by bytes."""


def own_latencies(rig: Rig, sizes: Sequence[int]) -> Latencies:
    measurements = rig.kernel(2, "pingpong", *rig.arguments(rig.experiment("pingpong", bytes=sizes), 2))
    return {size: value_of(measurements, "latency", bytes=size) for size in sizes}


def netpipe_latencies(rig: Rig, sizes: Sequence[int], program: Path, preload: Sequence[str] = ()) -> Latencies:
    latencies = {}
    for size in sizes:
        rig.launch(2, *preload, program, "-l", size, "-u", size, "-p", 0, "-n", NETPIPE_TRIPS[size], "-o", "np.out")
        measured_size, mebibits, _ = (rig.folder / "np.out").read_text().split()[:3]
        # Its column of times is rounded to 10 ns, and its rate is not.
        latencies[int(measured_size)] = 1e6 * 8 * int(measured_size) / (float(mebibits) * 2**20)
    return latencies


def two_buffers(rig: Rig) -> list[str]:
    return rig.preload("two_buffers", BYTES=max(NETPIPE_TRIPS))


def osu_latencies(rig: Rig, sizes: Sequence[int], program: Path) -> Latencies:
    measurements = reading_of(osu.FORMAT, rig.launch(2, program)).measurements
    return {size: value_of(measurements, "latency", bytes=size) for size in sizes}


def rows(rig: Rig, options: Namespace) -> Iterator[Row]:
    if rig.cores < 2:
        raise Absent("it takes two cores")
    sizes = (SMALL, LARGE)
    peers: dict[str, tuple[Callable[..., Latencies], str, str]] = {
        "OSU": (osu_latencies, options.osu, OBTAIN_OSU),
        "NetPIPE": (netpipe_latencies, options.netpipe, OBTAIN_NETPIPE),
    }
    sides: dict[str, Callable[..., Latencies]] = {"own": partial(own_latencies, rig, sizes)}
    for name, (measure, command, obtain) in peers.items():
        try:
            sides[name] = partial(measure, rig, sizes, rig.peer(command, obtain))
        except Absent as why:
            yield absent(f"pingpong beside {name}", str(why))
    if "NetPIPE" in sides:
        sides["NetPIPE, like buffers"] = partial(sides["NetPIPE"], preload=two_buffers(rig))
    if len(sides) == 1:
        return
    results = alternate(sides, options.rounds or ROUNDS)
    latencies = {side: [found[SMALL] for found in rounds] for side, rounds in results.items()}
    rates = {side: [LARGE / found[LARGE] / 1e3 for found in rounds] for side, rounds in results.items()}
    yield from against_best("pingpong, latency at 8 B", "us", latencies.pop("own"), latencies, LATENCY_TARGET)
    yield from against_best("pingpong, bandwidth at 1 MiB", "GB/s", rates.pop("own"), rates, BANDWIDTH_TARGET)
