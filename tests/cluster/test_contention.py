"""A capped link is an effect of known size."""

import html
from statistics import median

import pytest

from experiments.findings import said_of_store
from folders import rows_of
from testbed import folder_on, run_despite_a_crashed_start

# Low enough that busy cores still fill it.
CAP, CAP_GBS = "160mbit", 0.02


@pytest.mark.alone
def test_wicon2_sees_crossing_pairs_divide_a_capped_link(cluster, tmp_path, shared_software):
    folder = folder_on(cluster, tmp_path, shared_software, network={"link_gbs": 1})
    settings = {"bytes": [2**18], "seconds": 0.05}
    folder.suite({"benchmark": "wicon2", "nodes": 4, "ppn": [1, 2], "repeats": 3, "settings": settings})
    cluster.cap(CAP)
    try:
        assert run_despite_a_crashed_start(folder).returncode == 0
    finally:
        cluster.cap("off")
    rows = rows_of(folder.seatrial("export"))

    def figure(metric, ppn, hops):
        own = (row for row in rows if (row["metric"], row["ppn"]) == (metric, str(ppn)) and float(row["x"]) == hops)
        return median(float(row["value"]) for row in own)

    for ppn, crossing in ((1, 2), (2, 4)):
        assert figure("pairs", ppn, 3) == figure("sharing", ppn, 3) == crossing
        assert figure("bandwidth_alone", ppn, 3) == pytest.approx(CAP_GBS, rel=0.15)
        assert figure("bandwidth", ppn, 3) == pytest.approx(CAP_GBS / crossing, rel=0.25)
        assert figure("bandwidth", ppn, 1) > 1.5 * CAP_GBS

    found, report = said_of_store(folder, "testbed"), folder.report("testbed")
    crossing = [(row.sharing, row.crowding) for row in found["distances"] if row.x == 3]
    assert crossing == [(2, "divided"), (4, "divided")]
    assert "higher" in found.cells("costs_alone", "difference")
    assert all(each.text in html.unescape(report) for each in found.findings)
    assert "of the link rate" in report
