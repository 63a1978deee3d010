"""From a report to a Profile. The library's reports are made up, and mpiP's are real."""

import pytest

from folders import REPOSITORY
from made_up_profiles import TRAFFIC, counter, profiles_in, report, rows_in
from seatrial.analyse import tables
from seatrial.analyse.profile import Bursts, Collective, Function, Messages, Spread
from seatrial.parsers.counters import events_to_count
from seatrial.results.table import make_table

LINES = report().splitlines(keepends=True)
INTEL = {"r03c7": 1e9, "r04c7": 1e8, "r18c7": 1e7, "r60c7": 1e6, "r80c7": 1e5, "r412e": 1e7}
LOADS = {"L1-dcache-loads": 1e9, "L1-dcache-load-misses": 5e7, "dTLB-load-misses": 2e6}
LOADS |= {"LLC-loads": 1e7, "LLC-load-misses": 4e6}
ZEN = {"rff03": 64e8, "r1f03": 32e8, "r0f03": 16e8, "r4844": 3e7, "rff72": 7e7}


def profile_of(text):
    (profile,) = profiles_in(rows_in(text))
    return profile


def counted(counts, cpu="GenuineIntel-6-143", **more):
    return profile_of(report(*(counter(event, count, **more) for event, count in counts.items()), cpu=cpu)).arithmetic


def test_a_report_becomes_the_mean_ranks_profile():
    profile = profile_of(report({"record": "of a later version"}))
    assert (profile.name, profile.origin, (profile.key.nodes, profile.key.ppn, profile.key.ranks)) == (
        "app",
        "seatrial",
        (2, 2, 4),
    )
    assert (profile.seconds, profile.mpi_share, profile.busiest_outside_seconds) == (2, 25, 1.9)
    assert profile.functions == (Function("allreduce", 15, 140, 0.4), Function("isend", 60, 72000, 0.1))
    assert profile.messages == (Messages(1024, "on_node", 40, 48000), Messages(1024, "off_node", 20, 24000))
    assert profile.collectives == (
        Collective("allreduce", 8, 2, 1, 10, 80, 0.1),
        Collective("allreduce", 8, 2, 2, 5, 60, 0.3),
    )
    (interval,) = profile.intervals
    assert (interval.least_seconds, interval.count, interval.mean_seconds) == pytest.approx((0.067108864, 14, 0.1))
    assert (profile.bursts, profile.spreads["peers"]) == ((Bursts(2, 30, 60),), Spread(2, 3))
    assert (profile.steps, profile.setup_seconds) == (None, None)
    assert profile.lacks == ("the number of steps", "flops per byte")


def test_marked_steps_leave_the_set_up_out():
    profile = profile_of(report(window="steps", steps=10))
    assert (profile.includes_setup, profile.steps, profile.seconds_per_step) == (False, 10, 0.2)


def test_the_programs_own_timer_tells_the_set_up_in_a_window_that_it_only_switched():
    for window, setup in [("switched", 0.5), ("steps", 0)]:
        rows = rows_in(report(window=window))
        (profile,) = profiles_in([*rows, rows[0] | {"metric": "own_time", "value": 1.5}])
        assert profile.setup_seconds == setup


