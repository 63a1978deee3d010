"""The model on made-up machines with known answers."""

import random

import pytest

from made_up_machines import (
    STEPS,
    curve,
    described,
    link,
    machine,
    node,
    noise,
    predictions,
    profile,
    result,
    run_seconds,
)
from mentions import mentions, one_mentions
from seatrial.advice import Scale
from seatrial.advice.model import Assumptions, Prices, Step, times
from seatrial.analyse.profile import Arithmetic, Bursts, Collective, Function, Intervals, Messages, Spread

HOME = machine("home")
MIB = 2**20
# 1,000 messages of 1 MiB, at 10 µs and 1 GB/s.
LARGE = (Messages(MIB, "off_node", 1000, 1000 * MIB),)
LARGE_SECONDS = 1000 * (10e-6 + MIB / 1e9)


def there(found, results, systems=(), scale=None):
    return predictions(found, [*HOME, *results], systems, scale)["away"]


def allreduce(size=8, ranks=2, nodes=2, calls=1000, function="allreduce"):
    return (Collective(function, size, ranks, nodes, calls, calls * size, None),)


@pytest.mark.parametrize(
    ("flops_per_byte", "seconds", "limit"),
    [(1e4, 0.25, "arithmetic"), (1e-4, 2, "memory bandwidth"), (1, 1.125, "memory")],
)
def test_work_follows_the_roof_that_bounds_it(flops_per_byte, seconds, limit):
    away = there(profile(flops_per_byte=flops_per_byte), machine("away", gflops=40, gbs=5))
    assert run_seconds(away.time) == pytest.approx(seconds, rel=1e-3)
    assert away.limit.startswith(limit)


def test_without_flops_per_byte_the_range_spans_both_roofs():
    away = there(profile(), machine("away", gflops=40, gbs=5))
    assert 0.23 < STEPS * away.time.low <= 0.25
    assert 2 <= STEPS * away.time.high < 2.1
    assert "unknown" in away.limit


def test_a_code_at_its_roof_has_a_narrower_range_than_one_far_below():
    def away(gflops_per_core):
        arithmetic = Arithmetic(0.01, "user", 2 * gflops_per_core, "user")
        return there(profile(arithmetic=arithmetic), machine("away", gflops=10, gbs=20))

    at_roof, far_below = away(0.1), away(0.01)
    assert run_seconds(at_roof.time) == pytest.approx(0.5, rel=0.02)
    assert at_roof.time.high / at_roof.time.low < 1.12
    assert far_below.time.high / far_below.time.low > 1.7
    assert "far from both roofs" in far_below.limit


def test_memory_bandwidth_is_that_of_the_layouts_fullness():
    results = [*node("home", ppn=4), *node("away", gbs=20), *node("away", gbs=5, ppn=4), *node("away", gbs=1, ppn=16)]
    away = predictions(profile(nodes=1, ppn=4, flops_per_byte=1e-6), results)["away"]
    assert run_seconds(away.parts["memory"]) == pytest.approx(2, rel=1e-3)


def test_threads_beyond_the_cores_share_them():
    results = [*node("home", ppn=2), *node("away", ppn=4)]
    found = predictions(profile(nodes=1, ppn=4), results, [described("home", cores=2), described("away", cores=4)])
    assert found["home"].layout.nodes == 1
    assert run_seconds(found["away"].time) == pytest.approx(0.5)


def test_large_messages_follow_the_bandwidth_and_small_ones_the_latency():
    away = machine("away", latency_us=1, link_gbs=0.1)
    large = there(profile(1, LARGE_SECONDS, messages=LARGE), away)
    assert run_seconds(large.parts["point_to_point"]) == pytest.approx(1000 * (1e-6 + MIB / 1e8))
    assert mentions(large.limit, "bandwidth", "between nodes", 91)
    small = there(profile(0.01, 1.0008, messages=(Messages(8, "off_node", 1e5, 8e5),)), away)
    assert run_seconds(small.parts["point_to_point"]) == pytest.approx(0.108)
    assert mentions(small.limit.split("(")[0], "latency", "between nodes")


