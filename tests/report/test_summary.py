"""The first page never reads better than the run is."""

import pytest

from report.builder import Builder, large_sweep, reference
from report.facts import numbers
from seatrial.judge import JudgedRun
from seatrial.judge.output.terminal import verdict_rows
from seatrial.judge.references import judge_run
from seatrial.report import summary
from seatrial.report.chapter import Chapter
from seatrial.report.document import Finding
from seatrial.report.tables import MOST_POINTS, results_tables
from seatrial.results.verdicts import Verdict

LIMIT = (reference("time", 10, 12),)
GUESS = (reference("time", 10, 12, guessed=True),)
KINDS = {
    "pass": lambda builder, **axes: builder.add("solver", {"time": 10}, references=LIMIT, **axes),
    "guess": lambda builder, **axes: builder.add("solver", {"time": 10}, references=GUESS, **axes),
    "warn": lambda builder, **axes: builder.add("solver", {"time": 20}, references=GUESS, **axes),
    "miss": lambda builder, **axes: builder.add("solver", {"time": 20}, references=LIMIT, **axes),
    "unjudged": lambda builder, **axes: builder.add("solver", {"time": 10}, **axes),
    "fail": lambda builder, **axes: builder.fail(builder.plan("solver", **axes), "it crashed"),
    "skip": lambda builder, **axes: builder.plan("solver", skipped="too large", **axes),
    "waiting": lambda builder, **axes: builder.plan("solver", **axes),
}


def made_of(*kinds, axis="nodes", flags=()):
    builder = Builder(flags=flags)
    for index, kind in enumerate(kinds, 1):
        KINDS[kind](builder, **{axis: index})
    return builder


def outcome(builder):
    return summary.outcome(judge_run(builder.run, builder.records))


def verdicts(table):
    return [cell.verdict for row in table.rows for cell in row if cell.verdict]


@pytest.mark.parametrize(
    ("kinds", "title"),
    [
        (["pass"], "Pass"),
        (["pass", "skip"], "Pass, with 1\u00a0point skipped"),
        (["pass", "unjudged"], "Only partly judged"),
        (["unjudged", "skip"], "Not judged"),
        (["pass", "warn"], "Warning"),
        (["pass", "waiting"], "Incomplete"),
        (["pass", "miss"], "Reference missed"),
        (["pass", "miss", "fail"], "Failed"),
        (["skip"], "Nothing ran"),
        ([], "Nothing ran"),
    ],
)
def test_the_overall_verdict(kinds, title):
    assert outcome(made_of(*kinds)).title == title


@pytest.mark.parametrize("flag", ["simulated", "oversubscribed"])
def test_a_flag_qualifies_the_verdict(flag):
    found = outcome(made_of("pass", flags=(flag,)))
    assert (found.title, list(found.marks)) == (f"Pass ({flag})", [flag])


def test_a_pass_owns_up_to_guesses_and_failed_attempts():
    builder = made_of("guess")
    builder.fail(builder.points[0].point, "a node died")
    for doubt in ("certain", "attempt"):
        assert (doubt in outcome(builder).text, doubt in outcome(made_of("pass")).text) == (True, False)


def test_the_one_miss_of_a_large_sweep_is_the_headline_and_stays_in_the_table():
    (experiment,) = large_sweep().experiments
    (row,) = summary.headline_table([experiment], ["gcc", "clang"]).rows
    assert row[0].note.replace("\u00a0", " ") == "8 nodes, 64 ppn, unbound"
    assert [cell.verdict for cell in row[1:3]] == [Verdict.PASS, Verdict.MISSED]
    table = next(results_tables(experiment))
    assert len(table.rows) == MOST_POINTS
    assert Verdict.MISSED in verdicts(table)
    assert numbers(table.note)[:2] == [20, 120]


def test_a_miss_is_not_crowded_out_by_other_cases():
    table = summary.headline_table(made_of(*["pass"] * 20, "miss", axis="case").experiments, ["gcc"])
    assert len(table.rows) == summary.MOST_HEADLINES
    assert Verdict.MISSED in verdicts(table)


def test_a_judged_case_is_not_crowded_out_by_unjudged_ones():
    table = summary.headline_table(made_of(*["unjudged"] * 20, "pass", axis="case").experiments, ["gcc"])
    assert Verdict.PASS in verdicts(table)


def test_a_headline_names_its_case_even_if_there_is_only_one():
    (row,) = summary.headline_table(Builder().pingpong(case="same-socket").experiments, ["gcc"]).rows
    assert row[0].note == "same-socket, 8\u00a0B"


@pytest.mark.parametrize(("kind", "verdict"), [("fail", Verdict.FAILED), ("miss", Verdict.MISSED)])
def test_one_bad_job_of_several_shows_against_its_point(kind, verdict):
    experiments = made_of("pass", "pass", kind, axis="job").experiments
    assert verdicts(summary.headline_table(experiments, ["gcc"])) == [verdict]
    assert verdict in verdicts(next(results_tables(experiments[0])))


def test_the_table_lists_points_without_a_result_as_such():
    (experiment,) = made_of("unjudged", "fail", "skip", "waiting").experiments
    assert verdicts(next(results_tables(experiment))) == ["no reference", "failed", "skipped", "not run"]


def test_problems_fill_the_main_findings_first_and_the_rest_are_counted():
    findings = Chapter(made_of("pass", "miss", "fail").experiments[0]).findings
    main = summary.main_findings([], {f"experiment{index}": findings for index in range(5)}).items
    assert [finding.tone for finding in main] == ["problem"] * summary.MOST_FINDINGS
    assert numbers(main[-1].text) == [5]


def test_the_terminal_and_the_report_quote_a_curve_at_the_same_size():
    builder = Builder(noise=0).pingpong(case="same-socket", time=lambda size: 1 + size)
    (row,) = verdict_rows(
        JudgedRun(judgements=(), is_gated=False, run=builder.run, points=judge_run(builder.run, builder.records))
    )
    assert row[-1].startswith("latency at 8 B: 9 us")
    assert [result.key.bytes for result in builder.experiments[0].key_results] == [8, 2**20]


def test_having_no_reference_takes_no_main_findings_place():
    findings = {"npb": [Finding("None.", "caution", "No reference")], "lbm": [Finding("21%.", topic="ppn gap")]}
    assert [each.topic for each in summary.main_findings([], findings, 1).items] == ["lbm, ppn gap"]
