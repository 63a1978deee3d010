"""Outputs that a stray or a cut has damaged, with the right outcome of each."""

from pathlib import Path

import pytest

import application_outputs
import fortran_outputs
from seatrial.parsers.kernel import parse_kernel
from seatrial.parsers.measurement import OutputError
from seatrial.parsers.recognition import find_runs, installed_formats
from seatrial.parsers.rows import problem_of

OUTPUTS = {path.stem: path.read_text() for path in Path(__file__).with_name("standard").iterdir()}
OUTPUTS |= application_outputs.OUTPUTS | fortran_outputs.OUTPUTS
MESSAGE = "n7: quota: 3 files over the limit\n"
KILL = "srun: error: n1: task 3: Killed\n"


def runs(text):
    return find_runs(text, installed_formats())


def split(name, place, message=MESSAGE):
    """`place` has a bar where the message goes."""
    assert place.replace("|", "") in OUTPUTS[name]
    return OUTPUTS[name].replace(place.replace("|", ""), place.replace("|", message), 1)


@pytest.mark.parametrize("message", [MESSAGE, "2025-03-04 link down\n", "----\nNo device\n\n----\n", KILL])
@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("stream-c", "Tri|ad:"),
        ("stream-c", "55|58.5"),
        ("stream-c", "Array size = 20|000000"),
        ("osu-allreduce", "\n12|8 "),
        ("osu-allreduce", "3.|99"),
        ("imb-sendrecv", "933.|45"),
        ("hpcc", "StarSTREAM_Triad=32|.9928"),
        ("hpcg", "SpMV=0.02|63854"),
        ("lammps", "\nCo|mm "),
        ("milc", "trajecs |2"),
        ("namd", "8 CPUs 0.04|32"),
        ("dns", "175|.06"),
        ("gyro", "2.832E-02 1.2|48E-01"),
        ("pop", "ny =     3|2"),
    ],
)
def test_a_split_line_fails_its_run_and_spares_the_next(name, place, message):
    damaged, after = runs(split(name, place, message) + OUTPUTS[name])
    [whole] = runs(OUTPUTS[name])
    assert problem_of(damaged)
    assert after == whole
    assert damaged.failure or message == KILL


def test_a_split_title_does_not_hide_a_run():
    text = split("osu-allreduce", "# OS|U MPI") + OUTPUTS["stream-c"]
    assert [(run.benchmark, bool(run.failure)) for run in runs(text)] == [("osu", True), ("stream-mccalpin", False)]


def test_a_message_with_a_line_break_before_it_does_not_shorten_a_number():
    [reading] = runs(split("hpcg", "::nx=1|6", f"\n{MESSAGE}"))
    assert "stray" in reading.failure


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("gyro", "\n|2.832E-02"),
        ("osu-allreduce", "\n|128 "),
        ("imb-three-ranks", "Sendrecv \n|# #processes"),
        ("pop", "\n|Minute"),
    ],
)
@pytest.mark.parametrize("message", [MESSAGE, "2025-03-04 link down\n"])
def test_a_message_between_two_lines_changes_nothing(name, place, message):
    assert runs(split(name, place, message)) == runs(OUTPUTS[name])


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("dns", "   transpose_to_z"),
        ("dns", "   FFT "),
        ("dns", "Estimated FLOP"),
        ("gyro", "2.832E-02"),
        ("npb", " timer  6"),
        ("osu-datatypes", "# Size "),
        ("osu-datatypes", "16                       62.00"),
        ("cam-coupler", '"CPL:RUN_LOOP"'),
    ],
)
def test_a_cut_between_two_lines_shows_where_more_was_due(name, end):
    assert runs(OUTPUTS[name][: OUTPUTS[name].rindex(end)])[-1].missing


def test_dns_prints_no_rate_for_other_settings():
    [reading] = runs(OUTPUTS["dns"].replace("forcing: iso12", "forcing: none").partition("Estimated FLOP")[0])
    assert not problem_of(reading)


@pytest.mark.parametrize(("name", "start"), [("osu-allreduce", "# OSU MPI Lat"), ("hpcg", "HPCG-Benchmark\n")])
def test_a_cut_at_the_start_of_the_next_run_shows(name, start):
    assert runs(OUTPUTS[name] + start)[-1].missing


def test_a_split_entry_of_a_perflog_is_a_failure():
    text = (Path(__file__).parents[1] / "importing" / "samples" / "perflog-lines.txt").read_text()
    entry = text.splitlines(keepends=True)[1]
    assert not any(map(problem_of, runs(2 * entry)))
    for at in range(1, len(entry)):
        assert any(map(problem_of, runs(entry + entry[:at] + MESSAGE + entry[at:]))), at


def test_a_message_within_the_prefix_of_a_kernels_line_is_a_failure():
    text = (
        '@kernel {"kernel": "k", "format": 1, "ranks": 1, "threads": 1}\n'
        '@ker|nel {"metric": "time", "value": 2, "unit": "s"}\n@kernel {"verified": true}\n'
    )
    assert len(parse_kernel(text.replace("|", "")).measurements) == 1
    with pytest.raises(OutputError, match="stray"):
        parse_kernel(text.replace("|", MESSAGE))
