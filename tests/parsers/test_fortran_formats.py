from datetime import datetime

import pytest

from fortran_outputs import OUTPUTS, edited
from seatrial.parsers.formats._fortran import real
from seatrial.parsers.recognition import find_runs, installed_formats

FORMATS = installed_formats()


def runs(text):
    return find_runs(text, FORMATS)


def figures(reading):
    found = {}
    for measurement in reading.measurements:
        found.setdefault(measurement.metric, []).append(measurement.value)
    return found


@pytest.mark.parametrize(
    ("name", "facts", "expected"),
    [
        (
            "dns",
            {"case": "64", "ranks": 2},
            {"time_per_step": [1.9956], "phase_transpose": [1.2054], "flop_rate": [0.35012]},
        ),
        (
            "gtc",
            {"case": "100ppc", "size": 10, "ranks": 2, "threads": 1, "time": datetime(2026, 12, 25, 16, 39, 2)},
            {"time": [17.405], "phase_pusher": [6.007], "phase_load": None},
        ),
        (
            "gyro",
            {"case": "", "size": 2, "ranks": 2, "threads": 1},
            {"time": [1.177, 0.8423], "phase_nonlinear_comm": [0.1324, 0.1044], "phase_coll_step": None},
        ),
        ("cgyro", {"ranks": None}, {"time": [1.8, 11.125], "phase_str_comm": [0.5, 0.6], "phase_nl": None}),
        (
            "pop",
            {"case": "48x32x20-ideal", "size": 20, "ranks": 2, "threads": None},
            # 2 days and 20:18:28 in 1.33 s
            {"throughput": [506.557], "time": [1.33], "phase_baroclinic": [0.84], "phase_barotropic": [0.32]},
        ),
        (
            "cam",
            {"case": "a%1.9x2.5 F2000", "size": 10, "ranks": 47, "threads": 2, "nodes": None},
            {"throughput": [23.67], "time": [100], "phase_atm": [80], "phase_cpl_comm": [5], "phase_glc": None},
        ),
        (
            "cam-coupler",
            {"case": "96x144", "size": 5, "ranks": 2},
            {"throughput": [10], "time": [118.356], "phase_atm": [100.5], "phase_ocn": [1.25]},
        ),
    ],
)
def test_a_whole_run_gives_its_figures(name, facts, expected):
    [reading] = runs(OUTPUTS[name])
    assert (reading.benchmark, reading.failure, reading.missing) == (name.partition("-")[0], "", "")
    assert {fact: getattr(reading, fact) for fact in facts} == facts
    assert {metric: figures(reading).get(metric) for metric in expected} == expected


def test_the_runs_of_one_file_are_read_apart():
    chatter = "srun: job 77 has been allocated resources\n"
    found = runs(chatter.join([*OUTPUTS.values()] * 2))
    alone = [reading for text in OUTPUTS.values() for reading in runs(text)]
    assert sorted(map(repr, found)) == sorted(map(repr, alone * 2))


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_cut_gives_no_value_that_the_whole_run_lacks(name):
    text, [read] = OUTPUTS[name], [known.read for known in FORMATS if known.name == name]
    [whole] = read(text)
    for end in range(0, len(text), 1 if len(text) < 1000 else 3):
        for reading in read(text[:end]):
            assert not reading.failure, text[:end]
            assert reading.measurements or reading.missing
            assert all(found in whole.measurements for found in reading.measurements), text[:end]
            assert reading.ranks in (None, whole.ranks)


@pytest.mark.parametrize(
    ("name", "cut", "missing", "kept"),
    [
        ("dns", "   traspose total", "table", True),
        ("dns", "CPU times", "step", False),
        ("gtc", "TOTAL CPU", "total", True),
        ("gyro", "E-01 9.663E-01", "row", True),
        ("gyro", "Field     Field", "table", False),
        ("cgyro", "25\n", "row", True),
        ("pop", "Successful completion of POP model", "end", False),
        ("cam", "    CPL COMM", "component", True),
        ("cam-coupler", "(seq_mct_drv): =====  # simulated years", "throughput", False),
    ],
)
def test_a_cut_says_what_is_missing(name, cut, missing, kept):
    [reading] = runs(OUTPUTS[name][: OUTPUTS[name].index(cut)])
    assert missing in reading.missing
    assert bool(reading.measurements) == kept


