"""What a reader found out about a node, and the `Node` that follows from it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from seatrial.system.node import Cache, CpuMap, Figure, Node
from seatrial.system.probe.generations import flops_per_cycle, socket_bandwidth_gbs
from seatrial.system.probe.processor import Estimate, Processor, named_clock_ghz, target_of
from seatrial.util.cpusets import HIGHEST_CPU, format_cpus

Cpus = frozenset[int]


@dataclass(frozen=True)
class CacheInstance:
    level: int
    kib: int
    cpus: Cpus


@dataclass(frozen=True)
class Hardware:
    """`cores` holds only the usable CPUs. The domains may hold others too, overlap, or be missing."""

    processor: Processor
    cores: Sequence[Cpus]
    sockets: Sequence[Cpus] = ()
    numa_domains: Sequence[Cpus] = ()
    caches: Sequence[CacheInstance] = ()
    memory_bytes: int | None = None
    clock_ghz: Estimate[float] | None = None
    virtual: bool = False
    whole: bool = False  # No core or memory of the machine is known to be out of reach.
    guessed: frozenset[Figure] = field(default_factory=frozenset)


def describe(hardware: Hardware) -> Node:
    """The node as a system file states it."""
    cores = sorted(hardware.cores, key=min)
    usable = Cpus().union(*cores)
    instances = {cache for cache in hardware.caches if cache.cpus & usable and cache.kib}
    sizes = {level: [cache.kib for cache in instances if cache.level == level] for level in _levels(instances)}
    sockets = _partition(cores, hardware.sockets, [usable])
    numa_domains = _partition(cores, hardware.numa_domains, sockets)
    last_level = _partition(cores, [cache.cpus for cache in instances if cache.level == max(sizes)], sockets)

    guessed = set(hardware.guessed)
    if not hardware.numa_domains and len(sockets) > 1:
        guessed.add("numa_domains")
    if any(len(set(kibs)) > 1 for kibs in sizes.values()):
        guessed.add("caches")
    # Private caches of two sizes mean two kinds of core, which no single figure describes.
    if any(len(set(sizes.get(level, ()))) > 1 for level in (1, 2)):
        guessed |= {"clock_ghz", "flops_per_cycle"}
    if hardware.virtual:
        guessed.add("clock_ghz")

    processor = hardware.processor
    named_clock = named_clock_ghz(processor)
    estimates: dict[Figure, Estimate[str] | Estimate[float] | None] = {
        "target": target_of(processor),
        "clock_ghz": Estimate(named_clock) if named_clock else hardware.clock_ghz,
        "flops_per_cycle": flops_per_cycle(processor),
        "memory_bandwidth_gbs": _bandwidth(hardware, len(sockets)),
    }
    guessed |= {figure for figure, estimate in estimates.items() if estimate and estimate.is_guess}
    guessed -= {figure for figure, estimate in estimates.items() if not estimate}

    node = Node.model_validate(
        {
            "model": processor.name,
            "sockets": len(sockets),
            "cores": len(cores),
            "threads_per_core": max(map(len, cores)),
            "numa_domains": len(numa_domains),
            "caches": [Cache(level=level, kib=max(kibs), instances=len(kibs)) for level, kibs in sizes.items()],
            "memory_gib": whole_gib(hardware.memory_bytes),
            "cpu_map": CpuMap(
                cores=_lists(cores),
                sockets=_lists(sockets),
                numa_domains=_lists(numa_domains),
                caches=_lists(last_level),
            ),
            "guessed": sorted(guessed),
            **{figure: estimate.value for figure, estimate in estimates.items() if estimate},
        }
    )
    return _without_needless_map(node)


def whole_gib(memory_bytes: int | None) -> float | None:
    """Rounded down coarsely, since the kernel keeps a little more or less for itself at each boot."""
    if not memory_bytes:
        return None
    gib = memory_bytes / 2**30
    steps = 1 if gib >= 32 else 10 if gib >= 1 else 1000
    return math.floor(gib * steps) / steps or None


def mask_to_cpus(text: str) -> Cpus:
    """The bits of a hexadecimal mask. Commas part words of 32 bits, of which hwloc leaves the zeros empty."""
    if not re.fullmatch(r"(0x)?[0-9a-fA-F]*(,(0x)?[0-9a-fA-F]{0,8})*", text):
        raise ValueError(f"'{text[:40]}' is not a CPU mask")
    bits = f"{int(''.join(word.removeprefix('0x').zfill(8) for word in text.split(',')), 16):b}"
    if len(bits) > HIGHEST_CPU + 1:
        raise ValueError(f"a mask names a CPU above {HIGHEST_CPU}")
    return Cpus(len(bits) - one.end() for one in re.finditer("1", bits))


def _levels(caches: Iterable[CacheInstance]) -> list[int]:
    return sorted({cache.level for cache in caches})


def _lists(parts: Iterable[Cpus]) -> tuple[str, ...]:
    return tuple(map(format_cpus, parts))


def _partition(cores: Sequence[Cpus], domains: Iterable[Cpus], fallback: Iterable[Cpus]) -> list[Cpus]:
    """The cores' CPUs, grouped by the smallest domain that holds each core."""
    home: dict[int, Cpus] = {}
    for domain in [*fallback, *sorted(domains, key=lambda cpus: (-len(cpus), sorted(cpus)))]:
        home.update(dict.fromkeys(domain, domain))
    groups: dict[Cpus, set[int]] = defaultdict(set)
    for core in cores:
        groups[home[min(core)]] |= core
    return [Cpus(group) for group in groups.values()]


def _bandwidth(hardware: Hardware, sockets: int) -> Estimate[float] | None:
    named_cores = hardware.processor.named_cores
    if hardware.virtual or not hardware.whole or (named_cores and named_cores * sockets != len(hardware.cores)):
        return None
    per_socket = socket_bandwidth_gbs(hardware.processor)
    return Estimate(round(per_socket * sockets, 1), is_guess=True) if per_socket else None


def _without_needless_map(node: Node) -> Node:
    try:
        plain = Node.model_validate(node.model_dump(exclude={"cpu_map"}))
    except ValueError:
        return node
    return plain if plain.topology == node.topology else node
