"""wocon, wicon and wicon2 as programs: their arithmetic on a network with known times, and their verification."""

import re
from pathlib import Path

import pytest

from seatrial.plan.topology import TOPOLOGY_FILE, topology_of
from seatrial.system.network import Network

KERNELS = ("wocon", "wicon", "wicon2")
TWO_LEAVES = Network(switches={"left": {"nodes": "n[0-1]"}, "right": {"nodes": "n[2-3]"}})
BRIEF = "--bytes 1000 --seconds 0.001"


@pytest.fixture
def simulated(release, shims, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, ranks, network=TWO_LEAVES, ppn=1):
        Path(TOPOLOGY_FILE).write_text(topology_of(network).text)
        return release.run(command, ranks, shims["fake_network"], PPN=ppn)

    return run


def figures(result, **wanted):
    result.assert_verified()
    lines = (line for line in result.metrics if all(line.get(key) == value for key, value in wanted.items()))
    return {line["metric"]: line["value"] for line in lines}


def test_wocon_halves_each_round_trip_and_sorts_the_peers_by_hops(simulated):
    result = simulated(f"wocon --topology file {BRIEF}", 4)
    expected = {"latency": 2000, "latency_min": 1500, "latency_max": 2500, "spread": 200 / 3, "peers": 3}
    assert figures(result, x=None, peer=None) == pytest.approx(expected)
    assert figures(result, x=1) == pytest.approx({"hop_latency": 1500})
    assert figures(result, x=3) == pytest.approx({"hop_latency": 2250})
    assert figures(result, host="n0.example", peer="n2.example", hops=3) == pytest.approx({"peer_latency": 2000})


def test_wocon_finds_the_nearest_peer_by_the_topology_and_not_by_rank(simulated):
    network = Network(switches={"left": {"nodes": "n[0,2]"}, "right": {"nodes": "n1"}})
    result = simulated(f"wocon --case neighbour --topology file {BRIEF}", 3, network)
    assert figures(result) == pytest.approx({"latency": 2000, "hop_latency": 2000, "peer_latency": 2000, "peers": 1})


def test_wocon_keeps_a_peer_that_only_covers_a_rare_distance_out_of_the_mean(simulated):
    network = Network(switches={"left": {"nodes": "n[0-1]"}, "right": {"nodes": "n[2-4]"}})
    result = simulated(f"wocon --topology file --peers 2 {BRIEF}", 5, network)
    assert figures(result, x=1) == pytest.approx({"hop_latency": 1500})
    assert figures(result)["latency"] == pytest.approx(figures(result, x=3)["hop_latency"])


def test_wicon_times_one_message_each_way_and_leaves_an_odd_rank_idle(simulated):
    result = simulated(f"wicon --case neighbour --burst 5 --burst-bytes 3500 {BRIEF}", 5, ppn=2)
    times = {"latency": 10000, "latency_min": 6000, "latency_max": 14000, "latency_alone": 5000, "wocon_latency": 2000}
    rates = {"bandwidth": 2000 / 10e-3 / 1e9, "bandwidth_alone": 2000 / 5e-3 / 1e9}
    assert figures(result) == pytest.approx(times | rates | {"slowdown": 2, "pairs": 2})
    assert result.metrics[0]["burst"] == 3


def test_the_slowdown_compares_the_sampled_pairs_with_themselves(simulated):
    found = figures(simulated(f"wicon --case neighbour --burst 1 --alone 1 {BRIEF}", 4))
    assert (found["latency"], found["latency_alone"], found["slowdown"]) == pytest.approx((10000, 7000, 2))


def test_wicon2_pairs_within_and_then_across_the_switches(simulated):
    result = simulated(f"wicon2 --topology file --burst 2 --alone 1 {BRIEF}", 4)
    for hops, (slowest, sharing) in {1: (14000, 1), 3: (12000, 2)}.items():
        found = figures(result, x=hops)
        assert [found[name] for name in ("latency_max", "sharing", "pairs")] == pytest.approx([slowest, sharing, 2])
    assert figures(result, x=None) == pytest.approx({"path_bandwidth": 2000 / 7e-3 / 1e9})


def test_a_slow_link_overruns_the_budget_by_only_four_rounds(simulated):
    result = simulated("wicon2 --bytes 8 --burst 50 --seconds 0.01", 2)
    result.assert_verified()
    # A round takes 150 ms, with all pairs and again alone.
    assert int(re.search(r"fake milliseconds: (\d+)", result.stderr)[1]) == 2 * 4 * 150


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("fault", "rank"), [("flipped-bit", 0), ("flipped-bit", 1), ("replayed-message", 1)])
def test_a_corrupted_payload_fails(release, shims, kernel, fault, rank):
    burst = "" if kernel == "wocon" else "--burst 3"
    variables = {"FAULT": fault, "FAULT_RANK": rank, "FAULT_INDEX": 999}
    result = release.run(f"{kernel} {BRIEF} {burst}", 2, shims["message_faults"], **variables)
    result.assert_failed(f"of a 1000-byte message from rank {1 - rank} is wrong")


def test_a_burst_of_which_only_the_first_message_arrives_fails(release, shims):
    result = release.run(f"wicon2 {BRIEF} --burst 3", 2, shims["message_faults"], FAULT="stale-buffer", FAULT_RANK=1)
    result.assert_failed("byte 0 of a 1000-byte message")


@pytest.mark.parametrize(
    ("command", "ranks", "ppn", "reason"),
    [
        *((kernel, 1, 1, "needs at least 2 ranks") for kernel in KERNELS),
        ("wocon --topology file", 5, 1, "the host n4.example is not in the topology"),
        ("wicon2 --topology file", 2, 2, "no two of the job's nodes lie apart"),
        ("wicon2 --topology file --dimension 1", 2, 1, "no grid with a dimension 1"),
    ],
)
def test_what_cannot_be_measured_is_refused(simulated, command, ranks, ppn, reason):
    result = simulated(command, ranks, ppn=ppn)
    assert (result.status, result.metrics) == (2, [])
    assert reason in result.stderr
