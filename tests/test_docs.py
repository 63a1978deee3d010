import re
import runpy

import pytest

from folders import REPOSITORY
from seatrial.plan.experiment import Experiment
from seatrial.plan.parsed_experiment import ParsedExperiment

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def test_the_configuration_page_is_current():
    page = runpy.run_path(str(REPOSITORY / "docs" / "configuration.py"))["page"]()
    assert (REPOSITORY / "docs" / "configuration.md").read_text() == page + "\n", "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors_of(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_anchors_name_a_heading(page):
    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
    assert [(file, name) for file, name in links if name not in anchors_of(page.parent / (file or page.name))] == []


def test_the_page_on_checks_names_every_member_of_an_experiment():
    page = (REPOSITORY / "docs" / "checks.md").read_text()
    members = {name for kind in (Experiment, ParsedExperiment) for name in (*vars(kind), *kind.__class_vars__)}
    public = {name for name in members if not name.startswith(("_", "model_"))} - {"on", "create"}
    assert [name for name in public if not re.search(rf"`(?:self\.)?{name}\b", page)] == []
