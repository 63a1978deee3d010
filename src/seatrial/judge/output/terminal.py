"""A judged run in lines for the terminal."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from seatrial.judge.decision import Judged
from seatrial.judge.peers import JudgedNodes
from seatrial.judge.run import JudgedRun
from seatrial.results.store.formats import now
from seatrial.system.network import fold_hosts
from seatrial.util.phrases import as_sentence, first_few

_MOST_LINES = 20
_FRESH = timedelta(hours=1)


def explanation(judged: JudgedRun) -> Iterator[str]:
    """The details, and then the decision, so that it is what a terminal shows last."""
    if judged.nodes:
        yield from _node_lines(judged.nodes)
    if history := judged.history:
        for cause, alarms in history.by_cause.items():
            yield f"regressed: {cause}".rstrip()
            yield from _indented(alarms, ", which `seatrial regress` lists")
        if history.compared_with:
            yield f"what changed since run {history.compared_with}:"
            yield from _indented(history.changes or ["nothing that seatrial records"])
    times = [record.time for record in judged.records if record.status == "ok"]
    if times and now() - min(times) > _FRESH:
        yield f"run {judged.run.id} was measured from {min(times):%Y-%m-%d %H:%M} to {max(times):%Y-%m-%d %H:%M %Z}"
    yield from decision_lines(judged.run.system.name, judged)


def decision_lines(title: str, judged: Judged) -> Iterator[str]:
    yield f"{title}: {judged.decision.upper()}"
    for each in judged.reasons:
        yield f"  {as_sentence(each.statement)}"
        yield from (f"    {text}" for text in each.evidence)
        for heading, text in (("Likely cause", each.cause), ("Next", each.next_step)):
            if text:
                yield f"    {heading}: {text}."


def _node_lines(nodes: JudgedNodes) -> Iterator[str]:
    yield f"{nodes.run.system.name}: {nodes.tally}"
    untested = [f"{hosts}: no verdict on {aspects}: {why}" for hosts, aspects, why in nodes.untested()]
    for lines in (nodes.suspects, untested, nodes.notes):
        yield from _indented(lines, ", which the report lists")
    for title, hosts in (("suspect nodes", nodes.suspect_hosts), ("untested nodes", nodes.untested_hosts)):
        if hosts:
            yield f"{title}: {fold_hosts(list(hosts))}"


def _indented(items: Iterable[object], where: str = "") -> list[str]:
    return [f"  {text}" for text in first_few(items, _MOST_LINES, where)]
