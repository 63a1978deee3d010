"""A recommendation is earned: by a difference beyond the noise, between like results."""

import pytest

from report.facts import states
from report.made_up_results import NOISY, advised, result, said, timed
from seatrial.report import analyses
from seatrial.report.analyses.advice import FEW_REPEATS, NO_DIFFERENCE, NO_LIKE_RESULTS, NOT_SWEPT
from seatrial.report.rivals import FEW_JOBS


def rivals(column, times, **key):
    return [each for value, time in times.items() for each in timed(total=time, **{column: value} | key)]


@pytest.mark.parametrize(
    ("times", "key", "verdict"),
    [
        ({"compact": 10, "spread": 9, "none": 14}, {}, "spread"),
        ({"compact": 9.05, "spread": 9, "none": 14}, {}, "spread or compact"),
        ({"compact": 10, "spread": 9.9}, {}, NO_DIFFERENCE),
        ({"compact": 10, "spread": 9}, {"noise": NOISY}, NO_DIFFERENCE),
        ({"compact": 10, "spread": 9}, {"repeats": 1}, f"spread? ({FEW_REPEATS})"),
        ({"compact": 10, "spread": 9.9}, {"repeats": 2}, FEW_REPEATS),
        ({"compact": 10}, {}, NOT_SWEPT),
    ],
)
def test_a_binding(times, key, verdict):
    results = rivals("binding", times, **key)
    assert advised(results)["Binding"] == verdict
    assert states(said(results, "Binding"), "best", "spread") == (verdict in ("spread", "spread or compact"))


def test_a_winner_that_loses_elsewhere_says_so():
    results = rivals("toolchain", {"a": 10, "b": 12}, nodes=2) + rivals("toolchain", {"a": 4, "b": 3}, nodes=8)
    assert advised(results)["Toolchain"] == "b (varies)"
    assert states(said(results, "Toolchain"), "b", 33, "a", "a", 2, "nodes")


def test_rivals_in_unlike_layouts_are_not_ranked():
    results = timed(total=10, toolchain="a", nodes=2) + timed(total=3, toolchain="b", nodes=8)
    assert advised(results)["Toolchain"] == NO_LIKE_RESULTS


def test_an_anomaly_decides_nothing():
    results = [
        each
        for nodes, odd in ((2, 1), (4, 500), (8, 1))
        for each in rivals("toolchain", {"a": odd * 40 / nodes, "b": 40 / nodes}, nodes=nodes)
    ]
    assert advised(results)["Toolchain"] == NO_DIFFERENCE


@pytest.mark.parametrize(("full", "verdict"), [(15, "8"), (25, "4"), (20, NO_DIFFERENCE)])
def test_the_ppn_is_the_cheapest_in_node_hours(full, verdict):
    assert advised(timed(total=10, nodes=4, ppn=4) + timed(total=full, nodes=2, ppn=8))["ppn"] == verdict


def test_on_the_same_nodes_the_ppn_is_the_fastest():
    results = [result("pop", "rate", rate, "years/day", nodes=4, ppn=ppn) for ppn, rate in ((4, 6), (6, 8), (8, 7))]
    assert advised(results)["ppn"] == "6"


def test_ranks_and_threads_are_compared_on_equal_cores_and_nodes():
    layouts = {(2, 8, 1): 10, (2, 4, 2): 9, (2, 1, 8): 12, (8, 1, 2): 7, (2, 2, 1): 30}
    results = [
        each
        for (nodes, ppn, threads), time in layouts.items()
        for each in timed(total=time, nodes=nodes, ppn=ppn, threads=threads)
    ]
    assert advised(results)["Ranks × threads"] == "4 × 2"
    assert states(said(results, "Ranks × threads"), 4, 2, 11, 8, 1)


def test_fewer_ranks_do_not_win_by_doing_less_work():
    weak = {"scaling": "weak", "size": "1000"}
    results = timed(total=10, ppn=8, **weak) + timed(total=3, ppn=2, threads=4, **weak)
    assert advised(results)["Ranks × threads"] == "8 × 1"


@pytest.mark.parametrize("flags", [(), ("oversubscribed",)])
def test_shared_cores_qualify_a_recommendation(flags):
    results = rivals("binding", {"compact": 10, "spread": 9}, flags=flags)
    table = analyses.recommendations(analyses.applications(results))
    assert ["shared" in text for text in (table.title, table.note, said(results, "Binding"))] == [bool(flags)] * 3
    assert FEW_JOBS in table.note


def test_a_binding_that_is_not_stated_is_no_choice():
    assert advised(rivals("binding", {"": 5, "compact": 10, "spread": 9}))["Binding"] == "spread"
    assert advised(rivals("binding", {"": 5, "compact": 10}))["Binding"] == NOT_SWEPT


def test_an_untested_variant_is_held_against_the_plain_one():
    text = said(rivals("variant", {"": 10, "fused": 8, "unrolled": 15}, repeats=1), "Variant")
    assert states(text, "fused", 25, "plain")


@pytest.mark.parametrize(("threaded", "verdict"), [(5, NOT_SWEPT), (15, "8")])
def test_no_ppn_is_advised_from_a_part_of_the_node_where_more_of_it_is_faster(threaded, verdict):
    results = [*rivals("ppn", {4: 20, 8: 10}), *timed(total=threaded, ppn=16, threads=2)]
    assert advised(results)["ppn"] == verdict
