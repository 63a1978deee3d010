"""The kernels' own pairing code, on topologies from the system file, against distances worked out here."""

import itertools
import json
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from seatrial.plan.topology import topology_of
from seatrial.system.network import Network

TORUS = (8, 8, 16)
# 10,000 nodes: 20 on a leaf, 25 leaves in a pod under two switches, and 20 pods under two cores.
FAT_TREE = Network(
    switches={
        **{f"leaf{leaf}": {"nodes": f"n[{20 * leaf}-{20 * leaf + 19}]"} for leaf in range(500)},
        **{f"{side}{pod}": {"switches": f"leaf[{25 * pod}-{25 * pod + 24}]"} for pod in range(20) for side in "ab"},
        **{f"core-{side}": {"switches": f"{side}[0-19]"} for side in "ab"},
    }
)


def tree_hops(node, other):
    return 0 if node == other else 1 if node // 20 == other // 20 else 3 if node // 500 == other // 500 else 5


def grid(sizes, wraps):
    positions = list(itertools.product(*map(range, sizes)))
    dimensions = [{"size": size, "wrapped": wrapped} for size, wrapped in zip(sizes, wraps, strict=True)]
    return Network(grid={"dimensions": dimensions, "nodes": f"n[0-{len(positions) - 1}]"}), positions


def offsets(here, there, sizes, wraps):
    return [
        min((a - b) % size, (b - a) % size) if wrapped else abs(a - b)
        for a, b, size, wrapped in zip(here, there, sizes, wraps, strict=True)
    ]


def paired_ranks(matching):
    ranks = [rank for pair in matching["pairs"] for rank in pair]
    assert len(set(ranks)) == len(ranks)
    return sorted(ranks)


