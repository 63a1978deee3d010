"""What the latest release shows to programs still holds. `project/` is what its `init` wrote, and is never edited."""

import json
import shutil
from pathlib import Path

import pytest
from pypdf import PdfReader

from folders import rows_of
from released_interface import interface

HERE = Path(__file__).parent
COMMON_BLOCKS = ("style", "logo", "heading", "appendix", "footer")
BLOCKS = {
    "report.html.j2": (*COMMON_BLOCKS, "title", "summary", "sections"),
    "report.typ.j2": (*COMMON_BLOCKS, "summary", "sections"),
    "index.html.j2": (*COMMON_BLOCKS, "title"),
}


@pytest.fixture
def released(folder):
    shutil.copytree(HERE / "project", folder.root, dirs_exist_ok=True)
    return folder


def test_every_option_column_and_name_is_still_there_and_in_its_order():
    promised, found = json.loads((HERE / "interface.json").read_text()), interface()
    assert {key: [name for name in found.get(key, ()) if name in names] for key, names in promised.items()} == promised


def test_a_released_project_runs_in_all_three_ways_and_keeps_its_old_results(released):
    shutil.copytree(HERE.parent / "store" / "format-1", released.root / "results")
    old = rows_of(released.seatrial("export"))
    released.system("box", {"node": {"cores": 1}})
    released.suite({"benchmark": "hello", "ppn": 1, "binding": "none"})

    assert released.seatrial("run", "--system", "box", "--label", "command").returncode == 0
    assert released.snakemake("--config", "system=box", "label=snakemake").returncode == 0
    assert released.reframe("--system", "box", "-r", SEATRIAL_LABEL="reframe").returncode == 0

    rows = rows_of(released.seatrial("export"))
    new = {row["label"]: (row["status"], float(row["value"])) for row in rows if row["system"] == "box"}
    assert new == dict.fromkeys(("command", "snakemake", "reframe"), ("ok", 1))
    assert old
    assert [{name: row[name] for name in old[0]} for row in rows if row["system"] != "box"] == old
    verdict = released.verdict("box")
    assert {"format", "system", "suite", "run", "decision", "reasons", "causes", "points"} <= set(verdict)
    assert (verdict["decision"], [point["benchmark"] for point in verdict["points"]]) == ("pass", ["hello"])


def test_every_documented_block_of_the_templates_reaches_its_page(released):
    shutil.copytree(HERE.parent / "store" / "format-1", released.root / "results")
    for template, blocks in BLOCKS.items():
        text = "".join(f"{{% block {name} %}}OUR{name.upper()} {{% endblock %}}" for name in blocks)
        if template == "report.html.j2":
            names = ("system", "description", "byline", "outcome.title")
            text = text.replace("OURFOOTER", "OURFOOTER " + " ".join(f"{{{{ document.{name} }}}}" for name in names))
        released.write(f"templates/{template}", f'{{% extends "seatrial/{template}" %}}{text}')

    assert released.seatrial("report").returncode != 2

    reports = released.root / "reports"
    pages = {
        "report.html.j2": released.report("vm"),
        "report.typ.j2": "".join(page.extract_text() for page in PdfReader(reports / "vm" / "report.pdf").pages),
        "index.html.j2": (reports / "index.html").read_text(),
    }
    assert [
        (page, name) for page, text in pages.items() for name in BLOCKS[page] if f"OUR{name.upper()}" not in text
    ] == []
    assert "OURFOOTER vm" in pages["report.html.j2"]