@pytest.mark.parametrize(
    ("name", "changes", "failure"),
    [
        ("dns", ("^CPU times", "** ERROR ****\nmax U > 1000.\nCPU times"), "max U > 1000"),
        ("dns", (r"^ke: +\S+", "ke: NaN"), "number"),
        ("dns", (r"(?s)Initial data.*", "ABORTDNS: bad input file\n"), "bad input file"),
        ("gtc", (r"3\.02376543E-06", "NaN"), "number"),
        ("gtc", (r"(?s) Program ends.*", "MPI_ABORT was invoked on rank 1\n"), "aborted"),
        ("gyro", ("clean exit", "field blowup"), "field blowup"),
        ("gyro", (r"(?s) MPI tasks.*", "ERROR: (GYRO) bad processor count.\n"), "bad processor count"),
        ("pop", (r"(?s)Step number.*", "POP aborting...\n ERROR: k.e. > 100\n"), "k.e. > 100"),
        ("pop", ("Successful completion of POP model", "POP Exiting...\nsolver not converged"), "not converged"),
        ("pop", (r"1\.604121885188176E\+00", "NaN"), "number"),
        # 3×2 blocks on 2×2 ranks leave none idle, and on 1×5 ranks three.
        ("pop", ("baroclinic:      2", "baroclinic:      5"), "3 of 5"),
        ("pop", ("baroclinic:      2", "baroclinic:      8", "cartesian", "balanced"), "2 of 8"),
        ("cam", ("Run Time    :     100.000", "Run Time    :       0.000"), "time"),
        ("cam-coupler", (r"(?s)\(seq_mct_drv\): =.*", " ERROR: no such file\n"), "no such file"),
    ],
)
def test_a_bad_run_gives_nothing_and_spares_its_neighbours(name, changes, failure):
    bad, good = runs(edited(name, *changes) + OUTPUTS[name])
    assert failure in bad.failure
    assert not bad.measurements
    assert [good] == runs(OUTPUTS[name])


def test_gtc_is_described_by_the_problem_that_it_fitted_to_the_ranks():
    [reading] = runs(edited("gtc", "MZETAMAX=2 ", "MZETAMAX=7 ", "NPARTDOM=1 ", "NPARTDOM=3 ", "MSTEP=100", "MSTEP=20"))
    assert reading.case == "100ppc-4planes-20steps"


def test_gtc_is_read_from_other_compilers():
    [reading] = runs(edited("gtc", "=(?=\\d+ +,)", "   =   ", r"^( +100)   (\S+) ", r"\1,  \2, "))
    assert (reading.case, reading.ranks, reading.notes["last_step"]) == ("100ppc", 2, "100")


def test_a_broken_timer_of_old_gyro_costs_only_its_cell():
    text = (
        " Nonlinear Field     I/O       INTERVAL  \n Eval.     Vel. Sum  Calls     TOTAL     \n"
        " --------- --------- --------- --------- \n 0.000E+00 0.000E+00 0.000E+00 0.000E+00\n"
        " 1.000E-01 2.000E-01 7.000E+08 4.000E-01\n ********* 3.000E-01 1.000E-02 5.000E-01\n"
    )
    assert figures(*runs(text)) == {
        "time": [0.4, 0.5],
        "phase_nonlinear_eval": [0.1],
        "phase_field_vel_sum": [0.2, 0.3],
        "phase_i_o_calls": [0.01],
    }


def test_pop_is_read_in_the_form_of_version_2_0_and_when_it_runs_for_days():
    old = edited("pop", r"^Timer number( *\d+) Time (.*seconds) +(.*)", r" Time in timer: \3\nTimer number\1 \2")
    assert runs(old) == runs(OUTPUTS["pop"])
    [days] = runs(edited("pop", "after +20 timesteps", "after running for 3 days"))
    assert (days.size, figures(days)["throughput"]) == (21, [pytest.approx(3 / 365 * 86400 / 1.33, rel=1e-5)])


def test_pop_has_no_throughput_unless_its_last_step_is_dated():
    [reading] = runs(edited("pop", "Step number  :       20", "Step number  :       10"))
    assert "throughput" not in figures(reading)
    assert figures(reading)["time"] == [1.33]


def test_a_throughput_below_the_last_digit_comes_from_the_run_time():
    [reading] = runs(edited("cam", "23.67   sim", " 0.00   sim", "Run Time    :     100", "Run Time    : 1000000"))
    assert figures(reading)["throughput"] == [pytest.approx(0.002367, rel=1e-3)]


@pytest.mark.parametrize(("word", "value"), [("1.5D+02", 150), ("0.2-100", 2e-101), ("****", None), ("NaN", None)])
def test_fortran_numbers(word, value):
    assert real(word) == value
