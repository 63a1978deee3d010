"""Balance, roofline and the standard codes, each on data that must give a conclusion and on data that must not."""

import pytest

from report.builder import Builder
from report.made_up_results import NOISY, result, texts, timed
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
    assert "80% of the 2.50 Gflop/s that the measured memory bandwidth allows. So memory" in on_roofline(2, 0.5)
    assert "75% of the 32.0 Gflop/s that the measured arithmetic allows. So arithmetic limits" in on_roofline(24, 10)
    assert "64% of the 3.12 Gflop/s that the data sheet's memory" in on_roofline(2, 0.5, machine=())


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
    assert "0.125 B (range 0.125–0.125, n = 3) from the memory, 80% of" in balance([STREAM], "Memory balance")
    alone = result("pingpong", "bandwidth", 12, "GB/s", nodes=2, bytes=2**20)
    ring = result("rings", "random_ring_bandwidth", 0.1, "GB/s", nodes=8, ppn=64, bytes=2_000_000)
    assert "data sheet" not in balance([alone], "Network balance")
    assert "51% of the data sheet's" in balance([alone, ring], "Network balance")
    assert analyses.hardware_sections(timed(total=1), None) == []


def standard(benchmark, results, topic, system=SYSTEM):
    return texts(analyses.standard_findings(benchmark, results, system), topic)


@pytest.mark.parametrize("ppn", [1, 64])
def test_star_over_single_takes_a_shared_node(ppn):
    results = [result("hpcc", f"triad_{mode}", rate, "GB/s", ppn=ppn) for mode, rate in (("single", 10), ("star", 4))]
    assert ("40% (95% CI 40% to 40%) in STREAM triad" in standard("hpcc", results, "Star ÷ single")) == (ppn > 1)


@pytest.mark.parametrize("ppn", [3, 64])
def test_ring_orders_differ_from_four_ranks(ppn):
    results = [
        result("hpcc", f"ring_{order}_bandwidth", rate, "GB/s", ppn=ppn)
        for order, rate in (("natural", 4), ("random", 1))
    ]
    assert ("which is 25%" in standard("hpcc", results, "Rings")) == (ppn > 3)


def test_hpl_is_set_against_peak_and_a_dgemm_that_ran_alike():
    hpl = result("hpl", "flop_rate", 3072, "Gflop/s", nodes=2, ppn=64)
    assert "60% of the peak, and 75% (95% CI 75% to 75%) of the 32.0 Gflop/s" in standard("hpl", [hpl, DGEMM], "Rating")
    for unlike in ({"ppn": 1, "case": "single"}, {"ppn": 64, "toolchain": "other"}):
        assert "DGEMM" not in standard("hpl", [hpl, result("dgemm", "rate", 36, "Gflop/s", **unlike)], "Rating")
    for nodes in (1, 2):
        hpcg = result("hpcg", "flop_rate", 61.44, "Gflop/s", nodes=nodes, ppn=64)
        assert ("2.0% of HPL" in standard("hpcg", [hpl, hpcg], "Rating")) == (nodes == 2)


PAIR = {"nodes": 2, "bytes": 8}
TWINS = [
    ("stream-mccalpin", "triad", "GB/s", {"threads": 8}, ("stream", "triad", {"ppn": 8})),
    ("hpcc", "triad_star", "GB/s", {"ppn": 8}, ("stream", "triad_per_core", {"ppn": 8})),
    ("hpcc", "dgemm_star", "Gflop/s", {"ppn": 8}, ("dgemm", "rate", {"ppn": 8})),
    (
        "osu",
        "latency",
        "us",
        PAIR | {"case": "latency-other-node"},
        ("pingpong", "latency", PAIR | {"case": "other-node"}),
    ),
    (
        "imb",
        "latency",
        "us",
        PAIR | {"case": "pingpong-other-node"},
        ("pingpong", "latency", PAIR | {"case": "other-node"}),
    ),
]


@pytest.mark.parametrize(("benchmark", "metric", "unit", "key", "ours"), TWINS)
def test_our_kernels_are_set_against_standard_codes_that_ran_alike(benchmark, metric, unit, key, ours):
    def against(value, **changes):
        results = [result(*ours[:2], 10, unit, **ours[2]), result(benchmark, metric, value, unit, **key | changes)]
        return standard(benchmark, results, f"Against {ours[0]}")

    assert "They agree within 10%" in against(10.4)
    assert "a ratio of 1.50 (95% CI 1.50–1.50). They differ" in against(15)
    assert "cannot tell" in against(10.4, noise=NOISY)
    assert "cannot tell" in against(15, repeats=1)
    assert not against(10, toolchain="other") + against(10, binding="spread") + against(10, threads=2)
