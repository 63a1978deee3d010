"""Each finding of the comparison, on data that must give it and on data that must not. Nothing is drawn."""

import csv
import io

import pytest

from report.facts import numbers, states
from report.machines import evidence, hardware, machine, pingpong, rows
from seatrial.project import BUNDLE, Project
from seatrial.report import drawing
from seatrial.report.comparison import compose_comparison
from seatrial.report.comparison.benchmarks import Benchmark
from seatrial.report.comparison.findings import leader
from seatrial.report.document import Figure, Findings, Picture, Table
from seatrial.report.gathering import from_tables

POINT = {"case": "big", "scaling": "strong", "nodes": 2, "ppn": 8}


@pytest.fixture(autouse=True)
def drawn(monkeypatch):
    calls = []
    for name in ("draw_lines", "draw_bars", "draw_roofline", "draw_legend"):
        monkeypatch.setattr(drawing, name, lambda *given: calls.append(given) or Picture("", 1, ""))
    return calls


class Compared:
    def __init__(self, found):
        self.document = compose_comparison(found, [])
        self.blocks = [block for section in self.document.sections for block in section.walk()]

    def said(self, topic):
        findings = (item for block in self.blocks if isinstance(block, Findings) for item in block.items)
        return " ".join(each.text for each in findings if each.topic == topic).replace("\u00a0", " ")

    def data(self, name):
        files = (block.data for block in self.blocks if isinstance(block, Table | Figure) and block.data)
        return [row for file in files if file.name == f"{name}.csv" for row in csv.DictReader(io.StringIO(file.csv))]


def compared(*parts, systems=()):
    return Compared(evidence(*parts, systems=systems))


@pytest.mark.parametrize(
    ("time", "how", "figures", "is_ahead", "leads"),
    [
        (20, {}, [10, 2], True, True),
        (20, {"repeats": 1}, [10, 2], True, False),
        (10.1, {"repeats": 1}, [10, 10.1], False, False),
        (10.1, {}, [10, 10.1], False, False),
        (30, {"noise": 1.5}, None, False, False),
        (20, {"flags": "oversubscribed"}, [10, 2], True, False),
    ],
)
def test_a_lead_must_be_earned(time, how, figures, is_ahead, leads):
    found = evidence(rows("a", "app", 10, **POINT | how), rows("b", "app", time, **POINT | how))
    (ranking,) = Benchmark(found, "app").matches[0].rankings
    assert bool(leader(ranking)) == is_ahead
    text = Compared(found).said("Time")
    assert numbers(text) == pytest.approx([16, *(figures or (each.median for each in ranking.results))], rel=0.01)
    assert states(text, "a", "leads") == leads


@pytest.mark.parametrize(
    ("benchmark", "point", "unstated"),
    [
        ("app", POINT, ""),
        ("app", POINT | {"case": ""}, "problem"),
        ("app", {"case": "big"}, "ranks"),
        ("pingpong", {"bytes": 8, "ranks": 2}, "node"),
    ],
)
def test_no_machine_leads_where_the_results_do_not_say_what_ran(benchmark, point, unstated):
    text = compared(rows("a", benchmark, 10, **point), rows("b", benchmark, 20, **point)).said("Time")
    assert states(text, "a", "leads") == (not unstated)
    assert states(text, "b", unstated) == bool(unstated)


def test_a_lead_within_single_jobs_is_qualified():
    def caveat(jobs):
        parts = (rows(name, "app", time, attempt=job, **POINT) for name, time in (("a", 1), ("b", 2)) for job in jobs)
        return states(compared(*parts).document.outcome.text, "jobs")

    assert (caveat("1"), caveat("123")) == (True, False)


@pytest.mark.parametrize(("lost", "is_shared"), [(30, True), (0.1, False)])
def test_other_work_on_the_cores_is_marked_and_leaves_no_leader(lost, is_shared):
    noise = rows("b", "noise", lost, metric="lost", unit="%")
    found = compared(rows("a", "app", 10, **POINT), rows("b", "app", 20, **POINT), noise)
    assert ("shared cores" in found.document.outcome.marks) == ("a leads" not in found.said("Time")) == is_shared


