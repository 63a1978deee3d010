"""The preload library against the MPI's own results, in a program that knows nothing of it."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from kernels.launching import MPI_SETTINGS

PROGRAM = Path(__file__).parent / "programs" / "reductions.c"
EVERY_SIZE = "allreduce=1-99999999 reduce=1-99999999"


@dataclass
class Tuned:
    launcher: Path
    library: Path
    program: Path

    def run(self, mode, *groups, strict=0):
        """Each group is a number of ranks and their rules."""
        command = [self.launcher]
        for ranks, rules in groups:
            variables = [f"LD_PRELOAD={self.library}", f"SEATRIAL_TUNING_STRICT={strict}"]
            variables += [] if rules is None else [f"SEATRIAL_TUNING={rules}"]
            command += ["-n", str(ranks), "env", *variables, self.program, mode, ":"]
        return subprocess.run(command[:-1], env=MPI_SETTINGS, capture_output=True, text=True, timeout=300)


def counts(done):
    """By group of cases: the calls made, and those taken over."""
    assert done.returncode == 0, done.stdout + done.stderr
    return {name: (int(calls), int(taken)) for name, calls, taken in map(str.split, done.stdout.splitlines())}


def prepared(build, compiler, launcher, folder):
    # LD_PRELOAD cannot hold the space in the build's path.
    library = shutil.copy(build.program("tuned.so"), folder)
    subprocess.run([compiler, "-O1", "-D_GNU_SOURCE", PROGRAM, "-o", folder / "reductions", "-ldl"], check=True)
    return Tuned(launcher, library, folder / "reductions")


@pytest.fixture(scope="module")
def embedded(release, embedded_bin, tmp_path_factory):
    return prepared(release, embedded_bin / "mpicc", embedded_bin / "mpiexec", tmp_path_factory.mktemp("embedded"))


@pytest.fixture(scope="module")
def mpi_named(embedded, build_kernels, tmp_path_factory):
    """The embedded MPI, or one of Debian's."""

    @cache
    def debian(name):
        compiler, launcher = shutil.which(f"mpicc.{name}"), shutil.which(f"mpiexec.{name}")
        if not (compiler and launcher):
            pytest.skip(f"needs Debian's lib{name}-dev")
        build = build_kernels(MPI_C_COMPILER=compiler, SEATRIAL_KERNELS="tuned.so")
        assert build.kernels == {"tuned.so"}
        assert os.access(build.program("tuned.so"), os.X_OK)
        return prepared(build, compiler, launcher, tmp_path_factory.mktemp(name))

    return lambda name: embedded if name == "embedded" else debian(name)


# Debian's MPICH does not give way as it waits, so it gets no more ranks than a small machine has cores.
@pytest.mark.parametrize(
    ("mpi", "ranks"),
    [("mpich", 2), *(("embedded", ranks) for ranks in (2, 3, 5)), *(("openmpi", ranks) for ranks in (2, 4, 7, 8))],
)
def test_results_agree_with_the_mpis_own(mpi_named, mpi, ranks):
    groups = counts(mpi_named(mpi).run("all", (ranks, f"layout=1x{ranks} {EVERY_SIZE}"), strict=1))
    assert groups.pop("unusual") == (8, 0)
    assert groups.pop("other-communicators") == (5, 0)
    assert groups["counts"][0] == 8 * (ranks + 1)
    assert set(groups) == {"sizes", "counts", "operations", "copy", "open-receive"}
    assert all(calls == taken for calls, taken in groups.values())


def test_only_the_sizes_in_the_ranges_are_taken_over(embedded):
    done = embedded.run("sizes", (2, "layout=1x2 allreduce=16-24,48-48 reduce=33-47"))
    assert counts(done) == {"sizes": (12, 4)}
    assert done.stderr == "seatrial-tuned: took over 4 calls\n"


@pytest.mark.parametrize(
    ("mode", "groups", "reason"),
    [
        ("sizes", [(2, None)], "is not set"),
        ("sizes", [(2, "layout=1x2 allreduce=64-8")], "is malformed"),
        ("sizes", [(2, "layout=1x2 allreduce=8-64,")], "is malformed"),
        ("sizes", [(2, f"layout=2x1 {EVERY_SIZE}")], "layout is not the one"),
        ("sizes", [(2, f"layout=2x2 {EVERY_SIZE}")], "layout is not the one"),
        ("sizes", [(1, f"layout=1x1 {EVERY_SIZE}")], "one rank"),
        ("sizes", [(1, f"layout=1x2 {EVERY_SIZE}"), (1, None)], "differs between the ranks"),
        ("sizes", [(1, "layout=1x2 reduce=8-8"), (1, "layout=1x2 reduce=8-16")], "differs between the ranks"),
        ("sizes", [(2, "layout=1x2 allreduce=4096-8192")], "no call had a tuned size"),
        ("threads", [(2, f"layout=1x2 {EVERY_SIZE}")], "MPI_THREAD_MULTIPLE"),
    ],
)
def test_a_job_that_the_rules_do_not_fit_is_left_to_the_mpi_and_told_so(embedded, mode, groups, reason):
    done = embedded.run(mode, *groups)
    assert counts(done) == {"sizes": (12, 0)}
    assert done.stderr.count("warning: the tuning had no effect") == 1
    assert reason in done.stderr


@pytest.mark.parametrize("mpi", ["embedded", "mpich"])
def test_a_strict_launch_without_effect_fails(mpi_named, mpi):
    done = mpi_named(mpi).run("sizes", (2, "layout=1x2 allreduce=4096-8192"), strict=1)
    assert done.returncode != 0
    assert "error: the tuning had no effect" in done.stderr


def test_the_allreduce_kernel_says_which_sizes_were_switched(release, embedded):
    command = "allreduce --bytes 8,64,512 --seconds 0.001"
    result = release.run(command, 2, embedded.library, SEATRIAL_TUNING="layout=1x2 allreduce=64-512 reduce=8-8")
    result.assert_verified()
    assert result.values("allreduce_switched") == [0, 1, 1]
    assert result.values("reduce_switched") == [1, 0, 0]


def test_a_kernels_bookkeeping_is_no_effect_of_the_tuning(release, embedded):
    rules = "layout=1x2 allreduce=24-99999 reduce=24-99999"
    result = release.run("noise --steps 5", 2, embedded.library, SEATRIAL_TUNING=rules)
    assert "the tuning had no effect" in result.stderr
