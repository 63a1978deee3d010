"""The real library around a real program, through the commands."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from debian_programs import use_debian
from folders import BIN, REPOSITORY, rows_of
from kernels.launching import MPI_SETTINGS
from made_up_profiles import profiles_in, report, rows_in
from mentions import mentions, one_mentions
from seatrial.analyse import tables
from seatrial.cli import main
from seatrial.results.store.export import store_table
from seatrial.results.store.imports import current_imports
from seatrial.results.store.store import Store

HEAT = REPOSITORY / "tests" / "importing" / "heat.c"
PAGE = (REPOSITORY / "docs" / "own-application.md").read_text()
MPIP = REPOSITORY / "tests" / "importing" / "samples" / "mpip-full.txt"
# Stands in for ssh: the command runs here, and inherits nothing.
REMOTE_SHELL = """#!/bin/bash
while [[ $1 == -* ]]; do shift; done
home=$(dirname "$0")/$1
mkdir -p "$home"
shift
exec env -i PATH="$PATH" HOME="$home" TMPDIR="$home" bash -c "$*"
"""


def stored(root):
    store = Store(root / "results")
    return {each.name: each for each in profiles_in(store_table(store, store.systems()).to_dict("records"))}


def build_heat(folder, compiler, name="heat"):
    """Each step, each rank sends one double."""
    subprocess.run([compiler, HEAT, "-o", folder.root / name], check=True)
    folder.write("heat.in", "cells 64\nsteps 10\n")


def assert_is_of_heat(profile):
    assert (profile.key.ranks, profile.steps, profile.includes_setup) == (2, 10, True)
    assert [(each.bin, each.count, each.bytes) for each in profile.messages] == [(8, 10, 80)]
    assert [(each.function, each.ranks, each.calls) for each in profile.collectives] == [("allreduce", 2, 1)]


def test_a_users_own_command(folder, embedded_bin):
    build_heat(folder, embedded_bin / "mpicc")
    command = ["--", "mpiexec", "-n", "2", "./heat", "heat.in"]
    known = ["--name", "mine", "--steps", "10", "--flops-per-byte", "0.2"]
    done = folder.seatrial("profile", *known, *command, **MPI_SETTINGS)
    assert (done.returncode, done.stdout.splitlines()[-1], "@profile {" in done.stdout) == (0, "Finished", False)
    assert one_mentions(done.stderr, 0.2, "flop/B", "user")
    assert one_mentions(done.stderr, "MPI_Sendrecv", 10)
    assert_is_of_heat(stored(folder.root)["mine"])
    timings = (REPOSITORY / "tests" / "parsers" / "applications" / "lammps.txt").read_text()
    assert {(row["benchmark"], row["flags"]) for row in rows_in(done.stdout + timings)} == {("lammps", "profiled")}

    assert folder.seatrial("profile", "--", "sh", "-c", "exit 7").returncode == 7
    done = folder.seatrial("profile", "--", "true")
    assert (done.returncode, "left no profile" in done.stderr, list(stored(folder.root))) == (1, True, ["mine"])


def test_a_log_that_a_profiled_command_wrote_is_no_timing(folder):
    timings = REPOSITORY / "tests" / "parsers" / "applications" / "lammps.txt"
    folder.seatrial("profile", "--", "cp", timings, "log.lammps")
    assert folder.seatrial("import", "log.lammps", "--system", "tern").returncode == 0
    assert {row["flags"] for row in rows_of(folder.seatrial("export"))} == {"profiled imported"}


def test_a_declared_application_under_plain_reframe(folder, embedded_bin):
    build_heat(folder, embedded_bin / "mpicc")
    toolchain = {"source": "embedded", "packages": {"heat": {"path": "heat"}}}
    folder.system("box", {"node": {"cores": 2}, "shared_cores": True, "toolchains": {"own": toolchain}})
    folder.write("config/applications/heat.yaml", yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]))
    folder.suite({"benchmark": "heat", "case": "short", "ppn": 2, "size": 64, "flops_per_byte": 0.5})
    assert folder.seatrial("build", "--profile").returncode == 0
    assert folder.reframe("-r", SEATRIAL_PROFILE="1").returncode == 0
    ((record,), profile) = folder.records(), stored(folder.root)["heat"]
    assert (record.suite, record.flags) == ("quick-profiled", ("oversubscribed", "profiled"))
    assert_is_of_heat(profile)
    assert 0 < profile.own_seconds < profile.seconds
    assert (profile.arithmetic.flops_per_byte or 0) > 0


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """`seatrial profile`, in this process and outside the project folder."""
    (tmp_path / "config").mkdir()
    for name in ("Snakefile", "config/reframe.py"):
        (tmp_path / name).touch()
    monkeypatch.setattr("seatrial.cli.pause_gc", lambda: None)
    monkeypatch.setattr("seatrial.cli.show_messages", lambda _: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["seatrial", "profile", "--project", *map(str, (tmp_path, *arguments))])
        return main(), capsys.readouterr().out

    return call


def test_reports_in_files_take_what_the_user_knows(call, tmp_path):
    (job := tmp_path / "job.out").write_text(report())
    for steps in (5, 10):
        known = ["--steps", steps, "--own-seconds", 1.5, "--flops-per-step", 3e9]
        assert call("--from", job, "--system", "tern", "--name", "flow", *known)[0] == 0
    assert call("--from", MPIP, "--system", "tern", "--steps", 5)[0] == 0
    flow, ring = stored(tmp_path).values()
    assert (flow.steps, flow.setup_seconds, flow.seconds_per_step, flow.arithmetic.flop_rate) == (10, 0.5, 0.15, 20)
    assert (ring.origin, ring.steps) == ("mpiP", 5)
    assert [line.split(",")[1] for line in call("--list")[1].splitlines()] == ["name", "flow", "ring"]
    shown = " ".join(call("--show", "flow")[1].split())
    assert mentions(shown, "500 ms", 10, "150 ms", "33%")


def test_the_last_word_on_a_report_counts_and_silence_takes_nothing_back(call, tmp_path):
    (job := tmp_path / "job.out").write_text(report())
    for options, steps in [(["--steps", 5], 5), (["--steps", 10], 10), (["--steps", 5], 5), ([], 5), ([], 5)]:
        assert call("--from", job, "--system", "tern", *options)[0] == 0
        assert stored(tmp_path)["app"].steps == steps
    assert len(current_imports(Store(tmp_path / "results"), "tern")) == 4


def test_traffic_that_mpip_does_not_size_is_unknown_and_not_none(call, tmp_path):
    """Each of two ranks started a persistent send and called MPI_Alltoallv, ten times."""
    assert call("--from", MPIP.with_name("mpip-persistent.txt"), "--system", "tern")[0] == 0
    shown = " ".join(call("--show", "mix")[1].split())
    assert "Messages: unknown" in shown
    assert "the bytes of MPI_Alltoallv, MPI_Send_init;" in shown
    table = tables.profiles(store_table(Store(tmp_path / "results"), ["tern"]))
    assert (table["messages_per_rank"].isna().all(), table["collectives_per_rank"].tolist()) == (True, [20])


@pytest.mark.parametrize(
    ("text", "arguments", "status", "words"),
    [
        (report()[:-40], [], 1, "cut off"),
        ("Finished\n", [], 2, "holds no report"),
        (report(), ["--steps", 0], 2, "steps"),
        (report(), ["--flops-per-byte", "nan"], 2, "flops_per_byte"),
        (report(), ["--flops-per-step", 1], 2, "needs --steps"),
        (report(), ["--own-seconds", 3], 2, "exceeds the 2 s"),
        (report(window="steps", steps=4), ["--steps", 5], 2, "which marked 4"),
        (report(), ["--", "true"], 2, "give a command after --, or else"),
    ],
    ids=range(8),
)
def test_bad_input_stores_nothing(call, tmp_path, caplog, text, arguments, status, words):
    (job := tmp_path / "job.out").write_text(text)
    assert call("--from", job, "--system", "tern", *arguments)[0] == status
    assert words in caplog.text
    assert not (tmp_path / "results").exists()


@pytest.mark.long
def test_the_line_for_a_job_script(folder, embedded_bin):
    build_heat(folder, embedded_bin / "mpicc")
    line = shlex.split(folder.seatrial("profile", "--job-line").stdout)
    done = folder.call(embedded_bin / "mpiexec", "-n", "2", *line, "./heat", "heat.in", **MPI_SETTINGS)
    folder.write("job.out", done.stdout)
    assert folder.seatrial("import", "job.out", "--system", "tern").returncode == 0
    (row,) = rows_of(folder.seatrial("analyse", "profiles"))
    assert (row["name"], row["messages_per_rank"], row["bytes_per_rank"]) == ("heat", "10", "80")


@pytest.mark.long
@pytest.mark.parametrize("is_script", [False, True])
def test_open_mpi_passes_the_library_to_ranks_that_inherit_nothing(folder, is_script):
    use_debian(folder, "mpirun.openmpi")
    build_heat(folder, "mpicc.openmpi")
    folder.write("shell", REMOTE_SHELL).chmod(0o755)
    settings = {"plm_rsh_agent": folder.root / "shell", "if_base_do_not_resolve": 1, "mpi_yield_when_idle": 1}
    settings |= {"pml": "ob1", "btl": "tcp,self", "btl_tcp_if_include": "lo", "oob_tcp_if_include": "lo"}
    command = ["mpirun.openmpi", *(str(word) for pair in settings.items() for word in ("--mca", *pair))]
    command += ["--allow-run-as-root"] * (os.geteuid() == 0)
    command += ["-x", "PATH", "--bind-to", "none", "--host", "mock1,mock2", "./heat", "heat.in"]
    done = folder.seatrial(
        "profile", "--steps", "10", "--", *(["sh", "-c", shlex.join(command)] if is_script else command)
    )
    assert (done.returncode, (folder.root / "mock2").is_dir()) == (0, True)
    assert_is_of_heat(stored(folder.root)["heat"])


@pytest.mark.long
def test_open_mpi_5_passes_the_library_to_ranks_that_inherit_nothing(folder):
    """The ranks use no MPI, since MPI_Finalize hangs between two daemons with one host name."""
    folder.write("shell", REMOTE_SHELL).chmod(0o755)
    launch = ["mpirun", "--mca", "plm_ssh_agent", folder.root / "shell", "--mca", "prte_do_not_resolve", "1"]
    launch += ["-x", "PATH", "--bind-to", "none", "--host", "mock1,mock2"]
    done = folder.seatrial("profile", "--", *launch, "printenv", "LD_PRELOAD")
    assert (done.stdout.count("seatrial-profile.so"), (folder.root / "mock2").is_dir()) == (2, True)


@pytest.mark.parametrize("is_debians", [True, False])
def test_a_command_in_an_activated_environment_gets_the_launcher_of_its_mpi(folder, embedded_bin, is_debians):
    site = folder.root / "site-mpi"
    site.mkdir()
    if is_debians:
        use_debian(folder, "mpirun.openmpi")
        (site / "mpirun").symlink_to(shutil.which("mpirun.openmpi"))
    else:
        folder.write("site-mpi/mpirun", "#!/bin/sh\nexit 9\n").chmod(0o755)
    build_heat(folder, "mpicc.openmpi" if is_debians else embedded_bin / "mpicc")
    variables = MPI_SETTINGS | {"PATH": f"{BIN}:{site}:{os.environ['PATH']}"}
    launch = ["mpirun", "-n", "2", "./heat", "heat.in"]
    for name, command in {"direct": launch, "scripted": ["sh", "-c", shlex.join(launch)]}.items():
        done = folder.seatrial("profile", "--name", name, "--steps", "10", "--", *command, **variables)
        assert (done.returncode, "one rank each" in done.stderr) == (0, False)
        assert_is_of_heat(stored(folder.root)[name])


def test_ranks_that_start_as_programs_of_their_own_get_a_warning(folder, embedded_bin):
    build_heat(folder, embedded_bin / "mpicc")
    done = folder.seatrial("profile", "--", "sh", "-c", "./heat heat.in && ./heat heat.in")
    assert one_mentions(done.stderr, 2, "one rank")


@pytest.mark.long
def test_a_program_of_another_mpi_or_a_static_one_is_refused(folder):
    use_debian(folder, "mpicc.mpich")
    build_heat(folder, "mpicc.mpich")
    subprocess.run(["cc", "-static", "-xc", "-", "-o", folder.root / "still"], input=b"int main(void){}", check=True)
    for program, words in {"./heat": "but the toolchain debian has Open MPI", "./still": "statically"}.items():
        done = folder.seatrial("profile", "--", "mpirun.openmpi", "-n", "2", program, "heat.in")
        assert (done.returncode, words in done.stderr, done.stdout) == (2, True, "")
