"""Results tables in .xlsx. The workbooks are written here."""

import io
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from seatrial.results.table import read_table
from seatrial.util import limits
from seatrial.util.errors import UsageError

HEAD = ["System", "benchmark", "metric", "unit", "value"]
KEYS = ["a", "b", "m", "µs"]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def save(tmp_path):
    """A cell is a value, or a value and its format."""

    def save(rows, merged=(), **other_sheets):
        book = openpyxl.Workbook()
        book.active.title = "March"
        for sheet, own in [
            (book.active, rows),
            *((book.create_sheet(name), own) for name, own in other_sheets.items()),
        ]:
            for line, row in enumerate(own, 1):
                for at, content in enumerate(row, 1):
                    cell = sheet.cell(line, at)
                    if isinstance(content, tuple):
                        cell.value, cell.number_format = content
                    else:
                        cell.value = content
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def rewritten(path, old, new):
    """As other programs write what openpyxl does not."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as before, zipfile.ZipFile(path, "w") as after:
        assert re.search(old, before.read(SHEET))
        for name in before.namelist():
            after.writestr(name, re.sub(old, new, before.read(name)) if name == SHEET else before.read(name))
    return path


def test_a_workbook_gives_the_table_that_its_csv_gives(save, tmp_path):
    rows = [
        ["Timings"],
        [],
        [None, *HEAD, "nodes"],
        [None, *KEYS, 1234.5, 4],
        [],
        [None, *HEAD, "nodes"],
        [0, *KEYS, 2],
    ]
    (tmp_path / "t.csv").write_text("system,benchmark,metric,unit,value,nodes\na,b,m,µs,1234.5,4\na,b,m,µs,2,\n")
    assert read_table(save(rows, merged=["A1:F2"])).equals(read_table(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", [1.234, (1234.5678, "#,##0.0"), (0.125, "0.00"), 1e-9, " 2.5 "], [1.234, 1234.5678, 0.125, 1e-9, 2.5]),
        ("x", ["1,25", "1.234,5", 2], [1.25, 1234.5, 2]),
        ("x", [(85, '0"%"'), (85, r"0\%")], [85, 85]),
        ("bytes", [(1048576, "0.00E+00"), (2000, "#,##0"), 4.0, (2, "0.000")], [1048576, 2000, 4, 2]),
        ("case", ["007", (7, "000"), 512, "3.10", (3.1, "0.00"), True], ["007", "007", "512", "3.10", "3.10", "TRUE"]),
        (
            "time",
            [
                (date(2024, 3, 1), "DD/MM/YY"),
                (datetime(2024, 3, 1, 14, 30), "m/d/yy"),
                datetime(2024, 3, 2),
                "3 Mar 2024",
            ],
            ["2024-03-01", "2024-03-01T14:30:00", "2024-03-02T00:00:00", "2024-03-03"],
        ),
    ],
)
def test_a_cell_keeps_its_value_whatever_its_format_hides(save, name, cells, expected):
    assert read_table(save([[*HEAD, name], *([*KEYS, 1, cell] for cell in cells)]))[name].tolist() == expected


@pytest.mark.parametrize("cell", ["#DIV/0!", (0.85, "0%"), date(2024, 5, 1), True, "1.234,5", None])
def test_what_is_no_number_is_named_with_its_sheet_and_row(save, cell):
    with pytest.raises(UsageError, match=r"t\.xlsx, sheet 'March', row 4: column 'value'"):
        read_table(save([HEAD, [*KEYS, 1.234], [], [*KEYS, cell]]))


def test_the_one_sheet_with_a_table_is_read_and_two_are_refused(save, caplog, monkeypatch):
    monkeypatch.setattr("seatrial.results.sheets.workbooks.log.handlers", [caplog.handler])
    assert read_table(save([["Notes"]], April=[HEAD, [*KEYS, 2]], Unused=[]))["value"].tolist() == [2]
    assert ("'March'" in caplog.text, "'Unused'" in caplog.text) == (True, False)
    with pytest.raises(UsageError, match="'March', 'April'"):
        read_table(save([HEAD, [*KEYS, 1]], April=[HEAD, [*KEYS, 2]]))
    with pytest.raises(UsageError, match=r"'April'.*'value'"):
        read_table(save([["Notes"]], April=[HEAD[:-1]]))


def test_a_formula_counts_by_its_result_and_needs_one(save):
    path = save([[*HEAD, "status"], [*KEYS, 1], [*KEYS, 2, '=IF(E3>1,"failed","ok")']])
    with pytest.raises(UsageError, match="F3"):
        read_table(path)
    rewritten(path, rb'(<c r="F3")>(<f>.*</f>)<v ?(/>|></v>)', rb'\1 t="str">\2<v>failed</v>')
    assert read_table(path)["status"].tolist() == ["ok", "failed"]


def test_merged_rows_do_not_lose_their_key(save):
    with pytest.raises(UsageError, match="F2:F3"):
        read_table(save([[*HEAD, "nodes"], [*KEYS, 1, 4], [*KEYS, 2]], merged=["F2:F3"]))


def test_rows_beyond_the_stated_extent_count(save):
    path = rewritten(save([HEAD, [*KEYS, 1], [*KEYS, 2]]), b'ref="A1:E3"', b'ref="A1:E2"')
    assert read_table(path)["value"].tolist() == [1, 2]


def test_a_damaged_workbook_is_refused(save):
    path = rewritten(save([HEAD, *[[*KEYS, 1]] * 500]), b"</sheetData>", b"")
    for data in (path.read_bytes(), path.read_bytes()[:2000], b"\xd0\xcf\x11\xe0"):
        path.write_bytes(data)
        with pytest.raises(UsageError, match=r"t\.xlsx"):
            read_table(path)


def test_the_limits_hold(save, monkeypatch):
    with pytest.raises(UsageError, match="1,000"):
        read_table(save([[*HEAD, *range(limits.MOST_COLUMNS)]]))
    monkeypatch.setattr("seatrial.results.sheets.workbooks.MOST_ROWS", 20)
    with pytest.raises(UsageError, match=" 20 "):
        read_table(rewritten(save([HEAD, [*KEYS, 1]]), b'row r="2"', b'row r="2000000000"'))
    monkeypatch.setattr("seatrial.results.sheets.workbooks.TABLE_BYTES", limits.MIB)
    with pytest.raises(UsageError, match="1 MiB"):
        read_table(save([HEAD, *([*KEYS, f"{number:30000}"] for number in range(40))]))
