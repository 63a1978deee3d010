"""Balance and roofline, each on data that must give a conclusion and on data that must not."""

import pytest

from mentions import mentions
from report.builder import Builder
from report.made_up_results import result, said, texts, timed
from seatrial.report import analyses
from seatrial.report.analyses.roofline import Roofline
from seatrial.report.document import Findings

SYSTEM = Builder().run.system
DGEMM = result("dgemm", "rate", 32, "Gflop/s", case="star", ppn=64, x=2048)
STREAM = result("stream", "triad_per_core", 5, "GB/s", ppn=64)


def on_roofline(per_core, intensity, machine=(DGEMM, STREAM), system=SYSTEM, ppn=64, **key):
    key |= {"ppn": ppn, "scaling": "strong"}
    work = [
        result("lbm", "flop_rate", per_core * ppn, "Gflop/s", **key),
        result("lbm", "flops_per_byte", intensity, "flop/B", **key),
    ]
    results = [*timed(total=1, **key), *work, *machine]
    return texts(Roofline(results, system, analyses.applications(results, system=system)).findings(), "Roofline")


def test_an_application_near_its_roof_is_limited_by_it():
    assert mentions(on_roofline(2, 0.5), 80, 2.5, "measured", "memory bandwidth limits")
    assert mentions(on_roofline(24, 10), 75, 32, "measured", "arithmetic limits")
    assert mentions(on_roofline(2, 0.5, machine=()), 64, 3.12, "data sheet")


@pytest.mark.parametrize(
    ("per_core", "options", "words"),
    [
        (0.5, {}, "does not explain"),
        (4, {}, "stays in cache"),
        (2, {"ppn": 8}, "not known to be full"),
        (2, {"flags": ["oversubscribed"]}, "cores were shared"),
        (2, {"machine": (), "system": None}, "takes both"),
        (2, {"machine": (), "system": Builder(guessed=["memory_bandwidth_gbs"]).run.system}, "rests on a guess"),
    ],
)
def test_any_other_is_not(per_core, options, words):
    text = on_roofline(per_core, 0.5, **options)
    assert words in text
    assert "bandwidth limits it" not in text


def balance(results, topic):
    (section,) = analyses.hardware_sections(results, SYSTEM)
    return texts((each for block in section.blocks if isinstance(block, Findings) for each in block.items), topic)


def test_balance_is_set_against_the_data_sheet_only_under_load():
    assert mentions(balance([STREAM], "Memory balance"), 0.125, 80)
    alone = result("pingpong", "bandwidth", 12, "GB/s", nodes=2, bytes=2**20)
    ring = result("rings", "random_ring_bandwidth", 0.1, "GB/s", nodes=8, ppn=64, bytes=2_000_000)
    assert "data sheet" not in balance([alone], "Network balance")
    assert mentions(balance([alone, ring], "Network balance"), 51, "data sheet")
    assert analyses.hardware_sections(timed(total=1), None) == []


def test_a_ppn_gap_is_set_against_any_memory_bandwidth_with_all_ranks_at_work():
    def gap(metric):
        layouts = [{"nodes": 8 // ppn, "ppn": ppn} for ppn in (1, 8)]
        times = [each for layout in layouts for each in timed(total=1 + layout["ppn"] / 8, **layout)]
        rates = [result("hpcc", metric, rate, "GB/s", ppn=ppn) for ppn, rate in ((1, 10), (8, 4))]
        return said([*times, *rates], "ppn gap")

    assert mentions(gap("triad_star"), "hpcc", 60)
    assert "hpcc" not in gap("triad_single")
