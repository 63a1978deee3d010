"""pingpong beside OSU's latency test and NetPIPE. It must hold against each, as shipped."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ratios import Row, Target, absent, against_peer, alternate
from rig import Absent, Rig, reading_of, value_of
from seatrial.parsers.formats import osu

SIZES = SMALL, LARGE = 8, 2**20
# OSU goes through all sizes, so it has rounds of its own: the speed between two cores changes within seconds.
OSU_ROUNDS, NETPIPE_ROUNDS = 6, 11
LATENCY, BANDWIDTH = Target(most=1.05), Target(least=0.95)
LIKE_BUFFERS = "NetPIPE, like buffers"
WHY_NOT_JUDGED = (
    "NetPIPE as shipped has one buffer, which can slow it. With two it is a harder peer, but not the same measure: "
    "it gives its best trial and pingpong its median batch. `make bench-peers` holds the two within 10%."
)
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


def beside(rig: Rig, peers: Mapping[str, Callable[[], Latencies]], count: int) -> Iterator[Row]:
    first, *others = peers.items()
    own: Callable[[], Latencies] = partial(own_latencies, rig, SIZES)
    results = alternate(dict([first, ("own", own), *others]), count)
    latencies = {side: [found[SMALL] for found in rounds] for side, rounds in results.items()}
    rates = {side: [LARGE / found[LARGE] / 1e3 for found in rounds] for side, rounds in results.items()}
    for peer in peers:
        most, least, note = (None, None, WHY_NOT_JUDGED) if peer == LIKE_BUFFERS else (LATENCY, BANDWIDTH, "")
        yield against_peer("pingpong, latency at 8 B", "us", latencies["own"], peer, latencies[peer], most)
        yield against_peer("pingpong, bandwidth at 1 MiB", "GB/s", rates["own"], peer, rates[peer], least, note)


def rows(rig: Rig, options: Namespace) -> Iterator[Row]:
    if rig.cores < 2:
        raise Absent("it takes two cores")
    try:
        osu_run = partial(osu_latencies, rig, SIZES, rig.peer(options.osu, OBTAIN_OSU))
        yield from beside(rig, {"OSU": osu_run}, options.rounds or OSU_ROUNDS)
    except Absent as why:
        yield absent("pingpong beside OSU", str(why))
    try:
        shipped = partial(netpipe_latencies, rig, SIZES, rig.peer(options.netpipe, OBTAIN_NETPIPE))
        peers = {"NetPIPE": shipped, LIKE_BUFFERS: partial(shipped, two_buffers(rig))}
        yield from beside(rig, peers, options.rounds or NETPIPE_ROUNDS)
    except Absent as why:
        yield absent("pingpong beside NetPIPE", str(why))
