"""Each command answers misuse with a message and status 2."""

import subprocess

import pytest

from folders import BIN


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mirror", "there"], "needs no mirror"),
        (["doctor", "--system", "example-cray-ex"], "example-cray-ex"),
        (["build", "--suite", "quack"], "'quick'"),
        (["plan", "--only", "dgem"], "'dgemm'"),
        (["run", "--label", "a b"], "'a b'"),
        (["status"], "results/"),
        (["report"], "results/"),
        (["tune"], "results/"),
        (["export", "--out", "all.xls"], ".csv or .parquet"),
        (["probe", "--from", "absent.xml"], "absent.xml"),
        (["init", "Snakefile"], "Snakefile"),
    ],
)
def test_misuse(folder, arguments, words):
    done = folder.seatrial(*arguments)
    assert done.returncode == 2
    assert words in done.stderr


def test_outside_a_project(tmp_path):
    done = subprocess.run([BIN / "seatrial", "run"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "seatrial init" in done.stderr
    assert not list(tmp_path.iterdir())


def test_init_keeps_what_the_user_has_changed(folder):
    settings = folder.write("site/run.yaml", "suite: node\n")
    assert "site/run.yaml" in folder.seatrial("init", ".").stderr
    assert settings.read_text() == "suite: node\n"


def test_planning_loads_no_numerical_library(folder):
    imports = folder.call("python", "-X", "importtime", BIN / "seatrial", "plan").stderr
    assert " seatrial.plan.planner\n" in imports
    assert not {"pandas", "scipy", "matplotlib"} & set(imports.split())
