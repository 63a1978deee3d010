"""Made-up tables with numbers, dates and names as people write them."""

import logging
import re

import pytest

from seatrial.plan.catalog import load_catalog
from seatrial.project import BUNDLE, Project
from seatrial.results.sources import load_table
from seatrial.results.table import read_table
from seatrial.util.errors import UsageError

ROW = {"system": "a", "benchmark": "b", "metric": "m", "value": "1", "unit": "s"}
HEAD = ",".join(ROW)


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "t.csv").write_text(text)
        return read_table(tmp_path / "t.csv")

    return from_text


@pytest.fixture
def column(read):
    """What becomes of these cells, which | separates."""

    def of(name, cells, delimiter=","):
        rows = [ROW | {name: f'"{cell}"'} for cell in cells.split("|")]
        return read("\n".join(map(delimiter.join, [rows[0], *(row.values() for row in rows)])))[name].tolist()

    return of


@pytest.fixture
def warnings(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("seatrial"), "propagate", True)
    return caplog


@pytest.mark.parametrize(
    ("name", "delimiter", "cells", "expected"),
    [
        ("value", ",", "1.234|1E+06|4", [1.234, 1e6, 4]),
        ("value", ",", "1,234.5|2,500", [1234.5, 2500]),
        ("value", ",", "1,234|0,5", [1.234, 0.5]),
        ("value", ";", "1,234|1,5E+03", [1.234, 1500]),
        ("value", ";", "1.234|0.5", [1.234, 0.5]),
        ("value", ";", "1.234|1.234.567|0,5", [1234, 1234567, 0.5]),
        ("value", ";", "1\N{NO-BREAK SPACE}234,5|1'000", [1234.5, 1000]),
        ("nodes", ",", "4.0|1E+03|1,024", [4, 1000, 1024]),
        ("nodes", ";", "4,0|1.024|2.000", [4, 1024, 2000]),
        (
            "size",
            ",",
            "1E+06|4.0|1,000,000|1 000|64x64|1.5|007",
            ["1000000", "4", "1000000", "1000", "64x64", "1.5", "007"],
        ),
        ("case", ",", "512|007|3.10|1E+06|NA", ["512", "007", "3.10", "1E+06", "NA"]),
        ("status", ",", "OK|Passed|FAIL|skip", ["ok", "ok", "failed", "skipped"]),
        ("variant", ",", "Plain|O2", ["", "O2"]),
        ("system", ",", "Tern|tern|tern|\x1b[1mtern\x1b[0m", ["tern"] * 4),
        ("case", ",", "caf\u00e9 1|cafe\u0301\u00a01", ["caf\u00e9 1"] * 2),
        ("time", ",", "01/03/2024|25/04/2024", ["2024-03-01", "2024-04-25"]),
        ("time", ",", "Fri 03/01/2024|Mon 03/25/2024", ["2024-03-01", "2024-03-25"]),
        ("time", ",", "03/01/2024T14:30|03 25 2024", ["2024-03-01T14:30:00", "2024-03-25"]),
        ("time", ",", "3/1/2024 12:05 AM|4/25/2024 2:30 PM", ["2024-03-01T00:05:00", "2024-04-25T14:30:00"]),
        ("time", ",", "01.03.2024|2024/3/1|1 Mar 2024|March 1, 2024|01-Mar-2024|20240301", ["2024-03-01"] * 6),
        (
            "time",
            ",",
            "2024-03-01 14:30Z|Fri Mar  1 14:30:00 UTC 2024|Fri, 01 Mar 2024 14:30:00 +0000|"
            "1709303400|20240301T143000Z",
            ["2024-03-01T14:30:00+00:00"] * 5,
        ),
        ("time", ",", "2024-03-01 20:00:00 +0530", ["2024-03-01T20:00:00+05:30"]),
    ],
)
def test_cells_mean_what_their_writer_meant(column, name, delimiter, cells, expected):
    assert column(name, cells, delimiter) == expected


