from seatrial.analyse.series import Key, summarise, telling_columns
from seatrial.results.table import make_table

ROW = {"system": "a", "benchmark": "b", "metric": "m", "unit": "s", "status": "ok"}


def medians(*rows):
    return [result.median for result in summarise(make_table(ROW | row for row in rows))]


def test_only_valid_rows_count():
    assert medians({"value": 1}, {"value": 3}, {"value": 90, "status": "failed"}, {"status": "skipped"}) == [2]


def test_unlike_series_and_units_stay_apart():
    differences = [{}, {"unit": "GB/s"}, {"bytes": 0}, {"x": 0}, {"host": "n1"}, {"size": "8"}, {"ppn": 2}]
    assert medians(*(row | {"value": index} for index, row in enumerate(differences))) == list(range(7))


def test_repeats_keep_their_job_and_ranks_follow_from_the_layout():
    rows = [{"value": value, "attempt": job, "nodes": 2, "ppn": 4} for value, job in ((1, "a"), (2, "b"), (3, "a"))]
    (result,) = summarise(make_table(ROW | row for row in rows))
    assert (result.estimate.jobs, result.key.ranks) == (((1, 3), (2,)), 8)


def test_an_empty_table_has_no_series():
    assert medians() == []


def test_a_column_that_follows_from_an_earlier_one_tells_nothing():
    keys = [Key(case=case, binding=f"cpus:{case}", ppn=ppn) for case in "12" for ppn in (1, 2)]
    assert telling_columns(keys, ["case", "nodes", "ppn", "binding"]) == ["case", "ppn"]


def test_units_of_one_kind_convert_to_the_most_common():
    rows = [{"value": 2000, "unit": "usec"}, {"value": 1, "unit": "ms"}, {"value": 3, "unit": "msec"}]
    (result,) = summarise(make_table(ROW | row for row in rows))
    assert (result.key.unit, result.estimate.values, result.better) == ("ms", [1, 2, 3], "lower")


def test_per_step_may_be_said_by_the_metric_or_by_the_unit():
    rows = [{"value": 1}, {"value": 3000, "unit": "ms/step"}]
    assert medians(*(row | {"metric": "time_per_step"} for row in rows)) == [2]
    assert medians(*rows) == [1, 3000]


def test_impossible_values_enter_no_figure():
    assert medians(*({"value": value} for value in (2, -1, float("inf"), float("nan")))) == [2]


def test_an_unknown_layout_is_not_one_rank():
    results = summarise(make_table(ROW | {"value": 1} | row for row in ({}, {"nodes": 4}, {"nodes": 1, "ppn": 1})))
    assert [result.key.cores for result in results] == [0, 0, 1]


def test_profiled_rows_stay_apart_and_flags_are_kept():
    rows = [(1, ""), (3, "simulated oversubscribed"), (9, "imported profiled")]
    plain, profiled = summarise(make_table(ROW | {"value": value, "flags": flags} for value, flags in rows))
    assert (plain.median, plain.flags) == (2, {"simulated", "oversubscribed"})
    assert (profiled.median, profiled.key.profiled) == (9, True)
