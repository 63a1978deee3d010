"""Under each fault: no false pass, no finished point lost or measured again, a named cause and no stray job."""

import errno
import os
import shutil
import signal
import subprocess
import time

import pytest

from folders import wait_until
from testbed import puppets_on

ALL_OK = [("good", "ok"), ("good2", "ok"), ("held", "ok")]


@pytest.fixture
def site(cluster, tmp_path, shared_software):
    """Three points in a row. The second runs until it is released."""
    folder, puppets = puppets_on(cluster, tmp_path, shared_software, scheduler={"blocked_minutes": 0.02})
    folder.suite(puppets.entry("good", "held", "good2", nodes=2))
    yield folder, puppets
    assert not folder.journal()
    assert not queue(cluster)


def queue(cluster):
    return cluster.run("squeue", "--noheader", "--states=pending,running", "--format=%i").stdout.split()


def held_job(folder, puppets):
    puppets.wait_for("held")
    return wait_until(lambda: next((j.job_id for j in folder.journal() if j.point.case == "held"), ""), "the job's id")


def said(process, words):
    wait_until(lambda: words in process.stdout_file.read_text() + process.stderr_file.read_text(), words)


def test_a_time_limit(cluster, site):
    folder, puppets = site
    folder.suite(puppets.entry("good", "hang"))
    with folder.started("snakemake", "--profile", "site") as process:
        wait_until(lambda: "end hang" in puppets.diary(), "the job's results")
        # Slurm's shortest limit would take a minute to run out.
        cluster.run("scontrol", "update", f"jobid={queue(cluster)[0]}", "endtime=now+2")
        done = folder.finish(process)
    assert done.returncode == 1
    assert puppets.outcomes() == [("good", "ok"), ("hang", "failed")]
    assert "time limit" in puppets.reason("hang")
    assert "time limit" in done.stdout


def test_a_node_that_dies(cluster, site):
    folder, puppets = site
    with folder.started("seatrial", "run") as process:
        job = held_job(folder, puppets)
        cluster.kill(cluster.run("squeue", "--noheader", f"--jobs={job}", "--format=%B").stdout.strip())
        done = folder.finish(process)
    assert done.returncode == 1
    assert "a node failed" in done.stderr
    assert puppets.outcomes() == [("good", "ok"), ("good2", "ok"), ("held", "failed")]
    assert puppets.launches() == ["good", "good2", "held"]


def test_a_drained_node(cluster, site):
    folder, puppets = site
    folder.suite(puppets.entry("good"), puppets.entry("good2", nodes=4))
    cluster.run("scontrol", "update", "nodename=n4", "state=drain", "reason=test")
    done = folder.seatrial("run")
    assert done.returncode == 1
    assert "could not start" in puppets.reason("good2")
    wait_until(lambda: not queue(cluster), "the job to leave the queue")
    cluster.reset()
    assert folder.seatrial("run").returncode == 0
    assert puppets.launches() == ["good", "good2"]


@pytest.mark.long
def test_a_job_that_waits_for_reserved_nodes_is_not_given_up(cluster, site):
    folder, puppets = site
    folder.suite(puppets.entry("good", nodes=4))
    reservation = ["reservationname=repair", "starttime=now", "duration=10", "user=root", "flags=maint", "nodes=n4"]
    assert cluster.run("scontrol", "create", "reservation", *reservation).returncode == 0
    try:
        with folder.started("seatrial", "run") as process:
            wait_until(lambda: "ReqNodeNotAvail" in cluster.run("squeue", "--format=%r").stdout, "the job to wait")
            # Well past blocked_minutes.
            time.sleep(4)
            cluster.run("scontrol", "delete", "reservationname=repair")
            assert folder.finish(process).returncode == 0
    finally:
        cluster.run("scontrol", "delete", "reservationname=repair")


def test_a_cancelled_job_is_retried_on_request(cluster, site):
    folder, puppets = site
    with folder.started("seatrial", "run") as process:
        cluster.run("scancel", held_job(folder, puppets))
        assert folder.finish(process).returncode == 1
    assert "cancelled" in puppets.reason("held")
    puppets.release()
    assert folder.snakemake("--config", "retry_failed=true").returncode == 0
    assert puppets.outcomes() == sorted([*ALL_OK, ("held", "failed")])


def test_squeue_fails_for_a_while_and_a_second_start_is_refused(cluster, site):
    folder, puppets = site
    with folder.started("snakemake", "--profile", "site") as process:
        job = held_job(folder, puppets)
        for second in (folder.seatrial("run"), folder.snakemake()):
            assert second.returncode == 2
            assert "another start" in second.stderr
        status = folder.seatrial("status").stderr
        assert "in progress" in status
        assert f"job {job}," in status
        cluster.pause()
        said(process, "squeue failed")
        assert puppets.outcomes() == [("good", "ok")]
        cluster.resume()
        puppets.release()
        assert folder.finish(process).returncode == 0
    assert puppets.outcomes() == ALL_OK


