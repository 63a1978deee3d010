"""Linux CPU lists, such as `0-3,8`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ClusterShell.RangeSet import RangeSet, RangeSetException

HIGHEST_CPU = 65535


def parse_cpu_sequence(text: str) -> list[int]:
    """The CPUs in the order written."""
    cpus: list[int] = []
    for part in text.replace(" ", "").split(","):
        # RangeSet would list a huge range before it could be refused, and takes steps and signs, as Linux does not.
        if not re.fullmatch(r"[0-9]{1,5}(-[0-9]{1,5})?", part):
            raise _no_list(text)
        try:
            cpus += RangeSet(part).intiter()
        except RangeSetException:
            raise _no_list(text) from None
        if cpus[-1] > HIGHEST_CPU:
            raise _no_list(text)
        if len(cpus) > HIGHEST_CPU + 1:
            raise ValueError(f"'{text[:60]}' names more than {HIGHEST_CPU + 1:,} CPUs, which is the limit")
    return cpus


# The ranks of every node and every launch repeat the same few lists.
@lru_cache(2**12)
def parse_cpus(text: str) -> frozenset[int]:
    return frozenset(parse_cpu_sequence(text))


def format_cpus(cpus: Iterable[int]) -> str:
    return _folded(frozenset(cpus))


@lru_cache(2**12)
def _folded(cpus: frozenset[int]) -> str:
    return str(RangeSet.fromlist(map(str, cpus)))


def _no_list(text: str) -> ValueError:
    return ValueError(f"'{text}' is not a CPU list such as 0-3,8")
