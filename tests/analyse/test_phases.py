import pytest

from analyse.made_up_series import summary
from seatrial.analyse.phases import phases as phases_of
from seatrial.analyse.ppn_gap import ppn_gap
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
def test_phases_and_their_growth_belong_to_the_time_nearest_to_their_sum(times, phases, whole):
    values = dict(zip(("time", "time_per_step", "phase_a", "phase_b"), (*times, *phases), strict=True))
    rows = (
        {"metric": metric, "value": value * ppn, "nodes": 2 // ppn, "ppn": ppn}
        for ppn in (1, 2)
        for metric, value in values.items()
    )
    series = summary(*rows)
    assert series.loc[phases_of(series)["whole_row"], "metric"].tolist() == [whole] * 4 * bool(whole)
    assert ppn_gap(series).dropna(subset="phase_share")["metric"].tolist() == [whole] * bool(whole)


def test_a_phase_takes_the_unit_of_its_whole():
    (row,) = phases_of(summary({"value": 2}, {"metric": "comm_time", "value": 500, "unit": "ms"})).itertuples()
    assert (row.phase, row.value, row.unit, row.share) == ("communication", 0.5, "s", 0.25)


def test_nearly_all_does_not_read_as_all():
    assert list(map(signed, (-99.6, -99.96, -99.4, -100, 100.4, 4.26))) == [
        *("-99.6%", "-99.96%", "-99%", "-100%", "+100%", "+4.3%")
    ]
    assert list(map(percent_text, (0.4, 0, 99.5, 100 - 1e-12, 1234))) == ["0.4%", "0%", "99.5%", "100%", "1,234%"]