def test_a_link_that_carries_one_direction_at_a_time_costs_twice():
    away = there(profile(1, LARGE_SECONDS, messages=LARGE), [*node("away"), *link("away", both_ways=2), *noise("away")])
    assert run_seconds(away.parts["point_to_point"]) == pytest.approx(2 * LARGE_SECONDS)


def test_messages_within_a_node_take_their_own_curve():
    def results(name, gbs):
        return [*node(name, ppn=2), *link(name, 0.5, gbs, case="same-socket", nodes=1, ppn=2), *link(name, gbs=0.001)]

    within = profile(1, 0.1053576, nodes=1, ppn=2, messages=(Messages(MIB, "on_node", 1000, 1000 * MIB),))
    away = predictions(within, [*results("home", 10), *results("away", 5)])["away"]
    assert run_seconds(away.parts["point_to_point"]) == pytest.approx(0.21, rel=0.01)


def test_a_nodes_ranks_share_its_link():
    def results(name, node_gbs):
        pairs = {"case": "other-node", "nodes": 2, "ppn": 8, "x": 8, "bytes": 2 * MIB}
        total = result(name, "exchange", "total_both_ways", 2 * node_gbs, "GB/s", **pairs)
        return [*node(name, ppn=8), *link(name), *noise(name), total]

    away = predictions(profile(1, LARGE_SECONDS, ppn=8, messages=LARGE), [*results("home", 8), *results("away", 2)])
    assert run_seconds(away["away"].parts["point_to_point"]) == pytest.approx(8 * 1000 * MIB / 2e9)


def test_contention_between_many_nodes_lies_within_the_range():
    # Half of the ranks send at a time, and the time is that of both turns: each message takes nine times as long.
    crowded = curve("away", "wicon", "latency", 2 * 90, 1 / 18, case="random", nodes=64, ppn=1)
    away = there(profile(1, LARGE_SECONDS, nodes=64, messages=LARGE), [*machine("away"), *crowded])
    part = away.parts["point_to_point"] * STEPS
    assert part.value == pytest.approx(3 * LARGE_SECONDS)
    assert LARGE_SECONDS in part
    assert 9 * LARGE_SECONDS in part


def test_the_node_that_sends_most_sets_the_pace():
    spreads = {"node_off_node_bytes": Spread(1000 * MIB, 2000 * MIB)}
    away = there(profile(1, 2 * LARGE_SECONDS, messages=LARGE, spreads=spreads), machine("away", link_gbs=0.5))
    assert run_seconds(away.parts["point_to_point"]) == pytest.approx(4 * LARGE_SECONDS, rel=0.01)


def test_a_burst_hides_some_of_its_latencies():
    small = {"messages": (Messages(0, "off_node", 1e5, 0),), "bursts": (Bursts(8, 1e4, 1e5),)}
    away = there(profile(1, 0.55, **small), machine("away", latency_us=20))
    assert run_seconds(away.parts["point_to_point"]) == pytest.approx(1.1)


def test_waiting_for_the_busiest_rank_is_no_cost_of_the_network():
    uneven = profile(1, 2 + LARGE_SECONDS, messages=LARGE, busiest_outside_seconds=3)
    away = there(uneven, machine("away", latency_us=100, link_gbs=0.1))
    assert run_seconds(away.time) == pytest.approx(3 + 10 * LARGE_SECONDS)
    assert STEPS * away.waiting == pytest.approx(2)
    assert "busiest" in there(uneven, machine("away")).limit.split("(")[0]


def test_unexplained_time_in_mpi_does_not_multiply_a_small_network_cost():
    few = (Messages(MIB, "off_node", 10, 10 * MIB),)
    away = there(profile(1, 0.5, messages=few), machine("away", latency_us=100, link_gbs=0.1))
    assert run_seconds(away.time) == pytest.approx(1.5 + 0.1, abs=0.05)
    assert one_mentions(there(profile(1, 1, nodes=4), machine("away")).limit.split("then"), "no price", 50)


def test_a_transfer_that_hid_behind_work_hides_no_more_on_a_slower_link():
    hidden = profile(2, 0, messages=LARGE, functions=(Function("isend", 1000, 1000 * MIB, 0),))
    slow = there(hidden, machine("away", latency_us=100, link_gbs=0.1))
    assert run_seconds(slow.time) == pytest.approx(2 + 9 * LARGE_SECONDS)
    assert run_seconds(there(hidden, machine("away", link_gbs=2)).time) == pytest.approx(2)


