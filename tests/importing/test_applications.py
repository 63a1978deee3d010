"""Applications declared in YAML, and a Python check of the user's own."""

import re
import subprocess

import pytest
import yaml

from folders import REPOSITORY, rows_of
from plans import paper_system
from seatrial.parsers.measurement import OutputError
from seatrial.plan.applications import declared_applications
from seatrial.plan.catalog import Declared
from seatrial.plan.planner import draft_plan
from seatrial.plan.point import Point
from seatrial.plan.request import Sourced
from seatrial.project import Project
from seatrial.system.suite import Suite
from seatrial.util.errors import UsageError

PAGE = (REPOSITORY / "docs" / "own-application.md").read_text()
EXAMPLE = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])
OUTPUT = "HEAT on 2 ranks\ncells 64\nmean 0.5\nSteps: 10\nLoop time 2.5D-1\nHalo time 0.0\nFinished\n"
POINT = Point(benchmark="heat", case="short", toolchain="t", ppn=2, size=64)
OWN_CHECK = """
import re

import reframe as rfm

from seatrial.check import *


def read(text):
    found = re.findall(r"Loop time (\\S+)\\n", text)
    return [Reading("mine", [Measurement(metric="time", value=float(time), unit="s")]) for time in found]


class Mine(ParsedExperiment):
    description = Description(
        benchmark="mine",
        title="Mine",
        subject="applications",
        method="The same program.",
        metrics=(Metric(name="time", unit="s", better="lower", title="Time"),),
    )
    software = Software(package="heat", program="heat")
    format = Format("mine", "Mine", lambda text: "Loop time" in text, read)

    def input_files(self, point):
        return {"in": "cells 8 steps 5"}

    def arguments(self, point):
        return ["in"]

    def launch_seconds(self, point):
        return 60


@rfm.simple_test
class MineCheck(Check):
    point = points_of(Mine)
"""


@pytest.fixture
def declare(tmp_path):
    def declare(name="heat", **changes):
        root = tmp_path / str(len(list(tmp_path.iterdir())))
        (root / "config" / "applications").mkdir(parents=True)
        (root / "config" / "applications" / "deck.j2").write_text("{{ ranks | grid(3) | join('x') }} {{ dt }}\n")
        (root / "config" / "applications" / f"{name}.yaml").write_text(
            yaml.safe_dump(EXAMPLE | changes, sort_keys=False)
        )
        return {found.description.benchmark: found for found in declared_applications(Project(root))}

    return declare


def plan(applications, system=None, **entry):
    suite = Suite.model_validate({"version": 1, "name": "s", "experiments": [{"benchmark": "heat"} | entry]})
    catalog = {name: Declared(found, found.file) for name, found in applications.items()}
    return draft_plan(Sourced(system or paper_system(), suite), catalog).points


def parsed(applications, text):
    output = applications["heat"]().on(paper_system()).parse(text, POINT)
    return [(found.metric, found.value) for found in output.measurements]


def test_sizes_rank_rule_and_threads(declare):
    points = plan(declare(), case="short", nodes=1, ppn=[2, 3], threads=[1, 2], scaling=["strong", "weak"])
    assert [(planned.point.ppn, planned.point.size) for planned in points if planned.is_runnable] == [
        (2, 2**24),
        (2, 2**18),
        (3, 2**18),
    ]
    assert {re.search("rule|thread|$", planned.skipped)[0] for planned in points} == {"", "rule", "thread"}


def test_templates_keep_numbers_as_typed_and_suites_change_parameters(declare):
    heat = declare(parameters={"dt": "1.0d-3"}, input_files={"deck": "deck.j2"})["heat"]
    point = POINT.model_copy(update={"ppn": 24, "scaling": "weak"})
    files = heat.create(paper_system(), {"parameters": {"steps": "7"}}).input_files(point)
    assert files == {"heat.in": "cells 1536\nsteps 7\n", "deck": "4x3x2 1.0d-3\n"}
    with pytest.raises(UsageError, match=r"'step'.*'steps'"):
        plan(declare(), settings={"parameters": {"step": 7}})


def test_site_data_is_linked_or_asked_for(declare, tmp_path):
    applications = declare(data={"grid": "{{ case }}.grid"})
    assert "data.heat" in plan(applications)[0].skipped
    (tmp_path / "short.grid").touch()
    system = paper_system(data={"heat": str(tmp_path)})
    assert applications["heat"]().on(system).staging(POINT).links == {"grid": tmp_path / "short.grid"}
    assert "long.grid" in plan(applications, system, case="long")[0].skipped


def test_other_patterns_make_another_recipe(declare):
    assert plan(declare())[0].recipe == plan(declare(title="T"))[0].recipe != plan(declare(success="End"))[0].recipe


