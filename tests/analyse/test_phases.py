import pytest

from report.made_up_results import result
from seatrial.analyse.ppn_gap import packings
from seatrial.report.analyses import Application
from seatrial.util.percent import percent_text, signed


@pytest.mark.parametrize(
    ("times", "phases", "whole"),
    [
        ((10, 0.1), (0.06, 0.04), "time_per_step"),
        ((10, 0.1), (6, 4), "time"),
        # Two steps: each phase would fit into one, but not both.
        ((2, 1), (0.9, 0.9), "time"),
        # Most of the time has no timer, and a phase is longer than a step.
        ((10, 1), (1.5, 0.5), "time"),
        ((10, 1), (15, 5), None),
    ],
)
def test_the_gap_and_the_report_set_phases_against_the_same_time(times, phases, whole):
    values = dict(zip(("time", "time_per_step", "phase_a", "phase_b"), (*times, *phases), strict=True))
    results = [
        result("app", metric, value * ppn, nodes=2 // ppn, ppn=ppn)
        for ppn in (1, 2)
        for metric, value in values.items()
    ]
    found = Application(results).breakdown(results[0])
    assert (found and found.whole.key.metric) == whole
    assert [each.baseline.key.metric for each in packings(results) if each.fullest.phases] == [whole] * bool(whole)


def test_nearly_all_does_not_read_as_all():
    assert list(map(signed, (-99.6, -99.96, -99.4, -100, 100.4, 4.26))) == [
        *("-99.6%", "-99.96%", "-99%", "-100%", "+100%", "+4.3%")
    ]
    assert list(map(percent_text, (0.4, 0, 99.5, 100 - 1e-12, 1234))) == ["0.4%", "0%", "99.5%", "100%", "1,234%"]
