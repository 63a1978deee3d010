"""The texts here are made up, after the launchers' manuals and sources."""

import gzip

import pytest

from seatrial.parsers.cleaning import clean
from seatrial.parsers.decoding import read_content
from seatrial.parsers.recognition import find_runs, installed_formats
from seatrial.parsers.rows import problem_of, rows_by_run
from seatrial.util.errors import UsageError

OSU = "# OSU MPI Latency Test v7.1\n# Size    Latency (us)\n\n1    1.25\n  2    1.50\n4    1.75\n8    2.00\n"
KILL = "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2024-01-01T00:00:00 DUE TO TIME LIMIT ***\n"
LABELS = [
    *("0: ", "   0: ", "000: ", "[0] ", "nid001234 0: ", "x3005c0s1b0n0.hsn.cm 0: "),
    *("[1,0]<stdout>:", "Fri Dec  5 16:39:28 2025[1,0]<stdout>:", "Fri Dec 25 16:39:28 2026<stdout>:"),
    *("[1,0]<stdout>: ", "[prterun-n1-100@1,0][n1:123]<stdout>: ", "[Fri Dec 25 16:39:28 2026][1,0]<stderr>: "),
]


def labelled(label, text=OSU):
    return "".join(label + line for line in text.splitlines(keepends=True))


def runs(text, **keys):
    return find_runs(text, installed_formats(), **keys)


def values(text):
    return [[found.value for found in reading.measurements] for reading in runs(text)]


@pytest.mark.parametrize("label", LABELS)
def test_rank_labels_go_and_the_indent_stays(label):
    assert clean(labelled(label)) == OSU


@pytest.mark.parametrize(
    "text",
    [
        "1: gcc\n2: mpi\n3: blas\n4: fftw\n5: hdf5\n",
        "Rank 0: a\nRank 0: b\nRank 0: c\nRank 0: d\n",
        "10:00:01 a\n10:00:02 b\n10:00:03 c\n10:00:04 d\n",
        "[0] MPI startup(): Rank Pid\n[0] 0 11 n1\n[0] 1 12 n1\n[0] 2 13 n1\n",
        OSU + "[0] sum 1\n[0] sum 2\n[0] sum 3\n[0] sum 4\n",
        "the srun: command\nmpirun -n 4 a.out\n",
    ],
)
def test_data_that_looks_like_a_label_stays(text):
    assert clean(text) == text


def test_a_short_labelled_step_is_found_in_a_long_job_log():
    assert values("module loaded\n" * 50 + labelled(" 0: ")) == [[1.25, 1.5, 1.75, 2]]


@pytest.mark.parametrize("label", ["{}: ", "[1,{}]<stdout>:"])
def test_interleaved_copies_are_kept_apart(label):
    copies = [labelled(label.format(0)), labelled(label.format(1), OSU.replace("1.", "3."))]
    mixed = "".join(first + second for first, second in zip(*(copy.splitlines(True) for copy in copies), strict=True))
    assert clean(mixed) == OSU + OSU.replace("1.", "3.")


def test_colours_and_line_ends_go():
    assert clean("\ufeff\x1b]0;title\x07\x1b[1;32mok\x1b(B\x1b[m\r\r\nnext\rlast\0\r\n") == "ok\nnext\nlast\n"


def test_chatter_goes_even_from_within_a_number():
    chatter = "srun: Job 7 step creation temporarily disabled, retrying\n"
    assert clean(OSU.replace("1.50\n", f"1.{chatter}50\n{chatter}")) == OSU


def test_a_kill_takes_the_half_written_line_with_it():
    [reading] = runs(OSU.replace("2.00\n", f"2.0{KILL}"))
    assert ([found.value for found in reading.measurements], "TIME LIMIT" in reading.missing) == (
        [1.25, 1.5, 1.75],
        True,
    )


def test_a_cut_off_run_names_the_kill_that_is_its_own():
    title = "".join(OSU.splitlines(keepends=True)[:2])
    first, second, third = runs(title + OSU + "srun: Job step aborted: Waiting\n" + KILL + OSU)
    assert "TIME LIMIT" not in first.missing
    assert "DUE TO TIME LIMIT" in second.missing
    assert len(second.measurements) == 4
    assert not problem_of(third)


def test_runs_of_one_series_are_repeats():
    rows = [row for run in rows_by_run(runs(OSU * 2)) for row in run if row["bytes"] == 8]
    assert [(row["repeat"], row["value"], row["better"]) for row in rows] == [(0, 2, "lower"), (1, 2, "lower")]


def test_a_run_under_mpip_is_flagged():
    assert runs(f"mpiP: mpiP V3.5.0 (Build)\n{OSU}")[0].flags == ("profiled",)


@pytest.mark.parametrize(
    "data",
    [
        OSU.encode("utf-8-sig"),
        OSU.encode("utf-16"),
        gzip.compress(OSU[:50].encode(), mtime=0) + gzip.compress(OSU[50:].encode(), mtime=0),
        b"caf\xe9\n" + OSU.encode(),
    ],
    ids=["bom", "utf-16", "two-gzip-members", "bad-byte"],
)
def test_encodings(tmp_path, data):
    (tmp_path / "out").write_bytes(data)
    assert values(read_content(tmp_path / "out").text) == [[1.25, 1.5, 1.75, 2]]


def test_a_broken_gzip_file_never_passes(tmp_path):
    packed, path = gzip.compress((OSU + "padding\n" * 99).encode()), tmp_path / "out.gz"
    path.write_bytes(packed[:-8])
    content = read_content(path)
    assert (runs(content.text)[0].missing, bool(runs(content.text, is_cut=content.is_cut)[0].missing)) == ("", True)
    path.write_bytes(packed[:-8] + bytes(8))
    with pytest.raises(UsageError, match=r"out\.gz"):
        read_content(path)
