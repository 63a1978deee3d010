"""Planning and judging profiled points, on made-up output."""

import json
import sys
from itertools import permutations

import pytest

from made_up_profiles import report
from plans import draft_of, paper_system
from seatrial.build.manifest import Manifest, Program
from seatrial.build.preloading import hidden_from
from seatrial.parsers.measurement import Measurement, Output, OutputError
from seatrial.plan.applications import declared_applications
from seatrial.plan.catalog import load_catalog
from seatrial.plan.point import Point
from seatrial.plan.request import Request, find
from seatrial.project import BUNDLE, Project
from seatrial.run.transcript import Transcript
from seatrial.run.validity import examine
from seatrial.util.errors import UsageError

CATALOG = load_catalog(Project(BUNDLE))
MD = {"benchmark": "md", "nodes": 2, "ppn": 2, "repeats": 1, "settings": {"steps": 10}}
PLACES = [("a", "0"), ("a", "1"), ("b", "0"), ("b", "1")]


def examined(text, stderr="", **keys):
    (planned,) = draft_of(MD | {"profile": True} | keys).points
    md = CATALOG["md"].experiment.create(paper_system(), planned.settings)
    metrics = ({"metric": each.name, "value": 0.125, "unit": each.unit} for each in md.description.metrics)
    entries = [{"format": 1, "kernel": "md", "ranks": 4, "threads": 1}, *metrics, {"verified": True}]
    stdout = "".join(f"@kernel {json.dumps(entry)}\n" for entry in entries) + text
    stderr += "".join(
        f"@seatrial rank {n} host {host} cpus {cpus} kernel 6 ;\n" for n, (host, cpus) in enumerate(PLACES)
    )
    start = "\n@seatrial launch 0\n"
    return examine(md, planned, Transcript(f"{start}{stdout}\n@seatrial end 0 seconds 3\n", start + stderr)).rows


def test_a_profiled_point_keeps_its_profile_and_none_of_its_timings():
    rows = examined(report(), flops_per_byte=7)
    found = {row.metric: row.value for row in rows}
    wanted = {"time": 2, "steps": 10, "own_time": 1.25, "flops_per_byte_application": 0.125, "flops_per_byte_user": 7}
    assert found.items() >= wanted.items()
    assert not found.keys() & {"time_per_step", "phase_force", "flop_rate", "flops_per_byte"}
    assert {row.better for row in rows} == {"neither"}


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        ("", {}, "MPI_Finalize"),
        ("", {"stderr": "seatrial-profile: no profile: out of memory\n"}, "out of memory"),
        ("", {"stderr": "object 'x.so' from LD_PRELOAD cannot be preloaded\n"}, "x.so"),
        (report()[:-30], {}, "cut off"),
        (report(ranks=2), {}, "ranks.* 2.* 4"),
        (report() * 2, {}, "ranks: 2 "),
        (report(), {"profile": False}, "profile: true"),
    ],
    ids=range(7),
)
def test_a_point_fails_without_one_whole_profile(text, keys, words):
    with pytest.raises(OutputError, match=words):
        examined(text, **keys)


def test_a_profiled_point_is_one_of_its_own_with_no_reference():
    system = paper_system(references=[{"benchmark": "stream", "metric": "triad", "value": 300}])
    draft = draft_of({"benchmark": "stream", "profile": [False, True]}, system=system)
    timed, profiled = draft.points
    assert (timed.repeats, timed.flags, bool(timed.references)) == (3, (), True)
    assert (profiled.repeats, profiled.flags, profiled.references) == (1, ("profiled",), ())
    assert profiled.point.id != timed.point.id
    assert [need.key for need in draft.needs()["embedded"]] == ["seatrial-stream", "seatrial-profile.so"]


def test_what_cannot_be_profiled_says_why():
    with pytest.raises(UsageError, match=r"experiments\[1\].*settings"):
        draft_of(MD, MD | {"profile": True, "settings": {"steps": 5}})
    with pytest.raises(UsageError, match=r"\.profile: node-stream"):
        draft_of({"benchmark": "node-stream", "profile": True})
    (planned,) = draft_of(MD | {"profile": True, "variant": "t"}, variants={"t": {"tuned": True}}).points
    assert "tuning library" in planned.skipped


