import gzip
import io
import sys

import pandas as pd
import pytest

from seatrial.results.table import as_table, make_table, read_table, write_table
from seatrial.util.errors import UsageError

HEAD = "system,benchmark,metric,value,unit"
PLAIN = f"{HEAD},case,nodes,ppn\nNA,lbm,time,1234.5,s,512,4,8\nNA,lbm,rate,0.25,GB/s,007,,\n"


@pytest.fixture
def read(tmp_path):
    def from_file(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t.csv")

    return from_file


def test_defaults_are_filled_in_and_names_stay_names(read):
    table = read(PLAIN)
    assert table.dtypes.equals(make_table([]).dtypes)
    columns = ["system", "case", "ranks", "threads", "status", "better", "value"]
    assert table[columns].to_numpy(object, na_value=None).tolist() == [
        ["NA", "512", 32, 1, "ok", "lower", 1234.5],
        ["NA", "007", None, 1, "ok", "higher", 0.25],
    ]


def test_two_parts_of_a_layout_give_the_third_only_if_they_divide(read):
    table = read(f"{HEAD},nodes,ranks\na,b,m,1,s,4,32\na,b,m,1,s,4,30\n")
    assert table["ppn"].to_numpy(object, na_value=None).tolist() == [8, None]


@pytest.mark.parametrize(
    "content",
    [
        "\N{ZERO WIDTH NO-BREAK SPACE}" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , ").replace("value", "Value"),
        PLAIN.replace(",4,8", ",4.0,8.0").replace("1234.5", '"1,234.5"'),
        "title\n" * 49 + PLAIN,
        "Timings, March\n\n" + PLAIN + ",,,,,,,\n\n  \n",
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
)
def test_however_a_table_is_saved_it_reads_the_same(read, content):
    assert read(content).equals(read(PLAIN))


def test_parquet_and_standard_input(read, tmp_path, monkeypatch):
    table = read(PLAIN)
    write_table(table, tmp_path / "t.parquet")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    assert read_table(tmp_path / "t.parquet").equals(table)
    assert read_table("-").equals(table)


def test_a_name_that_pandas_took_for_a_number_is_a_name_again():
    frame = pd.read_csv(io.StringIO(f"{HEAD},case\na,b,m,1,s,512\na,b,m,1,s,\n"))
    assert as_table(frame)["case"].tolist() == ["512", ""]


def test_failed_and_skipped_rows_need_no_value(read):
    table = read(f"{HEAD},status\na,b,,,,skipped\na,b,m,n/a,s,FAILED\n")
    assert (table["status"].tolist(), table["value"].isna().all()) == (["skipped", "failed"], True)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        *((f"a,b,m,{value},s,1,ok", "column 'value'") for value in ("", "NaN", "inf", "1e999", "-1", "3 s", '"1,234"')),
        *((f"a,b,m,1,s,{nodes},ok", "column 'nodes'") for nodes in ("0", "2.5", "many", "2.000")),
        ("a,b,m,1,s,1,okay", "column 'status'.*did you mean 'ok'"),
        ("a,b,,1,s,1,", "column 'metric'"),
        ("a,b,m,1", "4 cells, but the header has 7"),
    ],
)
def test_a_fault_is_named_with_its_line(read, row, message):
    with pytest.raises(UsageError, match=rf"t\.csv:6: {message}"):
        read(f'{HEAD},nodes,status\n\n"two\nlines",b,m,1,s,1,ok\n,,,,,,\n{row}\n')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("system,benchmark,metric,value\na,b,m,1\n", "no column 'unit'"),
        (f"{HEAD},Value\n", "two columns named 'value'"),
        (PLAIN.replace("007", "café").encode("cp1252"), r"t\.csv:3: not UTF-8"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:30], "cannot be read"),
        ("title\n" * 50 + PLAIN, "at most 49 title rows"),
        (PLAIN.encode("utf-16-le"), "NUL bytes"),
        (pd.DataFrame({"system": [b"\xff"]}).to_parquet(), "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (f"{HEAD}\na,b,m,1.5,s\na,b,m,2,5,s\n", "6 cells"),
        (HEAD.replace(",", ";") + "\na;b;m;1.234;s\na;b;m;2,5;s\n", "ambiguous"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_a_file_that_is_no_table_is_refused(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)
