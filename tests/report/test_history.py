"""The first page, the plots and `seatrial regress`, on a store of simulated runs."""

import io
from argparse import Namespace

import pandas as pd
import pytest

from histories import History, between_nodes
from report.reading import Page, pdf_pages, squeezed
from seatrial.cli import regress
from seatrial.plan.baseline import baseline_file
from seatrial.report import write_index, write_report
from seatrial.report.compose import compose
from seatrial.report.document import Figure
from seatrial.report.history import with_history
from seatrial.report.history.plots import MOST_MOVED, MOST_STEADY
from seatrial.util.errors import UsageError


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return History(tmp_path)


def command(capsys, run=None):
    capsys.readouterr()
    status = regress.run(Namespace(tables=[], system=None, run=run))
    return status, pd.read_csv(io.StringIO(capsys.readouterr().out))["verdict"].value_counts().to_dict()


def test_a_regression_opens_the_report_and_fails_the_command(history, capsys, monkeypatch):
    history.accept(history.run("before").label, note="as delivered")
    variables = {f"UCX_{number}": "long " * 40 for number in range(30)}
    run = history.run("after", between_nodes(2), mpi="Open MPI 5", variables=variables)
    page, pdf = write_report(history.project, history.store, run, history.project.reports)
    first, second, *_ = pdf_pages(pdf)
    for text in ("No go (simulated)", "8 regressed", "between nodes", "Open MPI 4 Open MPI 5", "+10"):
        assert squeezed(text) in first
        assert squeezed(text) in Page(page).text
    assert "SummaryNogo:referencemissed" in second
    assert "note:asdelivered" in Page(page).text
    assert {"paper-verdicts.csv", "paper-history-moved.csv"} <= set(Page(page).values("download"))

    said = []
    monkeypatch.setattr(regress.log, "info", lambda _, text: said.append(text))
    assert command(capsys) == (1, {"ok": 16, "regressed": 8})
    assert all(text in said[0] for text in ("paper: NO GO", "between nodes", "Open MPI 4", "Open MPI 5"))

    baseline_file(history.project, "paper").unlink()
    index = write_index(history.project, history.store, history.project.reports)
    assert squeezed("Out of date") in Page(index).text


def test_a_first_run_is_new_where_it_delivered(history, capsys):
    with pytest.raises(UsageError, match="results/"):
        command(capsys)
    history.run("partly", only="stream")
    assert command(capsys) == (1, {"new": 8, "missing": 2})
    with pytest.raises(UsageError, match="run or label 'other'"):
        command(capsys, "other")


@pytest.mark.long
def test_plots_are_few_and_mark_a_step(history):
    for number in range(12):
        run = history.run(f"r{number}", between_nodes(1.5 if number >= 7 else 1), kernel=f"6.{number >= 7:d}")
    judged = history.judge(run)
    document = with_history(compose(run, history.store.records("paper", run.id), history.store.bulk), judged)
    moved, others = (block for block in document.sections[0].blocks if isinstance(block, Figure))
    assert (len(moved.panels), len(others.panels) <= MOST_STEADY) == (MOST_MOVED, True)
    assert "step, regressed, software changed" in moved.legend.description
    assert set(pd.read_csv(io.StringIO(moved.data.csv)).query("is_step")["label"]) == {"r7"}


@pytest.mark.long
def test_the_report_follows_the_history(history):
    def written(run):
        return Page(write_report(history.project, history.store, run, history.project.reports)[0])

    early = history.run("early", only="stream")
    assert "#upgrade" not in written(early).values("href")
    late = history.run("late")
    assert "16new" in written(late).text
    history.measure(early)
    assert "24series:24ok" in written(late).text