def test_no_more_of_a_transfer_hides_than_there_is_work():
    # Of a price of 1.06 s, 0.3 s were seen and 0.1 s can have hidden. So it is 0.4 s in truth.
    found = profile(0.1, 0.3, messages=LARGE)
    assert run_seconds(there(found, machine("away", 20, 20)).time) == pytest.approx(0.4)
    assert run_seconds(there(found, machine("away", latency_us=100, link_gbs=0.1)).time) == pytest.approx(4)


def test_the_range_allows_that_nothing_hid_and_the_price_was_too_high():
    found = profile(1, 0.6 * LARGE_SECONDS, messages=LARGE)
    slow = there(found, machine("away", latency_us=100, link_gbs=0.1))
    assert run_seconds(slow.time) == pytest.approx(1 + 9.6 * LARGE_SECONDS)
    assert (1 + 6 * LARGE_SECONDS) / STEPS in slow.time


def test_a_bandwidth_alone_prices_a_smaller_message_by_its_rate():
    rate = result("away", "pingpong", "bandwidth", 1, "GB/s", nodes=2, ppn=1)
    away = there(profile(1, LARGE_SECONDS, messages=LARGE), [*node("away"), *noise("away"), rate])
    assert run_seconds(away.parts["point_to_point"]) == pytest.approx(1000 * MIB / 1e9)


def test_a_ranks_own_loss_is_a_share_of_the_whole_time():
    # Losing a fifth of the time, every rank takes a quarter longer: 1.25 s hold 1 s of work.
    lost = result("home", "noise", "lost", 20, "%", nodes=2, ppn=1)
    found = predictions(profile(1.25), [*node("home"), *noise("home", {20: 25}), lost, *machine("away")])
    assert run_seconds(found["away"].time) == pytest.approx(1)
    assert any("lost 20% of their time" in warning for warning in found["home"].warnings)


def test_an_applications_flop_rate_is_that_of_its_steps():
    # It works at its roof for half of each step.
    common = {"arithmetic": Arithmetic(0.01, "user", 0.1, "user"), "messages": LARGE}
    plain, late = profile(1, 1, **common), profile(9, 1, includes_setup=True, own_seconds=2, **common)
    assert there(late, machine("away", gbs=20)).time.value == pytest.approx(
        there(plain, machine("away", gbs=20)).time.value
    )


@pytest.mark.parametrize(("size", "warnings"), [(8, 0), (64 * MIB, 1)])
def test_a_collective_is_beyond_the_measurements_only_beyond_them_all(size, warnings):
    curves = [each for nodes in (4, 16) for each in curve("away", "allreduce", "allreduce", 9, 1, nodes=nodes, ppn=1)]
    away = there(profile(1, 0.1, nodes=5, collectives=allreduce(size, 5, 5)), [*machine("away"), *curves])
    assert sum("allreduce" in warning for warning in away.warnings) == warnings


def test_contention_on_fuller_nodes_than_measured_is_named():
    crowded = curve("away", "wicon", "latency", 20, 0.5, case="random", nodes=64, ppn=1)
    away = there(profile(1, 1, nodes=8, ppn=4, messages=LARGE), [*machine("away"), *crowded])
    assert one_mentions(away.warnings, "contention", 1, "per node")


@pytest.mark.parametrize(
    ("function", "hidden_pct", "least"), [("isend", 100, 0), ("isend", 0, 0.8), ("sendrecv", 100, 0.8)]
)
def test_overlap_lowers_the_range_only_where_the_calls_and_the_mpi_allow_it(function, hidden_pct, least):
    found = profile(2, LARGE_SECONDS, messages=LARGE, functions=(Function(function, 1000, 1000 * MIB, 1),))
    hides = result("away", "overlap", "hidden_share", hidden_pct, "%", bytes=MIB, nodes=2, ppn=1)
    part = there(found, [*machine("away"), hides]).parts["point_to_point"]
    assert part.low / part.value == pytest.approx(least, abs=0.1)