@pytest.mark.parametrize("name", ["ins3d", "overflow-d"])
def test_a_draft_is_skipped_until_the_project_has_its_own(declare, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (planned,) = plan(declare(), benchmark=name, nodes=[1, 2], scaling="strong")
    assert f"config/applications/{name}.yaml" in planned.skipped
    assert plan(declare(name), benchmark=name)[0].is_runnable


@pytest.mark.parametrize(
    ("changes", "key", "named"),
    [
        ({"sucess": "x"}, "sucess", "'success'"),
        ({"success": []}, "success", ""),
        ({"success": ".*"}, "success", ""),
        ({"software": "/opt/heat"}, "software", ""),
        ({"software": "heat -v"}, "software", ""),
        ({"arguments": "<heat.in"}, "arguments", "`stdin`"),
        ({"arguments": "heat.in | tee log"}, "arguments", "'|'"),
        ({"inputs": {"heat.in": "steps {steps}"}}, "inputs.heat.in", "steps"),
        ({"rank_rule": "power_of_two"}, "rank_rule", "`ranks is power_of_two`"),
        ({"rank_rule": "ranks % 2 = 0"}, "rank_rule", "=="),
        ({"size": {"strong": "2 ^ 8"}}, "size.strong", "**"),
        ({"failure": "(a"}, "failure[0]", ""),
        ({"metrics": {"time": "Loop time"}}, "metrics.time.pattern", ""),
        ({"metrics": {"time": {"pattern": "(a)", "unt": "s"}}}, "metrics.time.unt", "'unit'"),
        ({"metrics": {"rate": "(a)"}}, "metrics.rate.unit", ""),
        ({"metrics": {"rate": {"pattern": "(a)", "unit": "widgets"}}}, "metrics.rate.better", ""),
        ({"metrics": {"time": "(a)", "phase_a": {"pattern": "(a)", "unit": "ms"}}}, "metrics", "unit"),
        ({"inputs": {"a": "{{ step }}"}}, "inputs.a", "'steps'"),
        ({"inputs": {"../a": ""}}, "inputs.../a", ""),
        ({"input_files": {"a": "absent.j2"}}, "input_files.a", "absent.j2"),
        ({"input_files": {"a": "/bin/sh"}}, "input_files.a", "`data`"),
        ({"rank_rule": "ranks is sqare"}, "rank_rule", "'square'"),
        ({"rank_rule": "ranks % 2"}, "rank_rule", ""),
        ({"size": {"strong": "1 / 0"}}, "size.strong", "zero"),
        ({"cases": {"a": {"steps": 1}, "b": None}}, "inputs.heat.in", "'steps'"),
        ({"parameters": {"ranks": 1}}, "parameters.ranks", ""),
        ({"outputs": "heat.*"}, "outputs", "heat.in"),
        ({"data": {"site": "."}, "outputs": "*/log"}, "", "'*/log'"),
    ],
)
def test_a_mistake_is_named_by_its_key_before_anything_runs(declare, changes, key, named):
    with pytest.raises(UsageError, match=rf"heat\.yaml:\d+: {re.escape(key)}.*{re.escape(named)}"):
        plan(declare(**changes), nodes=1, ppn=1)


def test_a_good_output(declare):
    assert parsed(declare(), OUTPUT) == [("time_per_step", 0.025), ("phase_halo", 0)]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Finished", "", "Finished"),
        ("Finished", "NaN found\nFinished", "NaN found"),
        ("HEAT", "NaN in the grid\nHEAT", "NaN in the grid"),
        ("Loop time", "Lop time", "time_per_step: "),
        ("Finished", "Loop time 3\nFinished", "time_per_step: .* 2 "),
        ("2.5D-1", "******", r"time_per_step: .*\*{6}"),
        ("2.5D-1", "-2", "negative"),
        ("2.5D-1", "0.00", "zero"),
        ("Steps: 10", "Steps: 0", "time_per_step.per: "),
        ("cells 64", "cells 32", "32.*64"),
        ("on 2 ranks", "", "printed.ranks"),
        ("mean 0.5", "mean 0.6", "0\\.6"),
        ("Finished\n", f"Finished\n{OUTPUT}", "ranks: 2 "),
        ("Halo time 0.0\nFinished\n", "Finished\nHalo time 0.1", "phase_halo: "),
    ],
)
def test_a_pass_is_earned(declare, old, new, words):
    with pytest.raises(OutputError, match=words):
        parsed(declare(), OUTPUT.replace(old, new))


@pytest.mark.parametrize(
    ("pattern", "printed"),
    [
        (r"t ([\d.]+)", "1.5e-3"),
        (r"t (\d+)", "12.5"),
        (r"t .*(\d+)", "125"),
        (r"([\d.]+) s$", "-1.5"),
        (r"t (\d+)", "1,5"),
    ],
)
def test_a_part_of_a_number_is_no_value(declare, pattern, printed):
    with pytest.raises(OutputError, match=rf"time: .*{re.escape(printed)}"):
        parsed(declare(metrics={"time": pattern}), f"{OUTPUT}t {printed} s\n")


@pytest.mark.parametrize(("take", "values"), [("last", [60]), ("sum", [240]), ("max", [180]), ("each", [180, 60])])
def test_several_matches(declare, take, values):
    applications = declare(metrics={"time": {"pattern": r"^t (\S+)", "take": take, "factor": 60}})
    assert [value for _, value in parsed(applications, f"{OUTPUT}t 3\nt 1\n")] == values


