"""Stores from before ordinary ReFrame tests were points hold their verdicts in files of their own."""

import shutil
from pathlib import Path

from seatrial.judge import judge
from seatrial.judge.references import judge_run
from seatrial.project import Project
from seatrial.results.store.formats import StoredFile
from seatrial.results.store.reading import write_stored
from seatrial.results.store.store import Store

VERDICTS = {"A %n=1": "pass", "B": "no reference", "C": "missed", "D": "failed", "E": "skipped", "F": "not run"}


class Session(StoredFile):
    digest: str
    tests: list[dict[str, str]]


def test_their_latest_verdicts_open_as_points(tmp_path):
    store = Store(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "results"))
    (run,) = store.runs("vm")
    for number, verdicts in enumerate([VERDICTS | {"B": "failed"}, {"B": "no reference", "D": "not run"}], 1):
        tests = [{"name": name, "verdict": verdict, "reason": "why"} for name, verdict in verdicts.items()]
        path = store.root / "vm" / run.id / f"site-tests-{number:04}-x.json"
        write_stored(path, Session(digest=run.site_tests, tests=tests))
    judged = judge_run(store.runs("vm")[0], store.records("vm"))
    assert {each.planned.test: each.verdict for each in judged[len(run.points) :]} == VERDICTS


def test_one_that_passed_owes_no_figure(tmp_path):
    store = Store(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "results"))
    (run,) = store.runs("vm")
    path = store.root / "vm" / run.id / "site-tests-0001-x.json"
    write_stored(path, Session(digest=run.site_tests, tests=[{"name": "Old", "verdict": "pass"}]))
    table = judge(Project(tmp_path), store, store.runs("vm")[0], history="decides").history.table
    assert len(table)
    assert "Old" not in set(table["benchmark"])
