"""The files that a run leaves: centres limit their number."""

import json
import re

from seatrial.project import Project
from seatrial.workflow.leftovers import remove_leftovers


def files_of(folder, *names):
    paths = (path for name in names for path in (folder.root / name).rglob("*") if path.is_file())
    return sorted(str(path.relative_to(folder.root)) for path in paths)


def test_a_point_leaves_two_files_and_a_repeated_run_none(folder, puppets):
    folder.suite(puppets.entry("good", "good2", "bad-exit", repeats=2))
    first = folder.snakemake()
    assert first.returncode == 1
    assert re.findall(r"\[\d/\d\]", first.stdout) == ["[1/3]", "[2/3]", "[3/3]"]
    stored = files_of(folder, "results")
    assert len(stored) == 2 + 2 * 3
    # The failed job's folder stays, to be looked into.
    (output,) = (name for name in files_of(folder, "work/reframe") if name.endswith("rfm_job.out"))
    assert "bad-exit" in (folder.root / output).read_text()
    reports = files_of(folder, "reports")
    assert len(reports) == 6

    assert folder.snakemake().returncode == 1
    assert (files_of(folder, "results"), files_of(folder, "reports")) == (stored, reports)
    assert files_of(folder, "work/starts", ".snakemake/incomplete") == []


def test_only_starts_that_cannot_be_at_work_are_removed(tmp_path):
    project, logs = Project(tmp_path), tmp_path / ".snakemake" / "log"
    sessions = {"ours": {"a": 1}, "another": {"b": 1}, "both": {"a": 1, "b": 1}}
    for name, drafts in sessions.items():
        (project.starts / name).mkdir(parents=True)
        (project.starts / name / "session.json").write_text(json.dumps({"drafts": drafts}))
    (project.starts / "beginning").mkdir()
    logs.mkdir(parents=True)
    for day in range(1, 6):
        (logs / f"2030-01-0{day}.snakemake.log").touch()
    remove_leftovers(project, ["a"])
    assert sorted(path.name for path in project.starts.iterdir()) == ["another", "beginning", "both"]
    assert sorted(path.name[:10] for path in logs.iterdir()) == ["2030-01-04", "2030-01-05"]
