"""The analyses through their public interface, on made-up figures."""

import pandas as pd
import pytest

from seatrial.analyse import tables
from seatrial.system.system_file import System

ROW = {"system": "a", "benchmark": "app", "metric": "time", "unit": "s"}
NOISE = (0.99, 1, 1.01)


def table(*rows, noise=(1,), **common):
    return pd.DataFrame([ROW | common | row | {"value": row["value"] * factor} for row in rows for factor in noise])


def cells(frame, *columns):
    rounded = frame[list(columns)].round(3).to_numpy(object, na_value=None).tolist()
    return [row[0] if len(columns) == 1 else tuple(row) for row in rounded]


def by_ranks(values, **common):
    return table(*({"ranks": ranks, "value": value} for ranks, value in values.items()), **common)


def test_scaling_starts_from_the_fastest_layout_at_the_fewest_cores():
    layouts = [(4, 1, 100), (2, 2, 80), (8, 1, 70), (4, 2, 50), (16, 1, 50), (8, 4, 40)]
    found = tables.scaling(table(*({"ranks": r, "threads": t, "value": v} for r, t, v in layouts), noise=NOISE))
    assert cells(found, "cores", "threads", "speedup", "efficiency_pct", "fastest") == [
        (4, 2, 1, 100, "yes"),
        (4, 1, 0.8, 80, "no"),
        (8, 2, 1.6, 80, "yes"),
        (8, 1, 1.143, 57.143, "no"),
        (16, 1, 1.6, 40, ""),
        (32, 4, 2, 25, ""),
    ]
    assert set(found["below_half_at"]) == {16}
    assert found["efficiency_low_pct"][2] < 80 < found["efficiency_high_pct"][2]


@pytest.mark.parametrize(
    ("common", "at_one", "at_four"),
    [
        ({"unit": "Gflop/s"}, 10, 32),
        ({"unit": "Gflop/s", "scaling": "weak"}, 10, 32),
        ({"unit": "ns/day"}, 10, 32),
        ({"unit": "steps/s", "scaling": "weak"}, 10, 8),
        ({"scaling": "weak"}, 8, 10),
        ({"unit": "Mop/s", "metric": "rate_per_core"}, 10, 8),
        ({"unit": "Mop/s/process", "scaling": "weak"}, 10, 8),
        ({"unit": "Gflop/s", "benchmark": "dgemm", "metric": "rate"}, 10, 8),
    ],
)
def test_efficiency_means_the_same_for_times_and_rates(common, at_one, at_four):
    found = tables.scaling(by_ranks({1: at_one, 4: at_four}, **common))
    assert cells(found, "speedup", "efficiency_pct")[1] == (3.2, 80)


def test_weak_is_only_for_rows_that_do_not_say():
    rows = pd.concat([by_ranks({1: 8, 2: 8}, scaling=scaling) for scaling in ("", "strong")])
    assert cells(tables.scaling(rows, weak=True), "efficiency_pct") == [100, 100, 100, 50]


def test_threads_add_no_work_to_a_size_per_rank():
    rows = table({"value": 8}, {"value": 4, "threads": 2}, ranks=2, scaling="weak", size=1000)
    assert cells(tables.scaling(rows), "efficiency_pct") == [100, 100]


@pytest.mark.parametrize("analysis", [tables.scaling, tables.ppn_gap])
def test_a_series_without_a_figure_is_kept_and_explained(analysis, monkeypatch):
    said = []
    monkeypatch.setattr("seatrial.analyse.selection.log.warning", lambda text, *parts: said.append(text % parts))
    layout = {"nodes": 1, "ppn": 1}
    found = analysis(table({"value": 1}, {"value": 0} | layout, {"value": 1, "unit": "%", "metric": "m"} | layout))
    assert found.filter(["speedup", "gap_pct"]).isna().to_numpy().tolist() == [[True]] * 3
    assert all(cause in line for cause, line in zip(("unknown", "zero", "neither"), said, strict=True))


