"""Made-up machines and profiles, whose right advice can be worked out by hand."""

from seatrial.advice import advise, machines_of
from seatrial.analyse.profile import Arithmetic, Profile, ProfiledPoint
from seatrial.analyse.row_tuples import rows_of
from seatrial.analyse.summary import summarise
from seatrial.results.table import make_table
from seatrial.system.system_file import System

SIZES = (0, 8, 1024, 2**16, 2**20)
STEPS = 100


def result(system, benchmark, metric, value, unit, flags=(), **key):
    """`value` may be a tuple of repeats."""
    key.setdefault("ranks", key.get("nodes", 0) * key.get("ppn", 0) or None)
    names = {"system": system, "benchmark": benchmark, "metric": metric, "unit": unit}
    return names | key | {"value": value, "flags": " ".join(flags), "status": "ok"}


def summary_of(results):
    rows = (
        row | {"value": value}
        for row in results
        for value in (row["value"] if isinstance(row["value"], tuple) else [row["value"]])
    )
    return summarise(make_table(rows))


def machines(results, systems=()):
    return machines_of(summary_of(results), systems)


def node(system, gflops=10, gbs=10, ppn=1, **key):
    return [
        result(system, "dgemm", "rate", gflops, "Gflop/s", nodes=1, ppn=ppn, **key),
        result(system, "stream", "triad_per_core", gbs, "GB/s", nodes=1, ppn=ppn, **key),
    ]


def curve(system, benchmark, metric, latency_us, gbs, sizes=SIZES, **key):
    return [result(system, benchmark, metric, latency_us + size / gbs / 1e3, "us", bytes=size, **key) for size in sizes]


def link(system, latency_us=10, gbs=1, both_ways=1, case="other-node", nodes=2, ppn=1, **key):
    """`both_ways` is how many times longer a swap takes than one message."""
    key |= {"case": case, "nodes": nodes, "ppn": ppn}
    return [
        *curve(system, "pingpong", "latency", latency_us, gbs, **key),
        *curve(system, "exchange", "sendrecv_time", both_ways * latency_us, gbs / both_ways, **key),
    ]


def noise(system, percent_by_us=None, nodes=2, ppn=1, **key):
    points = (percent_by_us or {20: 0, 1e6: 0}).items()
    return [result(system, "noise", "slowdown", share, "%", x=x, nodes=nodes, ppn=ppn, **key) for x, share in points]


def machine(system, gflops=10, gbs=10, latency_us=10, link_gbs=1, **key):
    return [*node(system, gflops, gbs, **key), *link(system, latency_us, link_gbs, **key), *noise(system, **key)]


def described(name, cores=1, nodes=64, **more):
    keys = {"node": {"cores": cores}, "network": {"nodes": nodes}, "scheduler": {"kind": "slurm"}}
    return System(version=1, name=name, **keys | more)


def profile(outside=1.0, in_mpi=0.0, *, nodes=2, ppn=1, flops_per_byte=None, key=None, **more):
    """Of 100 steps on the machine `home`; the times are for all of them."""
    (row,) = rows_of(summary_of([result("home", "app", "time", 1, "s", nodes=nodes, ppn=ppn)]))
    arithmetic = Arithmetic(flops_per_byte, "user" if flops_per_byte else None)
    fields = {"steps": STEPS, "includes_setup": False, "busiest_outside_seconds": outside, "arithmetic": arithmetic}
    return Profile(ProfiledPoint.of(row, **key or {}), outside + in_mpi, in_mpi, outside, **fields | more)


def predictions(found, results, systems=(), scale=None):
    return {each.name: each for each in advise(found, machines(results, systems), scale).predictions}


def run_seconds(span):
    return STEPS * span.value
