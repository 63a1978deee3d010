"""From the counters that made-up ranks report to what was taken from them."""

import pytest

from seatrial.run.disturbance import disturbance_of, is_too_much
from seatrial.system.placement import Place


def found(*ranks, threads=1, threads_per_core=1):
    """Each rank is its CPUs, then its busy, stolen, own and launcher's ticks, in one second."""
    lines = (f"@seatrial usage {n} ticks 100 {' '.join(map(str, r[1:]))} load 1.00 ;" for n, r in enumerate(ranks))
    places = [Place(number, "n1", frozenset(rank[0])) for number, rank in enumerate(ranks)]
    return disturbance_of("\n".join(lines), places, threads, threads_per_core)


@pytest.mark.parametrize(
    ("ranks", "keys", "shares"),
    [
        ([([0], 100, 0, 100, 0), ([1], 100, 0, 50, 0)], {}, (50, 0)),
        ([([0], 70, 30, 70, 0)], {}, (0, 30)),
        ([([0], 100, 0, 80, 20)], {}, (0, 0)),
        ([([0, 1, 2, 3], 400, 0, 100, 0)] * 2, {}, (0, 0)),
        ([([0, 1], 200, 0, 50, 0)] * 2, {}, (50, 0)),
        ([([0, 1, 2, 3], 400, 0, 300, 0)], {"threads": 4}, (25, 0)),
        ([([0, 64], 160, 0, 100, 0)], {"threads_per_core": 2}, (60, 0)),
    ],
    ids=["worst core", "hypervisor", "launcher", "idle cores", "unbound", "threads", "sibling"],
)
def test_what_was_taken(ranks, keys, shares):
    own = found(*ranks, **keys)
    assert (own.other_work_pct, own.hypervisor_pct) == shares


def test_it_takes_half_of_the_launches_and_more_than_a_few_ticks():
    calm, busy = found(([0], 100, 0, 98, 0)), found(([0], 100, 0, 80, 0))
    jobs = (
        [],
        [busy],
        [calm, busy],
        [calm, calm, busy],
        [calm, busy, busy],
        [busy.model_copy(update={"seconds": 0.1})],
    )
    assert [is_too_much(job, 10) for job in jobs] == [False, True, True, False, True, False]
    assert not is_too_much([busy], 25)
