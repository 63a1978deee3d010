"""Names and notes stay text, from the config files and tables to the job, the terminal and the report."""

import base64
import csv
import io
import logging
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from folders import Folder
from report.reading import Page, pdf_pages, squeezed
from seatrial.cli import main
from seatrial.project import Project
from seatrial.report import write_tables
from seatrial.report.gathering import from_tables
from seatrial.util.errors import UsageError
from seatrial.util.messages import as_text, show_messages

AWKWARD = r"""=1+1 <i>&amp; $\x^$ #panic() *[a `id` $(touch ran) "q" 'z' {0} %s ]]> é"""
PROGRAM = """#!/bin/bash
printf '%s\\n' "$NOTE" "$2" >"${0%/*}/seen"
echo "time $(cat data.txt) rate 5 Finished"
[[ $1 == 512 ]] || echo "NaN $NOTE"
"""


def require_text(folder):
    page = Page(folder / "index.html")
    assert "i" not in {tag for tag, _ in page.tags}
    assert squeezed(AWKWARD) in page.text
    assert squeezed(AWKWARD) in "".join(pdf_pages(folder / "report.pdf"))
    files = [link.partition(",") for link in (*page.values("href"), *page.values("src")) if ";base64," in link]
    cells = []
    for kind, _, content in files:
        if "svg" in kind:
            ElementTree.fromstring(base64.b64decode(content))
        elif "csv" in kind:
            cells += [cell for row in csv.reader(io.StringIO(base64.b64decode(content).decode())) for cell in row]
    assert f"'{AWKWARD}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_a_run_in_awkward_folders_with_awkward_words(tmp_path, shared_software):
    folder = Folder(tmp_path / "my 'p' %s {x} [a] é(1)&*", shared_software)
    folder.environment["SEATRIAL_EMBEDDED"] = "pypi"
    (site := tmp_path / "site 'p' \"q\" $HOME `id` %s {x} [a] é#;*:").mkdir()
    (site / "data.txt").write_text("7")
    (site / "heat").write_text(PROGRAM)
    (site / "heat").chmod(0o755)
    toolchain = {"source": "embedded", "variables": {"OMP_X": AWKWARD}, "packages": {"heat": {"path": str(site)}}}
    system = {"description": AWKWARD, "node": {"cores": 1, "model": AWKWARD}, "data": {"heat": str(site)}}
    folder.system("box", system | {"toolchains": {"t": toolchain}, "record_variables": ["NOTE"]})
    rate = {"pattern": r"rate (\S+)", "unit": AWKWARD, "title": AWKWARD, "better": "higher"}
    application = {"version": 1, "title": AWKWARD, "software": "heat", "cases": {"512": {}, "bad": {}}}
    application |= {
        "data": {"data.txt": "data.txt"},
        "arguments": "{{ case }}",
        "success": "Finished",
        "failure": "NaN",
    }
    folder.write("config/applications/heat.yaml", application | {"metrics": {"time": r"time (\S+)", "rate": rate}})
    folder.suite(
        {"benchmark": "heat", "case": ["512", "bad"], "variant": "v", "binding": "none"},
        variants={"v": {"variables": {"NOTE": AWKWARD}, "options": [AWKWARD]}},
    )

    assert folder.snakemake("--config", "label=007").returncode == 1
    assert (site / "seen").read_text().splitlines() == [AWKWARD, AWKWARD]
    assert not list(tmp_path.rglob("ran"))
    assert folder.store.runs("box")[0].label == "007"
    good, bad = sorted(folder.records(), key=lambda record: record.point.case)
    assert ([row.value for row in good.rows], bad.status) == ([7, 5], "failed")
    assert good.provenance.variables["OMP_X"] == AWKWARD
    require_text(folder.root / "reports" / "box")
    (junit,) = folder.root.glob("reports/box/*.xml")
    assert AWKWARD in ElementTree.parse(junit).find(".//error").get("message")


@pytest.fixture
def awkward_table(tmp_path):
    names = dict.fromkeys(("benchmark", "metric", "unit", "case", "toolchain", "run", "label", "=note"), AWKWARD)
    names |= {"system": "a", "better": "higher", "ppn": 1}
    rows = [
        names | {"variant": f"_{AWKWARD}{n}", "nodes": nodes, "value": n * nodes} for n in (1, 2) for nodes in (1, 2)
    ]
    rows += [names | {"host": f"{AWKWARD}{n}", "nodes": 1, "value": 9 if n else 1} for n in range(6)]
    pd.DataFrame([*rows, names | {"status": "failed", "reason": "@x\n-y"}]).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_a_report_on_a_table(tmp_path, awkward_table):
    project = Project(tmp_path)
    write_tables(project, from_tables(project, [awkward_table], {}), project.reports)
    require_text(project.reports / "a")


def test_an_export_holds_no_formula_and_imports_as_the_same_table(tmp_path, awkward_table, monkeypatch, capsys):
    def seatrial(*arguments):
        monkeypatch.setattr("sys.argv", ["seatrial", *map(str, arguments)])
        return main(), *capsys.readouterr()

    monkeypatch.setattr("seatrial.cli.pause_gc", lambda: None)
    monkeypatch.setattr("seatrial.cli.show_messages", lambda stream: None)
    exports = []
    for name in ("first", "second"):
        seatrial("init", tmp_path / name)
        monkeypatch.chdir(tmp_path / name)
        assert seatrial("import", awkward_table)[0] == 0
        awkward_table.write_text(seatrial("export")[1])
        exports.append(pd.read_csv(awkward_table, dtype=str).drop(columns=["file", "import"]))
    assert exports[0].equals(exports[1])
    assert (exports[0]["'=note"][0], exports[0]["reason"].iloc[-1]) == (f"'{AWKWARD}", "'@x\n-y")
    awkward_table.write_text("system,benchmark,metric,value,unit\nA,b,m,1,s\n")
    assert seatrial("import", awkward_table)[0] == 2


def test_no_name_steers_the_terminal(monkeypatch):
    logger, stream = logging.getLogger("seatrial"), io.StringIO()
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, name, getattr(logger, name))
    show_messages(stream)
    logger.warning("%s", name := "a\x1b[2J\rb")
    assert stream.getvalue() == "warning: a\ufffd[2J\ufffdb\n"
    assert as_text([name], [[name]]).count("a\ufffd[2J\ufffdb") == 2


@pytest.mark.parametrize("sign", '$`"#;\\:\n')
def test_a_folder_that_the_tools_cannot_take_is_refused(tmp_path, sign):
    with pytest.raises(UsageError, match=re.escape(str(tmp_path))):
        Project(tmp_path / f"a{sign}b").require_usable_paths()
