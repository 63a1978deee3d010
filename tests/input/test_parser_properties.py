"""The samples of every format, cut off, interrupted and damaged."""

import math
import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import application_outputs
import fortran_outputs
from folders import REPOSITORY
from seatrial.parsers.recognition import find_runs, installed_formats
from seatrial.parsers.rows import problem_of, rows_by_run
from seeded import seeded

FORMATS = installed_formats()
FILES = [*REPOSITORY.glob("tests/parsers/standard/*"), *REPOSITORY.glob("tests/importing/samples/*")]
SAMPLES = {path.stem: path.read_text() for path in FILES} | application_outputs.OUTPUTS | fortran_outputs.OUTPUTS
# Cut off before its failure, this one shows values that the whole does not.
NAMES = sorted(SAMPLES.keys() - {"osu-invalid"})
IDLE = ["npb-idle", "npb-mz-idle"]
WITH_VALUES = [name for name in NAMES if name not in IDLE]
# Stated, and not found by parsing, so that a parser that refuses its sample cannot drop out of the tests.
GOOD = [name for name in WITH_VALUES if not name.startswith(("perflog", "run-report"))]
# No launcher writes into ReFrame's files, and none is known to write into those that a code opens itself.
LAUNCHED = [*GOOD, *IDLE]
PRINTED = [name for name in GOOD if not re.match("c?gyro|mpip", name)]
KILL = "slurmstepd: error: *** JOB 12 ON n01 CANCELLED AT 2024-01-01T10:00:00 DUE TO TIME LIMIT ***\n"
MESSAGES = [
    "srun: Job 7 step creation temporarily disabled, retrying\n",
    "[n01:123] mca_base_open: 12 of 34 components took 5.6 s\n",
    "[1700000000.123456] [n01:123  :0]  mm_iface.c:821  UCX  ERROR 2 segments\n",
]
UNKNOWN = [
    "n7: quota: 3 files over the limit\n",
    "2025-03-04 05:06:07 link 2 is down\n",
    " fan 4 failed\n",
    "-----\nNo preset parameters were found\n\nfor 2 devices\n-----\n",
]
SHARE = st.integers(0, 10**4).map(lambda count: count / 10**4)


def values_in(text):
    readings = [reading for reading in find_runs(text, FORMATS) if not reading.failure]
    return [
        ((each.benchmark, found.series, found.unit), found.value) for each in readings for found in each.measurements
    ]


@cache
def whole(name):
    return values_in(SAMPLES[name])


def outcome(text):
    """The values, each with all its keys, or nothing if the exit status would not be 0."""
    readings = find_runs(text, FORMATS)
    if not readings or any(map(problem_of, readings)):
        return None
    keys = ((each.benchmark, each.case, each.size, each.nodes, each.ranks, each.threads) for each in readings)
    return [
        (key, [(found.series, found.value) for found in each.measurements])
        for key, each in zip(keys, readings, strict=True)
    ]


@cache
def right_outcome(name):
    right = outcome(SAMPLES[name])
    assert right
    return right


@cache
def places(name):
    """Every position in the lines without which the outcome is another, for one line of each shape."""
    text, right = SAMPLES[name], right_outcome(name)
    lines = {re.sub(r"[\d.\s]+", " ", line[0]): line for line in re.finditer(r".+\n", text)}.values()
    needed = (line for line in lines if outcome(text[: line.start()] + text[line.end() :]) != right)
    return [at for line in needed for at in range(*line.span())]


def halves(name, share):
    """Split before a digit, where it does most harm."""
    digits = [found.start() for found in re.finditer(r"\d", SAMPLES[name])]
    at = digits[round(share * (len(digits) - 1))]
    return SAMPLES[name][:at], SAMPLES[name][at:]


def require_only_true_values(name, text):
    assert whole(name) or name in IDLE
    for key, value in values_in(text):
        # A summary may repeat a figure with more digits.
        assert any(key == known and math.isclose(value, true, rel_tol=0.01) for known, true in whole(name)), key


