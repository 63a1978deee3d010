"""The whole document of a large study, and its summary on one page of the PDF."""

from dataclasses import replace

import pytest

from report.facts import numbers
from report.made_up_study import Study, large_study
from report.reading import pdf_pages, squeezed
from seatrial.project import Project
from seatrial.report.chapter import Chapter
from seatrial.report.compose import compose
from seatrial.report.document import Paragraph, Section, Table
from seatrial.report.render import render_pdf
from seatrial.report.tables import results_tables


@pytest.fixture(autouse=True)
def _without_sections(monkeypatch):
    """Their figures take seconds to draw, and none is in the summary."""
    monkeypatch.setattr(Chapter, "section", lambda chapter: Section(chapter.experiment.anchor, "Next", [Paragraph("")]))
    monkeypatch.setattr("seatrial.report.toolchains._figure", lambda *_: Paragraph(""))
    monkeypatch.setattr("seatrial.report.analyses.roofline.Roofline.figures", lambda *_: [])


def document_of(study):
    return compose(study.run, study.records, study.bulk)


def first_page(document, folder):
    anchors = [Section(each.anchor, each.title) for own in document.sections for each in (own, *own.sections)]
    (folder / "report.pdf").write_bytes(render_pdf(Project(folder), replace(document, sections=anchors)))
    first, second, *_ = pdf_pages(folder / "report.pdf")
    assert second.partition("System")[0].isupper(), "the summary runs on to a second page"
    return first


def test_twenty_experiments_and_two_toolchains_fit_one_page(tmp_path):
    document = document_of(large_study())
    page = first_page(document, tmp_path)
    for fact in ("90%", "dns, failed", "75%", "zones (a stand-in) 64 spread", "16 × 4"):
        assert squeezed(fact) in page
    order = ["system", "node", "network", "collectives", "noise", "applications", "balance", "toolchains", "problems"]
    assert [section.anchor for section in document.sections] == [*order, "provenance"]


@pytest.mark.long
def test_so_do_twelve_swept_applications_with_failures_on_shared_cores(tmp_path):
    names = ("namd", "milc", "gyro", "gtc", "pop", "cam", "npb", "npb-mz")
    study = large_study(names, absent=(), flags=("simulated", "oversubscribed"))
    for name in names:
        study.fail(study.plan(name, nodes=512), "a long reason " * 20)
    page = first_page(document_of(study), tmp_path)
    assert squeezed("shared cores") in page
    assert squeezed("more problems") in page


def test_an_experiment_that_was_skipped_throughout_takes_one_line():
    document = document_of(Study().dgemm().absent("namd"))
    assert "applications" not in [section.anchor for section in document.sections]
    (table,) = (block for block in document.sections[-2].walk() if isinstance(block, Table))
    assert [[cell.text for cell in row[:2]] for row in table.rows] == [["namd: all 3 points", "namd is not installed"]]


@pytest.mark.parametrize(("lost", "is_marked"), [([60, 70, 72], True), ([2, 30, 70], False), ([1, 1, 1], False)])
def test_cores_that_other_work_took_mark_the_run_and_its_recommendations(lost, is_marked):
    study = Study()
    study.add("noise", {"lost": lost})
    study.swept("md")
    document = document_of(study)
    assert (70 in numbers(document.outcome.marks.get("shared cores", ""))) == is_marked
    assert ("shared cores" in document.summary[-1].title) == is_marked


def test_a_rehearsal_says_so():
    study = Study().absent("namd")
    run = study.run.model_copy(update={"suite": study.run.suite.model_copy(update={"name": "quick-small"})})
    assert "rehearsal" in compose(run, [], study.bulk).outcome.text
    assert "rehearsal" not in document_of(study).outcome.text


def test_many_metrics_share_one_table():
    study = Study()
    study.add("hpcc", {metric.name: 1 for metric in study.descriptions["hpcc"].metrics})
    results, others = results_tables(*study.experiments)
    assert len(results.rows) + len(others.rows) == len(study.descriptions["hpcc"].metrics)
