"""The summary frame and its helpers."""

import numpy as np
import pandas as pd
import pytest

from analyse.made_up_series import summary
from seatrial.analyse.summary import fewest_columns, group_numbers, groups, in_unit, keys_without, scaled, select
from seatrial.system.axes import AXES, KEY_COLUMNS


def medians(*rows):
    return summary(*rows)["value"].tolist()


def test_only_valid_rows_count():
    assert medians({"value": 1}, {"value": 3}, {"value": 90, "status": "failed"}, {"status": "skipped"}) == [2]


@pytest.mark.parametrize("column", [*KEY_COLUMNS, "unit"])
def test_each_key_column_keeps_series_apart(column):
    other = "GB/s" if column == "unit" or AXES[column].column_type is str else 2
    assert medians({"value": 1}, {"value": 5, column: other}, {"value": 3}) == [2, 5]


def test_zero_is_a_size_and_a_place_of_its_own():
    assert medians({"value": 1}, {"value": 2, "bytes": 0}, {"value": 3, "x": 0}) == [1, 2, 3]


def test_repeats_keep_their_job_and_ranks_follow_from_the_layout():
    jobs = ((1, "r1", "a"), (2, "r1", "b"), (3, "r1", "a"), (4, "r2", "a"))
    found = summary(*({"value": value, "run": run, "attempt": job} for value, run, job in jobs), nodes=2, ppn=4)
    (row,) = found.itertuples()
    assert (row.estimate.jobs, row.job_runs) == (((1, 3), (2,), (4,)), ("r1", "r1", "r2"))
    assert (row.ranks, row.cores, row.value, row.low, row.high, row.repeats, row.runs) == (8, 8, 2.5, 1, 4, 4, 2)


def test_a_single_measurement_has_no_interval():
    assert summary({"value": 1})[["low", "high"]].isna().to_numpy().tolist() == [[True, True]]


def test_an_empty_table_gives_the_same_columns():
    assert len(summary()) == 0
    assert summary().dtypes.to_dict() == summary({"value": 1}).dtypes.to_dict()


def test_a_column_that_is_no_key_can_be_kept_apart():
    found = summary({"value": 1, "run": "r1"}, {"value": 3, "run": "r2"}, apart="run")
    assert found[["note", "value"]].to_numpy().tolist() == [["r1", 1], ["r2", 3]]


def test_units_of_one_kind_convert_to_the_most_common():
    rows = [{"value": 2000, "unit": "usec"}, {"value": 1, "unit": "ms"}, {"value": 3, "unit": "msec"}]
    (row,) = summary(*rows).itertuples()
    assert (row.unit, row.estimate.values, row.better) == ("ms", [1, 2, 3], "lower")


def test_per_step_may_be_said_by_the_metric_or_by_the_unit():
    rows = [{"value": 1}, {"value": 3000, "unit": "ms/step"}]
    assert medians(*(row | {"metric": "time_per_step"} for row in rows)) == [2]
    assert medians(*rows) == [1, 3000]


def test_rows_that_disagree_on_the_direction_give_none():
    assert summary({"value": 1, "better": "higher"}, {"value": 1})["better"].tolist() == ["neither"]


def test_impossible_values_enter_no_figure():
    assert medians(*({"value": value} for value in (2, -1, float("inf"), float("nan")))) == [2]


def test_an_unknown_layout_is_not_one_rank_and_is_not_lost():
    found = summary(*({"value": 1} | row for row in ({}, {"nodes": 4}, {"nodes": 1, "ppn": 1})))
    assert found["cores"].isna().tolist() == [True, True, False]
    assert [select(found, nodes=nodes).index.tolist() for nodes in (None, 4)] == [[0], [1]]
    assert groups(found, keys_without("nodes")).size().tolist() == [2, 1]


def test_profiled_rows_stay_apart_and_flags_are_kept():
    rows = [(1, ""), (3, "simulated oversubscribed"), (9, "imported profiled")]
    found = summary(*({"value": value, "flags": flags} for value, flags in rows))
    assert found[["value", "modifier", "flags"]].to_numpy().tolist() == [
        [2, "", "oversubscribed simulated"],
        [9, "profiled", "imported profiled"],
    ]


def test_scaling_and_converting_reach_every_repeat():
    found = summary({"value": [1, 2, 4]}, {"value": [8], "metric": "rate", "unit": "GB/s"})
    (row,) = in_unit(found, "ms").itertuples()
    assert (row.unit, row.value, row.high, row.estimate.values) == ("ms", 2000, 4000, [1000, 2000, 4000])
    assert scaled(found, [2, 0.5])["value"].tolist() == [4, 4]


def test_a_column_that_follows_from_an_earlier_one_tells_nothing():
    rows = {(case, 1, ppn, f"cpus:{case}") for case in "12" for ppn in (1, 2)}
    assert fewest_columns(rows, ["case", "nodes", "ppn", "binding"]) == ["case", "ppn"]


@pytest.mark.parametrize(("columns", "values"), [(1, 3), (4, 2), (30, 40)])
def test_groups_are_numbered_as_pandas_does_also_with_more_combinations_than_an_integer_holds(columns, values):
    random = np.random.default_rng(0)
    cells = pd.DataFrame(random.integers(values, size=(60, columns))).add_prefix("key")
    kinds = {name: ("Int64", "string", float, object)[place % 4] for place, name in enumerate(cells)}
    frame = cells.where(cells > 0).astype(kinds).sample(200, replace=True, random_state=0)
    frame["key0"] = pd.array(random.choice([None, 1, 2], len(frame)), "Int64")
    assert group_numbers(frame, list(frame)).tolist() == groups(frame, list(frame)).ngroup().tolist()
