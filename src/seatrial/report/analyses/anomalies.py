"""Points that lie far off their neighbours, in words."""

from collections.abc import Callable, Iterator, Sequence

from seatrial.report import wording
from seatrial.report.analyses.application import layout
from seatrial.report.document import Finding
from seatrial.report.series import Key
from seatrial.report.values import measured
from seatrial.report.views import Anomaly

_MOST_NAMED = 3


def anomaly_findings(found: Sequence[Anomaly], name: Callable[[Key], str]) -> Iterator[Finding]:
    """`name` tells a series from the others."""
    for anomaly in found[:_MOST_NAMED]:
        near = anomaly.neighbour
        where = wording.label(near.key, ["bytes"]) if anomaly.along == "bytes" else layout(near.key)
        text = (
            f"{measured(anomaly.result)} is {wording.number(anomaly.factor)} times "
            f"{'worse' if anomaly.is_worse else 'better'} than the {wording.quantity(near.median, near.key.unit)} at "
            f"{where}. It is kept, but no recommendation rests on it; measure it again."
        )
        yield Finding(text, "caution", "Anomaly", name(anomaly.result.key))
    if rest := found[_MOST_NAMED:]:
        names = wording.listed((name(each.result.key) for each in rest), 6)
        yield Finding(f"Also far off their neighbours: {names}.", "caution", "Anomalies")
