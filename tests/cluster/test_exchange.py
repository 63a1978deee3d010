"""exchange against a link of known rate."""

import html
from statistics import median

import pytest

from experiments.findings import said_of_store
from folders import rows_of
from testbed import folder_on, run_despite_a_crashed_start

CAP_GBS = 0.0125


@pytest.mark.alone
@pytest.mark.long
def test_pairs_share_a_capped_link_and_the_report_blames_the_network(cluster, tmp_path, shared_software):
    folder = folder_on(cluster, tmp_path, shared_software)
    settings = {"bytes": [8], "pair_bytes": 2**20, "seconds": 0.01, "search_seconds": 0.01}
    folder.suite(
        {"benchmark": "exchange", "case": ["other-node", "other-switch"], "ppn": 2, "repeats": 3, "settings": settings}
    )
    cluster.cap("100mbit")
    try:
        assert run_despite_a_crashed_start(folder).returncode == 0
    finally:
        cluster.cap("off")
    rows = [row for row in rows_of(folder.seatrial("export")) if row["metric"] == "pair_bandwidth"]

    def per_pair(case, pairs):
        return median(float(row["value"]) for row in rows if (row["case"], float(row["x"])) == (case, pairs))

    for pairs in (1, 2, 4):
        assert per_pair("other-switch", pairs) == pytest.approx(CAP_GBS / pairs, rel=0.15)
    for pairs in (1, 2):
        assert per_pair("other-node", pairs) > 3 * CAP_GBS
    found, report = said_of_store(folder, "testbed"), html.unescape(folder.report("testbed"))
    assert [(row.cause, row.ratio_high < 1) for row in found["limits"]] == [("network", True)]
    assert [row.shape for row in found["sharing"] if row.case == "other-switch"] == ["one path"]
    assert all(each.text in report for each in found.findings)