def test_units_convert_and_a_higher_rate_wins():
    rate = {"metric": "rate", "repeats": 1} | POINT
    found = compared(rows("a", "app", 900, unit="MB/s", **rate), rows("b", "app", 1.8, unit="GB/s", **rate))
    assert states(found.said("Rate"), "b", 1800, "MB", 2, "a")


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ({"case": "small"}, "case"),
        ({"variant": "fused"}, "variant"),
        ({"scaling": "weak"}, "scaling"),
        ({"size": "100"}, "size"),
        ({"unit": "J", "better": "lower"}, "unit"),
        ({"nodes": 4}, "layouts"),
        ({"nodes": None, "ppn": None}, "layouts"),
        ({"ppn": 1}, "layouts"),
    ],
)
def test_unlike_results_are_not_compared_and_the_reason_is_given(other, why):
    found = compared(rows("a", "app", 10, **POINT), rows("b", "app", 20, **POINT | other))
    assert found.said("Time") == ""
    assert why in found.data("not-compared")[-1]["why"]
    assert {row["machine"] for row in found.data("not-compared")} == {"a", "b"}
    assert numbers(found.document.outcome.title) == [2, 0]


def test_a_rate_is_compared_whatever_its_size_and_toolchain():
    rate = {"metric": "rate", "unit": "Gflop/s"} | POINT
    found = compared(
        rows("a", "hpl", 10, size="100", toolchain="gcc", **rate), rows("b", "hpl", 20, size="200", **rate)
    )
    assert "b leads" in found.said("Rate")


@pytest.mark.parametrize("other", [{"nodes": 1, "ppn": 2}, {"threads": 4}])
def test_messages_on_other_paths_are_not_compared(other):
    assert compared(pingpong("a", 1, 10), pingpong("b", 2, 10, **other)).said("Latency") == ""


def test_a_rate_per_rank_is_not_set_against_ranks_of_more_threads():
    rate = {"metric": "rate_per_rank", "unit": "Mop/s", "nodes": 1}
    found = compared(rows("a", "app", 10, ppn=8, **rate), rows("b", "app", 40, ppn=2, threads=4, **rate))
    assert found.said("Rate per rank") == ""


@pytest.mark.parametrize(
    ("scaling", "layout", "speeds"),
    [
        # Half as fast on the same cores, but in half the nodes and a quarter of the sockets.
        ("strong", {"nodes": 1, "ppn": 16}, [0.5, 2, 1]),
        # On the same nodes with twice the cores; under weak scaling these also do twice the work.
        ("strong", {"nodes": 2, "ppn": 16}, [0.25, 1, 0.5]),
        ("weak", {"nodes": 2, "ppn": 16}, [0.5, 2, 1]),
    ],
)
def test_ratios_per_core_socket_and_node(scaling, layout, speeds):
    point = POINT | {"scaling": scaling, "repeats": 1}
    systems = [hardware("a", cores=8, sockets=2), hardware("b", cores=16, sockets=1)]
    found = compared(rows("a", "app", 10, **point), rows("b", "app", 20, **point | layout), systems=systems)
    row = found.data("app-compared")[1]
    assert [float(row[f"speed_per_{share}"]) for share in ("core", "socket", "node")] == speeds


def test_a_machine_enters_with_full_nodes_and_node_for_node_may_have_another_leader():
    sparse = rows("b", "app", 5, **POINT | {"nodes": 16, "ppn": 1})
    for time, is_said in ((15, True), (25, False)):
        full = rows("b", "app", time, repeats=1, **POINT | {"nodes": 1, "ppn": 16})
        text = compared(rows("a", "app", 10, repeats=1, **POINT), sparse, full).said("Time")
        assert states(text, "a", 10, time / 10, "b")
        assert numbers(text)[3:] == [1.33, 16, 8] * is_said


def test_a_node_that_is_known_to_be_half_empty_meets_no_full_one():
    parts = rows("a", "app", 10, **POINT), rows("b", "app", 20, **POINT | {"ppn": 4})
    assert compared(*parts, systems=[hardware("a", cores=8), hardware("b", cores=4)]).said("Time")
    assert not compared(*parts, systems=[hardware("a", cores=8), hardware("b", cores=64)]).said("Time")


@pytest.mark.parametrize(("time", "follows_memory"), [(20, True), (14, False), (40, False)])
def test_a_lead_is_set_against_the_data_sheets(time, follows_memory):
    systems = [hardware("a", cores=8, gbs=100), hardware("b", cores=8, gbs=50)]
    text = compared(rows("a", "app", 10, **POINT), rows("b", "app", time, **POINT), systems=systems).said("Time")
    assert states(text, "memory", 2, "peak", 1) == states(text, "peak") == follows_memory


