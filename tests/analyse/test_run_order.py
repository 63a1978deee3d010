"""Which run of a table `regress` judges. The slow run is always the true latest."""

import pandas as pd
import pytest

from seatrial.analyse import tables
from seatrial.analyse.regression.regress import regression
from seatrial.results.table import as_table, join_tables
from seatrial.util.errors import UsageError

DAYS = ["2024-03-01", "2024-03-02", "2024-03-03", "2024-04-02"]
WORDS = ["tern", "auk", "skua", "gull"]
NUMBERED = ["run-8", "run-9", "run-10", "run-11"]


def history(order=(0, 1, 2, 3), system="s", **columns):
    """`columns` hold a cell for each run, oldest first, and `order` is that of the runs in the table."""
    rows = [
        {"system": system, "benchmark": "b", "metric": "time", "unit": "s"}
        | {"value": (14 if run == max(order) else 10) * (1 + repeat / 400 + run / 1000)}
        | {name: cells[run] for name, cells in columns.items()}
        for run in order
        for repeat in range(3)
    ]
    return as_table(pd.DataFrame(rows))


def medians(table, run=None):
    return regression(table, run).history["value"].tolist()


IN_ORDER = pytest.approx([10.025, 10.035, 10.045, 14.077])
SHOWN = {
    **{
        f"a column {name}": {"run": WORDS, name: DAYS}
        for name in ("time", "date", "Date", "timestamp", "Run Date", "start_time", "Date (UTC)")
    },
    "dates as people write them": {"run": WORDS, "date": ["30.12.2023", "31.12.2023", "1.1.2024", "2 Feb 2024"]},
    "Unix milliseconds": {"run": WORDS, "timestamp": [1709251200000 + 999 * run for run in range(4)]},
    "dates and no names": {"date": DAYS},
    "dates as names": {"run": DAYS},
    "dates within names": {"run": ["x_20231231", "2024-01-01-b", "a-20240102T1200Z.2", "n2024_01_03"]},
    "times within names": {"run": ["d_20240301_0900", "c_20240301_1000", "b_20240301_2300", "a_20240302_0100"]},
    "names with the day first": {"run": ["n-29.03.2024", "n-30.03.2024", "n-31.03.2024", "n-01.04.2024"]},
    "names with the month first": {"run": ["12/30/2023", "12/31/2023", "01/02/2024", "02/01/2024"]},
    "names that agree either way": {"run": ["01/03/2024", "02/03/2024", "03/03/2024", "04/03/2024"]},
    "dates as labels": {"run": WORDS, "label": DAYS},
    "numbered names": {"run": NUMBERED},
    "numbered labels": {"label": NUMBERED},
    "weeks with their year": {"run": ["2023-W51", "2023-W52", "2024-W01", "2024-W02"]},
    "numbers where the latest has no time": {"run": NUMBERED, "time": [*DAYS[:3], ""]},
    "numbers where times are equal": {"run": NUMBERED, "time": DAYS[:1] * 4},
    "a date where a time is missing": {"run": [*WORDS[:3], DAYS[3]], "time": [*DAYS[:3], ""]},
    "before and after": {"run": ["before-1", "before-2", "before-3", "after"]},
    "times beside hashes": {"run": ["9000001", "a81f2c0", "77be01d", "1000002"], "time": DAYS},
    "times beside an unreadable date": {"run": WORDS, "time": DAYS, "date": ["soon"] * 4},
    "a sequence against the clock": {"run": DAYS[::-1], "time": DAYS[::-1], "sequence": ["8", "9", "10", "11"]},
    "a store's unnumbered runs first": {
        **{"run": NUMBERED[::-1], "point": ["p"] * 4, "sequence": ["", "", "1", "1"]},
        "time": [*DAYS[2:], *DAYS[:2]],
    },
    "a run from elsewhere after a store's": {
        **{"run": WORDS, "point": ["p", "p", "p", ""], "sequence": ["1", "2", "3", ""]},
        "time": [DAYS[2], DAYS[1], DAYS[0], DAYS[3]],
    },
    "imported files": {"run": [f"import-{digit * 12}" for digit in "4321"], "file": [f"a/{day}.out" for day in DAYS]},
}


@pytest.mark.parametrize("name", SHOWN)
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (1, 3, 0, 2)])
def test_runs_go_by_the_order_that_the_table_shows(name, order):
    assert medians(history(order, **SHOWN[name])) == IN_ORDER


