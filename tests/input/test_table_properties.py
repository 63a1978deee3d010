import csv
import io
from contextlib import suppress
from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from seatrial.results.sheets.cells import cells_in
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


@seeded(30)
@given(
    st.lists(st.decimals(0, 10**7, places=3) | st.decimals(1, 999, places=3) | st.integers(0, 10**6), min_size=1),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (",", ",")]),
    st.sampled_from(["", " ", "the other mark"]),
)
def test_a_number_is_read_rightly_or_refused(numbers, style, grouping):
    delimiter, mark = style
    separator = {".": ",", ",": "."}[mark] if len(grouping) > 1 else grouping
    cells = [f"{number:,}".translate({ord(","): separator, ord("."): mark}) for number in numbers]
    # Only the separator tells these from decimals, and here it tells the opposite.
    is_misleading = separator == ("," if delimiter == ";" else ".") and not any(mark in cell for cell in cells)
    with suppress(UsageError):
        values = read(saved(delimiter, "value", cells))["value"].tolist()
        assert values == [float(number) for number in numbers] or is_misleading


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
    else:
        assert found == [moment.isoformat(timespec="seconds") for moment in moments]


@seeded(20)
@given(st.integers(0, 140), st.integers(0, 9), st.binary(max_size=4) | TEXT.map(str.encode))
def test_a_damaged_table_is_refused_or_has_only_usable_values(start, length, noise):
    data = b"system,benchmark,metric,value,unit,nodes,size,time\n"
    data += b'a,b,m,"1,5",s,2,1E+03,2024-03-01\na,b,m,2,s,4,,1 Mar 2024\n'
    with suppress(UsageError):
        assert (read(data[:start] + noise + data[start + length :])["value"] >= 0).all()