def test_communication_is_quoted_only_where_both_time_it():
    parts = [rows(name, "app", time, repeats=1, **POINT) for name, time in (("a", 10), ("b", 20))]
    waits = [rows(name, "app", 5, metric="phase_halo", repeats=1, **POINT) for name in "ab"]
    assert states(compared(*parts, *waits).said("Time"), 50, "a", 25, "b")
    assert 50 not in numbers(compared(*parts, waits[0]).said("Time"))


def test_curves_that_cross_and_curves_that_do_not(drawn):
    # 1 + n / 1,000 = 3 + n / 10,000 at 2,222 B.
    crossing = compared(pingpong("a", 1, 1, repeats=1), pingpong("b", 3, 10, repeats=1))
    assert states(crossing.said("Crossover"), "b", "a", 2200, "noise")
    assert drawn[0][-1][0][0] == pytest.approx(2222.2, abs=0.1)
    repeated = compared(pingpong("a", 1, 1), pingpong("b", 3, 10)).said("Crossover")
    assert (states(repeated, "b", "a"), states(repeated, "noise")) == (True, False)
    assert compared(pingpong("a", 1, 10), pingpong("b", 3, 1)).said("Crossover") == ""
    assert compared(pingpong("a", 1, 10, noise=0.05), pingpong("b", 1, 10, noise=0.05)).said("Crossover") == ""


def sweep(name, times, **columns):
    point = POINT | {"repeats": 1} | columns
    return [row for nodes, time in times.items() for row in rows(name, "app", time, **point | {"nodes": nodes})]


def test_efficiency_is_over_the_counts_that_all_share():
    text = compared(sweep("a", {1: 80, 2: 40, 8: 20}), sweep("b", {2: 60, 8: 15, 16: 15})).said("Strong scaling")
    assert states(text, 16, 64, 100, "b", 50, "a", "a", "ahead", "b")
    assert "ahead" not in compared(sweep("a", {1: 8, 2: 4}), sweep("b", {1: 9, 2: 5})).said("Strong scaling")
    assert compared(sweep("a", {1: 80, 2: 40}), sweep("b", {2: 60, 4: 30})).said("Strong scaling") == ""


def test_the_ppn_gap_needs_two_machines_that_swept_it():
    full = rows("a", "app", 12, repeats=1, **POINT) + rows("b", "app", 30, repeats=1, **POINT)
    a, b = (
        rows(name, "app", time, repeats=1, **POINT | {"nodes": 8, "ppn": 2}) for name, time in (("a", 10), ("b", 20))
    )
    assert states(compared(full, a, b).said("ppn gap"), 50, "b", 2, 8, 20, "a", 2, 8)
    assert compared(full, a).said("ppn gap") == ""


def test_an_anomaly_is_flagged_drawn_and_gives_no_efficiency(drawn):
    usual = sweep("a", {1: 80, 2: 40, 4: 20, 8: 10})
    found = compared(usual, sweep("b", {1: 90, 2: 45, 4: 23, 8: 9000}))
    assert 9000 in numbers(found.said("Anomaly"))
    assert states(found.said("Time"), "b", "b", "anomaly")
    assert found.said("Strong scaling") == ""
    assert [mark.value for line in drawn[0][1] for mark in line.marks if mark.is_anomaly] == [9000]
    assert compared(usual, sweep("b", {1: 90, 2: 45, 4: 23, 8: 20})).said("Anomaly") == ""


def test_hardware_is_compared_where_two_machines_state_it():
    parts = rows("a", "app", 1), rows("b", "app", 1)
    a, b = hardware("a", cores=32, ghz=2, gbs=320), hardware("b", cores=64, ghz=3, gbs=320)
    found = compared(*parts, systems=[a, b])
    assert states(found.said("Memory bytes per flop"), "a", 0.312, 3, 0.104, "b")
    assert states(found.said("Peak"), "node", "b", 3072, 3)
    assert states(found.said("Memory bandwidth by the data sheet"), "node", "no", "difference")
    # b's 5 GB/s a core reach a's 32 Gflop/s at 6.4 flops per byte.
    assert states(found.said("By the data sheet"), "cross", 6.4)
    assert "cross" not in compared(*parts, systems=[a, hardware("b", 32, ghz=3, gbs=640)]).said("By the data sheet")
    level = compared(*parts, rows("c", "app", 1), systems=[a, b, hardware("c", cores=64, ghz=2.99)])
    assert states(level.said("Peak"), "b", "level", "c")
    guessed = hardware("b", ghz=3, guessed=["clock_ghz"])
    assert "guess" in compared(*parts, systems=[a, guessed]).said("Peak")
    assert compared(*parts, systems=[a]).said("Peak") == ""


