"""The rows of `outliers`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from seatrial.analyse._rows import SERIES, Row, series_row
from seatrial.analyse.series import Result
from seatrial.analyse.standings import standings
from seatrial.util.grouping import grouped

log = logging.getLogger(__name__)
OUTLIERS = (*SERIES, "typical", "limit", "slowdown_pct", "verdict", "reason")


def outliers(results: Sequence[Result]) -> Iterator[Row]:
    of_hosts = [result for result in results if result.key.host]
    if results and not of_hosts:
        log.warning("no row names a host; the suite `acceptance` measures each one")
    for peers in _peer_groups(of_hosts):
        repeats = [[value for job in result.estimate.jobs for value in job] for result in peers]
        found = standings(repeats, peers[0].better, peers[0].key.unit, tests=len(of_hosts))
        yield from (series_row(result) | asdict(standing) for result, standing in zip(peers, found, strict=True))


def _peer_groups(results: Sequence[Result]) -> Iterator[list[Result]]:
    """Jobs of different sizes that share out the hosts between them are one series. A sweep over sizes is several."""

    def kind(result: Result) -> object:
        return result.key.without("host", "peer", "nodes", "ranks"), bool(result.key.peer), result.better

    for alike in grouped(results, kind).values():
        key = alike[0].key
        if key.ppn and not key.scaling and len({result.key.pick(("host", "peer")) for result in alike}) == len(alike):
            yield alike
        else:
            yield from grouped(alike, lambda result: result.key.pick(("nodes", "ranks"))).values()
