"""Linux CPU lists, such as `0-3,8`."""

import re
from collections.abc import Iterable
from itertools import groupby

HIGHEST_CPU = 65535


def parse_cpu_sequence(text: str) -> list[int]:
    """The CPUs in the order written."""
    cpus: list[int] = []
    for part in text.replace(" ", "").split(","):
        match = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", part)
        if not match or not int(match[1]) <= int(match[2] or match[1]) <= HIGHEST_CPU:
            raise ValueError(f"'{text}' is not a CPU list such as 0-3,8")
        cpus += range(int(match[1]), int(match[2] or match[1]) + 1)
        if len(cpus) > HIGHEST_CPU + 1:
            raise ValueError(f"'{text[:60]}' names more than {HIGHEST_CPU + 1:,} CPUs, which is the limit")
    return cpus


def parse_cpus(text: str) -> frozenset[int]:
    return frozenset(parse_cpu_sequence(text))


def format_cpus(cpus: Iterable[int]) -> str:
    runs = ([cpu for _, cpu in run] for _, run in groupby(enumerate(sorted(cpus)), key=lambda pair: pair[1] - pair[0]))
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
