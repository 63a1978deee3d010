"""Pairs, comparisons and rankings of series."""

import random

import pandas as pd
import pytest

from analyse.made_up_series import NOISE, summary
from seatrial.analyse.comparison import compare_two
from seatrial.analyse.pairs import beyond_noise, paired
from seatrial.analyse.ranking import rank
from seatrial.analyse.summary import select


def b_against_a(a, b, **common):
    series = summary({"toolchain": "a"} | a, {"toolchain": "b"} | b, **{"noise": NOISE} | common)
    return compare_two(series, "toolchain", "a", "b")


@pytest.mark.parametrize(("better", "speedup", "verdict"), [("higher", 2, "better"), ("lower", 0.5, "worse")])
def test_a_speedup_is_above_one_when_better(better, speedup, verdict):
    (row,) = b_against_a({"value": 10}, {"value": 20}, better=better).itertuples()
    assert (row.speedup, row.change, row.verdict, row.baseline_row) == (speedup, 2, verdict, 0)
    assert row.change_low < 2 < row.change_high


@pytest.mark.parametrize("difference", [{"ppn": 2}, {"size": "9"}, {"unit": "J"}, {"bytes": 8}, {"case": "star"}])
def test_unlike_series_are_not_compared(difference):
    assert b_against_a({"value": 10}, {"value": 20} | difference).empty


@pytest.mark.parametrize("ways", [("neither", "neither"), ("higher", "lower")])
def test_nothing_wins_unless_both_agree_on_what_is_better(ways):
    assert b_against_a({"value": 10, "better": ways[0]}, {"value": 20, "better": ways[1]}).empty


def test_single_measurements_give_a_speedup_and_no_winner():
    (row,) = b_against_a({"value": 3}, {"value": 1}, noise=(1,)).itertuples()
    assert (row.speedup, row.verdict) == (3, "too few repeats")


def test_many_series_of_noise_give_no_winner():
    generator = random.Random(1)
    rows = (
        {"toolchain": name, "bytes": size, "value": [generator.gauss(10, 1) for _ in range(3)]}
        for name in "ab"
        for size in range(200)
    )
    found = compare_two(summary(*rows), "toolchain", "a", "b")
    assert (found["speedup_low"] > 1).any()
    assert set(found["verdict"]) == {"within noise"}


def test_each_family_is_corrected_for_its_own_number_of_tests():
    chances = [0.04, 0.04, 0.9, 0.001, 0.03, 0.9]
    found = pd.DataFrame({"ratio": 2.0, "ratio_low": 1.5, "ratio_high": 3.0, "p_value": chances})
    assert beyond_noise(found).tolist() == [False, False, False, True, False, False]
    assert beyond_noise(found, list("abbccc")).tolist() == [True, False, False, True, True, False]


def test_pairs_agree_in_all_other_keys_and_show_the_flags_of_both():
    rows = [{"value": 10, "flags": "imported"}, {"value": 20, "variant": "v"}, {"value": 9, "variant": "v", "x": 1}]
    series = summary(*rows, noise=NOISE)
    (row,) = paired(select(series, variant="v"), select(series, variant=""), ["variant"]).itertuples()
    assert (row.ratio, row.value_base, row.is_clear, row.flags) == (2, 10, True, "imported")


def test_each_contest_is_ranked_by_itself():
    values = [20, 10, 10.05, [10.5], 5, 9, 7]
    series = summary(*({"case": str(index), "value": value} for index, value in enumerate(values)), noise=NOISE)
    found = rank(series.set_axis(list("abcdefg")), [0, 0, 0, 0, 1, 1, 2])
    assert found["place"].tolist() == [3, 0, 1, 2, 0, 1, 0]
    assert found["standing"].tolist() == ["no", "by median", "within noise", "no", "yes", "no", ""]
    assert found["is_beaten"].tolist() == [True, False, False, False, False, True, False]
    assert found.loc["f", ["best_row", "lead"]].tolist() == ["e", 1.8]
