"""What a run has found of the nodes and links."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from seatrial.judge.judgement import Judgement
from seatrial.judge.references import PointVerdict
from seatrial.plan.description import Metric
from seatrial.plan.point import Point
from seatrial.results.store.formats import Run
from seatrial.results.verdicts import Verdict
from seatrial.system.network import expand_hosts, fold_hosts
from seatrial.util.grouping import grouped
from seatrial.util.phrases import counted, first_few


@dataclass(frozen=True)
class Reading:
    """One host's or pair's median for one metric."""

    point: Point
    aspect: str
    metric: Metric
    host: str
    peer: str
    crosses: bool
    """The pair lies on two switches."""
    value: float
    verdict: Verdict
    """Ok, slow or inconclusive."""
    typical: float | None = None
    basis: str = ""
    """What `typical` is."""

    @property
    def hosts(self) -> tuple[str, ...]:
        return (self.host, self.peer) if self.peer else (self.host,)

    @property
    def speed(self) -> float:
        """As a share of the typical one."""
        if not (self.typical and self.value):
            return 0
        return self.value / self.typical if self.metric.better == "higher" else self.typical / self.value

    def __str__(self) -> str:
        unit = self.metric.unit if self.metric.unit == "%" else f" {self.metric.unit}"
        against = f" against {self.typical:.3g}{unit} {self.basis}" if self.typical is not None else ""
        return f"{self.metric.title.lower()} {self.value:.3g}{unit}{against}"


@dataclass(frozen=True, kw_only=True)
class NodeJudgement(Judgement):
    """On a suspect node, pair, switch or link; or on an aspect of some nodes, if its verdict is `missing`."""

    kind: Literal["node", "pair", "switch", "link"]
    """`pair` stands for one of two nodes. A switch or link is no fault of the nodes that showed it."""
    hosts: tuple[str, ...]
    """Those that showed it."""
    point: Point
    leaves: tuple[str, ...] = ()
    """The leaves whose switch or way out is meant."""

    @property
    def is_of_nodes(self) -> bool:
        return self.kind in ("node", "pair")

    def __str__(self) -> str:
        return super().__str__() + "".join(f" ({text})" for text in self.evidence)


@dataclass(frozen=True)
class JudgedNodes:
    run: Run
    hosts: Sequence[str]
    """All that were to be tested."""
    readings: Sequence[Reading]
    suspects: Sequence[NodeJudgement]
    gaps: Sequence[NodeJudgement]
    """On the aspects that some nodes have no verdict on."""
    notes: Sequence[str]
    untestable: Sequence[Judgement]
    """For the decision: on the aspects that the machine has and that this run had no way to test."""

    @cached_property
    def suspect_hosts(self) -> set[str]:
        return {host for suspect in self.suspects if suspect.is_of_nodes for host in suspect.hosts}

    @cached_property
    def untested_hosts(self) -> set[str]:
        return {host for gap in self.gaps if gap.is_of_nodes for host in gap.hosts} - self.suspect_hosts

    @cached_property
    def sound_hosts(self) -> set[str]:
        return set(self.hosts) - self.suspect_hosts - self.untested_hosts

    @property
    def tally(self) -> str:
        counts = {"sound": self.sound_hosts, "suspect": self.suspect_hosts, "not fully tested": self.untested_hosts}
        nodes = ", ".join(f"{len(hosts):,} {word}" for word, hosts in counts.items() if hosts)
        faults = sum(not suspect.is_of_nodes for suspect in self.suspects)
        network = f"; {faults} suspect {'link or switch' if faults == 1 else 'links or switches'}" if faults else ""
        return f"of {counted(len(self.hosts), 'node')}, {nodes or 'none tested'}{network}"

    def aspect_of(self, point: Point) -> str:
        survey = self.run.experiments[point.benchmark].survey
        return survey.aspect if survey else ""

    def untested(self) -> list[tuple[str, str, str]]:
        """Host list, aspects and reason, with each node once for each reason."""
        aspects: dict[tuple[str, str], dict[str, None]] = {}
        for gap in self.gaps:
            for host in gap.hosts:
                aspects.setdefault((host, gap.reason), {})[gap.subject] = None
        alike = grouped(aspects, lambda key: (", ".join(aspects[key]), key[1]))
        return [(fold_hosts([host for host, _ in own]), *key) for key, own in alike.items()]

    def applied_to(self, points: Sequence[PointVerdict]) -> list[PointVerdict]:
        """A group's verdict is that of its nodes, which a single job cannot know."""
        suspects, gaps = grouped(self.suspects, lambda each: each.point), grouped(self.gaps, lambda each: each.point)
        readings = {reading.point for reading in self.readings}

        def with_nodes(result: PointVerdict) -> PointVerdict:
            point = result.planned.point
            if point in suspects:
                return replace(result, verdict=Verdict.MISSED, reason="; ".join(first_few(suspects[point], 1)))
            if point in gaps and (point in readings or not result.verdict.fails_gate):
                reasons = [f"{fold_hosts(list(gap.hosts)) or 'all'}: {gap.reason}" for gap in gaps[point]]
                return replace(
                    result, verdict=Verdict.FAILED, reason=f"no verdict on {'; '.join(first_few(reasons, 1))}"
                )
            if point not in readings or result.verdict.fails_gate or result.verdict is Verdict.WARNING:
                return result
            count = len(expand_hosts(point.group)) or point.nodes
            return replace(result, verdict=Verdict.PASS, reason=f"no suspect among {counted(count, 'node')}")

        return list(map(with_nodes, points))
