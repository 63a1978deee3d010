"""seatrial advise, on tables of made-up machines, on the published ones, and on mpiP's reports."""

import io
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from folders import REPOSITORY
from made_up_machines import machine
from mentions import mentions, one_mentions
from seatrial.advice import Scale, rank_machines
from seatrial.cli import main
from seatrial.parsers.profile_names import SPREADS
from seatrial.results.table import read_table

MPIP = REPOSITORY / "tests" / "importing" / "samples" / "mpip-full.txt"
PUBLISHED = [REPOSITORY / "examples" / "published" / f"{name}.csv" for name in ("proximity", "rings", "contention")]
FROM_FILE = ("app.txt", "machines.csv", "--profiled-on", "home")


def made_up_report(ranks=2):
    """In each of 100 steps, a rank works for 10 ms and swaps ten messages of 1 MiB at 1 GB/s."""
    times = {"seconds": 2.058576, "mpi_seconds": 1.058576, "outside_seconds": 1} | dict.fromkeys(SPREADS, 1)
    job = {"format": 1, "program": "app", "ranks": ranks, "nodes": ranks, "least_ppn": 1, "most_ppn": 1}
    sent = {"function": "sendrecv", "bytes": 1000 * ranks * 2**20}
    lines = [
        {"record": "job", **job, "window": "steps", "steps": 100},
        *({"record": "spread", "of": name, "mean": value, "max": value} for name, value in times.items()),
        {"record": "function", **sent, "calls": 1000 * ranks, "seconds": 1.058576 * ranks},
        {"record": "messages", **sent, "path": "off_node", "bin": 2**20, "count": 1000 * ranks},
    ]
    return "".join(f"@profile {json.dumps(line)}\n" for line in [*lines, {"record": "end", "records": len(lines) + 1}])


