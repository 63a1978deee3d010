"""The decision of `seatrial regress` on tables of made-up values."""

import csv
import io
import subprocess
from argparse import Namespace

import pytest

from folders import BIN
from seatrial.cli import regress

STEADY = [[10, 10.1, 9.9], [10.1, 10, 10.2], [9.9, 10, 10.1]]


def table(path, **systems):
    lines = [
        f"{system},r{day},2024-03-0{day + 1},app,time,{value},s\n"
        for system, runs in systems.items()
        for day, values in enumerate(runs)
        for value in values
    ]
    path.write_text("system,run,time,benchmark,metric,value,unit\n" + "".join(lines))
    return path


@pytest.mark.parametrize(
    ("runs", "decision", "status"),
    [
        ([*STEADY, [10, 10.1, 10.05]], "go", 0),
        ([*STEADY, [14, 14.1, 14.05]], "no go", 1),
        ([[10], [100]], "no go", 1),
        ([[10], [13]], "undecided", 3),
        ([[10], [10.1]], "undecided", 3),
        ([STEADY[0], [10.5, 13, 15.5]], "undecided", 3),
        ([STEADY[0]], "undecided", 3),
    ],
)
def test_each_system_gets_a_decision_and_the_worst_sets_the_status(tmp_path, capsys, runs, decision, status):
    path = table(tmp_path / "t.csv", tern=runs, skua=[*STEADY, STEADY[0]])
    assert regress.run(Namespace(tables=[path], system=None, run=None)) == status
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert {row["system"]: row["decision"] for row in rows} == {"tern": decision, "skua": "go"}


def test_a_reader_that_leaves_early_does_not_change_the_status(tmp_path):
    path = table(tmp_path / "t.csv", tern=[[10], [100]])
    with subprocess.Popen([BIN / "seatrial", "regress", path], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 1


@pytest.mark.parametrize("busy", ["r0", "r1"])
def test_a_run_on_a_busy_machine_neither_regresses_nor_vouches(tmp_path, busy):
    path = table(tmp_path / "t.csv", tern=[[30, 30.1, 30.2] if busy == "r0" else STEADY[0], [30, 30.2, 30.1]])
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([f"{header},flags", *(f"{line},{'disturbed' * (busy in line)}" for line in lines)]))
    assert regress.run(Namespace(tables=[path], system=None, run=None)) == 3