IN_DOUBT = {
    "names without an order": ({"run": WORDS}, "has no time"),
    "the latest has no time": ({"run": WORDS, "time": [*DAYS[:3], ""]}, "'gull' has no time"),
    "the oldest has no time": ({"run": WORDS, "time": ["", *DAYS[1:]]}, "'tern' has no time"),
    "equal times": ({"run": WORDS, "time": [*DAYS[:3], DAYS[2]]}, "do not tell them apart"),
    "a time within a date": ({"run": WORDS, "time": [*DAYS[:2], f"{DAYS[2]}T09:00", DAYS[2]]}, "do not tell them"),
    "a clock against numbers": ({"run": NUMBERED, "time": [*DAYS[1:], DAYS[0]]}, "'time' and the numbers"),
    "a clock against names": ({"run": DAYS, "time": [*DAYS[1:], DAYS[0]]}, "'time' and the dates in their names"),
    "two columns that disagree": ({"run": WORDS, "time": DAYS[::-1], "date": DAYS}, "'time' and the column 'date'"),
    "day or month first": ({"run": ["01/01/2024", "02/01/2024", "03/01/2024", "01/02/2024"]}, "cannot tell"),
    "dates without a year": ({"run": ["29.03", "30.03", "31.03", "01.04"]}, "cannot tell"),
    "a count that starts again": ({"run": ["week-50", "week-51", "week-52", "week-1"]}, "'week-52' has the highest"),
    "the date of a build": ({"run": WORDS, "build_date": DAYS}, "has no time"),
    "a run without a number": ({"run": WORDS, "sequence": ["1", "2", "3", ""]}, "has no time"),
    "imported files": ({"run": [f"import-{digit * 12}" for digit in "1234"], "file": WORDS}, "'gull'"),
}


@pytest.mark.parametrize("name", IN_DOUBT)
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
def test_an_order_in_doubt_is_refused(name, order):
    columns, cause = IN_DOUBT[name]
    with pytest.raises(UsageError, match=cause):
        regression(history(order, **columns))


def test_a_date_column_that_cannot_be_read_is_named(caplog):
    with pytest.raises(UsageError):
        regression(history(run=WORDS, date=["01/01/2024", "02/01/2024", "03/01/2024", "01/02/2024"]))
    assert "column 'date': '02/01/2024'" in caplog.text


def test_numbers_with_gaps_count_in_a_table_that_is_sorted_by_name():
    assert medians(history((2, 3, 0, 1), run=["job-7", "job-95", "job-102", "job-340"])) == IN_ORDER


def test_naming_the_run_settles_the_doubt_unless_it_stands_in_the_middle():
    assert medians(history(run=WORDS), "gull") == medians(history((3, 2, 1, 0), run=WORDS), "gull") == IN_ORDER
    with pytest.raises(UsageError, match="before 'skua'"):
        regression(history(run=WORDS), "skua")
    assert len(medians(history((3, 2, 1, 0), run=DAYS), DAYS[1])) == 2


def test_each_system_and_table_may_show_its_order_in_its_own_way():
    timed, dated = history(run=WORDS, time=DAYS), history(run=WORDS, date=DAYS)
    parts = [dated[6:], history((3, 2, 1, 0), "other", run=NUMBERED), timed[:6]]
    found = regression(join_tables(parts)).verdicts
    assert found[["run", "verdict"]].to_numpy().tolist() == [["gull", "regressed"], ["run-11", "regressed"]]
    with pytest.raises(UsageError, match=r"^other: "):
        regression(join_tables([timed, history(system="other", run=WORDS)]))


def test_an_analysis_takes_the_latest_run_where_runs_differ():
    assert tables.summary(history((3, 2, 1, 0), run=NUMBERED))["value"].tolist() == pytest.approx([14.077])
    with pytest.raises(UsageError, match="--run"):
        tables.summary(history(run=WORDS))
    launches = history(run=WORDS, date=[DAYS[0], *[DAYS[3]] * 3])[::3]
    assert tables.summary(launches)["repeats"].tolist() == [3]
    assert tables.summary(launches.drop(columns="date"))["repeats"].tolist() == [4]


def test_earlier_surveys_do_not_hide_a_node_that_has_slowed():
    slowed = history(run=DAYS)[::3].assign(host="n0")
    sound = [slowed.assign(host=f"n{number}", value=10 + number / 100) for number in range(1, 6)]
    assert tables.outliers(join_tables([slowed, *sound]))["verdict"].tolist() == ["slow", *["ok"] * 5]
