"""A file that is imported again after a correction, and a file of the same name with new results."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from seatrial.results.importing import intake
from seatrial.results.store.imports import raw_text, stored_imports
from seatrial.results.store.store import Store

REPLACE, KEEP = ("--earlier", "replace"), ("--earlier", "keep")
TYPO = "system,benchmark,metric,nodes,value,unit\nold,a,time,1,100,s\nold,a,time,2,520,s\nold,a,time,4,27,s\n"
RIGHT = TYPO.replace("520", "52")
STREAM = (Path(__file__).parents[1] / "parsers" / "standard" / "stream-c.txt").read_text()


def rerun(digit):
    """STREAM's output with four other rates."""
    return re.sub(r"(?m)^(\w+: +\d+)\d\.\d", rf"\g<1>{digit}.{digit}", STREAM)


def dated(*days):
    return "benchmark,metric,value,unit,time\n" + "".join(f"a,time,{10 + day},s,2025-01-0{day}\n" for day in days)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture
def values(call):
    def values(metric="time"):
        return sorted(float(row["value"]) for row in call("export").rows if row["metric"] == metric)

    return values


def files():
    return {path: path.read_bytes() for path in Path("results").rglob("*.gz")}


@pytest.mark.parametrize("name", ["t.csv", "fixed/other.csv"])
@pytest.mark.parametrize(
    "text",
    [
        RIGHT,
        RIGHT + "old,a,time,8,15,s\n",
        TYPO.replace("old,a,time,2,520,s\n", ""),
        TYPO.replace("old,a,time,4,27,s\n", ""),
        TYPO.replace(",s\n", ",ms\n"),
        TYPO.replace(",s\n", "000,ms\n"),
        TYPO.replace(",2,", ",3,"),
        TYPO.replace(",a,", ",b,"),
        TYPO.replace("old,a,time,2", "new,a,time,2"),
        TYPO.replace("old,", "new,"),
    ],
    ids=["value", "and-a-row", "row", "last-row", "unit", "scale", "nodes", "benchmark", "one-system", "system"],
)
def test_a_corrected_table_is_refused_or_replaces_the_old_one(call, name, text):
    write("t.csv", TYPO)
    call("import", "t.csv")
    before = files()
    write(name, text)
    refused = call("import", name)
    assert (refused.status, "--earlier replace" in refused.said, files()) == (2, True, before)
    assert [call("import", name, *options).status for options in (REPLACE, (), REPLACE)] == [0, 0, 0]
    cells = [line.split(",") for line in text.splitlines()[1:]]
    assert sorted(
        (row["system"], row["benchmark"], row["nodes"], float(row["value"]), row["unit"]) for row in call("export").rows
    ) == sorted((system, benchmark, nodes, float(value), unit) for system, benchmark, _, nodes, value, unit in cells)
    store = Store(Path("results"))
    assert files().items() >= before.items()
    assert "520" in raw_text(store, stored_imports(store, "old")[0])


def test_a_row_that_is_added_anywhere_extends_the_table(take, values):
    take("t.csv", RIGHT)
    assert take("u.csv", RIGHT.replace("old,a,time,4", "old,a,time,3,35,s\nold,a,time,4")) == "extends t.csv"
    assert values() == [27, 35, 52, 100]


def test_a_correction_keeps_the_options_and_can_be_undone_while_the_clock_goes_back(call, take, values, monkeypatch):
    years = iter(range(2030, 2000, -1))
    monkeypatch.setattr(intake, "now", lambda: datetime(next(years), 1, 1, tzinfo=UTC))
    take("t.csv", TYPO, "--toolchain", "gcc")
    for text, slip in [(RIGHT, 52), (TYPO, 520), (RIGHT, 52)]:
        assert "--earlier" in take("t.csv", text)
        assert take("t.csv", text, *REPLACE) == "replaces t.csv"
        assert values() == sorted([27, 100, slip])
    assert {row["toolchain"] for row in call("export").rows} == {"gcc"}


@pytest.mark.parametrize("stored", ["", "both/a.csv", "both/b.csv"])
@pytest.mark.parametrize("options", [(), REPLACE])
def test_both_versions_in_one_call_are_refused(call, stored, options):
    write("both/a.csv", TYPO)
    write("both/b.csv", RIGHT)
    if stored:
        call("import", stored)
    before = files()
    assert (call("import", "both", *options).status, files()) == (2, before)


