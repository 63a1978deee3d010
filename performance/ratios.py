"""What the parts of `bench.py` share: rounds side by side, and the rows of its table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from tabulate import tabulate

from seatrial.analyse.estimates import Estimate
from seatrial.report import wording

T = TypeVar("T")
HOLDS, SHORT, ABSENT = "holds", "FALLS SHORT", "absent"


@dataclass(frozen=True)
class Target:
    least: float | None = None
    most: float | None = None

    def is_met_by(self, value: float) -> bool:
        return (self.least is None or value >= self.least) and (self.most is None or value <= self.most)

    def __str__(self) -> str:
        if self.least is not None and self.most is not None:
            return f"{self.least:g} to {self.most:g}"
        return f"at least {self.least:g}" if self.most is None else f"at most {self.most:g}"


@dataclass(frozen=True)
class Row:
    what: str
    ours: str = ""
    peer: str = ""
    ratio: str = ""
    spread: str = ""
    target: str = ""
    verdict: str = ""
    note: str = ""
    """Printed below the table."""


def alternate(sides: Mapping[str, Callable[[], T]], rounds: int) -> dict[str, list[T]]:
    """Each side's result in each round. The order is reversed from round to round, so that drift favours none."""
    results: dict[str, list[T]] = {name: [] for name in sides}
    order = list(sides)
    for _ in range(rounds):
        for name in order:
            results[name].append(sides[name]())
        order.reverse()
    return results


def against_peer(
    what: str,
    unit: str,
    ours: Sequence[float],
    peer: str,
    theirs: Sequence[float],
    target: Target | None = None,
    note: str = "",
) -> Row:
    """Ours over the peer's, round by round. The median is judged; without a target the row only informs."""
    ratios = Estimate.of(*(mine / other for mine, other in zip(ours, theirs, strict=True)))
    return Row(
        what,
        wording.quantity(median(ours), unit),
        f"{peer} {wording.quantity(median(theirs), unit)}",
        f"{ratios.median:.3f}",
        _spread(ratios, "{:.3f}".format),
        str(target or ""),
        _verdict(ratios, target),
        note,
    )


def against_limit(what: str, unit: str, ours: Sequence[float], target: Target | None = None, note: str = "") -> Row:
    """A figure that needs no peer. The target is in its unit."""
    figure = Estimate.of(*ours)
    return Row(
        what,
        wording.quantity(figure.median, unit),
        spread=_spread(figure, lambda value: wording.quantity(value, unit)),
        target=f"{target} {'' if unit in ('count', 'ratio') else unit}".strip() if target else "",
        verdict=_verdict(figure, target),
        note=note,
    )


def absent(what: str, why: str) -> Row:
    return Row(what, verdict=ABSENT, note=why)


def _spread(figure: Estimate, show: Callable[[float], str]) -> str:
    if figure.repeats == 1:
        return "one run"
    return f"{show(figure.low)} to {show(figure.high)} ({'95% CI' if figure.is_interval else 'range'})"


def _verdict(figure: Estimate, target: Target | None) -> str:
    if target is None:
        return ""
    is_met = target.is_met_by(figure.median)
    is_sure = target.is_met_by(figure.low) and target.is_met_by(figure.high)
    if not is_met:
        # The point of the spread that lies nearest to the target misses it too.
        nearest = min(max(target.least or target.most or 0, figure.low), figure.high)
        is_sure = not target.is_met_by(nearest)
    return (HOLDS if is_met else SHORT) + ("" if is_sure else ", within noise")


def print_rows(rows: Sequence[Row]) -> None:
    cells = [[row.what, row.ours, row.peer, row.ratio, row.spread, row.target, row.verdict] for row in rows]
    headers = ["what", "seatrial", "peer", "ratio", "spread", "target", "verdict"]
    print(tabulate(cells, headers, tablefmt="github", disable_numparse=True), end="\n\n")
    for row in rows:
        if row.note:
            print(f"- {row.what}: {row.note}")
    print(flush=True)


def exit_status(rows: Sequence[Row]) -> int:
    return int(any(row.verdict.startswith(SHORT) for row in rows))
