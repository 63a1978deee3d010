"""A request for profiles that is left over from other work must not get a gate past its checks."""

import pytest

from plans import NODE
from seatrial.plan.planner import draft_plans
from seatrial.plan.request import Request
from seatrial.project import Project
from seatrial.util.errors import UsageError

STREAM = {"benchmark": "stream", "ppn": 1, "binding": "compact"}
REFERENCE = {"benchmark": "stream", "metric": "triad", "value": 10}
SERIES = {"metric": "triad", "value": 9, "unit": "GB/s", "better": "higher", "tolerance_pct": 10, "measured": {"r": 9}}
BASELINE = {
    "version": 1,
    "runs": {"r": {"started": "2024-01-01T00:00:00Z"}},
    "points": [STREAM | {"suite": "quick", "toolchain": "embedded", "nodes": 1, "series": [SERIES]}],
}


def gated(folder, gate):
    """The suite's name."""
    folder.system("box", {"node": NODE, "references": [REFERENCE] * (gate == "reference")})
    suite = gate if gate in ("regression", "acceptance") else "quick"
    folder.write(f"config/suites/{suite}.yaml", {"version": 1, "experiments": [STREAM]})
    if gate == "baseline":
        folder.write("config/baselines/box.yaml", BASELINE)
    return suite


def suite_planned(folder, **given):
    project = Project(folder.root)
    (draft,) = draft_plans(project, Request.resolve(project, given))
    return draft.suite.name


@pytest.mark.parametrize("gate", ["reference", "baseline", "regression", "acceptance"])
def test_only_an_explicit_request_profiles_a_gated_suite(folder, monkeypatch, gate):
    suite = gated(folder, gate)
    assert suite_planned(folder, suite=suite, profile=True) == f"{suite}-profiled"
    monkeypatch.setenv("SEATRIAL_PROFILE", "1")
    with pytest.raises(UsageError, match=f"SEATRIAL_PROFILE.*{suite}-profiled"):
        suite_planned(folder, suite=suite)
    assert suite_planned(folder, suite=f"{suite}-profiled") == f"{suite}-profiled"
    monkeypatch.setenv("SEATRIAL_PROFILE", "0")
    assert suite_planned(folder, suite=suite) == suite


def test_the_site_file_counts_as_the_variable_does(folder):
    folder.write("site/run.yaml", {"profile": True})
    assert suite_planned(folder, suite=gated(folder, "none")) == "quick-profiled"
    with pytest.raises(UsageError, match=r"site/run\.yaml"):
        suite_planned(folder, suite=gated(folder, "reference"))


def test_no_way_in_passes_or_measures(folder):
    gated(folder, "reference")
    assert folder.seatrial("run", SEATRIAL_PROFILE="1").returncode == 2
    for done in (folder.snakemake(SEATRIAL_PROFILE="1"), folder.reframe("-r", SEATRIAL_PROFILE="1")):
        assert done.returncode
        assert "SEATRIAL_PROFILE" in done.stdout + done.stderr
    assert (folder.store.systems(), folder.verdict("box")) == ([], None)