@pytest.mark.parametrize(
    ("path", "libraries", "words"),
    [
        (sys.executable, [], "static"),
        ("/opt/stream", ["/lib/libc.so.6"], "no MPI"),
        ("/opt/python3", ["/lib/libc.so.6"], ""),
        ("/opt/app", ["/lib/libmpi.so.40"], ""),
        (__file__, [], ""),
    ],
    ids=["static", "serial", "interpreter", "dynamic", "script"],
)
def test_a_program_that_the_library_cannot_see_is_skipped(path, libraries, words):
    manifest = Manifest(toolchain="t", source="path", mpi_libraries=["/lib/libmpi.so.40"])
    problem = hidden_from(manifest, Program(path=path, sha256="", libraries=dict.fromkeys(libraries, "")))
    assert (problem.status == "skipped" and words in problem.reason) if words else problem is None


def test_the_flag_the_variable_and_the_name_give_one_suite(monkeypatch):
    def suite(**given):
        return find(Project(BUNDLE), Request.resolve(Project(BUNDLE), {"system": "example-cray-ex"} | given))[0].suite

    flagged = suite(suite="machine-choice-small", profile=True)
    assert flagged.name == "machine-choice-profiled-small"
    assert {(entry.profile, entry.repeats) for entry in flagged.entries()} == {((True,), 1)}
    assert suite(suite=flagged.name) == flagged
    monkeypatch.setenv("SEATRIAL_PROFILE", "1")
    assert suite(suite="machine-choice-small") == flagged
    with pytest.raises(UsageError, match="acceptance"):
        suite(suite="acceptance")


def test_two_entries_of_one_point_need_state_its_flops_per_byte_only_once():
    profiled = MD | {"profile": True}
    for entries in permutations([profiled, profiled | {"flops_per_byte": 2}]):
        assert [planned.flops_per_byte for planned in draft_of(*entries).points] == [2]
    with pytest.raises(UsageError, match=r"experiments\[1\]"):
        draft_of(profiled | {"flops_per_byte": 1}, profiled | {"flops_per_byte": 2})


def timed(**seconds):
    return Output([Measurement(metric=metric, value=value, unit="s") for metric, value in seconds.items()])


@pytest.mark.parametrize(
    ("benchmark", "output", "steps", "seconds"),
    [
        ("lbm", timed(time=10, phase_initialization=1, phase_finalization=2), 200, 7),
        ("zones", timed(time_per_step=0.5), 100, 50),
        ("namd", timed(time_per_step=0.5, wall_time=900), 1000, 500),
        ("gtc", timed(time=10), 100, 10),
        ("pop", timed(time=10), 200, 10),
        ("gyro", timed(time=3), 100, 30),
        ("hpl", timed(time=10), None, None),
    ],
)
def test_an_application_knows_its_steps_and_their_time(benchmark, output, steps, seconds):
    experiment = CATALOG[benchmark].experiment.create(paper_system(), {})
    assert experiment.step_count(Point(benchmark=benchmark, toolchain="t"), output) == steps
    assert experiment.stepping_seconds(output, steps) == seconds


@pytest.mark.parametrize(
    ("keys", "steps"),
    [({"parameters": {"steps": 7}}, 7), ({"parameters": {"steps": 7}, "steps": "2 * steps"}, 14), ({}, None)],
)
def test_a_declared_application_knows_its_steps(tmp_path, keys, steps):
    declared = {"version": 1, "software": "heat", "success": "Done", "metrics": {"time": r"Time (\S+)"}} | keys
    Project(tmp_path).applications.mkdir(parents=True)
    (Project(tmp_path).applications / "heat.yaml").write_text(json.dumps(declared))
    (heat,) = (each for each in declared_applications(Project(tmp_path)) if each.description.benchmark == "heat")
    assert heat.create(paper_system(), {}).step_count(Point(benchmark="heat", toolchain="t"), Output([])) == steps
