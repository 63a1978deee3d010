"""Rates that are given per core, rank or node, and what they come to for the whole job."""

import re

from seatrial.analyse.series import Key, Result
from seatrial.util.units import is_throughput, unit_of

_SHARE = re.compile(r"(?:_per_|/)(core|cpu|thread|rank|process|node)$")


def sharers(key: Key) -> int:
    """How many cores, ranks or nodes each have this rate: 1 for a total or a time, and 0 if the layout is unknown."""
    if not is_throughput(key.unit):
        return 1
    if share := _SHARE.search(unit_of(key.unit).kind) or _SHARE.search(key.metric):
        return {"rank": key.ranks, "process": key.ranks, "node": key.nodes}.get(share[1], key.cores)
    words = {key.benchmark, *re.split(r"[\W_]", f"{key.case} {key.metric}")}
    is_copy = key.benchmark == "dgemm" or (key.benchmark == "hpcc" and words & {"star", "single"})
    is_message = (key.bytes is not None or words & {"ring", "pingpong"}) and "total" not in words
    return key.ranks if is_copy or is_message else 1


def in_total(result: Result) -> Result:
    """With the same key, so only for comparing layouts."""
    return result.scaled(sharers(result.key), result.key.unit)


def is_rankable(result: Result) -> bool:
    """Whether it can be set against the same series in another layout."""
    return result.better != "neither" and result.median * sharers(result.key) > 0
