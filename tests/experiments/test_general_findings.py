"""The findings that any experiment gets, on data that must produce each and on data that must not."""

import pytest

from experiments.findings import numbers_in
from report.builder import Builder, reference
from seatrial.report.chapter import Chapter


def said(builder, topic):
    findings = (finding for experiment in builder.experiments for finding in Chapter(experiment).findings)
    return " ".join(f"{each.scope}: {each.text}" for each in findings if each.topic == topic).replace("\u00a0", " ")


def solver(*times, references=(), **axes):
    builder = Builder()
    builder.add("solver", {"time": list(times)}, references=references, **axes)
    return builder


@pytest.mark.parametrize(
    ("time", "doubts", "topic"),
    [
        (11, {}, "References"),
        (13, {}, "Missed"),
        (13, {"guessed": True}, "Warning"),
        (2, {"implausible": 5}, "Implausible"),
    ],
)
def test_a_reference_gives_exactly_one_kind_of_finding(time, doubts, topic):
    builder = solver(time, time, time, references=(reference("time", 10, 12, **doubts),))
    topics = ("References", "Missed", "Warning", "Implausible", "No reference")
    assert [each for each in topics if said(builder, each)] == [topic]
    assert {time * 10, 10} <= set(numbers_in(said(builder, topic)))


def test_a_narrow_miss_shows_its_digits_and_its_doubt():
    text = said(solver(11, 12.001, 13, references=(reference("time", 10, 12),)), "Missed")
    assert "12.001 s" in text
    assert "12.000 s" in text
    assert "both sides" in text


def test_no_reference_comes_with_its_hint():
    assert "node.memory_bandwidth_gbs" in said(Builder().stream(ppns=(1,)), "No reference")


def test_noise_and_single_measurements_are_named():
    assert 20 in numbers_in(said(solver(8, 10, 12), "Noise"))
    assert said(solver(10), "Noise")
    assert not said(solver(9.9, 10, 10.1), "Noise")


@pytest.mark.parametrize(
    ("column", "values", "winner"),
    [
        ("toolchain", ("gcc", "clang"), "clang beats gcc"),
        ("binding", ("none", "spread"), "spread beats unbound"),
        ("variant", ("slow", ""), "plain beats slow"),
    ],
)
@pytest.mark.parametrize(
    ("slow", "fast", "words"),
    [
        ([20, 20, 20], [10, 10, 10], None),
        ([9, 12, 15], [8, 10, 13], "No winner"),
        ([20, 20], [10, 10], "No conclusion"),
    ],
)
def test_rivals_win_only_beyond_the_noise(column, values, winner, slow, fast, words):
    builder = Builder(("gcc", "clang"))
    for value, times in zip(values, (slow, fast), strict=True):
        builder.add("pingpong", {"latency": times}, **{column: value})
    text = said(builder, f"{column.capitalize()}s")
    assert (words or winner) in text
    assert words or 2 in numbers_in(text)
    assert ("beats" in text) == (words is None)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_win_from_single_jobs_says_so(jobs):
    builder = Builder(("gcc", "clang"))
    for job in range(jobs):
        builder.add("pingpong", {"latency": 20}, job=job)
        builder.add("pingpong", {"latency": 10}, job=job, toolchain="clang")
    assert "clang beats gcc" in said(builder, "Toolchains")
    assert ("noise between jobs" in said(builder, "Toolchains")) == (jobs == 1)


def test_toolchains_on_different_layouts_are_not_compared():
    builder = Builder(("gcc", "clang"))
    builder.add("pingpong", {"latency": 20}, nodes=1)
    builder.add("pingpong", {"latency": 10}, nodes=2, toolchain="clang")
    assert not said(builder, "Toolchains")


def test_values_in_a_unit_of_another_kind_stay_out_of_the_median():
    builder = solver(1, 1, 1)
    first = builder.records[0]
    builder.record(
        first.point, status="ok", rows=[row.model_copy(update={"unit": "cycles", "value": 900}) for row in first.rows]
    )
    assert [result.median for result in builder.experiments[0].results] == [1]
    assert "time in cycles" in said(builder, "Left out")