@pytest.mark.parametrize("name", NAMES)
def test_each_sample_is_read(name):
    assert find_runs(SAMPLES[name], FORMATS)
    assert (bool(whole(name)), bool(outcome(SAMPLES[name]))) == (name in WITH_VALUES, name in GOOD)


@seeded(100)
@given(st.sampled_from(NAMES), SHARE, st.booleans())
def test_a_text_that_is_cut_off_gives_no_wrong_value(name, share, is_killed):
    require_only_true_values(name, halves(name, share)[0] + KILL * (is_killed and name in LAUNCHED))


@seeded(100)
@given(st.sampled_from(LAUNCHED), SHARE, st.sampled_from(MESSAGES))
def test_a_message_within_a_number_gives_no_wrong_value(name, share, message):
    require_only_true_values(name, text := message.join(halves(name, share)))
    assert values_in(text) == whole(name) or name not in PRINTED


@seeded(60)
@given(st.sampled_from(PRINTED), SHARE, st.sampled_from(MESSAGES))
def test_a_known_message_between_two_lines_changes_nothing(name, share, message):
    lines = SAMPLES[name].splitlines(keepends=True)
    lines.insert(round(share * len(lines)), message)
    assert outcome("".join(lines)) == right_outcome(name)


@seeded(60)
@given(st.sampled_from(PRINTED), SHARE)
def test_a_finished_run_keeps_its_values_when_the_next_is_cut_off(name, share):
    assert outcome(SAMPLES[name])
    assert values_in(SAMPLES[name] + halves(name, share)[0])[: len(whole(name))] == whole(name)


@pytest.mark.parametrize("name", GOOD)
@seeded(20)
@given(share=SHARE, message=st.sampled_from([*UNKNOWN, *MESSAGES]))
def test_a_message_anywhere_gives_the_right_values_or_a_failure(name, share, message):
    text, at = SAMPLES[name], places(name)[round(share * (len(places(name)) - 1))]
    assert outcome(text[:at] + message + text[at:]) in (None, right_outcome(name))


# The others may end, or print further tables, without a sign.
@pytest.mark.parametrize("name", [name for name in GOOD if not re.match("osu|cgyro|cam-|npb$", name)])
@seeded(20)
@given(share=SHARE)
def test_a_cut_anywhere_gives_the_right_values_or_a_failure(name, share):
    text, at = SAMPLES[name], places(name)[round(share * (len(places(name)) - 1))]
    assert outcome(text[:at]) in (None, right_outcome(name))


@pytest.mark.parametrize("name", GOOD)
def test_messages_before_and_after_a_run_change_nothing(name):
    assert outcome("".join([*UNKNOWN, SAMPLES[name], *UNKNOWN])) == right_outcome(name)


@seeded(40)
@given(st.sampled_from(GOOD), st.sampled_from(["", "0: ", "[1,0]<stdout>:"]), st.sampled_from(["\n", "\x1b[0m\r\n"]))
def test_labels_colours_and_line_ends_change_nothing(name, label, end):
    assert outcome("".join(label + line + end for line in SAMPLES[name].splitlines())) == right_outcome(name)


@seeded(120)
@given(
    st.sampled_from(NAMES),
    SHARE,
    st.sampled_from([0, 1, 3, 80]),
    st.sampled_from(["", "0", "-", "nan ", "inf ", "1e999", "9" * 5000, "*****", "²", "\n", '"', ","])
    | st.text(max_size=5),
)
def test_no_damage_raises_or_gives_an_impossible_value(name, share, lost, noise):
    assert whole(name) or name in IDLE
    head, tail = halves(name, share)
    for rows in rows_by_run(find_runs(head + noise + tail[lost:], FORMATS)):
        assert all(row["reason"] if row["status"] == "failed" else 0 <= row["value"] < math.inf for row in rows)


@pytest.mark.parametrize("message", [*MESSAGES, "WARNING: 12 of 34 pages\n"])
def test_the_halves_of_a_number_join_again(message):
    assert values_in(SAMPLES["hpcg"].replace("Total=0.207", f"Total=0.207{message}")) == whole("hpcg") != []
