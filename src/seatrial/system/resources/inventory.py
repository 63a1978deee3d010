"""What a probe's reader has found of a node's resources, from whichever source."""

from collections.abc import Sequence
from dataclasses import dataclass

Cpus = frozenset[int]


@dataclass(frozen=True)
class CacheInstance:
    level: int
    kib: int
    cpus: Cpus


@dataclass(frozen=True, kw_only=True)
class Inventory:
    """`cores` holds only the usable CPUs. The domains may hold others too, overlap, or be missing."""

    cores: Sequence[Cpus]
    sockets: Sequence[Cpus] = ()
    numa_domains: Sequence[Cpus] = ()
    caches: Sequence[CacheInstance] = ()
    memory_bytes: int | None = None
