import pytest

from seatrial.util.units import better_of, convert, factor_between, implied_direction, is_throughput


@pytest.mark.parametrize(
    ("unit", "wanted", "factor"),
    [
        *(
            (micro, "s", 1e-6)
            for micro in ("us", "usec", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "microseconds")
        ),
        (" Seconds ", "ms", 1e3),
        ("h", "min", 60),
        ("[sec.]", "MSEC", 1e3),
        ("GB s\N{SUPERSCRIPT MINUS}\N{SUPERSCRIPT ONE}", "MB/S", 1e3),
        ("GFLOP/S", "(MFLOPS)", 1e3),
        ("ms per step", "s/step", 1e-3),
        ("MB/sec", "GB/s", 1e-3),
        ("Mbytes/sec", "kB/s", 1e3),
        ("MiB/s", "MB/s", 1.048576),
        ("GiB/s", "KiB/s", 2**20),
        ("GBps", "GB/s", 1),
        ("Gbps", "Mbit/s", 1e3),
        ("Gflops", "Mflop/s", 1e3),
        ("TFLOPS", "GF/s", 1e3),
        ("Mops", "Gop/s", 1e-3),
        ("GUPS", "MUP/s", 1e3),
        ("Gflop/s per core", "Mflops/CPU", 1e3),
        ("us/day", "ns/day", 1e3),
        ("days/ns", "hours/ns", 24),
        ("SYPD", "simulated years per day", 1),
        ("kIOPS", "IO/s", 1e3),
        ("kWh", "MJ", 3.6),
        ("mJ", "joules", 1e-3),
        ("GHz", "MHz", 1e3),
        ("Mcycles", "cycles", 1e6),
        ("jobs/min", "jobs per hour", 60),
        ("furlongs", "furlongs", 1),
    ],
)
def test_units_of_one_kind_convert(unit, wanted, factor):
    assert convert(2, unit, wanted) == pytest.approx(2 * factor)


@pytest.mark.parametrize(
    ("unit", "other"),
    [
        *((bits, "GB/s") for bits in ("Gb/s", "Gbit/s", "Gbps", "mb/s", "GB")),
        ("gb/s", "Gbit/s"),
        ("s", "s/step"),
        ("Gflop", "Gflop/s"),
        ("Mop/s", "Mflop/s"),
        ("Mop/s/core", "Mop/s"),
        ("ns/day", "years/day"),
        ("mwh", "kWh"),
        ("files/s", "jobs/s"),
        ("furlongs", "miles"),
    ],
)
def test_units_of_different_kinds_do_not(unit, other):
    assert factor_between(unit, other) is None


DIRECTIONS = {
    "lower": "usec, s/step, days/ns, cycles, cycles/byte, ns/op, s/epoch, J, kWh, Wh, pJ/flop, node-hours, core hours, "
    "CPI, errors/s, page faults per second, retransmits/min, cache misses/cycle, s/simulated year",
    "higher": "MB/s, mb/s, Gflops, ns/day, timesteps/s, MLUPS, IOPS, kIOPS, IOPS/node, files/s, samples per second, "
    "1/s, /s, s^-1, it/s, tokens/s/GPU, jobs/hour, jobs/day, ops/min, Hz, GHz, fps, GTEPS, Mpps, Gflop/s/W, "
    "GFLOPS/Watt, images/J, flop/cycle, IPC, Mcells/s, transmissions/s",
    "": ", %, flop/B, MB, furlongs, count, W, J/s, cycles/s, ms/s, $/h, interrupts/s, node-hours/day, W/node, °C/min",
}


@pytest.mark.parametrize(("unit", "way"), [(unit, way) for way in DIRECTIONS for unit in DIRECTIONS[way].split(", ")])
def test_what_is_better_follows_from_the_unit(unit, way):
    assert (implied_direction("figure", unit), better_of(unit)) == (way, way or "neither")


def test_a_rate_of_what_the_metric_calls_a_mishap_has_no_direction():
    assert {implied_direction(metric, "1/s") for metric in ("link_errors", "page_faults", "interrupts")} == {""}
    assert implied_direction("cache_miss_bandwidth", "GB/s") == implied_direction("default_rate", "1/s") == "higher"


def test_work_and_progress_are_told_apart():
    assert all(map(is_throughput, ("Gflop/s", "Matom-step/s", "IOPS", "cells/s", "samples/s/node")))
    assert not any(map(is_throughput, ("steps/s", "iterations/s", "it/s", "1/s", "Hz", "ns/day", "errors/s")))
