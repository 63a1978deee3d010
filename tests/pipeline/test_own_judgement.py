"""ReFrame's own sanity functions, performance functions and references count: on a check, and on an ordinary test."""

import os
import signal
import textwrap

import pytest

from folders import rows_of

IMPORTS = "import reframe as rfm\nimport reframe.utility.sanity as sn\n"
FINDS = "@sanity_function\ndef finds(self):\n    return sn.assert_found({!r}, self.stdout)\n"
DOUBLE = """
@performance_function("GB/s")
def double(self):
    return 2 * sn.extractsingle({!r}, self.stdout, 1, float)
"""
VALUE = r'"value":(\d+)'
REFERENCE = "reference = {{'*': {{{!r}: ({}, -0.1, 0.1, 'GB/s')}}}}\n"
BY_HOOKS = """
@run_after("run")
def summarise(self):
    with open(f"{self.stagedir}/summary", "x") as file:
        file.write("flux 7")

@run_before("sanity")
def set_patterns(self):
    self.sanity_patterns = sn.assert_found("flux", "summary")
    self.perf_patterns = {"flux": sn.extractsingle(r"flux (.*)", "summary", 1, float)}

@run_before("performance")
def set_reference(self):
    self.reference = {"box:compute": {"flux": (7, None, 0.1, "J"), "rate": (5, -0.1, None, "GB/s")}}
"""
ORDINARY = """
@rfm.simple_test
class {name}(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = [{environment!r}]
    tags = {{{tag!r}}}
    executable = "echo >>{diary}; echo '\\"value\\":5'"
"""


def extend_check(folder, body):
    path, line = folder.root / "reframe_checks" / "puppet.py", "    point = points_of(Puppet)\n"
    text = path.read_text().replace(line, line + textwrap.indent(body, "    "))
    path.write_text(text.replace("import reframe as rfm\n", IMPORTS))


def ordinary(folder, body, name="Ordinary", tag="quick", environment="*"):
    head = ORDINARY.format(name=name, tag=tag, environment=environment, diary=folder.root / name)
    folder.write(f"reframe_checks/{name.lower()}.py", IMPORTS + head + textwrap.indent(body, "    "))


def verdicts(folder):
    return {point["benchmark"]: point["verdict"] for point in folder.verdict("box")["points"]}


def figures(folder):
    return {row.metric: row.value for record in folder.records() if record.status == "ok" for row in record.rows}


@pytest.mark.parametrize(
    ("body", "verdict", "stored"),
    [
        (FINDS.format("verified"), "no reference", {"rate": 5}),
        (FINDS.format("NEVER"), "failed", {}),
        (DOUBLE.format(VALUE) + REFERENCE.format("double", 10), "pass", {"rate": 5, "double": 10}),
        (DOUBLE.format(VALUE) + REFERENCE.format("double", 5), "missed", {"rate": 5, "double": 10}),
        (DOUBLE.format("NEVER (.)"), "failed", {}),
        (REFERENCE.format("rate", 50), "missed", {"rate": 5}),
        (BY_HOOKS, "pass", {"rate": 5, "flux": 7}),
    ],
    ids=["sane", "insane", "meets", "too-high", "no-figure", "misses", "hooks"],
)
def test_a_checks_own_judgement_counts_and_cannot_be_skipped(folder, puppets, body, verdict, stored):
    folder.suite(puppets.entry("good"))
    extend_check(folder, body)
    done = folder.reframe("-r", "--skip-sanity-check", "--skip-performance-check")
    status = int(verdict in ("failed", "missed"))
    assert (done.returncode, verdicts(folder), figures(folder)) == (status, {"puppet": verdict}, stored)
    assert f"({status} failure(s)" in done.stdout


def test_a_check_that_does_not_load_is_not_merely_left_out(folder, puppets):
    folder.suite(puppets.entry("good"), puppets.entry("good2", benchmark="network-puppet"))
    extend_check(folder, "@run_after('init')\ndef fall(self):\n    1 / 0\n")
    assert (folder.reframe("-r").returncode, verdicts(folder)["puppet"]) == (1, "not run")
    folder.write("reframe_checks/leaves.py", "import reframe\nraise SystemExit(0)\n")
    assert folder.seatrial("run").returncode == 2


def test_a_sane_check_does_not_replace_seatrials_rules(folder, puppets):
    folder.suite(puppets.entry("bad-exit"))
    extend_check(folder, FINDS.format("verified"))
    assert (folder.reframe("-r").returncode, figures(folder)) == (1, {})


