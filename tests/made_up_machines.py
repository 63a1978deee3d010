"""Made-up machines and profiles, whose right advice can be worked out by hand."""

from dataclasses import replace

from seatrial.advice import advise, machines_of
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.profile import Arithmetic, Profile
from seatrial.analyse.series import Key, Result
from seatrial.system.system_file import System

SIZES = (0, 8, 1024, 2**16, 2**20)
STEPS = 100


def result(system, benchmark, metric, value, unit, flags=(), **key):
    key.setdefault("ranks", key.get("nodes", 0) * key.get("ppn", 0))
    values = value if isinstance(value, tuple) else (value,)
    return Result(Key(system, benchmark, metric, unit, **key), "lower", Estimate.of(*values), frozenset(flags))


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
    point = Key("home", "app", nodes=nodes, ppn=ppn, ranks=nodes * ppn, profiled=True)
    arithmetic = Arithmetic(flops_per_byte, "user" if flops_per_byte else None)
    fields = {"steps": STEPS, "includes_setup": False, "busiest_outside_seconds": outside, "arithmetic": arithmetic}
    return Profile(replace(point, **key or {}), outside + in_mpi, in_mpi, outside, **fields | more)


def predictions(found, results, systems=(), scale=None):
    return {each.name: each for each in advise(found, machines_of(results, systems), scale).predictions}


def run_seconds(span):
    return STEPS * span.value
