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
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("lbm,time", "lbm\0\0,time"),
        PLAIN.replace("lbm", ' "lbm" '),
        PLAIN.rstrip().encode("utf-16"),
        "title\n" * 49 + PLAIN,
        "Timings, March\n\n" + PLAIN + ",,,,,,,\n\n  \n",
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
)
def test_however_a_table_is_saved_it_reads_the_same(read, content):
    assert read(content).equals(read(PLAIN))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("note", ["20 °C", "café", "Größe", "ÄÖÜ", "±5 €", "“2×2” – œ"])
def test_every_letter_survives_every_encoding(read, encoding, note):
    table = read(f"{HEAD},note\r\na,b,m,1.5,µs,{note}\r\n".encode(encoding))
    assert table[["value", "unit", "better", "note"]].to_numpy().tolist() == [[1.5, "µs", "lower", note]]


def test_a_stray_byte_changes_no_other_letter(read):
    table = read(f"{HEAD},note\na,b,m,1,µs,富岳\na,b,m,2,µs,".encode() + b"caf\xe9 \x81\n")
    assert table[["unit", "note"]].to_numpy().tolist() == [["µs", "富岳"], ["µs", "café \ufffd"]]


def test_rows_keep_their_lines_and_order_in_a_long_table(read):
    rows = "".join(f'a,b,m,{number},s,"x\ny"\n' for number in range(10_000))
    assert read(f"{HEAD},note\n{rows}")["value"].tolist() == list(range(10_000))
    with pytest.raises(UsageError, match=r"t\.csv:20002: column 'value'"):
        read(f"{HEAD},note\n{rows}a,b,m,fast,s,\n")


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
    ("row", "named"),
    [
        *((f"a,b,m,{value},s,1,ok", "column 'value'") for value in ("", "NaN", "inf", "1e999", "-1", "3 s", '"1,234"')),
        *((f"a,b,m,1,s,{nodes},ok", "column 'nodes'") for nodes in ("0", "2.5", "many", "2.000")),
        ("a,b,m,1,s,1,okay", "column 'status': 'okay'.*'ok'"),
        ("a,b,,1,s,1,", "column 'metric'"),
        ("a,b,m,1", r"4 \D+ 7"),
        ("a,b,m,1\0\x002,s,1,ok", "column 'value'"),
        ('a,b,m,1,s,1,"ok', ".*quote"),
    ],
)
def test_a_fault_is_named_with_its_line(read, row, named):
    with pytest.raises(UsageError, match=rf"t\.csv:6: {named}"):
        read(f'{HEAD},nodes,status\n\n"two\nlines",b,m,1,s,1,ok\n,,,,,,\n{row}\n')


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "empty"),
        ("system,benchmark,metric,value\na,b,m,1\n", "'unit'"),
        (f"{HEAD},Value\n", "'value'"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:30], ""),
        ("title\n" * 50 + PLAIN, " 49 "),
        (PLAIN.encode("utf-16-le"), "NUL"),
        (pd.DataFrame({"system": [b"\xff"]}).to_parquet(), ""),
        (b"PAR1 and no more", ""),
        (f"{HEAD}\na,b,m,1.5,s\na,b,m,2,5,s\n", r"3: 6 \D+ 5"),
        (HEAD.replace(",", ";") + "\na;b;m;1.234;s\na;b;m;2,5;s\n", r"2: column 'value': '1\.234'"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_a_file_that_is_no_table_is_refused(read, content, named):
    with pytest.raises(UsageError, match=rf"t\.csv:.*{named}"):
        read(content)
