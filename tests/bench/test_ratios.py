"""What `make bench` makes of its rounds. All figures are made up."""

import pytest

from matches.md import Run, require_same_problem
from ratios import Target, absent, against_limit, against_peer, alternate, exit_status
from rig import against_best
from seatrial.util.errors import SeatrialError


def test_the_sides_take_turns_to_go_first():
    clock = iter(range(6))
    assert alternate({"a": clock.__next__, "b": clock.__next__}, 3) == {"a": [0, 3, 4], "b": [1, 2, 5]}


def test_a_ratio_is_taken_within_each_round_so_that_drift_cancels():
    row = against_peer("triad", "GB/s", [9, 18, 36], "peer", [10, 20, 40], Target(least=0.98))
    assert (row.ratio, row.spread, row.verdict) == ("0.900", "0.900 to 0.900 (range)", "FALLS SHORT")


@pytest.mark.parametrize(
    ("values", "target", "verdict", "status"),
    [
        ([1, 2, 3], Target(most=5), "holds", 0),
        ([1, 2, 6], Target(most=5), "holds, within noise", 0),
        ([1, 6, 7], Target(most=5), "FALLS SHORT, within noise", 1),
        ([1, 2, 3], Target(least=5), "FALLS SHORT", 1),
        ([1, 9, 9], Target(4, 6), "FALLS SHORT, within noise", 1),
        ([1, 5, 9], Target(4, 6), "holds, within noise", 0),
        ([1, 2, 3], None, "", 0),
    ],
)
def test_the_median_is_judged_and_the_spread_says_how_surely(values, target, verdict, status):
    row = against_limit("time", "s", values, target)
    assert (row.verdict, exit_status([row])) == (verdict, status)


def test_an_absent_peer_does_not_hold():
    assert absent("md", "no lmp").verdict == "absent"


@pytest.mark.parametrize(("target", "best"), [(Target(least=0.98), "high"), (Target(most=1.05), "low")])
def test_the_better_peer_is_the_one_that_is_judged(target, best):
    rows = against_best("figure", "us", [2], {"low": [1], "high": [3]}, target)
    assert [(row.peer.split()[0], row.verdict) for row in rows if row.verdict] == [(best, "FALLS SHORT")]


def test_md_is_not_compared_with_a_run_that_made_other_lists():
    lammps = Run(1, {"potential_energy": -5.3, "list_builds": 9})
    with pytest.raises(SeatrialError, match="list_builds"):
        require_same_problem([Run(2, {"potential_energy": -5.3, "list_builds": 5})], lammps)
