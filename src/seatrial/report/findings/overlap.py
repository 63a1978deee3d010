"""Overlap: the time and the share of a transfer that is hidden, and what a variant changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seatrial.analyse.estimates import Estimate
from seatrial.analyse.overlap import FLAT, clear_change, flat_until, hiding
from seatrial.analyse.series import Key, Result, select
from seatrial.report import wording
from seatrial.report.document import Block, Cell, Column, Finding, Table
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.figures import spread
from seatrial.report.findings._swaps import MOST_FINDINGS, MOST_ROWS, notes, size_of
from seatrial.report.values import measured, value_cell
from seatrial.util.grouping import grouped

_READINGS = {
    "mostly": "mostly hidden",
    "partly": "partly hidden",
    "hardly": "hardly hidden",
    "slower": "slower together",
    "unclear": "no conclusion",
}


@dataclass(frozen=True)
class Transfer:
    """One point at one message size."""

    key: Key
    alone: Result
    hidden: Result
    share: Result
    raw_shares: Estimate
    flat_us: float | None


def _transfers(experiment: Experiment) -> Iterator[Transfer]:
    for key, results in grouped(experiment.results, lambda result: result.key.without("metric", "unit", "x")).items():
        named = {result.key.metric: result for result in results}
        if not named.keys() >= {"transfer_time", "hidden_time", "hidden_share"}:
            continue
        share = named["hidden_share"]
        raw = list(map(float, notes(experiment, share.key, "unclamped"))) or share.estimate.values
        totals = {each.key.x: each.median for each in select(results, metric="total_time") if each.key.x is not None}
        shares = Estimate.of(*raw)
        flat_us = None if hiding(shares) in ("unclear", "slower") else flat_until(totals)
        yield Transfer(key, named["transfer_time"], named["hidden_time"], share, shares, flat_us)


def findings(experiment: Experiment) -> Iterator[Finding]:
    transfers = list(_transfers(experiment))
    points = grouped(transfers, lambda transfer: point_of(transfer.key))
    for key in spread(list(points), MOST_FINDINGS):
        yield Finding(" ".join(map(_describe, points[key])), topic="Hidden", scope=experiment.label(key))
    plain = {transfer.key: transfer for transfer in transfers if not transfer.key.variant}
    for key in spread([key for key in points if key.variant], MOST_FINDINGS):
        pairs = [(each, base) for each in points[key] if (base := plain.get(each.key.without("variant")))]
        if pairs:
            yield Finding(_against_plain(pairs), topic="Variant", scope=experiment.label(key))


def _describe(transfer: Transfer) -> str:
    size, raw, reading = size_of(transfer.share), transfer.raw_shares, hiding(transfer.raw_shares)
    shares = f"shares of {wording.extremes(raw.values)}%, n{wording.TIE}={wording.TIE}{raw.repeats}"
    if reading == "unclear":
        return f"At {size}, the launches allow no conclusion ({shares})."
    if reading == "slower":
        return f"At {size}, nothing is hidden: transfer and work take longer together than in turn ({shares})."
    return (
        f"At {size}, the transfer is {_READINGS[reading]}: {wording.quantity(transfer.hidden.median, 'us')} of "
        f"{wording.quantity(transfer.alone.median, 'us')}, or {measured(transfer.share)}."
    )


def _against_plain(pairs: Sequence[tuple[Transfer, Transfer]]) -> str:
    # A variant can also hide a larger share by making the transfer slower.
    changes = [
        f"At {size_of(own.share)} it hides {'more' if change > 0 else 'less'}: {measured(own.share)} against "
        f"{measured(plain.share)}, of a transfer of {measured(own.alone)} against {measured(plain.alone)}."
        for own, plain in pairs
        if (change := clear_change(own.raw_shares, plain.raw_shares))
    ]
    if all("unclear" in (hiding(own.raw_shares), hiding(plain.raw_shares)) for own, plain in pairs):
        return "The launches allow no conclusion on whether it hides more."
    return " ".join(changes) or "No change in the share hidden stands out from the noise."


def blocks(experiment: Experiment) -> Sequence[Block]:
    rows = [
        [
            Cell(experiment.label(transfer.key)),
            *map(value_cell, (transfer.alone, transfer.hidden, transfer.share)),
            Cell("" if transfer.flat_us is None else wording.quantity(transfer.flat_us, "us")),
            Cell(_READINGS[hiding(transfer.raw_shares)]),
        ]
        for transfer in _transfers(experiment)
    ]
    numbers = (Column(title, "number") for title in ("Transfer alone", "Time hidden", "Share hidden", "Flat up to"))
    note = f"Flat: the most work with which the median total stays within {FLAT - 1:.0%} of the total without work."
    if len(rows) > MOST_ROWS:
        note += f" Shown are {MOST_ROWS} of {len(rows):,} rows."
    columns = [Column("Point", "prose"), *numbers, Column("Reading", "prose")]
    return [Table("What is hidden", columns, spread(rows, MOST_ROWS), note)] if rows else []
