"""Exchange: what limits many pairs, what a second direction adds, and which protocol is fastest."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import Estimate, ratio
from seatrial.analyse.injection import Limit, limit, sharing
from seatrial.analyse.series import Key, Result, select
from seatrial.analyse.trends import trend
from seatrial.report import wording
from seatrial.report.document import Block, Finding
from seatrial.report.experiment import Experiment
from seatrial.report.figures import spread
from seatrial.report.findings import _swaps
from seatrial.report.findings._swaps import MOST_FINDINGS, size_of
from seatrial.report.values import measured

_SEARCHED = ("one_way_time", "both_ways_time")
_GROUP_CASES = ("other-switch", "node-groups")
_CAUSES = {
    "network": "The network limits them, not a node's injection rate.",
    "injection": "A node's injection rate limits them: the network keeps up with this many nodes.",
    "neither": "The network keeps up, but a node's total was not seen to level off, so neither is shown to limit them.",
    "unclear": "That allows no conclusion on whether a node's injection rate or the network limits them.",
}
_SHAPES = {
    "one-path": "They share one path: k pairs get about 1/k each.",
    "independent": "The pairs hardly slow each other.",
    "partial": "The pairs slow each other.",
    "unclear": "That allows no conclusion on whether the pairs slow each other.",
}
_DIRECTIONS = {
    "rises": "Sending both ways at once pays.",
    "falls": "Taking turns is faster.",
    "steady": "A second direction adds little.",
    "unclear": "That allows no conclusion on which is faster.",
}


def findings(experiment: Experiment) -> Iterator[Finding]:
    points = experiment.point_results
    for explain in (_limits, _sharing, _directions):
        yield from spread(list(explain(experiment, points)), MOST_FINDINGS)
    yield from _swaps.protocol_findings(experiment, "both_ways_time")
    yield from _swaps.search_cautions(experiment, _SEARCHED)


def blocks(experiment: Experiment) -> Sequence[Block]:
    return _swaps.protocol_tables(experiment, _SEARCHED)


def _by_pairs(results: Sequence[Result], metric: str) -> dict[int, Estimate]:
    return {int(result.key.x): result.estimate for result in select(results, metric=metric) if result.key.x}


def _rate(estimate: Estimate) -> str:
    return wording.measured(estimate, "GB/s")


def _limits(experiment: Experiment, points: dict[Key, list[Result]]) -> Iterator[Finding]:
    alike = ("toolchain", "variant", "ppn", "binding")
    two_nodes = {key.pick(alike): results for key, results in points.items() if key.case == "other-node"}
    for key, results in points.items():
        crossing = _by_pairs(results, "total_bandwidth").get(key.ranks // 2)
        if key.case not in _GROUP_CASES or crossing is None:
            continue
        senders = key.nodes // 2
        text = f"Between two groups of {wording.counted(senders, 'node')}, all pairs together get {_rate(crossing)}."
        node = _by_pairs(two_nodes.get(key.pick(alike), []), "total_bandwidth")
        if node and (found := limit(node, crossing, senders, shared_cores=experiment.system.shared_cores)):
            text += f" {_against_one_node(experiment, key, node[max(node)], found)}"
        else:
            text += " Without the case other-node at the same ppn, that allows no conclusion on what limits them."
        yield Finding(text, topic="Limit", scope=experiment.label(key))


def _against_one_node(experiment: Experiment, key: Key, node: Estimate, found: Limit) -> str:
    sentences = [
        f"One node alone sends {_rate(node)}, so each keeps a share of {wording.factor(found.kept)}.",
        _CAUSES[found.cause],
    ]
    # Only if a single node on one switch outdoes all that cross is this known.
    is_outdone = found.kept.interval is not None and found.kept.interval[1] * (key.nodes // 2) < 1
    if found.cause == "network" and key.case == "other-switch" and is_outdone:
        sentences.append("Pairs on one switch are not held to that.")
    if found.cause == "unclear" and experiment.system.shared_cores:
        sentences.append("Nodes that share cores slow each other anyway.")
    return " ".join(sentences)


def _sharing(experiment: Experiment, points: dict[Key, list[Result]]) -> Iterator[Finding]:
    for key, results in points.items():
        rates = _by_pairs(results, "pair_bandwidth")
        if found := sharing(rates):
            text = (
                f"One pair gets {_rate(rates[1])}, and the slowest of {found.pairs:,} pairs {_rate(rates[found.pairs])}"
                f": a factor of {wording.factor(found.kept)}. {_SHAPES[found.shape]}"
            )
            yield Finding(text, topic="Pairs", scope=experiment.label(key))


def _directions(experiment: Experiment, points: dict[Key, list[Result]]) -> Iterator[Finding]:
    for key, results in points.items():
        both = max(select(results, metric="both_ways_bandwidth"), key=lambda each: each.key.bytes or 0, default=None)
        if both is None:
            continue
        for one in select(results, metric="one_way_bandwidth", bytes=both.key.bytes):
            if gain := ratio(both.estimate, one.estimate):
                text = (
                    f"At {size_of(both)}, one pair moves {measured(one)} one way and {measured(both)} both ways: "
                    f"a factor of {wording.factor(gain)}. {_DIRECTIONS[trend(gain)]}"
                )
                yield Finding(text, topic="Directions", scope=experiment.label(key))