def test_an_sbatch_that_times_out_submits_once(cluster, site):
    folder, puppets = site
    puppets.release()
    # Stops the controller as the first sbatch begins. Once it runs again, it takes the request that timed out.
    trap = folder.write(
        "bin/sbatch",
        f"""#!/bin/sh
        if [ "$1" = --parsable ] && mkdir {puppets.home}/once 2>/dev/null; then
            touch {puppets.home}/submitting
            until [ -e {puppets.home}/paused ]; do sleep 0.1; done
        fi
        exec {shutil.which("sbatch")} "$@"
        """,
    )
    trap.chmod(0o755)
    with folder.started("seatrial", "run", PATH=f"{trap.parent}:{os.environ['PATH']}") as process:
        wait_until((puppets.home / "submitting").exists, "sbatch")
        cluster.pause()
        (puppets.home / "paused").touch()
        said(process, "trying again")
        cluster.resume()
        assert folder.finish(process).returncode == 0
    assert puppets.launches() == ["good", "good2", "held"]


def test_ctrl_c(cluster, site):
    folder, puppets = site
    with folder.started("snakemake", "--profile", "site") as process:
        held_job(folder, puppets)
        os.killpg(process.pid, signal.SIGINT)
        wait_until(lambda: not queue(cluster), "the job to be cancelled")
        wait_until(lambda: "unfinished" in folder.seatrial("status").stderr, "Snakemake to end")
    puppets.release()
    assert folder.snakemake().returncode == 0
    assert puppets.launches() == ["good", "good2", "held", "held"]
    assert "stopped by the user" in puppets.reason("held")
    assert all(record.seconds < 120 for record in folder.records())


def test_a_lost_login_leaves_the_job_to_finish_unwatched(cluster, site):
    folder, puppets = site
    with folder.started("snakemake", "--profile", "site") as process:
        held_job(folder, puppets)
        os.killpg(process.pid, signal.SIGHUP)
        process.wait()
    assert queue(cluster)
    puppets.release()
    wait_until(lambda: not queue(cluster), "the job to end")
    assert "recover" in folder.snakemake("-n").stdout.split()
    assert len(folder.journal()) == 1
    assert folder.snakemake().returncode == 0
    assert puppets.outcomes() == ALL_OK
    assert puppets.launches() == ["good", "good2", "held"]


def test_after_kill_9_the_restart_waits_for_the_job_even_without_its_id(site):
    folder, puppets = site
    with folder.started("snakemake", "--profile", "site") as process:
        job = held_job(folder, puppets)
        os.killpg(process.pid, signal.SIGKILL)
    # As if the kill had come before sbatch answered.
    folder.store.journal(folder.journal()[0].model_copy(update={"job_id": ""}))
    with folder.started("snakemake", "--profile", "site") as process:
        said(process, f"waiting for Slurm job {job}")
        puppets.release()
        assert folder.finish(process).returncode == 0
    assert puppets.outcomes() == ALL_OK
    assert puppets.launches() == ["good", "good2", "held"]


@pytest.mark.parametrize("full", ["results", pytest.param("work/reframe", marks=pytest.mark.long)])
def test_a_full_disk(cluster_with_small_disk, tmp_path, shared_software, full):
    folder, puppets = puppets_on(cluster_with_small_disk, tmp_path, shared_software)
    folder.suite(puppets.entry("good", "held", "good2"))
    ballast = cluster_with_small_disk.disk / "ballast"
    (folder.root / full).symlink_to(ballast.parent)
    with folder.started("seatrial", "run") as process:
        held_job(folder, puppets)
        subprocess.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=4k"], capture_output=True)
        puppets.release()
        done = folder.finish(process)
    assert done.returncode == 1
    assert os.strerror(errno.ENOSPC) in done.stderr
    ballast.unlink()
    assert folder.seatrial("run").returncode == 0
    assert [outcome for outcome in puppets.outcomes() if outcome[1] == "ok"] == ALL_OK
    assert puppets.launches() == ["good", "good2", "held"]
    assert not folder.journal()


@pytest.mark.long
def test_sacct_fails_for_a_while(accounting_cluster, tmp_path, shared_software):
    folder, puppets = puppets_on(accounting_cluster, tmp_path, shared_software)
    folder.suite(puppets.entry("held", "good"))
    with folder.started("seatrial", "run") as process:
        held_job(folder, puppets)
        accounting_cluster.pause("slurmdbd")
        puppets.release()
        done = folder.finish(process)
    accounting_cluster.resume("slurmdbd")
    assert done.returncode == 0
    assert puppets.outcomes() == [("good", "ok"), ("held", "ok")]
    assert "accounting,ok" in folder.seatrial("doctor").stdout
