"""The one meaning of each binding: the CPUs of each rank on a node."""

import re
from collections import Counter
from collections.abc import Iterable

from seatrial.system.node import Core, Node
from seatrial.system.placement import CannotRun
from seatrial.util.cpusets import format_cpus, parse_cpu_sequence
from seatrial.util.errors import unknown
from seatrial.util.memo import once_per_model

NAMED_BINDINGS = ("none", "compact", "spread", "socket", "numa", "cache")
DOMAINS = {"socket": "socket", "numa": "NUMA domain", "cache": "last-level cache"}
CpuSets = list[frozenset[int]]


def check_binding(text: str) -> str:
    kind, _, argument = text.partition(":")
    if kind == "cpus":
        cpus = parse_cpu_sequence(argument)
        if len(set(cpus)) != len(cpus):
            raise ValueError(f"'{text}' names a CPU twice")
    elif text not in NAMED_BINDINGS and not re.fullmatch(r"stride:[1-9][0-9]*", text):
        raise ValueError(unknown("binding", text, (*NAMED_BINDINGS, "stride:N", "cpus:LIST")))
    return text


@once_per_model
def cpu_sets(node: Node, binding: str, ppn: int, threads: int) -> CpuSets | None:
    """By local rank, or None for unbound ranks. A core comes with all its hardware threads."""
    kind, _, argument = binding.partition(":")
    if kind == "cpus":
        return _from_list(node, parse_cpu_sequence(argument), ppn, threads)
    if ppn * threads > node.cores:
        raise CannotRun(f"needs {ppn * threads} cores per node, and a node has {node.cores}")
    if kind == "none":
        return None
    if kind in DOMAINS:
        return _by_domain(node, kind, ppn, threads)
    step = int(argument) if kind == "stride" else 1
    if (ppn * threads - 1) * step >= node.cores:
        raise CannotRun(f"{ppn * threads} cores at a stride of {step} do not fit a node's {node.cores}")
    starts = (rank * node.cores // ppn if kind == "spread" else rank * threads * step for rank in range(ppn))
    return [_cpus_of(node.topology[start : start + threads * step : step]) for start in starts]


def shares_cores(node: Node, binding: str, ppn: int, threads: int) -> bool:
    """Whether two threads get one core, which only a CPU list can ask for."""
    if not binding.startswith("cpus:"):
        return False
    used = frozenset[int]().union(*cpu_sets(node, binding, ppn, threads) or [])
    return any(len(core.cpus & used) > 1 for core in node.topology)


def openmp_variables(binding: str, threads: int) -> dict[str, str]:
    """Pins threads only where a rank has its CPUs to itself: in a shared domain they would pile up."""
    if threads == 1 or binding == "none" or binding in DOMAINS:
        return {"OMP_PROC_BIND": "false"}
    return {"OMP_PROC_BIND": "close", "OMP_PLACES": "threads" if binding.startswith("cpus:") else "cores"}


def _cpus_of(cores: Iterable[Core]) -> frozenset[int]:
    return frozenset(cpu for core in cores for cpu in core.cpus)


def _from_list(node: Node, cpus: list[int], ppn: int, threads: int) -> CpuSets:
    if len(cpus) < ppn * threads:
        raise CannotRun(f"needs {ppn * threads} CPUs per node, and the list names {len(cpus)}")
    if absent := set(cpus[: ppn * threads]) - node.cpus:
        raise CannotRun(f"a node has no CPU {format_cpus(absent)}, only {format_cpus(node.cpus)}")
    return [frozenset(cpus[rank * threads : (rank + 1) * threads]) for rank in range(ppn)]


def _by_domain(node: Node, kind: str, ppn: int, threads: int) -> CpuSets:
    by_index: dict[int, list[Core]] = {}
    for core in node.topology:
        by_index.setdefault(getattr(core, kind), []).append(core)
    domains = list(by_index.values())
    homes = [rank * len(domains) // ppn for rank in range(ppn)]
    for home, ranks in Counter(homes).items():
        if ranks * threads > len(domains[home]):
            raise CannotRun(f"needs {ranks * threads} cores in one {DOMAINS[kind]}, which has {len(domains[home])}")
    cpus = [_cpus_of(cores) for cores in domains]
    return [cpus[home] for home in homes]
