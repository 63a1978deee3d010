"""Made-up profiles, and machines to set them against, as rows flagged simulated."""

from report.machines import hardware, pingpong, rows

POINT = {"case": "big", "scaling": "strong", "nodes": 2, "ppn": 4}
STEPS = 100
SIZES = (8, 512, 4096, 2**16, 2**20)


def profile(system="a", name="app", *, size=2**16, in_mpi=2.0, extra=None, **point):
    """Of 10 s. In each step a rank sends one large message off its node and three small ones within it."""
    seconds = {"time": 10, "mpi_time": in_mpi, "outside_time": 10 - in_mpi, "most_outside_time": 10 - in_mpi}
    seconds |= {"mpi_time_waitall": 0.7 * in_mpi, "mpi_time_allreduce": 0.2 * in_mpi, "mpi_time_isend": 0.1 * in_mpi}
    counts = {"steps": STEPS, "narrowed": 1, "most_peers": 4, "mean_peers": 4}
    counts |= {"calls_isend": 4 * STEPS, "calls_waitall": STEPS, "calls_allreduce": STEPS}
    shape, reduced = "allreduce_2_nodes", {"bytes": 8, "x": 8}
    figures = [
        *((metric, value, "s", {}) for metric, value in seconds.items()),
        *((metric, value, "1", {}) for metric, value in counts.items()),
        ("mpi_share", 10 * in_mpi, "%", {}),
        ("sent_isend", STEPS * (size + 3 * 512), "B", {}),
        ("sent_allreduce", STEPS * 8, "B", {}),
        ("off_node_messages", STEPS, "1", {"bytes": size}),
        ("off_node_bytes", STEPS * size, "B", {"bytes": size}),
        ("on_node_messages", 3 * STEPS, "1", {"bytes": 512}),
        ("on_node_bytes", 3 * STEPS * 512, "B", {"bytes": 512}),
        (f"collective_calls_{shape}", STEPS, "1", reduced),
        (f"collective_bytes_{shape}", STEPS * 8, "B", reduced),
        (f"collective_time_{shape}", 0.2 * in_mpi, "s", reduced),
        ("intervals", STEPS - 1, "1", {"x": 2**26 / 1e9}),
        ("interval_time", 9.5, "s", {"x": 2**26 / 1e9}),
        *((metric, value, unit, {}) for metric, (value, unit) in (extra or {}).items()),
    ]
    common = POINT | {"repeats": 1, "flags": "profiled simulated", "better": "neither"} | point
    return [
        row
        for metric, value, unit, axes in figures
        for row in rows(system, name, value, metric=metric, unit=unit, **common | axes)
    ]


def intensity(value, source="application", rate=None):
    stated = {f"flops_per_byte_{source}": (value, "flop/B")}
    return stated | ({f"flop_rate_{source}": (rate, "Gflop/s")} if rate else {})


def measured(name, speed=1.0, *, network=True):
    """A machine of four cores a node, on which everything is `speed` times as fast."""
    full = {"nodes": 1, "ppn": 4}
    table = rows(name, "stream", 5 * speed, metric="triad_per_core", unit="GB/s", **full)
    table += rows(name, "dgemm", 20 * speed, metric="rate", unit="Gflop/s", case="star", x=2048, **full)
    if network:
        table += pingpong(name, 2 / speed, 0.1 * speed)
        table += pingpong(name, 0.4 / speed, 8 * speed, case="same-socket", nodes=1, ppn=2)
    return table


def systems(*names):
    return [hardware(name, cores=4, sockets=1, gbs=30) for name in names]


def timed(system, seconds, name="app", **point):
    return rows(system, name, seconds / STEPS, metric="time_per_step", **POINT | point)
