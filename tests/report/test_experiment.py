"""Each valid result of a run reaches its report, and is called what it is."""

import pytest

from report.builder import DESCRIPTIONS, Builder, reference
from report.facts import numbers
from report.machines import rows
from seatrial.analyse.roles import known_descriptions
from seatrial.judge import JudgedRun
from seatrial.judge.output.terminal import verdict_rows
from seatrial.judge.references import judge_run
from seatrial.plan.description import Plot
from seatrial.plan.point import BASELINE
from seatrial.project import BUNDLE, Project
from seatrial.report import summary
from seatrial.report.chapter import Chapter
from seatrial.report.experiment import experiments_of
from seatrial.report.figures import figures
from seatrial.report.gathering import from_tables
from seatrial.report.problems import problems_section
from seatrial.report.tables import results_tables
from seatrial.results.store.formats import Row
from seatrial.results.table import make_table, write_table
from seatrial.results.verdicts import Verdict


def texts(table):
    return [[cell.text.replace("\u00a0", " ") for cell in row] for row in table.rows]


def test_a_point_without_the_headline_metric_is_shown_by_the_one_that_it_has():
    builder = Builder(repeats=1, noise=0)
    builder.add("pingpong", {("latency", 8, None): 2}, case="latency")
    builder.add("pingpong", {("bandwidth", 4096, None): 9}, case="bw")
    (table,) = results_tables(builder.experiments[0])
    assert [row[:3] for row in texts(table)] == [["latency", "Latency", "2.00 µs"], ["bw", "Bandwidth", "9.00 GB/s"]]
    assert [row[1] for row in texts(summary.headline_table(builder.experiments, ["gcc"]))] == ["2.00 µs", "9.00 GB/s"]
    (line,) = verdict_rows(
        JudgedRun(judgements=(), is_gated=False, run=builder.run, points=judge_run(builder.run, builder.records))
    )
    assert line[-1].startswith("bandwidth at 4096 B: 9 GB/s")


def test_a_point_shows_its_worst_series_against_the_baseline_and_counts_the_rest():
    builder, sizes = Builder(repeats=1, noise=0), (8, 64, 512, 4096, 32768)
    floors = tuple(reference("latency", 2, 3, bytes=size, basis=BASELINE) for size in sizes)
    builder.add("pingpong", {("latency", size, None): 9 if size == 512 else 2 for size in sizes}, references=floors)
    table = next(results_tables(builder.experiments[0]))
    assert sorted(row[2] for row in texts(table)) == ["2.00 µs", "9.00 µs"]
    assert 3 in numbers(table.note)
    assert table.data.csv.count("latency") == len(sizes)


@pytest.mark.parametrize(
    ("basis", "by_history", "verdict"),
    [("peak", Verdict.REGRESSED, "pass"), (BASELINE, Verdict.OK, "pass"), (BASELINE, Verdict.REGRESSED, "missed")],
)
def test_a_limit_is_not_called_enough_to_pass_where_regress_has_the_last_word(basis, by_history, verdict):
    builder, sizes = Builder(repeats=1, noise=0), (8, 64)
    floors = tuple(reference("latency", 2, 3, bytes=size, basis=basis) for size in sizes)
    builder.add("pingpong", {("latency", size, None): 2.8 for size in sizes}, references=floors)
    run = builder.run
    found = {(run.points[0].point, floor.series): by_history for floor in floors}
    experiments = experiments_of(run, judge_run(run, builder.records, found))
    ((_, measured, against),) = summary.headline_table(experiments, ["gcc"]).rows
    assert (measured.verdict, "3.00" in against.note) == (verdict, True)
    legend = next(iter(figures(experiments[0]))).legend.description
    assert ["regression" in text for text in (against.note, legend)] == [basis == BASELINE] * 2


@pytest.mark.parametrize(("unit", "medians"), [("ms", [2.5]), ("seconds", [2500]), ("GB/s", [])])
def test_results_convert_to_the_declared_unit_where_they_can(unit, medians):
    builder = Builder()
    builder.record(
        builder.plan("solver"), status="ok", rows=[Row(metric="time", value=2500, unit=unit, better="lower", repeat=0)]
    )
    (experiment,) = builder.experiments
    assert [(each.median, each.key.unit) for each in experiment.results] == [(each, "s") for each in medians]
    assert any(each.topic == "Left out" for each in Chapter(experiment).findings) == (not medians)


@pytest.mark.parametrize(("case", "title"), [("cg", "Time per step, by cores"), ("bt", "Time per step")])
def test_lone_values_are_dots_and_no_curves(case, title):
    builder = Builder()
    plots = (Plot(metric="time", along="cores", axis="Cores"),)
    builder.descriptions["solver"] = DESCRIPTIONS["solver"].model_copy(update={"plots": plots})
    builder.add("solver", {"time": 2}, case="cg", ppn=2)
    builder.add("solver", {"time": 3}, case=case, ppn=1)
    assert [figure.title for figure in figures(builder.experiments[0])] == [title]


def test_zones_is_a_stand_in_among_the_problems_too():
    builder = Builder()
    builder.descriptions["zones"] = DESCRIPTIONS["solver"].model_copy(update={"benchmark": "zones"})
    builder.fail(builder.plan("zones", case="overflow-d"), "it crashed")
    builder.plan("zones", case="ins3d", skipped="too large")
    failed, skipped = problems_section(judge_run(builder.run, builder.records), builder.bulk).sections
    assert failed.blocks[0].items[0].topic.startswith("zones (a stand-in) overflow-d")
    assert texts(skipped.blocks[0])[0][0].startswith("zones (a stand-in) ins3d")


@pytest.mark.parametrize(("run", "title"), [("", "Time"), ("run-1", "Time for ten steps")])
def test_a_table_from_elsewhere_is_not_said_to_follow_the_checks_method(tmp_path, run, title):
    write_table(make_table(rows("a", "gyro", 100, run=run)), tmp_path / "gyro.csv")
    evidence = from_tables(Project(BUNDLE), [tmp_path / "gyro.csv"], {})
    assert evidence.metric_title(evidence.results[0].key) == title
    assert evidence.descriptions["gyro"].method != known_descriptions()["gyro"].method