@pytest.mark.parametrize("options", [("--date", "2025-01-02"), ("--run", "tuesday"), ("--variant", "new"), KEEP])
def test_new_results_under_the_same_name_are_added_on_the_users_word(take, values, options):
    take("t.csv", RIGHT)
    assert take("t.csv", RIGHT.replace("52", "53"), *options) == "stored"
    assert take("t.csv", RIGHT.replace("52", "53"), *REPLACE) == "already stored"
    assert values() == [27, 27, 52, 53, 100, 100]


def test_a_correction_replaces_only_its_own_night(take, values):
    for day, text in enumerate([TYPO, RIGHT.replace("100", "101").replace("27", "28")], 1):
        take("t.csv", text, "--date", f"2025-01-0{day}")
    take("t.csv", RIGHT, *REPLACE)
    assert values() == [27, 28, 52, 52, 100, 101]


def test_tables_of_other_runs_need_no_word(take, values):
    assert [take("t.csv", dated(*days)) for days in ([1], [2, 3], [3, 4])] == ["stored"] * 3
    assert values() == [11, 12, 13, 14]
    others = RIGHT.replace("100", "99").replace("52", "51").replace("27", "26")
    assert [take("monday.csv", RIGHT), take("tuesday.csv", others)] == ["stored"] * 2


def test_an_old_export_does_not_bring_the_typo_back_and_an_edited_one_is_refused(call, take, values):
    take("t.csv", TYPO)
    call("export", "--out", "all.csv")
    assert "edited.csv" in take("edited.csv", Path("all.csv").read_text().replace(",520", ",52"))
    take("t.csv", RIGHT, *REPLACE)
    assert call("import", "all.csv").status == 0
    assert values() == [27, 52, 100]


def test_a_correction_survives_a_merge_with_a_store_that_has_the_typo(take, values):
    take("t.csv", TYPO)
    take("t.csv", RIGHT, *REPLACE)
    Path("results").rename("other")
    take("t.csv", TYPO)
    shutil.copytree("other", "results", dirs_exist_ok=True)
    assert values() == [27, 52, 100]


@pytest.mark.parametrize(
    ("first", "options", "expected"),
    [
        ([], REPLACE, [27, 52, 100]),
        ([], KEEP, [27, 27, 50, 52, 100, 100]),
        ([TYPO], REPLACE, [27, 52, 100]),
        ([TYPO], KEEP, [27, 50, 52, 100]),
    ],
)
def test_versions_from_merged_stores_are_not_pooled_unasked(call, take, values, first, options, expected):
    for folder, text in [("other", RIGHT.replace("52", "50")), ("results", RIGHT)]:
        for version in [*first, text]:
            take("t.csv", version, *REPLACE)
        Path("results").rename(folder)
    shutil.copytree("other", "results", dirs_exist_ok=True)
    assert [row["status"] for row in call("export").rows] == ["failed", "failed"]
    assert call("import", "t.csv").status == 2
    assert call("import", "t.csv", *options).status == 0
    assert values() == expected


@pytest.mark.parametrize("name", ["a.out", "fixed.out"])
@pytest.mark.parametrize(("old", "new", "triad"), [("5558.5", "6558.5", 6.5585), ("= 20000000", "= 2000000", 5.5585)])
def test_an_edited_output_is_refused_or_replaces_the_old_one(take, values, name, old, new, triad):
    take("a.out", STREAM)
    assert "--earlier" in take(name, STREAM.replace(old, new))
    assert take(name, STREAM.replace(old, new), *REPLACE) == "replaces a.out"
    assert values("triad") == [triad]


def test_an_output_whose_last_run_was_taken_out_replaces_the_longer_one(take, values):
    take("a.out", STREAM + rerun(1))
    assert "--earlier" in take("a.out", STREAM)
    take("a.out", STREAM, *REPLACE)
    assert values("triad") == [5.5585]


def test_a_job_that_overwrites_its_output_loses_nothing(take, values):
    assert [take("a.out", rerun(digit)) for digit in (1, 2, 3)] == ["stored"] * 3
    assert values("triad") == [5.5511, 5.5522, 5.5533]


def test_a_run_that_was_pasted_into_two_files_counts_once(take, values):
    take("a.out", f"Monday\n{rerun(1)}{rerun(2)}")
    assert take("b.out", f"Tuesday\n{rerun(2)}{rerun(3)}") == "stored"
    assert take("c.out", f"Best run\n{rerun(3)}") == "stored"
    assert values("triad") == [5.5511, 5.5522, 5.5533]
