"""The published tables give the figures that their authors derived."""

import pytest

from folders import REPOSITORY
from seatrial.analyse import tables
from seatrial.results.sources import load_systems, load_table

PUBLISHED = REPOSITORY / "examples" / "published"


def read(name):
    return tables.read_table(PUBLISHED / f"{name}.csv")


def figure(frame, query, column):
    return frame.query(query)[column].item()


def test_ppn_gaps():
    found = tables.ppn_gap(read("lbm-ppn"))
    assert figure(found, "system == 'seaborg' and case == '512' and ppn == 16", "gap_pct") == pytest.approx(
        21.3, abs=0.01
    )
    assert figure(found, "system == 'p690' and case == '128' and ppn == 32", "gap_pct") == pytest.approx(
        23.53, abs=0.01
    )


def test_efficiencies():
    strong = tables.scaling(read("overflow-strong")).query("system == 'altix-bx2b' and metric == 'time_per_step'")
    assert figure(strong, "cores == 256", "efficiency_pct") == pytest.approx(37, abs=1)
    assert figure(strong, "cores == 256", "below_half_at") == 256
    weak = tables.scaling(read("md-weak"))
    assert figure(weak, "system == 'altix-bx2b' and cores == 512", "efficiency_pct") == pytest.approx(94.92, abs=0.01)


def test_the_gain_of_the_optimized_lbm():
    found = tables.compare(read("lbm-optimized"), "variant", "original")
    assert figure(found, "nodes == 4 and variant == 'optimized'", "change_pct") == pytest.approx(-15.77, abs=0.01)


def test_the_two_real_anomalies_are_the_only_ones():
    found = tables.anomalies(load_table(sorted(PUBLISHED.glob("*.csv"))))
    assert found[["system", "benchmark", "case", "ppn"]].to_numpy().tolist() == [
        ["jaguar-xt4", "dns", case, 2] for case in ("128", "512")
    ]
    assert round(found["factor"][0]) == 527


@pytest.mark.parametrize(
    ("name", "tflops", "bytes_per_flop", "gflops_per_kw"),
    # The study prints 260 and 165 for Jaguar, which its own node count and clock do not give.
    [("intrepid", 557, 0.375, 442), ("ranger", 579, 0.109, 290), ("jaguar-xt4", 263, 1.357, 167)],
)
def test_machine_figures(name, tflops, bytes_per_flop, gflops_per_kw):
    found = tables.balance(systems=load_systems([PUBLISHED / "rings.csv"], [name]).values()).set_index("figure")[
        "value"
    ]
    assert (round(found["peak"]), round(found["peak_per_kw"])) == (tflops, gflops_per_kw)
    assert round(found["network_bytes_per_flop"], 3) == bytes_per_flop


def test_the_manuals_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    exec((REPOSITORY / "docs" / "analyses.md").read_text().split("```python")[1].split("```")[0])
    printed = capsys.readouterr().out
    assert "10.03" in printed
    assert "579.3" in printed


def test_wicon_is_divided_by_wocon_on_the_same_nodes_as_the_study_does():
    found = tables.compare(read("contention"), "benchmark", "wocon").query("benchmark == 'wicon' and bytes == 16384")
    own = "system == 'surveyor' and case == 'neighbour'"
    assert figure(found, own, "change_pct") == pytest.approx(100 * (337.1 / 49.38 - 1))
    assert figure(found, own, "baseline_differs") == "ppn=1 ranks=1024"
