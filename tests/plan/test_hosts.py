import pytest

from seatrial.plan.hosts import choose_hosts, combine_wishes, meets_wish
from seatrial.system.network import Network
from seatrial.system.placement import CannotRun

TREE = Network(nodes=12, switches={f"s{leaf}": {"nodes": f"n{leaf}[0-3]"} for leaf in range(3)})


@pytest.mark.parametrize(
    ("wish", "count", "usable", "expected"),
    [
        ("one-switch", 3, None, "n00 n01 n02"),
        ("one-switch", 2, {"n00": False, "n01": True, "n20": True, "n23": True}, "n20 n23"),
        ("across-switches", 4, None, "n00 n01 n10 n11"),
        ("across-switches", 9, None, "n00 n01 n02 n10 n11 n12 n20 n21 n22"),
        ("across-switches", 4, dict.fromkeys(["n00", "n01", "n02", "n20"], True), "n00 n01 n02 n20"),
        ("n1[1-3]", 2, {"n12": True, "n13": False}, "n12 n13"),
    ],
)
def test_choices(wish, count, usable, expected):
    hosts = choose_hosts(TREE, wish, count, usable)
    assert sorted(hosts) == expected.split()
    assert meets_wish(TREE, wish, hosts)


@pytest.mark.parametrize(
    ("network", "wish", "count"),
    [(TREE, "one-switch", 5), (TREE, "across-switches", 1), (TREE, "n00", 2), (Network(nodes=4), "one-switch", 2)],
)
def test_wishes_that_cannot_be_met(network, wish, count):
    with pytest.raises(CannotRun):
        choose_hosts(network, wish, count)


def test_the_recorded_hosts_are_held_against_the_wish():
    assert meets_wish(TREE, "one-switch", ["n00.cluster", "n01.cluster"])
    assert not meets_wish(TREE, "one-switch", ["n00", "n10"])
    assert not meets_wish(TREE, "across-switches", ["n00", "n01"])
    assert not meets_wish(TREE, "across-switches", ["n00", "stranger"])
    assert not meets_wish(TREE, "n0[0-1]", ["n00", "n02"])


def test_a_variant_may_pick_the_nodes_of_a_case_but_not_its_distance():
    assert combine_wishes(TREE, "one-switch", "n2[1-3]", 2) == "n[21-22]"
    for wish in ("n00,n10", "across-switches"):
        with pytest.raises(CannotRun, match="one-switch"):
            combine_wishes(TREE, "one-switch", wish, 2)
