"""The whole trial of the advice, on a cluster of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from folders import REPOSITORY


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.usefixtures("cluster")
@pytest.mark.skipif(not Path("/usr/bin/lmp").exists(), reason="needs Debian's lammps")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_the_advice_predicts_the_cluster_at_other_link_rates(tmp_path):
    trial = [sys.executable, REPOSITORY / "performance" / "advice_trial.py", "--keep", tmp_path / "project"]
    done = subprocess.run(trial, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    assert sum(line.startswith(("lbm", "md", "zones", "lammps")) for line in done.stdout.splitlines()) == 8
    assert subprocess.run([*trial, "--only", "judge"], capture_output=True, text=True).stdout == done.stdout
