import pytest

from seatrial.units import better_of, convert, factor_between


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
        ("furlongs", "miles"),
    ],
)
def test_units_of_different_kinds_do_not(unit, other):
    assert factor_between(unit, other) is None


def test_what_is_better_follows_from_the_unit():
    assert {better_of(unit) for unit in ("usec", "s/step", "days/ns")} == {"lower"}
    assert {better_of(unit) for unit in ("MB/s", "Gflops", "ns/day", "timesteps/s", "MLUPS")} == {"higher"}
    assert {better_of(unit) for unit in ("", "%", "flop/B", "MB", "furlongs")} == {"neither"}
