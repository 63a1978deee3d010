"""What is measured once is not measured again, unless the system or the label has changed."""

import os
import shutil
import signal

import psutil
import pytest

from folders import rows_of, wait_until


def test_changed_software_measures_afresh_or_is_refused_under_its_label(folder, puppets):
    folder.suite(puppets.entry("good"))
    assert folder.seatrial("run").returncode == 0
    assert folder.reframe("-r", SEATRIAL_LABEL="08").returncode == 0
    shutil.rmtree(folder.root / "work" / "reframe")
    assert puppets.launches() == ["good"] * 2

    with (puppets.home / "puppet").open("a") as program:
        program.write("# upgraded\n")
    refused = folder.seatrial("run", "--label", "08")
    assert refused.returncode == 2
    assert all(name in refused.stderr for name in ("'08'", "embedded/puppet", "binary"))
    assert folder.seatrial("run").returncode == 0
    assert len({record.run for record in folder.records()}) == 3


def test_only_leaves_the_rest_for_later(folder, puppets):
    folder.suite(puppets.entry("good"), puppets.entry("good2", benchmark="network-puppet"))
    done = folder.seatrial("run", "--only", "puppet")
    assert (done.returncode, [row["verdict"] for row in rows_of(done)]) == (0, ["no reference", "not run"])
    assert folder.seatrial("run").returncode == 0
    assert puppets.launches() == ["good", "good2"]


@pytest.mark.parametrize("way", ["snakemake", "reframe"])
def test_local_points_never_overlap(folder, puppets, way):
    folder.suite(puppets.entry("slow", "slow2"), puppets.entry("slow3", benchmark="network-puppet"))
    assert (folder.snakemake() if way == "snakemake" else folder.reframe("-r")).returncode == 0
    assert [line.split()[0] for line in puppets.diary()] == ["begin", "end"] * 3


def test_ctrl_c_ends_the_job_and_the_same_command_carries_on(folder, puppets):
    folder.suite(puppets.entry("good", "held", "good2"))
    with folder.started("seatrial", "run") as process:
        puppets.wait_for("held")
        os.killpg(process.pid, signal.SIGINT)
        done = folder.finish(process)
    assert done.returncode == 130
    assert "Traceback" not in done.stderr
    puppets.release()
    assert folder.seatrial("run").returncode == 0
    assert puppets.launches() == ["good", "good2", "held", "held"]
    assert "stopped by the user" in puppets.reason("held")


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_after_kill_9_the_running_job_is_collected(folder, puppets):
    folder.suite(puppets.entry("good", "held", "good2"))
    with folder.started("seatrial", "run") as process:
        puppets.wait_for("held")
        steps = psutil.Process(process.pid).children()
        process.kill()
        process.wait()
        wait_until(lambda: not any(map(is_at_work, steps)), "Snakemake to notice")
        with folder.started("seatrial", "run") as restart:
            wait_until(lambda: "collecting 1 job" in restart.stderr_file.read_text(), "the restart")
            puppets.release()
            assert folder.finish(restart).returncode == 0
    assert puppets.launches() == ["good", "good2", "held"]
    assert puppets.outcomes() == [("good", "ok"), ("good2", "ok"), ("held", "ok")]