@pytest.mark.parametrize(("how", "counts"), [({}, True), ({"ppn": 8}, False), ({"flags": "oversubscribed"}, False)])
def test_only_a_full_node_of_its_own_gives_a_rate_per_node(how, counts):
    triad = {"metric": "triad", "unit": "GB/s", "nodes": 1, "ppn": 64, "repeats": 1}
    parts = rows("a", "stream", 320, **triad), rows("b", "stream", 160, **triad | how)
    found = compared(*parts, systems=[hardware("a"), hardware("b")])
    assert states(found.said("STREAM triad"), "node", "a", 320, 2) == counts
    assert bool(found.said("STREAM triad")) == counts


def test_twelve_machines_keep_their_looks_and_no_two_share_one(drawn):
    systems, tables = zip(*map(machine, range(12)), strict=True)
    compared(*tables, systems=systems)
    panels = [[(line.colour, line.style) for line in call[1]] for call in drawn if len(call) == 6]
    assert len(panels) == 2
    assert panels[0] == panels[1]
    assert [len(set(part)) for part in zip(*panels[0], strict=True)] == [12, 12]


def test_marks_name_the_machines():
    found = compared(rows("a", "app", 1, flags="imported"), rows("b", "app", 1, flags="oversubscribed simulated"))
    marks = found.document.outcome.marks
    assert {flag: states(text, "b") for flag, text in marks.items()} == {
        "imported": False,
        "oversubscribed": True,
        "simulated": True,
    }
    assert states(marks["imported"], "a")
    assert compared(rows("a", "app", 1, flags=""), rows("b", "app", 1, flags="")).document.outcome.marks == {}


def test_the_published_tables_give_the_studies_conclusions(tmp_path):
    found = Compared(from_tables(Project(tmp_path), sorted(BUNDLE.glob("examples/published/*.csv")), {}))
    assert states(found.said("Crossover"), "bigben", "surveyor")
    assert states(found.said("Anomaly"), 527, "worse")
    assert states(found.said("Network bytes per flop"), "jaguar-xt4", 1.36)
    assert states(found.said("ppn gap"), 8.5, "p655", 1, 8)
    (credits,) = (block for block in found.blocks if isinstance(block, Findings) and block.title == "Credit")
    assert len(credits.items) == 4
    assert [row["machine"] for row in found.data("not-compared")] == ["ranger"]


def test_a_slight_lead_is_not_put_down_to_the_hardware():
    systems = [hardware("a", cores=8, ghz=2.2, gbs=50), hardware("b", cores=8, ghz=2, gbs=100)]
    text = compared(rows("a", "app", 10, **POINT), rows("b", "app", 10.5, **POINT), systems=systems).said("Time")
    assert (states(text, "a", "leads"), states(text, "peak")) == (True, False)


def test_an_efficiency_says_that_it_is_of_full_nodes_where_there_are_others():
    def point(name, time, nodes, ppn):
        return rows(name, "app", time, **POINT | {"scaling": "strong", "nodes": nodes, "ppn": ppn})

    full = [point(name, 20 / nodes, nodes, 8) for name in "ab" for nodes in (2, 4)]
    assert "fullest" in compared(*full, point("a", 8, 4, 4)).said("Strong scaling")
    assert "fullest" not in compared(*full).said("Strong scaling")


@pytest.mark.parametrize("scaling", ["weak", "strong"])
def test_under_weak_scaling_a_node_with_more_ranks_is_credited_with_their_work(scaling):
    point = POINT | {"scaling": scaling, "repeats": 1}
    text = compared(rows("a", "app", 10, **point), rows("b", "app", 12, **point | {"ppn": 16})).said("Time")
    assert states(text, "b", 1.67, "a") == (scaling == "weak")
