"""Saved output of `lscpu`, with or without the table of `lscpu --parse` after it."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from seatrial.system.node import Figure
from seatrial.system.probe.generations import cores_per_cache
from seatrial.system.probe.hardware import Hardware, mask_to_cpus
from seatrial.system.probe.kernel_files import fields_of
from seatrial.system.probe.processor import (
    Estimate,
    Processor,
    integer,
    names_hypervisor,
    plausible_ghz,
    timer_clock_ghz,
)
from seatrial.system.resources.inventory import CacheInstance, Cpus
from seatrial.util.cpusets import HIGHEST_CPU, parse_cpus

logger = logging.getLogger(__name__)
Fields = dict[str, str]
_CACHE_NAME = re.compile(r"l([1-9])d?(?: cache)?")
_CACHE_SIZE = re.compile(r"([0-9]+(?:[.,][0-9]+)?) ?([KMG]?)(i?B)?(?: \(([0-9]+) instances?\))?")
_KIB = {"": 1 / 1024, "K": 1, "M": 1024, "G": 1024**2}


@dataclass(frozen=True)
class _Layout:
    cores: Sequence[Cpus]
    sockets: Sequence[Cpus]
    caches: dict[int, list[Cpus]] = field(default_factory=dict)
    is_guess: bool = False


def is_lscpu(text: str) -> bool:
    return bool(re.search(r"^\s*(CPU\(s\)|Thread\(s\) per core):", text, re.MULTILINE))


def read_lscpu(text: str) -> Hardware:
    fields = fields_of(text)
    if len(re.findall(r"^\s*CPU\(s\):", text, re.MULTILINE)) > 1:
        raise ValueError("holds the output of lscpu more than once; keep that of one node")
    processor = _processor(fields)
    online = _online_cpus(fields)
    numa_lists = (value for key, value in fields.items() if re.fullmatch(r"numa node\d+ cpu\(s\)", key))
    numa_domains = [cpus for value in numa_lists if (cpus := _cpus(value) & online)]
    layout = _tabled_layout(text, online) or _counted_layout(text, processor, online, numa_domains)
    caches, sharing_is_guess = _caches(fields, processor, layout, numa_domains)

    guessed: set[Figure] = set()
    if layout.is_guess or (caches and not layout.caches and not _follows_domains(caches, layout, numa_domains)):
        guessed.add("cpu_map")
    if sharing_is_guess:
        guessed.add("caches")
    if len(_blocks(text)) > 1:
        guessed |= {"clock_ghz", "flops_per_cycle"}
    return Hardware(
        processor=processor,
        cores=layout.cores,
        sockets=layout.sockets,
        numa_domains=numa_domains,
        caches=caches,
        clock_ghz=_clock(fields, processor),
        virtual="hypervisor vendor" in fields
        or "hypervisor" in processor.flags
        or names_hypervisor(fields.get("bios vendor id", "")),
        whole=len(online) == integer(fields.get("cpu(s)")),
        guessed=frozenset(guessed),
    )


def _processor(fields: Fields) -> Processor:
    names = (fields.get(key, "") for key in ("model name", "bios model name"))
    return Processor(
        name=next((name for name in names if name.strip("-")), ""),
        architecture=fields.get("architecture", ""),
        vendor=fields.get("vendor id", ""),
        family=integer(fields.get("cpu family")),
        model=integer(fields.get("model")),
        stepping=integer(fields.get("stepping")),
        flags=frozenset(fields.get("flags", "").split()),
    )


def _cpus(text: str) -> Cpus:
    """A CPU list, which lscpu may write with strides (`0-62:2`) or as a mask."""
    if text.startswith("0x"):
        return mask_to_cpus(text)
    cpus: set[int] = set()
    for part in filter(None, text.split(",")):
        span, _, stride = part.partition(":")
        cpus.update(sorted(parse_cpus(span))[:: integer(stride) or 1])
    return Cpus(cpus)


def _online_cpus(fields: Fields) -> Cpus:
    if listed := _cpus(fields.get("on-line cpu(s) list") or fields.get("on-line cpu(s) mask", "")):
        return listed
    count = integer(fields.get("cpu(s)"))
    if not count or count > HIGHEST_CPU:
        raise ValueError("has no valid 'CPU(s):' line")
    return Cpus(range(count)) - _cpus(fields.get("off-line cpu(s) list", ""))


def _tabled_layout(text: str, online: Cpus) -> _Layout | None:
    """The exact layout, where a table follows that has a row for each CPU."""
    table = re.search(r"^# (CPU,\S+)\n((?:[0-9][0-9,:]*(?:\n|$))+)", text, re.MULTILINE)
    if not table:
        return None
    names = re.split("[,:]", table[1].lower())
    rows = [dict(zip(names, re.split("[,:]", line), strict=False)) for line in table[2].split()]
    rows = [row for row in rows if int(row["cpu"]) in online and row.get("core") and row.get("socket")]
    if {int(row["cpu"]) for row in rows} != online:
        return None

    def grouped(*columns: str) -> list[Cpus]:
        groups: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for row in rows:
            groups[tuple(row.get(column, "") for column in columns)].add(int(row["cpu"]))
        return [Cpus(group) for key, group in groups.items() if all(key)]

    caches = {int(match[1]): grouped(name) for name in names if (match := _CACHE_NAME.fullmatch(name))}
    cores = grouped("socket", "core")
    # Core numbers may start again for each kind of core; such a table does not tell cores apart.
    if len(kinds := _blocks(text)) > 1 and max(map(len, cores)) > max(map(_threads, kinds)):
        return None
    return _Layout(cores, grouped("socket"), caches)


def _blocks(text: str) -> list[Fields]:
    """One for each kind of core: lscpu repeats the counts under each model name."""
    return [fields_of(block) for block in re.split(r"(?m)^(?=\s*Thread\(s\) per core:)", text)[1:] if ":" in block]


def _threads(block: Fields) -> int:
    return integer(block.get("thread(s) per core")) or 1


def _counts(block: Fields) -> tuple[int, int]:
    """Cores and sockets. Without firmware tables an Arm machine has clusters, which need not be sockets."""
    per_socket, per_cluster = (integer(block.get(f"core(s) per {part}")) for part in ("socket", "cluster"))
    sockets = integer(block.get("socket(s)") or block.get("cpu socket(s)"))
    if per_cluster:
        return per_cluster * (integer(block.get("cluster(s)")) or 1), sockets or 1
    if not sockets and (per_book := integer(block.get("socket(s) per book"))):
        books = integer(block.get("book(s)") or block.get("book(s) per drawer")) or 1
        sockets = per_book * books * (integer(block.get("drawer(s)")) or 1)
    if not per_socket or not sockets:
        raise ValueError("lacks 'Core(s) per socket:' or 'Socket(s):'; save all that `LC_ALL=C lscpu` prints")
    return per_socket * sockets, sockets


def _counted_layout(text: str, processor: Processor, online: Cpus, numa_domains: list[Cpus]) -> _Layout:
    """The likeliest layout with these counts and NUMA domains."""
    blocks = _blocks(text)
    if not blocks:
        raise ValueError("lacks 'Thread(s) per core:'; save all that `LC_ALL=C lscpu` prints")
    counts = [_counts(block) for block in blocks]
    cores, sockets = sum(count[0] for count in counts), max(count[1] for count in counts)
    threads = max(map(_threads, blocks))
    if processor.is_x86 and threads == 1 and cores < len(online) < 2 * cores:
        # Where only some cores have two threads, old versions round the average down.
        threads = 2
    # Off-line CPUs make lscpu's averages wrong; the on-line list is a fact.
    counts_agree = cores <= len(online) <= cores * threads
    if not counts_agree:
        if threads > 1 and len(online) % threads:
            raise ValueError(
                f"{len(online)} on-line CPUs do not fit {cores} cores of {threads} threads; "
                "append the output of `lscpu --parse`, or use hwloc XML"
            )
        logger.warning("lscpu counts %d cores, but lists %d on-line CPUs; going by the list", cores, len(online))
        cores = len(online) // threads

    found = _threads_to_cores(sorted(online), cores, threads, numa_domains, strided_first=processor.is_x86)
    ordered = _by_domain(found, numa_domains)
    is_guess = threads > 1 or not counts_agree or (sockets > 1 and len(numa_domains) != sockets)
    return _Layout(ordered, _split(ordered, sockets), is_guess=is_guess)


def _threads_to_cores(
    cpus: list[int], cores: int, threads: int, numa_domains: list[Cpus], *, strided_first: bool
) -> list[Cpus]:
    """x86 mostly numbers all first threads before the second ones; others keep a core's threads together."""
    adjacent, start = [], 0
    for index in range(cores):
        # Where only some cores have several threads, those come first.
        size = min(threads, len(cpus) - start - (cores - index - 1))
        adjacent.append(Cpus(cpus[start : start + size]))
        start += size
    if len(cpus) != cores * threads:
        return adjacent
    strided = [Cpus(cpus[index::cores]) for index in range(cores)]
    candidates = [strided, adjacent] if strided_first else [adjacent, strided]
    # ThunderX2 strides within each socket.
    if sorted(cpu for domain in numa_domains for cpu in domain) == cpus:
        within = [
            Cpus(sorted(domain)[index :: len(domain) // threads])
            for domain in numa_domains
            for index in range(len(domain) // threads)
        ]
        if len(within) == cores:
            candidates.insert(1 if strided_first else 2, within)
    for candidate in candidates:
        if all(any(core <= domain for domain in numa_domains) for core in candidate):
            return candidate
    return candidates[0]


def _by_domain(cores: Iterable[Cpus], numa_domains: list[Cpus]) -> list[Cpus]:
    domain_of = {cpu: index for index, domain in enumerate(numa_domains) for cpu in domain}
    return sorted(cores, key=lambda core: (domain_of.get(min(core), 0), min(core)))


def _split(cores: Sequence[Cpus], count: int) -> list[Cpus]:
    """Runs of neighbouring cores, as even as they can be."""
    count = min(count, len(cores))
    edges = [index * len(cores) // count for index in range(count + 1)]
    return [Cpus().union(*cores[edges[index] : edges[index + 1]]) for index in range(count)]


def _caches(
    fields: Fields, processor: Processor, layout: _Layout, numa_domains: list[Cpus]
) -> tuple[list[CacheInstance], bool]:
    """The caches, and whether the number of instances is a guess.

    Old versions of lscpu give the size of one instance (`32K`). Later ones give the sum (`1.5 MiB`), and the latest
    also the number of instances.
    """
    caches, is_guess = [], False
    for key, value in fields.items():
        name, size = _CACHE_NAME.fullmatch(key), _CACHE_SIZE.fullmatch(value)
        if not name or not size:
            continue
        level, kib, stated = int(name[1]), float(size[1].replace(",", ".")) * _KIB[size[2]], integer(size[4])
        parts = layout.caches.get(level)
        if not parts:
            count = stated or _usual_instances(level, processor, layout)
            parts = _split(_by_domain(layout.cores, numa_domains), count)
            is_guess |= not stated
        is_sum = size[3] or stated or not size[2]
        caches += [CacheInstance(level, round(kib / (stated or len(parts)) if is_sum else kib), cpus) for cpus in parts]
    return caches, is_guess


def _usual_instances(level: int, processor: Processor, layout: _Layout) -> int:
    cores, sockets = len(layout.cores), len(layout.sockets)
    if sharing := cores_per_cache(processor, level):
        return sockets * math.ceil(cores / sockets / sharing)
    return cores if level <= 2 else sockets


def _follows_domains(caches: list[CacheInstance], layout: _Layout, numa_domains: list[Cpus]) -> bool:
    """Whether the last-level caches coincide with parts whose CPUs are known."""
    last = max(cache.level for cache in caches)
    shared = {cache.cpus for cache in caches if cache.level == last}
    return any(shared == set(parts) for parts in (layout.sockets, numa_domains, layout.cores))


def _clock(fields: Fields, processor: Processor) -> Estimate[float] | None:
    """lscpu does not tell the nominal clock, so each of these is a guess."""
    if timer := timer_clock_ghz(processor, fields.get("bogomips", "").replace(",", ".")):
        return Estimate(timer, is_guess=True)
    for key in ("cpu static mhz", "cpu max mhz", "cpu mhz"):
        mhz = re.match(r"[0-9]{1,6}", fields.get(key, ""))
        if mhz and (ghz := plausible_ghz(int(mhz[0]))):
            return Estimate(ghz, is_guess=True)
    return None