@pytest.fixture(scope="module")
def pair(kernel_source, embedded_bin, tmp_path_factory):
    """Takes each rank's node by its number."""
    folder, common = tmp_path_factory.mktemp("pairings"), kernel_source / "common"
    sources = [
        common / f"{name}.c" for name in ("topology", "matching", "peer_sample", "rank_order", "rng", "allocate")
    ]
    flags = ["-O1", "-D_GNU_SOURCE", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{common}"]
    driver = Path(__file__).parent / "drivers" / "pairings.c"
    subprocess.run([embedded_bin / "mpicc", *flags, driver, *sources, "-o", folder / "driver"], check=True)

    def run(network, nodes, axis=-1, seed=1, most=32):
        if network:
            (folder / "topology").write_text(network if isinstance(network, str) else topology_of(network).text)
        arguments = [folder / "topology" if network else "-", *map(str, (len(nodes), axis, seed, most))]
        hosts, quiet = " ".join(f"n{node}" for node in nodes), {"ASAN_OPTIONS": "detect_leaks=0"}
        return json.loads(subprocess.check_output([folder / "driver", *arguments], input=hosts, text=True, env=quiet))

    return run


@pytest.mark.parametrize(("axis", "ppn"), [(0, 1), (1, 2), (2, 1), (2, 4)])
def test_a_whole_torus_is_matched_perfectly_at_every_distance(pair, axis, ppn):
    network, positions = grid(TORUS, [True] * 3)
    nodes = [node for node in range(1024) for _ in range(ppn)]
    random.Random(axis).shuffle(nodes)
    found = pair(network, nodes, axis)["at"]
    assert list(map(int, found)) == list(range(1, TORUS[axis] // 2 + 1))
    for hops, matching in found.items():
        assert paired_ranks(matching) == list(range(len(nodes)))
        wanted = [int(hops) * (each == axis) for each in range(3)]
        for first, second in matching["pairs"]:
            assert offsets(positions[nodes[first]], positions[nodes[second]], TORUS, [True] * 3) == wanted
    assert (found["1"]["sharing"], found["4"]["sharing"]) == (ppn, 4 * ppn)


def most_pairs(places, is_apart):
    if len(places) < 2:
        return 0
    first, *rest = places
    taken = (
        1 + most_pairs([each for each in rest if each != other], is_apart) for other in rest if is_apart(first, other)
    )
    return max([most_pairs(rest, is_apart), *taken])


@pytest.mark.parametrize("seed", range(24))
def test_a_line_with_holes_gets_the_most_pairs_and_its_true_load(pair, seed):
    draw = random.Random(seed)
    size, wrapped = draw.randint(2, 12), seed % 2 == 0
    nodes = draw.sample(range(size), draw.randint(max(2, size - 4), size))
    found = pair(grid([size], [wrapped])[0], nodes)["at"]
    for hops in range(1, size):

        def is_apart(here, there, hops=hops):
            return offsets([here], [there], [size], [wrapped]) == [hops]

        matching = found.get(str(hops), {"pairs": [], "sharing": 0})
        assert len(paired_ranks(matching)) == 2 * most_pairs(nodes, is_apart)
        assert all(is_apart(nodes[first], nodes[second]) for first, second in matching["pairs"])
        links = Counter((nodes[first] + step) % size for first, _ in matching["pairs"] for step in range(hops))
        assert matching["sharing"] == max(links.values(), default=0)


def test_the_widest_dimension_of_the_job_is_taken_and_many_distances_are_thinned(pair):
    network, positions = grid(TORUS, [True, False, True])
    assert pair(network, range(1024))["axis"] == 2
    slab = pair(network, [node for node, (x, _, z) in enumerate(positions) if x < 2 and z < 3], most=3)
    assert (slab["axis"], list(slab["at"])) == (1, ["1", "4", "7"])


def test_100_000_ranks_on_a_tree_are_matched_perfectly_on_each_level(pair):
    nodes = [node for node in range(10_000) for _ in range(10)]
    found = pair(FAT_TREE, nodes)
    assert {hops: matching["sharing"] for hops, matching in found["at"].items()} == {"1": 10, "3": 200, "5": 5000}
    for hops, matching in found["at"].items():
        assert paired_ranks(matching) == list(range(100_000))
        assert {tree_hops(nodes[first], nodes[second]) for first, second in matching["pairs"]} == {int(hops)}
    assert paired_ranks(found["random"]) == list(range(100_000))
    assert len(found["peers"]) <= 64


@pytest.mark.parametrize("seed", range(4))
def test_a_scattered_job_on_a_tree_leaves_as_few_ranks_idle_as_possible(pair, seed):
    nodes = random.Random(seed).sample(range(620), 61 + 100 * seed) * (1 + seed % 2)
    found = pair(FAT_TREE, nodes)["at"]
    for hops, (branch, group) in {1: (1, 20), 3: (20, 500), 5: (500, 10_000)}.items():
        matching = found[str(hops)]
        assert {tree_hops(nodes[first], nodes[second]) for first, second in matching["pairs"]} == {hops}
        groups = [Counter(node // branch for node in nodes if node // group == own) for own in range(620 // group + 1)]
        possible = sum(min(each.total() // 2, each.total() - max(each.values())) for each in groups if each)
        assert len(paired_ranks(matching)) == 2 * possible


@pytest.mark.parametrize("ranks", [2, 3, 64, 1025])
def test_without_a_topology_ranks_pair_by_their_numbers(pair, ranks):
    found = pair(None, range(ranks))
    assert found["neighbour"]["pairs"] == [[rank, rank + 1] for rank in range(0, ranks - 1, 2)]
    assert len(paired_ranks(found["random"])) == ranks // 2 * 2
    assert list(map(int, found["at"])) == [2**power for power in range((ranks // 2).bit_length())]
    for distance, matching in found["at"].items():
        assert {second - first for first, second in matching["pairs"]} == {int(distance)}
        assert len(paired_ranks(matching)) == ranks // 2 * 2
    assert all(distance <= rank < 2 * distance for rank, distance, _ in found["peers"])


def test_the_seed_alone_decides_what_is_random(pair):
    for network, nodes in ((grid(TORUS, [True] * 3)[0], range(1024)), (FAT_TREE, range(10_000))):
        first, again, other = (pair(network, nodes, seed=seed) for seed in (7, 7, 8))
        assert first == again
        assert first["at"] == other["at"]
        assert first["peers"] != other["peers"]
        common = {frozenset(each) for each in first["random"]["pairs"]} & set(map(frozenset, other["random"]["pairs"]))
        assert len(common) < 10


def test_a_sample_of_peers_holds_every_distance_and_gives_the_true_mean(pair):
    network, positions = grid(TORUS, [True] * 3)
    on_torus = [sum(offsets(positions[0], position, TORUS, [True] * 3)) for position in positions]
    for topology, hops in ((network, on_torus), (FAT_TREE, [tree_hops(0, node) for node in range(10_000)])):
        found = pair(topology, range(len(hops)))
        assert found["nearest"] == [[1, 1, 1]]
        assert all(hops[rank] == distance for rank, distance, _ in found["peers"])
        assert {distance for _, distance, _ in found["peers"]} == set(hops[1:])
        counted = [distance for _, distance, in_mean in found["peers"] if in_mean]
        assert len(counted) == 32
        assert sum(counted) / 32 == pytest.approx(sum(hops) / (len(hops) - 1), rel=0.02)


@pytest.mark.parametrize(
    "text", ["ring 1 1", "grid 99 1", "grid 1 2 4 1 n0 0", "grid 1 2 4 1 n0 0 n1 4", "tree 1 2 0 0", "tree 1 -1"]
)
def test_a_malformed_file_is_refused(pair, text):
    assert pair(text, [0, 1]) == {"error": "topology.txt is malformed"}