def test_a_checks_own_figure_reaches_the_report_and_the_baseline_and_an_edit_measures_afresh(folder, puppets):
    folder.suite(puppets.entry("good"))
    extend_check(folder, DOUBLE.format(VALUE))
    assert folder.seatrial("run").returncode == 0
    assert "double" in folder.report("box")
    extend_check(folder, REFERENCE.format("double", 20))
    assert (folder.seatrial("run").returncode, "expected 20" in folder.report("box")) == (1, True)
    assert {row["series"].split()[-1] for row in rows_of(folder.seatrial("baseline", "--force"))} == {"rate", "double"}


@pytest.mark.parametrize(
    ("way", "body", "verdict"),
    [
        ("seatrial", FINDS.format("NEVER"), "failed"),
        ("seatrial", BY_HOOKS, "pass"),
        ("reframe", DOUBLE.format(VALUE) + REFERENCE.format("double", 20), "missed"),
    ],
    ids=["insane", "hooks", "misses"],
)
def test_it_also_judges_a_job_that_a_restart_collects(folder, puppets, way, body, verdict):
    folder.suite(puppets.entry("held"))
    extend_check(folder, body)
    with folder.started("seatrial", "run", "--label", "x") as process:
        puppets.wait_for("held")
        os.killpg(process.pid, signal.SIGKILL)
    puppets.release()
    done = folder.seatrial("run", "--label", "x") if way == "seatrial" else folder.reframe("-r", SEATRIAL_LABEL="x")
    assert (done.returncode, verdicts(folder)) == (int(verdict != "pass"), {"puppet": verdict})
    assert (puppets.launches(), folder.journal()) == (["held"], [])


@pytest.mark.parametrize("way", ["seatrial", "reframe"])
def test_ordinary_tests_with_the_suites_tag_count(folder, puppets, way):
    folder.suite(puppets.entry("good"))
    sane = FINDS.format("value")
    ordinary(folder, sane + DOUBLE.format(VALUE) + REFERENCE.format("double", 10), "Sound")
    ordinary(folder, sane + DOUBLE.format(VALUE) + REFERENCE.format("double", 100), "Slow")
    ordinary(folder, FINDS.format("NEVER"), "Insane")
    ordinary(folder, sane + DOUBLE.format("NEVER (.)"), "Mute")
    ordinary(folder, sane, "Misfit", environment="builtin")
    ordinary(folder, sane + "@run_after('init')\ndef fall(self):\n    1 / 0\n", "Broken")
    ordinary(folder, sane + "n = parameter([1, 0])\n@run_after('init')\ndef fall(self):\n    1 / self.n\n", "Half")
    ordinary(folder, REFERENCE.format("a", 1) + "@run_after('init')\ndef shy(self):\n    self.skip()\n", "Shy")
    ordinary(folder, FINDS.format("NEVER"), "Linked")
    (puppets.home / "site").mkdir()
    (folder.root / "reframe_checks" / "linked.py").rename(puppets.home / "site" / "linked.py")
    (folder.root / "reframe_checks" / "site").symlink_to(puppets.home / "site")
    folder.write("reframe_checks/src/helper.py", "import sys\nsys.exit(0)\n")
    ordinary(folder, FINDS.format("NEVER"), "Other", tag="weekly")
    done = folder.seatrial("run") if way == "seatrial" else folder.reframe("-t", "quick", "-r")
    assert (done.returncode, folder.verdict("box")["decision"]) == (1, "no go")
    failed = dict.fromkeys(("Insane", "Mute", "Misfit", "Broken", "Half_1", "Linked"), "failed")
    failed |= {"Half %n=1": "pass", "Shy": "inconclusive"}
    assert verdicts(folder) == {"puppet": "no reference", "Sound": "pass", "Slow": "missed", **failed}
    assert folder.seatrial("status").returncode == 1
    assert folder.seatrial("baseline").returncode == 2
    assert way == "reframe" or "Misfit" in folder.report("box")


def test_an_ordinary_test_runs_once_in_a_run_and_is_owed_until_it_has(folder, puppets):
    folder.suite(puppets.entry("good"))
    puppets.system(references=[{"benchmark": "puppet", "metric": "rate", "value": 5}])
    ordinary(folder, FINDS.format("value"))
    assert folder.reframe("-n", "Puppet", "-r").returncode == 3
    assert folder.seatrial("run", "--only", "puppet").returncode == 3
    assert folder.snakemake().returncode == 0
    assert (verdicts(folder)["Ordinary"], (folder.root / "Ordinary").read_text()) == ("pass", "\n")
    assert puppets.launches() == ["good"] * 2
