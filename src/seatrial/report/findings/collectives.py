"""Alltoall, Allgather and Bcast: the two ends of each curve, and the growth with the layout."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.collectives import growths
from seatrial.analyse.series import Result, select
from seatrial.report import wording
from seatrial.report.document import Block, Finding
from seatrial.report.experiment import Experiment
from seatrial.report.findings._collective_parts import featured, growth_text, layout_figure, left_out_findings, name
from seatrial.report.values import measured

OPERATIONS = ("alltoall", "allgather", "bcast")


def _size(result: Result) -> int:
    return result.key.bytes or 0


def findings(experiment: Experiment) -> Iterator[Finding]:
    for key, results in featured(experiment).items():
        for operation in OPERATIONS:
            if not (curve := sorted(select(results, metric=operation), key=_size)):
                continue
            text = _ends(curve)
            small = select(experiment.results, metric=operation, bytes=_size(curve[0]))
            own = (
                (along, growth)
                for along in ("nodes", "ppn")
                for growth in growths(small, along)
                if growth.last == curve[0]
            )
            if found := next(own, None):
                along, growth = found
                text += f" At {wording.byte_size(_size(curve[0]))}: {wording.in_sentence(growth_text(growth, along))}"
            yield Finding(text, topic=operation.capitalize(), scope=name(experiment, key))
    yield from left_out_findings(experiment)


def _ends(curve: Sequence[Result]) -> str:
    first, last = curve[0], curve[-1]
    text = f"Blocks of {wording.byte_size(_size(first))} take {measured(first)}"
    if last is first:
        return f"{text}."
    blocks = 1 if last.key.metric == "bcast" else last.key.ranks - 1
    # A byte per microsecond is 0.001 GB/s.
    rate = wording.quantity(1e-3 * blocks * _size(last) / last.median, "GB/s")
    return f"{text}, and of {wording.byte_size(_size(last))} {measured(last)}, at which a rank receives {rate}."


def blocks(experiment: Experiment) -> Iterator[Block]:
    if times := [result for result in experiment.results if result.key.metric in OPERATIONS]:
        smallest = min(map(_size, times))
        yield from layout_figure(experiment, select(times, bytes=smallest), f"Blocks of {wording.byte_size(smallest)}")
