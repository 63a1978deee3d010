"""`seatrial analyse` on a store of made-up runs, and on tables."""

import io
import logging
import sys

import pandas as pd
import pytest

from folders import REPOSITORY
from seatrial import cli
from seatrial.results.store.store import Store

RINGS = REPOSITORY / "examples" / "published" / "rings.csv"


@pytest.fixture
def analyse(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "pause_gc", lambda: None)
    monkeypatch.setattr("logging.raiseExceptions", True)
    for name in ("handlers", "propagate", "level"):
        logger = logging.getLogger("seatrial")
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["seatrial", "analyse", *map(str, words)])
        assert cli.main() == status
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out else None, err

    return run


@pytest.fixture
def project(tmp_path):
    (tmp_path / "config" / "systems").mkdir(parents=True)
    for name in ("Snakefile", "config/reframe.py"):
        (tmp_path / name).touch()
    return tmp_path


@pytest.fixture
def upgraded(project, bench):
    """Two runs before a change of software, and two after."""
    bench.store = Store(project / "results")
    for label, binary, value in (("a", "1", 10), ("b", "1", 20), ("c", "2", 40), ("d", "2", 42)):
        bench.record(bench.open(label=label, binary=binary * 64), value)


def test_runs_from_before_a_change_of_software_are_left_out(upgraded, analyse):
    found, said = analyse("scaling")
    assert found[["value", "runs", "flags"]].to_numpy().tolist() == [[41, 2, "simulated"]]
    assert (said.count("is left out"), "warning" in said) == (2, False)


def test_earlier_runs_can_be_compared_and_asked_for(upgraded, analyse):
    found, _ = analyse("compare", "--by", "label", "--baseline", "a")
    assert dict(zip(found["label"], found["speedup"], strict=True)) == {"a": 1, "b": 2, "c": 4, "d": 4.2}
    found, said = analyse("ppn-gap", "--run", "a", "--run", "b")
    assert (found["value"].item(), "left out" in said) == (20, True)


def test_the_store_knows_its_system_without_a_file(upgraded, analyse):
    found, _ = analyse("balance")
    assert {"peak_per_core", "dgemm_alone"} <= set(found["figure"])


def test_a_table_needs_no_project_and_the_store_does(analyse):
    found, _ = analyse("balance", RINGS, RINGS, "--system", "jaguar-xt4")
    assert found.query("figure == 'injection_per_core'")["value"].item() == 1.6
    assert found["repeats"].max() == 1
    assert "not a project folder" in analyse("scaling", status=2)[1]
    assert "absent.csv: No such file" in analyse("anomalies", "absent.csv", status=2)[1]


def test_a_system_file_beside_the_table_wins_over_the_projects(project, analyse):
    assert "holds nothing yet" in analyse("scaling", status=2)[1]
    (project / "config/systems/ranger.yaml").write_text(
        "version: 1\nnode: {cores: 1, clock_ghz: 1, flops_per_cycle: 2}"
    )
    (project / "copy.csv").write_bytes(RINGS.read_bytes())
    peaks = [
        analyse("roofline", *table, "--system", "ranger")[0]["compute_roof"].item()
        for table in ([RINGS], ["copy.csv"], [])
    ]
    assert peaks == [9.2, 2, 2]
