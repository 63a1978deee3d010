"""The limits that control groups, version 1 or 2, put on this process."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from seatrial.system.probe.kernel_files import read, read_list, read_number
from seatrial.system.probe.processor import integer


@dataclass(frozen=True)
class Limits:
    """An empty set, or None, is no limit."""

    cpus: frozenset[int]
    memory_nodes: frozenset[int]
    cpu_quota: float | None
    memory_bytes: int | None


def read_limits(root: Path) -> Limits:
    cpusets = _groups(root, "cpuset")
    quotas = [quota for group in _groups(root, "cpu") if (quota := _quota(group))]
    memory = [limit for group in _groups(root, "memory") for limit in _memory_limits(group) if limit]
    return Limits(
        cpus=_nearest_list(cpusets, "cpuset.cpus.effective", "cpuset.effective_cpus"),
        memory_nodes=_nearest_list(cpusets, "cpuset.mems.effective", "cpuset.effective_mems"),
        cpu_quota=min(quotas, default=None),
        memory_bytes=min(memory, default=None),
    )


def _groups(root: Path, controller: str) -> list[Path]:
    """The folder of this process's group, then those of its visible ancestors."""
    memberships = [line.split(":", 2) for line in read(root / "proc/self/cgroup").splitlines() if line.count(":") > 1]
    paths = {name: PurePosixPath(path) for _, names, path in memberships for name in names.split(",")}
    is_version_1 = controller in paths
    group = paths.get(controller if is_version_1 else "")
    if group is None:
        return []
    folders = []
    for line in read(root / "proc/self/mountinfo").splitlines():
        mount, _, source = (part.split() for part in line.partition(" - "))
        if len(mount) < 5 or not source or source[0] != ("cgroup" if is_version_1 else "cgroup2"):
            continue
        if is_version_1 and controller not in source[-1].split(","):
            continue
        # A container's mount may show only a subtree.
        subtree, top = _unescape(mount[3]), root / _unescape(mount[4]).lstrip("/")
        if group.is_relative_to(subtree) and ".." not in group.parts:
            inside = group.relative_to(subtree)
            folders += [top / part for part in (inside, *inside.parents)]
    return folders


def _unescape(text: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), text)


def _nearest_list(groups: list[Path], *names: str) -> frozenset[int]:
    """An effective set already takes the ancestors into account."""
    return next((found for group in groups for name in names if (found := read_list(group / name))), frozenset())


def _quota(group: Path) -> float | None:
    words = read(group / "cpu.max").split() or [read(group / "cpu.cfs_quota_us"), read(group / "cpu.cfs_period_us")]
    quota, period = integer(words[0]), integer(words[-1])
    return quota / period if quota and period else None


def _memory_limits(group: Path) -> list[int | None]:
    # Above memory.high a process is throttled, which spoils a measurement as surely as being killed.
    limits = [read_number(group / name) for name in ("memory.max", "memory.high", "memory.limit_in_bytes")]
    # Version 1 also tells the limit of ancestors that the mount hides.
    inherited = re.search(r"^hierarchical_memory_limit (\d+)", read(group / "memory.stat"), re.MULTILINE)
    return [*limits, int(inherited[1]) if inherited else None]