def test_a_collective_takes_its_curve_at_the_nearest_layout():
    def measured(name, nodes, latency_us):
        return curve(name, "allreduce", "allreduce", latency_us, 1, nodes=nodes, ppn=1)

    results = [*measured("home", 4, 100), *machine("away"), *measured("away", 4, 300), *measured("away", 64, 5000)]
    away = there(profile(1, 0.100008, nodes=4, collectives=allreduce(ranks=4, nodes=4)), results)
    assert run_seconds(away.parts["collectives"]) == pytest.approx(0.300008)
    assert not away.lacks


def test_a_collective_on_more_ranks_than_measured_grows_with_its_rounds():
    results = [*machine("away"), *curve("away", "allreduce", "allreduce", 100, 1, nodes=4, ppn=1)]
    away = there(profile(1, 0.04, nodes=16, collectives=allreduce(ranks=16, nodes=16)), results)
    assert run_seconds(away.parts["collectives"]) == pytest.approx(0.2, rel=0.01)
    assert one_mentions(away.warnings, "measured scale", "allreduce")


@pytest.mark.parametrize(
    ("function", "size", "microseconds"),
    [("iallreduce", 8, 3 * 10.008), ("barrier", 0, 30), ("alltoallv", MIB, 7 * 1058.576), ("gather", 1024, 37.168)],
)
def test_a_collective_without_a_curve_is_modelled_with_a_wide_range_and_a_note(function, size, microseconds):
    calls = allreduce(size, 8, 8, function=function)
    away = there(profile(100, microseconds / 1e3, nodes=8, collectives=calls), machine("away"))
    part = away.parts["collectives"]
    assert run_seconds(part) == pytest.approx(microseconds / 1e3)
    assert part.high >= 1.99 * part.value
    assert "modelled from ping-pong" in str([*away.lacks, *away.warnings])


@pytest.mark.parametrize(("interval", "lost"), [(1e-4, 0.4), (1e-3, 0.21), (1, 0.02)])
def test_noise_is_weighed_against_the_time_between_collectives(interval, lost):
    noisy = [*node("away"), *link("away"), *noise("away", {100: 40, 10_000: 2})]
    away = there(profile(intervals=(Intervals(interval, 1 / interval, 1),)), noisy)
    assert run_seconds(away.parts["noise"]) == pytest.approx(lost)


def test_the_set_up_is_left_out():
    away = there(
        profile(3, LARGE_SECONDS, messages=LARGE, includes_setup=True, own_seconds=1 + LARGE_SECONDS),
        machine("away", 20, 20),
    )
    assert run_seconds(away.time) == pytest.approx(0.5 + LARGE_SECONDS)


def test_the_range_follows_the_measurements_intervals():
    steady, shaky = (there(profile(flops_per_byte=1e6), machine("away", gflops)).time for gflops in (10, (5, 10, 11)))
    assert (steady.high / steady.value, steady.value / steady.low) == pytest.approx((1.05, 1.05))
    assert shaky.value == pytest.approx(steady.value)
    assert shaky.high / shaky.value == pytest.approx(2, rel=0.01)


def test_the_range_follows_the_profiles_launches():
    time = there(profile(launch_seconds=(0.99, 1, 1.5)), machine("away")).time
    assert time.high / time.value == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize(("scaling", "work", "size"), [("strong", 1 / 8, MIB / 4), ("weak", 1, MIB)])
def test_another_scale_shrinks_the_work_by_volume_and_the_messages_by_surface(scaling, work, size):
    away = there(profile(1, LARGE_SECONDS, nodes=8, messages=LARGE), machine("away"), scale=Scale(64, None, scaling))
    assert run_seconds(away.time) == pytest.approx(work + 1000 * (10e-6 + size / 1e9))
    assert away.time.high / away.time.value > 1.15


def test_the_profiled_machines_prices_give_the_profile_back_under_any_assumptions():
    chance = random.Random(1)
    for _ in range(500):
        mean, busiest, seconds = sorted(chance.random() for _ in range(3))
        prices = Prices(*(chance.choice([0, chance.random()]) for _ in range(3)))
        rest, lost = chance.choice(["shared", "waiting", "network"]), prices.noise * chance.random()
        found = times(Step(seconds, busiest, mean, chance.choice([2, 64])), Assumptions(1, prices, prices, lost, rest))
        assert found.total == pytest.approx(seconds)
        assert min(found) >= 0
