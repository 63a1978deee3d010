"""From the readings and the failed jobs of a run on every node to its suspects, and to what was left untested."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from seatrial.judge.judgement import Judgement
from seatrial.judge.peers.blame import blame, slowest
from seatrial.judge.peers.nodes import JudgedNodes, NodeJudgement, Reading
from seatrial.judge.peers.samples import Sample, kind_of, samples_of, stored_peers, surveyed
from seatrial.plan.groups import leaf_of
from seatrial.plan.point import PlannedPoint, Point
from seatrial.results.store.coverage import Coverage
from seatrial.results.store.fingerprint import differences
from seatrial.results.store.formats import Record, Run
from seatrial.results.store.store import Store
from seatrial.results.verdicts import Verdict
from seatrial.system.network import expand_hosts, fold_hosts
from seatrial.util.grouping import grouped
from seatrial.util.phrases import counted

_NO_PEERS = "it was measured, but no other node's result and no firm reference is there to judge it by"


def judge_nodes(store: Store, run: Run, records: Sequence[Record]) -> JudgedNodes | None:
    """None for a run with no experiment on every node."""
    if not surveyed(run):
        return None
    # SciPy is slow to import, and most runs never get here.
    from seatrial.judge.peers.readings import readings_of

    stored = list(stored_peers(store, run)) if run.hosts else []
    readings = readings_of(run, samples_of(run, records), stored)
    inquiry = _Inquiry(run, grouped(records, lambda record: record.point), grouped(readings, lambda each: each.point))
    for points in grouped(surveyed(run), kind_of).values():
        inquiry.examine(points)
    planned = (host for planned in surveyed(run) for host in expand_hosts(planned.point.group))
    hosts = list(dict.fromkeys([*planned, *(host for reading in readings for host in reading.hosts)]))
    notes = list(dict.fromkeys([*inquiry.notes, *_on_peers(run, stored)]))
    step = "test the node together with two sound ones of its switch; this needs Slurm"
    untestable = [
        Judgement(f"the {aspect}", Verdict.INCONCLUSIVE, "were not tested", step, (why,))
        for aspect, why in inquiry.untestable.items()
    ]
    return JudgedNodes(run, hosts, readings, inquiry.suspects, inquiry.gaps, notes, untestable)


class _Inquiry:
    def __init__(
        self, run: Run, records: Mapping[Point, list[Record]], readings: Mapping[Point, list[Reading]]
    ) -> None:
        self.run, self.records, self.readings = run, records, readings
        self.leaves = leaf_of(run.system.network)
        self.suspects: list[NodeJudgement] = []
        self.gaps: list[NodeJudgement] = []
        self.notes: list[str] = []
        self.untestable: dict[str, str] = {}

    def examine(self, points: Sequence[PlannedPoint]) -> None:
        """The groups of one experiment."""
        survey = self.run.experiments[points[0].point.benchmark].survey
        assert survey is not None
        readings = [reading for planned in points for reading in self.readings.get(planned.point, ())]
        for planned in points:
            if planned.skipped and survey.pairs and len(expand_hosts(planned.point.group)) < 2 and len(points) == 1:
                self.notes.append(f"{survey.aspect} not tested: {planned.skipped}")
                if self.run.system.network.nodes > 1:
                    self.untestable[survey.aspect] = planned.skipped
            else:
                self._account_for(planned, survey.aspect, works_elsewhere=bool(readings))
        if survey.pairs:
            self._blame_pairs(readings, survey.aspect)
            return
        for own in grouped(readings, lambda reading: reading.host).values():
            if (worst := slowest(own)).verdict is Verdict.SLOW:
                self._suspect(worst.host, Verdict.SLOW, f"slow in {survey.aspect}", str(worst), worst.point)

    def _suspect(self, host: str, verdict: Verdict, fault: str, evidence: str, point: Point) -> None:
        found = NodeJudgement(host, verdict, fault, evidence=(evidence,), kind="node", hosts=(host,), point=point)
        self.suspects.append(found)

    def _gap(self, hosts: Iterable[str], aspect: str, why: str, point: Point, *, of_link: bool = False) -> None:
        kind: Literal["link", "node"] = "link" if of_link else "node"
        self.gaps.append(NodeJudgement(aspect, Verdict.MISSING, why, kind=kind, hosts=tuple(hosts), point=point))

    def _account_for(self, planned: PlannedPoint, aspect: str, *, works_elsewhere: bool) -> None:
        point, records = planned.point, self.records.get(planned.point, [])
        coverage, readings = Coverage.of(point.group, records), self.readings.get(point, [])
        measured = dict.fromkeys(host for reading in readings for host in reading.hosts)
        judged = {host for reading in readings if reading.verdict is not Verdict.INCONCLUSIVE for host in reading.hosts}
        # Where no job works, a node whose job fails is no worse than the others.
        culprits = coverage.culprits if works_elsewhere else {}
        for host, record in culprits.items():
            self._suspect(host, Verdict.FAILED, "makes its job fail", f"{aspect}: {record.reason}", point)
        otherwise = planned.skipped or planned.blocked or (records[-1].reason if records else "") or "not run"
        reasons = {host: _NO_PEERS for host in measured if host not in judged} | {
            host: coverage.reasons.get(host, otherwise)
            for host in coverage.group
            if host not in measured and host not in culprits
        }
        for why, hosts in grouped(reasons, reasons.__getitem__).items():
            self._gap(hosts, aspect, why, point)
        if not (point.group or measured):
            self._gap([self.run.system.name], aspect, otherwise, point)
        if coverage.failures and not coverage.lacking:
            record = coverage.failures[-1][1]
            self.notes.append(f"a job on {record.asked_hosts} failed, and later ones there did not: {record.reason}")

    def _blame_pairs(self, readings: Sequence[Reading], aspect: str) -> None:
        suspects, unknown = blame(readings, self.leaves)
        self.suspects += suspects
        point_of = {host: reading.point for reading in readings for host in reading.hosts}
        for point, hosts in grouped(unknown, point_of.__getitem__).items():
            self._gap(hosts, aspect, "all its pairs led through a suspect", point)
        tested = grouped(filter(self.leaves.__contains__, point_of), self.leaves.__getitem__)
        crossed = {self.leaves.get(host) for reading in readings if reading.crosses for host in reading.hosts}
        if len(tested) > 1:
            for leaf in (leaf for leaf in tested if leaf not in crossed):
                reason = f"no pair crossed from {leaf} to another switch"
                self._gap(tested[leaf], "uplinks", reason, point_of[tested[leaf][0]], of_link=True)
        if unplaced := [host for host in point_of if host not in self.leaves]:
            self.notes.append(f"network.switches does not place {fold_hosts(unplaced)}, so no switch can be blamed")


def _on_peers(run: Run, stored: Sequence[Sample]) -> Iterator[str]:
    for samples in grouped(stored, lambda sample: sample.run.id).values():
        earlier, hosts = samples[0].run, {host for sample in samples for host in (sample.host, sample.peer) if host}
        changes = differences(earlier.fingerprint, run.fingerprint)
        since = f"; the software has changed since ({changes[0]})" if changes else ""
        yield f"held against {counted(len(hosts), 'other node')} as measured in run {earlier.id}{since}"
