"""The noise kernel, on a scripted clock and against a real thief."""

import os
import shutil
import subprocess
import sys

import pytest

from folders import REPOSITORY, rows_of

PIECE, DETOUR = 20.5, 410
# Rank 1 suffers one detour in each step of 20 pieces, which doubles its time.
CLOCK = {"READING_NS": int(1000 * PIECE), "DETOUR_NS": 1000 * DETOUR}


@pytest.fixture
def scripted(release, shims):
    def run(ranks, options="", shape="--steps 8 --pieces 20"):
        result = release.run(f"noise {shape} {options}", ranks, shims["collective_clock"], **CLOCK)
        result.assert_verified()
        return result

    return run


def by(result, metric, key):
    return {line[key]: line["value"] for line in result.metrics if line["metric"] == metric}


def test_the_figures_follow_from_the_pieces(scripted):
    result = scripted(2)
    expected = {"lost": 25, "lost_most": 50, "stretch": DETOUR, "longest": DETOUR, "piece_best": PIECE, "steps": 8}
    assert {name: result.values(name)[0] for name in expected} == pytest.approx(expected)
    assert by(result, "longest", "on_rank") == pytest.approx({1: DETOUR})
    assert result.values("rank_lost") == pytest.approx([0, 50], abs=1e-6)
    assert result.values("rank_worst") == pytest.approx([PIECE, PIECE + DETOUR])
    assert {edge: count for edge, count in by(result, "histogram", "x").items() if count} == {20: 312, 200: 8}
    assert len(result.values("histogram")) == 201
    assert result.values("step_time") == pytest.approx([21 * PIECE + DETOUR] * 8)
    assert result.values("step_lost") == pytest.approx([0], abs=1e-6)
    assert by(result, "slowdown", "x") == pytest.approx(dict.fromkeys([20, 40, 80, 160, 320, 640], 100))


def test_rows_are_bounded_and_keep_the_noisiest(scripted):
    result = scripted(5, "--rank-rows 2 --host-rows 2")
    assert by(result, "rank_lost", "x") == pytest.approx({0: 50, 3: 0}, abs=1e-6)
    hosts = by(result, "host_lost", "host")
    assert len(hosts) == 2
    assert hosts["n9"] == pytest.approx(25)


def test_one_rank_has_its_noise_measured_too(scripted):
    assert scripted(1).values("lost") == pytest.approx([0], abs=1e-6)


def test_the_budget_ends_the_run_on_all_ranks_alike(scripted):
    assert scripted(2, "--seconds 0.002").values("steps") == [3]


def test_many_steps_share_rows(scripted):
    assert len(scripted(1, shape="--steps 1000 --pieces 1").values("step_time")) == 100


def test_a_real_thief_shows_on_its_rank_at_its_length(release):
    may_preempt = shutil.which("chrt") and subprocess.run(["chrt", "--fifo", "2", "true"]).returncode == 0
    if len(os.sched_getaffinity(0)) < 2 or not may_preempt:
        pytest.skip("needs two CPUs, and real-time priority to keep other processes out")
    built = ["--program", release.program("noise"), "--mpiexec", release.launcher]
    options = [*built, "--theft", "1000", "4000", "1", "--repeats", "3"]
    script = REPOSITORY / "performance" / "stolen_core.py"
    done = subprocess.run([sys.executable, script, *options], capture_output=True, text=True, check=True)
    (row,) = ({name: float(value) for name, value in row.items()} for row in rows_of(done))
    assert row["seen_us"] == pytest.approx(row["stolen_us"], rel=0.25)
    assert row["seen_pct"] > 0.8 * row["stolen_pct"]
    # The machine's own noise comes on top, for both ranks.
    assert row["seen_pct"] - row["other_rank_pct"] == pytest.approx(row["stolen_pct"], rel=0.5)