@pytest.fixture
def seatrial(tmp_path, monkeypatch, capsys):
    """In this process, beside the report and the machines `home` and `away`. Gives the status, table and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("seatrial.cli.pause_gc", lambda: None)
    results = [*machine("home"), *machine("away", link_gbs=0.25)]
    pd.DataFrame(results, dtype=object).to_csv("machines.csv", index=False)
    Path("app.txt").write_text(made_up_report())

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["seatrial", *map(str, arguments)])
        return main(), *capsys.readouterr()

    return command


def advice(seatrial, *arguments):
    status, table, messages = seatrial("advise", *arguments)
    assert status == 0, messages
    return pd.read_csv(io.StringIO(table), index_col="system"), messages


def test_a_profile_file_and_a_table_give_the_table_and_the_words(seatrial):
    table, messages = advice(seatrial, *FROM_FILE, "--flops-per-byte", "0.25")
    assert table["rank"].to_dict() == {"home": 1, "away": 2}
    away = table.loc["away"]
    assert list(away[["compute", "memory", "point_to_point"]]) == pytest.approx([0.002, 0.008, 0.042043], rel=1e-4)
    assert away["time_low"] < away["time"] < away["time_high"]
    assert away["node_hours"] == pytest.approx(2 * 5.2043 / 3600, rel=1e-4)
    assert one_mentions(messages, 0.25, "user")
    assert one_mentions(messages, "away", "bandwidth", 81)
    assert mentions(messages.splitlines()[-1], "home", 20.6, 19.6, 21.6)


def test_a_system_is_ranked_without_the_profiled_one_and_at_another_scale(seatrial):
    table, messages = advice(seatrial, *FROM_FILE, "--system", "away", "--nodes", "8", "--scaling", "weak")
    assert table[["ranks", "time"]].to_dict("index") == {"away": {"ranks": 8, "time": 0.052043}}
    assert one_mentions(messages, "profiled scale", 2)
    assert one_mentions(messages, "away", "measured scale")


def test_full_nodes_are_not_announced_as_the_profiled_layout(seatrial):
    Path("systems").mkdir()
    Path("systems/home.yaml").write_text("version: 1\nnode: {cores: 2}\n")
    messages = advice(seatrial, *FROM_FILE, "--ppn", "full")[1]
    assert one_mentions(messages, "predicted", "full nodes")
    assert one_mentions(messages, "home:", "1 node")
    assert one_mentions(messages, "home:", "estimated")
    assert one_mentions(messages, "away:", "system file", "2 nodes")


def test_a_terminal_gets_a_short_table(seatrial, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    header, _, home, _ = seatrial("advise", *FROM_FILE)[1].strip().splitlines()
    assert (
        " ".join(header.split()) == "rank machine per step compute memory point-to-point collectives noise node-hours"
    )
    assert " ".join(home.split()) == "1 home 20.6 ms (19.6 to 21.6) 24% 24% 51% 0% 0% 0.00114"


def test_stored_profiles_go_by_name_in_the_command_and_in_python(seatrial):
    Path("wide.txt").write_text(made_up_report(4))
    assert seatrial("init", ".")[0] == 0
    assert one_mentions(seatrial("advise", "app")[2], "app", "seatrial profile")
    assert seatrial("import", "machines.csv")[0] == 0
    assert seatrial("import", "app.txt", "wide.txt", MPIP, "--system", "home")[0] == 0
    status, _, message = seatrial("advise", "app")
    assert (status, re.findall(r"--where \S+", message)) == (2, ["--where nodes=2", "--where nodes=4"])
    assert "did you mean 'app'?" in seatrial("advise", "ap")[2]
    Path("app").write_bytes(b"\x7fELF")
    table, _ = advice(seatrial, "app", "--where", "nodes=4")
    assert table.loc["away", ["ranks", "time", "flags"]].tolist() == [4, 0.052043, "imported"]
    assert seatrial("export", "--out", "all.csv")[0] == 0
    ranked = rank_machines(read_table("all.csv"), "app", scale=Scale(8, scaling="weak"), nodes=4)
    assert ranked["time"].tolist() == pytest.approx(table["time"].tolist(), rel=1e-4)


def test_an_mpip_report_on_the_published_machines_rests_on_their_data_sheets(seatrial):
    table, messages = advice(seatrial, MPIP, *PUBLISHED, "--profiled-on", "ranger")
    assert set(table["time"].dropna().index) == {"ranger", "intrepid", "jaguar-xt4"}
    assert set(table["unit"]) == {"s"}
    assert table.loc["intrepid", "energy_kwh"] > 0
    assert "data sheets" in table.loc["intrepid", "lacks"]
    assert one_mentions(messages, "bigben", "dgemm", "machine-choice")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (FROM_FILE[:2], "with --profiled-on"),
        ((*FROM_FILE[:3], "hme"), "did you mean 'home'?"),
        ((*FROM_FILE, "--system", "awy"), "did you mean 'away'?"),
        ((*FROM_FILE, "--where", "nodes"), "COLUMN=VALUE"),
        ((*FROM_FILE, "--where", "node=2"), "did you mean 'nodes'?"),
        ((*FROM_FILE, "--where", "nodes=3"), "unknown nodes '3'"),
        ((*FROM_FILE, "--where", "system=away"), "cannot be both 'away' and 'home'"),
        ((*FROM_FILE, "--ppn", "9" * 5000), "whole number or `full`"),
        ((*FROM_FILE, "--ppn", "half"), "whole number or `full`"),
        ((*FROM_FILE, "--nodes", "9" * 400, "--scaling", "weak"), "at most"),
        ((*FROM_FILE, "--steps", "7"), "has 100 steps, not 7"),
        ((*FROM_FILE, "--flops-per-byte", "nan"), "positive number"),
        (("machines.csv", "machines.csv"), "holds no report"),
        (("cut.txt", *FROM_FILE[1:]), "cut off"),
    ],
)
def test_bad_input_is_refused_with_its_cause(seatrial, arguments, message):
    Path("cut.txt").write_text(made_up_report()[:-40])
    status, table, messages = seatrial("advise", *arguments)
    assert (status, table) == (2, "")
    assert message in messages
