"""How lbm, md and zones are planned."""

import math

import pytest

from plans import NODE, draft_of, paper_system
from seatrial.plan.catalog import load_catalog
from seatrial.project import BUNDLE, Project

LARGE = paper_system(network={"nodes": 4096})


def planned(benchmark, system=LARGE, **keys):
    return draft_of({"benchmark": benchmark, **keys}, system=system).points


def options(benchmark, system=LARGE, **keys):
    (only,) = planned(benchmark, system, **keys)
    assert only.skipped == ""
    experiment = load_catalog(Project(BUNDLE))[benchmark].experiment.create(system, only.settings)
    words = experiment.arguments(only.point)
    return {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}


def product_of(numbers):
    return math.prod(map(int, numbers.split(",")))


def test_the_studies_cases_are_the_studies_problems():
    assert options("lbm", case="512", nodes=2) == {"cells": "512,512,512", "grid": "4,4,4", "steps": "200"}
    assert options("md", ppn=1) == {"cells": "20,25,32", "grid": "1,1,1", "cutoff": "5.0", "steps": "100"}
    assert options("zones", case="ins3d") == {"blocks": "267", "points": "66000000", "sizes": "uneven", "steps": "100"}
    even = options("zones", case="overflow-d-even")
    assert (even["blocks"], even["points"], even["sizes"]) == ("1679", "75000000", "even")


@pytest.mark.parametrize(("benchmark", "scaling"), [("lbm", "strong"), ("md", "weak"), ("zones", "strong")])
def test_the_default_is_one_curve_over_all_layouts(benchmark, scaling):
    points = planned(benchmark, nodes=[1, 4], ppn=[1, 7, 32])
    assert all(each.is_runnable for each in points)
    assert [scaled for scaled, _ in {(each.point.scaling, each.point.size) for each in points}] == [scaling]


@pytest.mark.parametrize("scaling", ["strong", "weak"])
@pytest.mark.parametrize("benchmark", ["lbm", "zones"])
def test_the_default_shrinks_to_fit_the_memory_and_ignores_a_small_change(benchmark, scaling):
    def default(memory):
        (only,) = planned(benchmark, paper_system(node=NODE | {"memory_gib": memory}), scaling=scaling)
        assert only.is_runnable
        return only.point.size

    assert default(2) < default(64) == default(62)


@pytest.mark.parametrize("nodes", [1, 3, 127, 4096])
def test_weak_scaling_keeps_each_ranks_share(nodes):
    md, lbm = options("md", nodes=nodes), options("lbm", nodes=nodes, scaling="weak", size=40)
    assert product_of(md["grid"]) == product_of(lbm["grid"]) == 32 * nodes
    assert 4 * product_of(md["cells"]) == 64000 * 32 * nodes
    assert product_of(lbm["cells"]) == 40**3 * 32 * nodes


def test_md_records_the_atoms_that_it_runs():
    for size in (1, 108, 131, 500, 999, 2048, 5000, 31415, 10**6 + 1):
        (only,) = planned("md", size=size, ppn=1)
        assert only.point.size == 4 * product_of(options("md", size=size, ppn=1)["cells"])
        assert only.point.size == pytest.approx(max(size, 108), rel=0.1)


@pytest.mark.parametrize(
    ("benchmark", "keys", "reason"),
    [
        ("lbm", {"case": "128", "size": 32}, "128³"),
        ("lbm", {"case": "128", "settings": {"steps": 10}}, "128³"),
        ("lbm", {"case": "128", "nodes": 131, "ppn": 1}, "131 ranks"),
        ("lbm", {"size": 3}, "at least 4"),
        ("lbm", {"size": 1024}, "GiB"),
        ("lbm", {"size": 10**6}, "cells long"),
        ("md", {"size": 10**7}, "GiB"),
        ("md", {"size": 10**10}, "at most"),
        ("md", {"size": 500, "scaling": "strong", "ppn": 7}, "7 ranks"),
        ("zones", {"case": "ins3d", "nodes": 4096}, "267 blocks"),
        ("zones", {"size": 1000}, "17088"),
        ("zones", {"size": 10**9}, "GiB"),
    ],
)
def test_what_cannot_run_is_skipped_with_its_reason(benchmark, keys, reason):
    (only,) = planned(benchmark, **keys)
    assert reason in only.skipped


def test_zones_says_that_it_is_a_stand_in():
    description = draft_of({"benchmark": "zones"}).experiments["zones"]
    assert "stand-in" in description.title
    assert "stand-in" in description.method