def test_a_jobs_labels_and_other_output_do_not_matter_and_its_timings_count_as_profiled():
    lammps = (REPOSITORY / "tests" / "parsers" / "applications" / "lammps.txt").read_text()
    text = lammps + "".join([*LINES[:3], "another rank's line\nand half a line", *LINES[3:]])
    rows = rows_in("".join(f"0: {line}\n" for line in text.splitlines()))
    assert {(row["benchmark"], row["status"], row["flags"]) for row in rows} == {
        (benchmark, "ok", "profiled") for benchmark in ("lammps", "profile")
    }
    assert profiles_in(rows) == [profile_of(report())]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("".join(LINES[:-1]), "cut off"),
        (report()[:-9], "cut off"),
        ("".join(LINES[1:]), "lacks its first line"),
        ("".join(LINES[:15] + LINES[16:]), "20 lines are whole, of 21"),
        (report().replace('"calls": 240', '"calls": 2#0'), "20 lines are whole, of 21"),
        (report().replace('"calls": 240', '"calls": -240'), "a line on function has no valid calls"),
        (report().replace('"seconds": 0.4', '"seconds": NaN'), "no valid seconds"),
        (report().replace('"of": "peers"', '"of": "pears"'), "lacks the spread of peers"),
        (report(ranks=0), "no valid ranks"),
        (report(format=2), "has format 2"),
        (report(times=dict.fromkeys(("seconds", "mpi_seconds", "outside_seconds"), (0, 0))), "is empty"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_report_that_is_not_whole_is_no_profile(text, words):
    (row,) = rows_in(text)
    assert (row["status"], row["flags"]) == ("failed", "profiled")
    assert words in row["reason"]


def test_the_last_run_stands_alone_and_a_launch_without_a_bin_counts_as_zero():
    quiet = report(traffic=TRAFFIC[:2])
    (profile,) = profiles_in(rows_in(report(window="steps", steps=5), run="a") + rows_in(quiet, run="b"))
    assert (profile.run, profile.steps, profile.messages) == ("b", None, ())
    assert [each.count for each in profile_of(report() + quiet).messages] == [20, 10]


@pytest.mark.parametrize(("kind", "busiest", "share"), [("full", True, 79.79), ("concise", False, 95.52)])
def test_mpip_serves_for_what_it_holds(kind, busiest, share):
    """Each of two ranks sent 10 messages of 1,000 B, 5 of 16 B and 5 of 65,536 B, and summed a double 10 times."""
    profile = profile_of((REPOSITORY / "tests" / "importing" / "samples" / f"mpip-{kind}.txt").read_text())
    assert (profile.name, profile.origin, profile.intervals) == ("ring", "mpiP", ())
    assert sum(each.count for each in profile.messages) == 20
    assert [each.mean_bytes for each in profile.messages] == pytest.approx([1000, 32776], rel=1e-3)
    assert (profile.mpi_share, profile.unsized) == (pytest.approx(share, abs=0.05), ())
    assert profile.collectives == (Collective("allreduce", 8, None, None, 10, 80, None),)
    assert "the times between collectives" in profile.lacks
    assert (profile.busiest_outside_seconds is not None) == busiest
    assert "mpiP reads no counters" in profile.arithmetic.provenance


def test_persistent_requests_from_before_mpips_recording_are_not_taken_for_silence():
    rows = rows_in((REPOSITORY / "tests" / "importing" / "samples" / "mpip-persistent.txt").read_text())
    (profile,) = profiles_in([row for row in rows if not row["metric"].endswith("_init")])
    assert (profile.unsized, profile.has_all_messages) == (("alltoallv", "startall"), False)


def test_the_arithmetic_on_made_up_counts():
    work, flops = counted(INTEL | LOADS), 1e9 + 2e8 + 4e7 + 8e6 + 16e5
    assert (work.flops_per_byte, work.flop_rate) == pytest.approx((flops / 64e7, flops / 2e9))
    assert (work.l1_hit_rate, work.cache_hit_rate, work.tlb_miss_rate) == pytest.approx((95, 60, 0.2))
    assert (work.source, work.provenance, work.no_counters) == ("counters", "from hardware counters", "")
    zens = [counted(ZEN, f"AuthenticAMD-{model}").flops_per_byte for model in ("25-1", "25-17", "26-2", "23-49")]
    assert zens == [1, 0.5, 0.25, None]
    asked = [event.partition("@")[0] for event in events_to_count().split(",")]
    assert set(asked) == {*INTEL, *LOADS, *ZEN}
    assert len(asked) <= 32


def test_the_rates_stand_beside_the_timings_of_the_ppn_gap():
    rows = []
    for nodes, ppn, misses, seconds in [(4, 1, 1e6, 1), (2, 2, 4e6, 1.5), (1, 4, None, 3)]:
        counts = (counter(event, count) for event, count in (LOADS | {"LLC-load-misses": misses}).items())
        own = rows_in(report(*counts, nodes=nodes, least_ppn=ppn, most_ppn=ppn))
        rows += [*own, own[0] | {"flags": "", "value": seconds, "better": "lower"}]
    table = tables.ppn_gap(make_table(rows))
    assert table["gap_pct"].tolist() == [0, 50, 200]
    assert table["cache_hit_pct"].fillna(-1).tolist() == pytest.approx([90, 60, -1])
    assert table["tlb_miss_pct"].tolist() == pytest.approx([0.2] * 3)


@pytest.mark.parametrize(
    ("counts", "more", "words"),
    [
        ({}, {}, "no counters were asked for"),
        (dict.fromkeys(INTEL), {"reason": "this machine has no such counter"}, "virtual machine"),
        (dict.fromkeys(INTEL), {"reason": "not permitted: see kernel.perf_event_paranoid"}, "forbids"),
        (INTEL | LOADS, {"cpu": "GenuineIntel-6-63"}, "knows no events"),
        (dict.fromkeys(INTEL), {"reason": "too many threads and events for the limit on open files"}, "not be read"),
        ({"cylces": None}, {"reason": "not an event that the library knows"}, "no counters were asked for"),
        ({"cycles": 1e9}, {}, "no counters were asked for"),
        (INTEL | LOADS, {"cpu": None}, "knows no events"),
        (INTEL | {"r60c7": None}, {}, "could not be read"),
        (dict.fromkeys(INTEL | LOADS, 0), {}, "could not be read"),
        (INTEL | LOADS, {"running": 0.01}, "could not be read"),
    ],
)
def test_doubtful_counts_give_no_number_and_say_why(counts, more, words):
    work = counted(counts, **more)
    assert (work.flops_per_byte, work.flop_rate, work.cache_hit_rate, work.tlb_miss_rate) == (None,) * 4
    assert words in work.provenance


@pytest.mark.parametrize(
    ("sources", "chosen"),
    [(("user", "application", "counters"), "counters"), (("user", "application"), "application"), (("user",), "user")],
)
def test_the_most_trusted_source_reaches_the_tables(sources, chosen):
    rows, values = rows_in(report()), {"counters": 3, "application": 2, "user": 1}
    rows += [
        rows[0] | {"metric": f"flops_per_byte_{each}", "value": values[each], "unit": "flop/B"} for each in sources
    ]
    for table in (tables.profiles(make_table(rows)), tables.roofline(make_table(rows))):
        assert table[["flops_per_byte", "flops_per_byte_source"]].to_numpy().tolist() == [[values[chosen], chosen]]
    (row,) = tables.profiles(make_table(rows)).to_dict("records")
    assert (row["messages_per_rank"], row["off_node_pct"], row["collectives_per_rank"]) == pytest.approx(
        (60, 100 / 3, 15)
    )
