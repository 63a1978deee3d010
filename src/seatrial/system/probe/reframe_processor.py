"""ReFrame's description of a processor, as a node."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from archspec.cpu import TARGETS

from seatrial.system.node import Node
from seatrial.system.probe.hardware import Hardware, describe, mask_to_cpus
from seatrial.system.probe.processor import Processor
from seatrial.system.resources.inventory import CacheInstance, Cpus
from seatrial.util.cpusets import HIGHEST_CPU
from seatrial.util.errors import UsageError
from seatrial.util.limits import DESCRIPTION_BYTES, read_file


def configured_node(stated: dict[str, Any] | None, detected: Path, notes: list[str]) -> Node | None:
    """From the configuration, or else from the file in which ReFrame keeps what it once detected."""
    if not stated and not detected.is_file():
        return None
    try:
        node = describe(_hardware(stated or json.loads(read_file(detected, DESCRIPTION_BYTES))))
    # The file is held against no schema.
    except (ValueError, LookupError, TypeError, AttributeError, UsageError) as error:
        notes.append(f"Not carried over: the processor{'' if stated else f' in {detected}'}: {error}")
        return None
    if not stated:
        notes.append(f"The node is as ReFrame once detected it, in {detected}. Check that it has not changed since.")
    return node


def _hardware(facts: dict[str, Any]) -> Hardware:
    processor = Processor(
        name=facts.get("model", ""),
        architecture=facts.get("platform", ""),
        vendor=facts.get("vendor", ""),
        known_target=facts["arch"] if facts.get("arch") in TARGETS else None,
    )
    topology = facts.get("topology", {})
    caches = [
        CacheInstance(int(cache["type"].strip("Ld")), int(cache["size"]) // 1024, cpus)
        for cache in topology.get("caches", ())
        for cpus in _masks(cache.get("cpusets", ()))
    ]
    cores, sockets, numa_domains = (_masks(topology.get(key, ())) for key in ("cores", "sockets", "numa_nodes"))
    hardware = Hardware(processor=processor, cores=cores, sockets=sockets, numa_domains=numa_domains, caches=caches)
    return hardware if cores else _from_counts(hardware, facts)


def _masks(texts: list[str]) -> list[Cpus]:
    return [cpus for cpus in map(mask_to_cpus, texts) if cpus]


def _from_counts(hardware: Hardware, facts: dict[str, Any]) -> Hardware:
    """With the usual numbering. Without the threads per core, hardware threads would pass for cores."""
    if not (facts.get("num_cpus") and facts.get("num_cpus_per_core")):
        raise ValueError("it needs num_cpus and num_cpus_per_core, or topology.cores")
    cpus, threads = int(facts["num_cpus"]), int(facts["num_cpus_per_core"])
    sockets = int(facts.get("num_sockets") or cpus // (facts.get("num_cpus_per_socket") or cpus))
    if not 0 < threads * sockets <= cpus <= HIGHEST_CPU or cpus % (threads * sockets):
        raise ValueError(f"{cpus} CPUs do not make {sockets} sockets with {threads} threads per core")
    count = cpus // threads
    cores = [Cpus(range(index, cpus, count)) for index in range(count)]
    blocks = [Cpus().union(*cores[start : start + count // sockets]) for start in range(0, count, count // sockets)]
    return replace(hardware, cores=cores, sockets=hardware.sockets or blocks, guessed=frozenset({"cpu_map"}))