def packed(values, noise=NOISE, **common):
    rows = [
        {"nodes": 8 // ppn, "ppn": ppn, "metric": metric, "value": value}
        for ppn, metrics in values.items()
        for metric, value in metrics.items()
    ]
    return table(*rows, noise=noise, **common)


def test_the_gap_names_the_phase_that_grows_and_the_cheapest_layout():
    names = ("time", "time_per_step", "phase_collision", "phase_streaming")
    times = {1: (3600, 36, 1800, 1800), 4: (4500, 45, 1980, 2520), 8: (10800, 108, 1800, 9000)}
    found = tables.ppn_gap(packed({ppn: dict(zip(names, values, strict=True)) for ppn, values in times.items()}))
    columns = ("gap_pct", "verdict", "growing_phase", "phase_share_pct", "node_hours", "cost_pct", "cheapest")
    assert cells(found[found["metric"] == "time"], *columns) == [
        (0, "baseline", "", None, 8, 100, "no"),
        (25, "worse", "streaming", 80, 2.5, 31.25, "yes"),
        (200, "worse", "streaming", 100, 3, 37.5, "no"),
    ]
    assert set(found[found["metric"] != "time"]["growing_phase"]) == {""}


def test_a_gap_within_the_noise_blames_no_phase():
    rows = packed({1: {"time": 10, "phase_a": 9}, 2: {"time": 10.5, "phase_a": 9.5}}, noise=(0.8, 1, 1.2))
    assert cells(tables.ppn_gap(rows), "verdict", "growing_phase")[1] == ("within noise", "")


@pytest.mark.parametrize(("metric", "packed_rate"), [("rate", 8), ("rate_per_node", 16)])
def test_the_gap_of_a_rate_is_that_of_its_time(metric, packed_rate):
    rows = packed({1: {metric: 10}, 2: {metric: packed_rate}}, unit="Gflop/s")
    assert cells(tables.ppn_gap(rows), "gap_pct", "cost_pct") == [(0, 100), (25, 62.5)]


def test_the_gap_is_at_equal_ranks_and_threads():
    others = ({"nodes": 8, "ppn": 2}, {"nodes": 4, "ppn": 2, "threads": 2})
    rows = table({"nodes": 8, "ppn": 1, "value": 1}, *(layout | {"value": 5} for layout in others))
    assert cells(tables.ppn_gap(rows), "gap_pct") == [0, 0, 0]


def test_compare_converts_units_and_knows_which_way_is_better():
    rate = {"metric": "rate", "unit": "GB/s"}
    rows = table(
        *({"value": 2}, {"value": 1000, "unit": "ms", "variant": "new"}),
        *(rate | {"value": 2}, rate | {"value": 1000, "unit": "MB/s", "variant": "new"}),
        *({"value": 2, "metric": "idle", "unit": "%"}, {"value": 1, "metric": "idle", "unit": "%", "variant": "new"}),
        {"value": 1, "case": "other", "variant": "new"},
        noise=NOISE,
    )
    found = tables.compare(rows, "variant", "plain")
    assert cells(found[found["variant"] == "new"], "change_pct", "speedup", "verdict") == [
        (-50, 2, "better"),
        (-50, 0.5, "worse"),
        (-50, None, "not judged"),
        (None, None, "no baseline"),
    ]


def test_a_single_measurement_has_no_interval_and_wins_nothing():
    found = tables.compare(table({"value": 9}, {"value": 1, "system": "b", "flags": "simulated"}), "system", "b")
    assert cells(found, "repeats", "low", "speedup_low", "verdict", "flags")[0] == (
        *(1, None, None),
        *("too few repeats", "simulated"),
    )


@pytest.mark.parametrize(("by", "baseline"), [("run", "old"), ("operator", "old"), ("case", 512), ("ranks", "2.0")])
def test_compare_takes_any_column(by, baseline):
    old = {"value": 4, "run": "old", "operator": "old", "case": "512", "ranks": 2}
    found = tables.compare(table(old, old | {"value": 5, by: 7}), by, baseline)
    assert (cells(found, "change_pct"), str(found[by][1])) == ([0, 25], "7")


def test_machines_compare_at_equal_ranks_unless_there_is_a_choice():
    ours = {"value": 4, "nodes": 4, "ppn": 4, "toolchain": "xl"}
    theirs = {"value": 2, "system": "b", "nodes": 1, "ppn": 16, "toolchain": "gcc"}

    def last(*rows, **common):
        return cells(tables.compare(table(*rows, **common), "system", "a"), "speedup", "baseline_differs")[-1]

    assert last(ours, theirs) == (2, "toolchain=xl nodes=4 ppn=4")
    assert last(ours, ours | {"nodes": 8, "ppn": 2}, theirs) == (None, "")
    assert last(ours, theirs | {"nodes": 2}) == (None, "")
    assert last(ours | {"size": 10}, theirs | {"size": 20}) == (None, "")
    assert last(ours | {"size": 10}, theirs | {"size": 20}, unit="Gflop/s")[0] == 0.5
    assert last(ours, theirs, bytes=8) == (None, "")


@pytest.mark.parametrize(("by", "baseline", "hint"), [("sytem", "a", "'system'"), ("system", "aa", "mean 'a'")])
def test_an_unknown_column_or_baseline_is_refused(by, baseline, hint):
    with pytest.raises(tables.UsageError, match=hint):
        tables.compare(table({"value": 1}), by, baseline)


SIZES = [4**power for power in range(1, 11)]


def messages(time, as_rate=False, **common):
    rows = ({"bytes": size, "value": size / time(size) if as_rate else time(size)} for size in SIZES)
    return table(*rows, unit="MB/s" if as_rate else "us", **common)


@pytest.mark.parametrize("as_rate", [False, True])
def test_a_crossover_lies_where_the_times_meet(as_rate):
    quick = messages(lambda size: 2 + size / 500, as_rate, noise=NOISE)
    wide = messages(lambda size: 5 + size / 2000, as_rate, noise=NOISE, system="b")
    found = tables.crossovers(pd.concat([quick, wide]))
    columns = ("overtaker", "overtaken", "below_bytes", "crossover_bytes", "above_bytes", "verdict")
    assert cells(found, *columns) == [("b", "a", 1024, 2000, 4096, "clear")]


def test_curves_that_wander_within_the_noise_do_not_cross():
    noise = (0.8, 1, 1.2)
    wandering = messages(lambda size: 10 + (-1) ** SIZES.index(size) / 2, noise=noise, system="b")
    assert tables.crossovers(pd.concat([messages(lambda _: 10, noise=noise), wandering])).empty


@pytest.mark.parametrize("as_rate", [pytest.param(False, marks=pytest.mark.long), True])
@pytest.mark.parametrize(
    ("factor", "expected"),
    [
        (lambda size: 6 if size > 1024 else 1, []),
        (lambda size: 6 if size <= 1024 else 1, []),
        (lambda size: 6 if size == SIZES[-1] else 1, []),
        (lambda size: 20 if size == 1024 else 1, [(1024, "too slow")]),
        (lambda size: 0.01 if size == 65536 else 1, [(65536, "too fast")]),
        (lambda size: 100 if size == SIZES[-1] else 1, [(SIZES[-1], "too slow")]),
    ],
)
def test_a_spike_is_an_anomaly_and_a_step_is_not(factor, expected, as_rate):
    found = tables.anomalies(messages(lambda size: (2 + size / 5000) * factor(size), as_rate))
    assert cells(found, "bytes", "verdict") == expected


def test_slow_layouts_neither_hide_each_other_nor_blame_their_neighbours():
    times = {(2, 4): 8, (4, 4): 4, (8, 4): 2, (4, 2): 900, (8, 2): 500}
    found = tables.anomalies(table(*({"nodes": n, "ppn": p, "value": value} for (n, p), value in times.items())))
    assert sorted(cells(found, "ppn", "verdict")) == [(2, "too slow")] * 2


def test_the_step_onto_the_network_is_no_anomaly():
    times = {1: 0.2, 2: 9, 4: 12, 8: 15}
    assert tables.anomalies(table(*({"nodes": n, "ppn": 8, "value": value} for n, value in times.items()))).empty


NODE = {"cores": 8, "clock_ghz": 2.5, "flops_per_cycle": 4, "memory_bandwidth_gbs": 40}
MACHINE = System(version=1, name="a", node=NODE)
FULL = {"nodes": 1, "ppn": 8}
OWN = [
    {"benchmark": "dgemm", "metric": "rate", "unit": "Gflop/s", "x": 128, "value": 5} | FULL,
    {"benchmark": "dgemm", "metric": "rate", "unit": "Gflop/s", "x": 2048, "value": 8} | FULL,
    {"benchmark": "stream", "metric": "triad", "unit": "MB/s", "value": 32000} | FULL,
    {"benchmark": "stream", "metric": "triad", "unit": "GB/s", "value": 20, "nodes": 1, "ppn": 2},
]
HPCC = [
    {"benchmark": "hpcc", "metric": "dgemm_star", "unit": "Gflop/s", "value": 8} | FULL,
    {"benchmark": "hpcc", "metric": "triad_star", "unit": "GB/s", "value": 4} | FULL,
    {"benchmark": "hpcc", "metric": "triad_single", "unit": "GB/s", "value": 12} | FULL,
]
MCCALPIN = [OWN[1], {"benchmark": "stream-mccalpin", "metric": "triad", "unit": "GB/s", "value": 32, "threads": 8}]
APPLICATION = [
    {"metric": "flop_rate", "unit": "Gflop/s", "value": 16, "nodes": 2, "ppn": 8},
    {"metric": "flops_per_byte", "unit": "flop/B", "value": 0.5, "nodes": 2, "ppn": 8},
]


@pytest.mark.parametrize("measured", [OWN, HPCC, MCCALPIN])
def test_an_application_is_placed_under_both_roofs(measured):
    found = tables.roofline(table(*measured, *APPLICATION), [MACHINE])
    assert cells(found, "basis", "compute_roof", "memory_roof", "value", "attained_pct", "bound", "remark") == [
        ("data sheet", 10, 5, 1, 40, "memory", ""),
        ("measured", 8, 4, 1, 50, "memory", ""),
    ]


def test_half_a_roof_bounds_nothing_and_a_half_empty_node_is_named():
    found = tables.roofline(table(OWN[3], *APPLICATION), [MACHINE])
    assert cells(found, "memory_roof", "attainable", "bound")[1] == (10, None, "")
    assert "only 2 of 8 cores" in found["remark"][1]


@pytest.mark.parametrize(("systems", "per_flop", "remark"), [([MACHINE], 0.2, ""), ([], 0.25, "DGEMM")])
def test_network_bytes_per_flop_count_only_messages_between_nodes(systems, per_flop, remark):
    pingpong = {"benchmark": "pingpong", "metric": "bandwidth", "unit": "MB/s", "bytes": 1024}
    rows = table(*OWN, pingpong | {"nodes": 2, "ppn": 1, "value": 2000}, pingpong | FULL | {"value": 9000})
    found = tables.balance(rows, systems).query("figure == 'network_bytes_per_flop'")
    assert cells(found, "bytes", "value") == [(1024, per_flop)]
    assert remark in found["remark"].item()


def test_a_figure_that_rests_on_a_guess_says_so():
    found = tables.balance(systems=[System(version=1, name="a", node=NODE | {"guessed": "clock_ghz"})])
    assert cells(found[found["remark"] == ""], "figure") == ["memory_bandwidth_per_core"]