@pytest.mark.parametrize(
    ("name", "delimiter", "cells", "blamed"),
    [
        ("value", ";", "1.234|800", "1.234"),
        ("value", "\t", "1,234|800", "1,234"),
        ("value", ",", "1,234|2.5", "1,234"),
        ("value", ";", "1.234.567|2.5", "2.5"),
        ("value", ",", "1,234,567|2,5", "2,5"),
        ("nodes", ",", "4|1,000", "1,000"),
        ("nodes", ",", "4|1.024", "1.024"),
        ("size", ";", "4|1.000", "1.000"),
        ("size", ",", "4|1.125", "1.125"),
        ("ppn", ",", "4|1e12", "1e12"),
        ("time", ",", "13/02/2024|02/13/2024", "13/02/2024"),
        *(
            ("time", ",", f"2024-03-01|{cell}", cell)
            for cells in (
                ("01/02/2024", "Thu 02/01/2024", "01 02 2024", "2024-03-01 13:30 AM", "45352", "2024-03-01 14:30 CST"),
                ("14:30", "2024-02-30", "01.03.24", "12.5", "1 Mar 24"),
            )
            for cell in cells
        ),
        ("host", ",", "n1|Average", "Average"),
        ("system", ",", "a|Total:", "Total:"),
    ],
)
def test_cells_that_could_mean_two_things_are_refused(column, name, delimiter, cells, blamed):
    line = 2 + cells.split("|").index(blamed)
    with pytest.raises(UsageError, match=re.escape(f"t.csv:{line}: column '{name}': '{blamed}'")):
        column(name, cells, delimiter)


@pytest.mark.parametrize(
    ("name", "cells", "named"),
    [
        ("bytes", "1.05E+06", "'1.05E+06'"),
        ("node", "2|2", "'nodes'"),
        ("hostname", "n1|n2", "'host'"),
        ("result", "PASSED", "'status'"),
        ("case", "512|512.0", "'512.0'"),
        ("variant", "O2|o2", "'o2'"),
        ("unit", "MB/s|Mb/s", "'Mb/s'"),
        ("host", "N1|n1|n1", "'N1'"),
    ],
)
def test_what_may_be_a_slip_gets_a_warning(column, warnings, name, cells, named):
    column(name, cells)
    assert named in warnings.text


@pytest.mark.parametrize(
    ("name", "cells"), [("node", "1|2"), ("np", "8|16"), ("result", "ok|FAILED"), ("system", "a|")]
)
def test_a_slip_that_would_change_a_median_is_refused(column, name, cells):
    with pytest.raises(UsageError, match=f"t.csv:3: column '{name}'"):
        column(name, cells)


def test_a_clean_table_gets_none(read, warnings):
    read(f"{HEAD},bytes,ranks,cores,note\na,b,T,1,MB/s,1E+06,2,2,x\na,c,t,1,mB/s,1.048576E+06,2,2,X\n")
    assert not warnings.text


def test_the_names_of_seatrials_benchmarks_and_their_metrics_may_have_any_case(read):
    checks = load_catalog(Project(BUNDLE))
    names = [[name, metric.name] for name, each in checks.items() for metric in each.experiment.description.metrics]
    rows = "".join(f"a,{name.upper()},{metric.title()},1,s\n" for name, metric in names)
    table = read(f"{HEAD}\n{rows}a,MyCode,Rate,1,s\n")
    assert table[["benchmark", "metric"]].to_numpy().tolist() == [*names, ["MyCode", "Rate"]]


def test_two_files_spell_one_system_differently(tmp_path):
    paths = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for path, name in zip(paths, ("Tern", "TERN"), strict=True):
        path.write_text(f"{HEAD}\n{name},b,m,1,s\n")
    assert load_table(paths)["system"].tolist() == ["Tern", "Tern"]


def test_files_that_were_joined_and_quotes_after_a_space(read):
    part = f'{HEAD},note\na, b, m, 1, s, "x, y"\n'
    assert read(f"{part}\ufeff{part}")["note"].tolist() == ["x, y", "x, y"]


@pytest.mark.parametrize("last", ["z", '"7 inch'])
def test_a_stray_quote_swallows_no_rows(read, last):
    with pytest.raises(UsageError, match=r"t\.csv:2: .*quote"):
        read(f'{HEAD},note\na,b,m,1,s,"5 inch\na,b,m,2,s,y\na,b,m,3,s,{last}\n')
