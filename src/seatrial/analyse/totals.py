"""Rates that are given per core, rank or node, and what they come to for the whole job."""

import re

import numpy as np
import pandas as pd

from seatrial.analyse.roles import rate_per
from seatrial.analyse.summary import counts_of
from seatrial.util.units import is_throughput, unit_of

_SHARE = re.compile(r"(?:_per_|/)(core|cpu|thread|rank|process|node)$")
_COUNTED_BY = {"rank": "ranks", "process": "ranks", "node": "nodes", "job": ""}
_OF_MESSAGES = re.compile(r"ring|ping-?pong")


def rankable(series: pd.DataFrame) -> pd.DataFrame:
    """The series that can be set against the same in another layout: with a direction, and a total above zero.

    The column `sharers` says how many cores, ranks or nodes each have the rate, and is 1 for a total or a time.
    """
    names = (series[name].tolist() for name in ("benchmark", "metric", "case", "unit"))
    kinds = list(zip(*names, series["bytes"].notna().tolist(), strict=True))
    known = {kind: shared_by(*kind) for kind in set(kinds)}
    columns, sharers = np.array([known[kind] for kind in kinds], str), np.ones(len(series))
    for name in set(known.values()) - {""}:
        sharers = np.where(columns == name, counts_of(series, name), sharers)
    return series.assign(sharers=sharers)[(series["better"] != "neither") & (series["value"] * sharers > 0)]


def shared_by(benchmark: str, metric: str, case: str, unit: str, has_bytes: bool) -> str:
    """The column that counts those who each have this rate; empty for a total or a time."""
    if not is_throughput(unit):
        return ""
    if share := _SHARE.search(unit_of(unit).kind) or _SHARE.search(metric):
        return _COUNTED_BY.get(share[1], "cores")
    if per := rate_per(benchmark, metric, case):
        return _COUNTED_BY.get(per, "cores")
    words = {benchmark, *re.split(r"[\W_]", f"{case} {metric}")}
    is_message = (has_bytes or any(map(_OF_MESSAGES.fullmatch, words))) and "total" not in words
    return "ranks" if is_message else ""