@pytest.mark.parametrize("split", ["Ste{}p time 1", "Step time {}1", "Step time 1{}5"])
def test_a_stray_message_does_not_take_a_match_away(declare, split):
    applications = declare(metrics={"time": {"pattern": r"^Step time ([\d.]+)", "take": "sum"}})
    message = "n7: over quota\n"
    assert parsed(applications, f"{OUTPUT}Step time 3\n{message}Step time 1\n") == [("time", 4)]
    with pytest.raises(OutputError, match="stray message"):
        parsed(applications, f"{OUTPUT}Step time 3\n{split.format(message)}\n")


@pytest.mark.parametrize(("outputs", "file"), [([], ""), (["log"], "t 2\nFinished\n")])
def test_one_rank_jobs_do_not_pass_for_one_job(declare, outputs, file):
    metrics = {"time": {"pattern": r"^t (\S+)", "take": "max"}}
    applications = declare(start=None, printed={}, answer=None, metrics=metrics, outputs=outputs)
    screen = "Heat flow\n" + ("" if file else "t 1\nt 2\nFinished\n")
    assert parsed(applications, screen + file) == [("time", 2)]
    with pytest.raises(OutputError, match="2 one-rank jobs"):
        parsed(applications, 2 * screen + file)


def test_every_rank_may_print_if_the_output_gives_their_count(declare):
    metrics = {"time": {"pattern": r"^t (\S+)", "take": "max"}}
    applications = declare(start=None, printed={"ranks": r"of (\d+)"}, answer=None, metrics=metrics)
    assert parsed(applications, "0 of 2\nt 1\nFinished\n1 of 2\nt 2\nFinished\n") == [("time", 2)]


@pytest.fixture
def heat(folder, embedded_bin):
    """The folder holds the manual's example, and its program is built with the embedded MPI."""
    program = folder.root.parent / "heat"
    source = REPOSITORY / "tests" / "importing" / "heat.c"
    subprocess.run([embedded_bin / "mpicc", source, "-o", program], check=True)
    toolchain = {"source": "embedded", "packages": {"heat": {"path": str(program)}}}
    folder.system("box", {"node": {"sockets": 1, "cores": 2}, "shared_cores": True, "toolchains": {"own": toolchain}})
    folder.write("config/applications/heat.yaml", EXAMPLE)
    return {"benchmark": "heat", "case": "short", "ppn": 2, "scaling": "weak", "size": 32}


def test_it_runs_under_plain_reframe_and_its_output_can_be_parsed(folder, heat):
    folder.write("reframe_checks/mine.py", OWN_CHECK)
    folder.suite(heat, {"benchmark": "mine", "ppn": 1}, {"benchmark": "ins3d"})
    done = folder.reframe("-r")
    assert (done.returncode, "config/applications/ins3d.yaml" in done.stdout) == (0, True)
    records = {record.point.benchmark: record for record in folder.records()}
    assert [row.metric for row in records["mine"].rows] == ["time"]
    measured = {row.metric: row.value for row in records["heat"].rows}
    assert list(measured) == ["time_per_step", "phase_halo"]
    folder.write("old.out", folder.store.bulk(records["heat"]).stdout)
    rows = rows_of(folder.seatrial("parse", "old.out"))
    assert {row["metric"]: float(row["value"]) for row in rows if row["benchmark"] == "heat"} == measured
    assert [(row["benchmark"], row["ranks"], row["size"]) for row in rows[1:]] == [
        ("heat", "2", "64"),
        ("mine", "", ""),
    ]


@pytest.mark.long
@pytest.mark.parametrize("way", ["seatrial", "snakemake"])
def test_it_gets_a_report(folder, heat, way):
    folder.suite(heat | {"ppn": [1, 2]}, {"benchmark": "overflow-d"})
    assert (folder.seatrial("run") if way == "seatrial" else folder.snakemake()).returncode == 0
    assert [record.status for record in folder.records()] == ["ok", "ok"]
    assert all(words in folder.report("box") for words in ("Heat flow", "Time per step", "overflow-d.yaml"))


def test_signs_that_a_template_or_the_program_reads_are_kept(declare):
    heat = declare(arguments="{{ 1 if ranks > 1 else 0 }} 'a > b' ${steps}")["heat"]
    assert heat().on(paper_system()).arguments(POINT) == ["1", "a > b", "${steps}"]


@pytest.mark.parametrize("pattern", [r"Wall (\d+)", r"Wall .*:(\S+)"])
def test_a_part_of_a_clock_time_is_no_value(declare, pattern):
    applications = declare(metrics={"time": pattern})
    with pytest.raises(OutputError, match=r"time: .*1:02"):
        parsed(applications, OUTPUT + "Wall 1:02:03\n")


def test_a_pattern_in_the_wrong_quotes_gets_advice(tmp_path):
    (tmp_path / "config" / "applications").mkdir(parents=True)
    (tmp_path / "config" / "applications" / "heat.yaml").write_text('success: "^\\S+ done"\n')
    with pytest.raises(UsageError, match=r"heat\.yaml:1: .*quotes"):
        declared_applications(Project(tmp_path))
