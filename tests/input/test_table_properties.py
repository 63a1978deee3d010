import csv
import io
import re
from datetime import datetime

from hypothesis import example, given
from hypothesis import strategies as st

from seatrial.results.sheets.files import cells_in
from seatrial.results.table import REQUIRED, as_table, csv_text, make_table, table_of
from seatrial.util.errors import UsageError
from seeded import seeded

TEXT = st.text("ab 1.,;|'\"=+-@\t\r\né", max_size=6).map(str.strip)
ROWS = st.fixed_dictionaries(
    {
        "system": st.sampled_from(["a", "NA", "512"]),
        "benchmark": st.just("b"),
        "metric": st.just("m"),
        "value": st.floats(0, allow_infinity=False),
        "unit": TEXT,
        "case": TEXT,
        "reason": TEXT,
        "=note": TEXT,
        "bytes": st.none() | st.integers(0, 2**53),
        "x": st.none() | st.floats(allow_nan=False, allow_infinity=False),
    }
)


def read(data):
    return table_of(cells_in(data, "t.csv", REQUIRED))


def saved(delimiter, name, cells):
    text = io.StringIO()
    rows = [dict.fromkeys(REQUIRED, "1") | {name: cell} for cell in cells]
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue().encode()


@seeded(15)
@given(st.lists(ROWS, min_size=1, max_size=4), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_a_table_comes_back_as_it_was_written_and_holds_no_formula(rows, encoding):
    table = as_table(make_table(rows))
    text = csv_text(table)
    assert read(text.encode(encoding)).equals(table)
    assert read(table.to_parquet()).equals(table)
    for cell in (cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row):
        if cell.startswith(tuple("=+-@\t\r")):
            assert isinstance(float(cell), float)


@seeded(100)
@given(
    st.lists(st.decimals(0, 10**7, places=3) | st.decimals(1, 999, places=3) | st.integers(0, 10**6), min_size=1),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (",", ",")]),
    st.sampled_from(["", " ", "the other mark"]),
)
@example([1234, 800], (";", ","), "the other mark")
def test_a_number_is_read_rightly_and_refused_only_if_it_could_be_another(numbers, style, grouping):
    delimiter, mark = style
    separator = {".": ",", ",": "."}[mark] if len(grouping) > 1 else grouping
    cells = [f"{number:,}".translate({ord(","): separator, ord("."): mark}) for number in numbers]
    usual, unusual = ",." if delimiter == ";" else ".,"
    # Only the separator tells these from decimals, and here it tells the opposite.
    if separator == usual and not any(mark in cell for cell in cells):
        return
    doubtful = [cell for cell in cells if re.fullmatch(rf"[1-9]\d{{0,2}}[{unusual}]\d{{3}}", cell)]
    is_settled = any(unusual in cell and cell not in doubtful for cell in cells)
    try:
        values = read(saved(delimiter, "value", cells))["value"].tolist()
    except UsageError:
        assert doubtful
        assert not is_settled
    else:
        assert values == [float(number) for number in numbers]


@seeded(20)
@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d.%m.%Y", "%Y/%m/%d", "%a, %d %b %Y", "%B %d, %Y"]),
    st.sampled_from(["", "%a "]),
    st.sampled_from([" %H:%M:%S", " %I:%M:%S %p"]),
)
def test_a_time_is_read_rightly_or_refused_for_its_order(moments, day, weekday, clock):
    form = weekday * ("%a" not in day) + day + clock
    try:
        found = read(saved(",", "time", [moment.strftime(form) for moment in moments]))["time"].tolist()
    except UsageError:
        assert max(moment.day for moment in moments) <= 12
        assert day[2] in "/-"
        assert any(moment.day != moment.month for moment in moments)
    else:
        assert found == [moment.isoformat(timespec="seconds") for moment in moments]


@seeded(100)
@given(st.integers(0, 40), st.integers(0, 9), st.binary(max_size=4) | TEXT.map(str.encode))
@example(0, 0, b"")
def test_damage_to_a_row_is_blamed_on_it_and_changes_no_other(start, length, noise):
    head = b"system,benchmark,metric,value,unit,nodes,size,time\na,b,m,1.5,s,2,1E+03,2024-03-01\n"
    row, tail = b'a,b,m,"2.5",s,4,,1 Mar 2024 2:30 PM', b"\na,b,m,3.5,s,8,,2024-03-02\n"
    damaged = row[:start] + noise + row[start + length :]
    try:
        table = read(head + damaged + tail)
    except UsageError as error:
        blamed = int(str(error).split(":")[1])
    else:
        blamed = None
        assert table[["value", "nodes"]].iloc[[0, -1]].to_numpy().tolist() == [[1.5, 2], [3.5, 8]]
        assert (table["value"] >= 0).all()
    assert blamed is None or (damaged != row and 3 <= blamed <= 3 + len(damaged.splitlines()))
