"""The findings of exchange, rings, overlap and halo, on data that must and must not produce each."""

import random

import pytest

from report.builder import Builder
from seatrial.plan.catalog import load_catalog
from seatrial.project import BUNDLE, Project
from seatrial.report.findings import own_blocks, own_findings
from seatrial.results.store.formats import Row

NAMES = ("exchange", "rings", "overlap", "halo")
NETWORK, INJECTION = "The network limits them", "A node's injection rate limits them"


class Made(Builder):
    """With the checks' own descriptions, and notes on the rows."""

    def __init__(self, shared_cores=False, **options):
        super().__init__(**options)
        self.shared_cores, self.jitter = shared_cores, random.Random(2)
        self.descriptions = {name: load_catalog(Project(BUNDLE))[name].experiment.description for name in NAMES}

    @property
    def run(self):
        run = super().run
        return run.model_copy(update={"system": run.system.model_copy(update={"shared_cores": self.shared_cores})})

    def noted(self, benchmark, values, notes=lambda repeat: {}, **axes):
        rows = []
        for (name, size, x), value in values.items():
            declared = self.descriptions[benchmark].metric(name)
            series = {"metric": name, "bytes": size, "x": x, "unit": declared.unit, "better": declared.better}
            rows += [
                Row(**series, value=value * self.jitter.lognormvariate(0, self.noise), notes=notes(each), repeat=each)
                for each in range(self.repeats)
            ]
        self.record(self.plan(benchmark, **axes), status="ok", rows=rows)
        return self

    def said(self, topic=""):
        (experiment,) = self.experiments
        found = (finding.text for finding in own_findings(experiment) if finding.topic.startswith(topic))
        return " ".join(found).replace("\u00a0", " ")

    def pairs(self, case, nodes, one_pair=10, injection=20, network=1000):
        values = {}
        for pairs in (2**power for power in range((4 * nodes).bit_length())):
            total = min(pairs * one_pair, min(pairs, nodes // 2) * injection, network)
            values |= {("total_bandwidth", 2**21, pairs): total, ("pair_bandwidth", 2**21, pairs): total / pairs}
        return self.noted("exchange", values, case=case, nodes=nodes, ppn=8)

    def ring(self, nodes=16, random_gbs=2, notes=lambda repeat: {"sampled": "64", "wanted": "64"}):
        rates = {"mean_pair": 10, "worst_pair": 8, "natural_ring": 5, "random_ring": random_gbs}
        values = {(f"{name}_bandwidth", 2_000_000, None): rate for name, rate in rates.items()}
        values |= {(f"{name}_latency", 8, None): 10 / rate for name, rate in rates.items()}
        return self.noted("rings", values, notes, nodes=nodes)

    def hides(self, *raw_shares, **axes):
        share = min(max(raw_shares[0], 0), 100)
        values = {("transfer_time", 16, None): 10, ("hidden_time", 16, None): share / 10}
        values |= {("hidden_share", 16, None): share}
        values |= {("total_time", 16, work): max(10, 10 + work - share / 10) for work in (0, 4, 8, 16)}
        return self.noted("overlap", values, lambda repeat: {"unclamped": str(raw_shares[repeat])}, **axes)

    def halo(self, time, sendrecv=None, protocols=("persistent",) * 3, tried=21, **layout):
        values = {("time", 32, None): time, ("sendrecv_time", 32, None): sendrecv or time}

        def notes(repeat):
            return {"protocol": protocols[repeat], "tried": str(tried), "candidates": "21"}

        return self.noted("halo", values, notes, case="width-1", **layout)


@pytest.mark.parametrize(
    ("options", "link", "conclusion"),
    [
        ({}, {"network": 40}, NETWORK),
        ({}, {}, INJECTION),
        ({}, {"one_pair": 1}, "neither is shown to limit them"),
        ({"noise": 0.5}, {"network": 60}, "no conclusion on whether"),
        ({"repeats": 1}, {"network": 5}, "no conclusion on whether"),
        ({"shared_cores": True}, {"network": 20}, "share cores slow each other anyway"),
        ({"shared_cores": True}, {}, "share cores slow each other anyway"),
        ({"shared_cores": True}, {"network": 2}, NETWORK),
    ],
)
def test_exchange_names_what_limits_the_pairs(options, link, conclusion):
    made = Made(**options).pairs("other-node", 2, **link | {"network": 1000}).pairs("other-switch", 8, **link)
    text = made.said("Limit")
    assert conclusion in text
    assert (NETWORK in text, INJECTION in text) == (conclusion == NETWORK, conclusion == INJECTION)


@pytest.mark.parametrize(("network", "is_known"), [(5, True), (40, False)])
def test_exchange_clears_one_switch_only_if_one_node_outdoes_the_crossing_pairs(network, is_known):
    made = Made().pairs("other-node", 2).pairs("other-switch", 8, network=network)
    assert ("Pairs on one switch are not held to that" in made.said("Limit")) == is_known


def test_exchange_blames_nothing_without_a_single_node_to_compare():
    assert "Without the case other-node" in Made().pairs("other-switch", 8, network=2).said("Limit")


@pytest.mark.parametrize(
    ("options", "link", "conclusion"),
    [
        ({}, {"injection": 10}, "k pairs get about 1/k each"),
        ({}, {"injection": 40}, "The pairs slow each other"),
        ({}, {"injection": 80}, "hardly slow each other"),
        ({"noise": 0.6}, {"injection": 70}, "no conclusion"),
    ],
)
def test_exchange_says_how_pairs_share(options, link, conclusion):
    assert conclusion in Made(**options).pairs("other-node", 2, **link).said("Pairs")


@pytest.mark.parametrize(("both", "conclusion"), [(19, "at once pays"), (10.2, "adds little"), (6, "Taking turns")])
def test_exchange_weighs_the_second_direction(both, conclusion):
    values = {("one_way_bandwidth", 4096, None): 10, ("both_ways_bandwidth", 4096, None): both}
    assert conclusion in Made().noted("exchange", values, case="other-node", nodes=2).said("Directions")


@pytest.mark.parametrize(
    ("options", "random_gbs", "conclusion"),
    [({}, 2, "It pays to place"), ({}, 5, "matters little"), ({"noise": 0.5}, 4.5, "no conclusion")],
)
@pytest.mark.parametrize("figure", ["bandwidth", "latency"])
def test_rings_weighs_placement(options, random_gbs, conclusion, figure):
    assert conclusion in Made(**options).ring(random_gbs=random_gbs).said(f"Ring {figure}")


def test_rings_draws_its_four_patterns_at_the_largest_layout():
    figures = own_blocks(*Made().ring(nodes=4).ring(nodes=16).experiments)
    assert [(figure.legend.description, len(figure.data.csv.splitlines())) for figure in figures] == [
        ("Legend: 16\u00a0nodes", 5)
    ] * 2


def test_rings_says_nothing_on_the_order_of_three_ranks():
    text = Made().ring(nodes=3).said("Ring")
    assert "rank order" in text
    assert "random order" not in text


def test_rings_states_its_sample_and_names_only_a_pair_that_is_always_worst():
    steady = Made().ring(notes=lambda repeat: {"sampled": "20", "wanted": "64", "pair": "3 and 7"}).said()
    assert "Among 20 of the 120 pairs" in steady
    assert "Ranks 3 and 7 had the worst latency" in steady
    assert "after 20 of 64" in steady
    changing = Made().ring(notes=lambda repeat: {"sampled": "64", "wanted": "64", "pair": f"{repeat} and 7"}).said()
    assert "every launch" not in changing
    assert "Time ran out" not in changing


@pytest.mark.parametrize(
    ("shares", "conclusion"),
    [
        ((90, 88, 103), "mostly hidden"),
        ((50, 45, 55), "partly hidden"),
        ((-3, 2, -8), "hardly hidden"),
        ((-70, -60, -80), "longer together"),
        ((-380, -60, -200), "no conclusion"),
        ((300, 305, 310), "no conclusion"),
        ((90,), "no conclusion"),
    ],
)
def test_overlap_reads_the_shares_before_they_are_clamped(shares, conclusion):
    assert conclusion in Made(repeats=len(shares)).hides(*shares).said("Hidden")


@pytest.mark.parametrize(
    ("shares", "conclusion"), [((80, 85, 82), "hides more"), ((8, 5, 9), "No change"), ((80, 30, 140), "no conclusion")]
)
def test_overlap_holds_a_variant_against_the_plain_one(shares, conclusion):
    assert conclusion in Made().hides(0, -2, 3).hides(*shares, variant="thread").said("Variant")


def test_overlap_shows_how_far_the_total_is_flat():
    (table,) = own_blocks(*Made().hides(90, 88, 91).experiments)
    assert table.rows[0][4].text == "8.00\u00a0µs"


@pytest.mark.parametrize(
    ("options", "late", "conclusion"),
    [({}, 30, "cost grows"), ({}, 10.3, "stays level"), ({"noise": 0.5}, 11, "no conclusion")],
)
def test_halo_says_whether_its_cost_grows(options, late, conclusion):
    assert conclusion in Made(**options).halo(10, nodes=4).halo(late, nodes=16).said("More nodes")
    assert conclusion in Made(**options).halo(10, ppn=4).halo(late, ppn=16).said("Fuller nodes")


def test_halo_does_not_measure_growth_from_a_single_row():
    assert "stays level" in Made().halo(5, nodes=2).halo(10, nodes=4).halo(10, nodes=16).said("More nodes")
    assert "sweep nodes or ppn" in Made().halo(5, nodes=2).halo(10, nodes=4).said()


@pytest.mark.parametrize(
    ("options", "search", "conclusion"),
    [
        ({}, {"sendrecv": 15}, "persistent (in 3 of 3 launches)"),
        ({}, {"sendrecv": 15, "protocols": "abc"}, "no steady winner"),
        ({}, {}, "No protocol's gain"),
        ({"repeats": 1}, {"sendrecv": 15}, "Too few repeats"),
    ],
)
def test_a_protocol_is_named_only_if_it_clearly_wins(options, search, conclusion):
    assert conclusion in Made(**options).halo(10, nodes=4, **search).said("Protocols")


def test_a_search_that_was_cut_short_is_marked():
    assert "after 5 of 21" in Made().halo(10, nodes=4, tried=5).said("Search")
    assert not Made().halo(10, nodes=4).said("Search")


@pytest.mark.parametrize("name", NAMES)
def test_an_experiment_without_results_has_nothing_to_say(name):
    made = Made()
    made.fail(made.plan(name), "exit status 1")
    assert (made.said(), own_blocks(*made.experiments)) == ("", [])
