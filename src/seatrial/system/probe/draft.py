"""What is known of a system so far, and how it is put together from each source."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seatrial.system.loading import validate
from seatrial.system.network import Network, fold_hosts
from seatrial.system.node import Node
from seatrial.system.probe import slurm
from seatrial.system.probe.job import probe_through_job
from seatrial.system.probe.machine import probe_machine
from seatrial.system.probe.saved import probe_file
from seatrial.system.slurm import SlurmError, call
from seatrial.system.system_file import Scheduler
from seatrial.util.errors import UsageError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Draft:
    """`node` is None where no source described one. The notes are for whoever edits the file."""

    origin: str
    node: Node | None
    network: Network = field(default_factory=Network)
    scheduler: Scheduler = field(default_factory=Scheduler)
    shared_cores: bool = False
    notes: Sequence[str] = ()
    name: str = "NAME"
    more: Mapping[str, object] = field(default_factory=dict)
    """Further keys of the file, as they are written."""


def draft_of_machine() -> Draft:
    system = probe_machine()
    notes = ["The figures cover the CPUs and memory that the probing process could use."]
    return Draft(
        f"the machine {system.name}", system.node, system.network, system.scheduler, system.shared_cores, notes
    )


def draft_of_files(paths: Sequence[Path], partition: str | None = None, account: str | None = None) -> Draft:
    found = [(path, probe_file(path)) for path in paths]
    for kind, what in ((Node, "a node"), (Network, "a network")):
        if len(rivals := [str(path) for path, part in found if isinstance(part, kind)]) > 1:
            raise UsageError(f"{rivals[0]} and {rivals[1]} both describe {what}; give one of them")
    node = next((part for _, part in found if isinstance(part, Node)), None)
    network = next((part for _, part in found if isinstance(part, Network)), Network())
    notes = []
    if network.switches:
        notes.append("The network holds every host in the topology, also login nodes and those of other partitions.")
    has_slurm = network.switches or partition or account
    scheduler = _slurm_scheduler(partition=partition, account=account) if has_slurm else Scheduler()
    return Draft(" and ".join(path.name for path in paths), node, network, scheduler, notes=notes)


def slurm_partitions(*, required: bool) -> list[slurm.Partition]:
    """Empty on a machine without Slurm. A Slurm that is set up but silent is an error: this may be its login node."""
    if not required and not shutil.which("scontrol"):
        return []
    try:
        partitions = slurm.parse_partitions(call("scontrol", "--oneliner", "--all", "show", "partition"))
    except SlurmError as error:
        if not required and _lacks_configuration(str(error)):
            logger.info("Slurm is installed but not set up; probing this machine")
            return []
        raise UsageError(f"Slurm does not answer: {error}. To probe this machine itself, use --local") from None
    if not partitions:
        raise UsageError("Slurm shows no partition. To probe this machine itself, use --local")
    return partitions


def _lacks_configuration(message: str) -> bool:
    signs = ("configuration source", "configuration file")
    return "SLURM_CONF" not in os.environ and any(sign in message for sign in signs)


def draft_of_partition(
    partitions: Sequence[slurm.Partition], name: str | None, account: str | None, *, job: bool
) -> Draft:
    partition = slurm.choose_partition(partitions, name)
    common, *odd = slurm.parse_nodes(call("scontrol", "--oneliner", "--all", "show", "node"), partition)
    warnings = _warnings(partition, common, odd)
    odd_hosts = [host for group in odd for host in group.hosts]
    scheduler = _slurm_scheduler(
        partition=partition.name,
        account=account,
        max_minutes=partition.max_minutes,
        options=[f"--exclude={fold_hosts(odd_hosts)}"] if odd else [],
    )
    network = slurm.network_of(_topology(), common.hosts, partition)
    node, shared_cores = slurm.claimed_node(common.shape, partition), False
    origin = f"Slurm's partition {partition.name}"
    if job:
        probed = probe_through_job(scheduler)
        origin += f" and its node {probed.name}"
        if probed.node.cores != node.cores - common.shape.reserved_cores:
            warnings.append(
                f"Slurm claims {node.cores} cores a node, but a job on {probed.name} could use {probed.node.cores}. "
                "The draft holds what the job found."
            )
        memory = min(filter(None, [probed.node.memory_gib, node.memory_gib]), default=None)
        node, shared_cores = probed.node.model_copy(update={"memory_gib": memory}), probed.shared_cores
    else:
        warnings.append("Slurm tells nothing of the processor, clock, caches or CPU numbering: add --job for those.")
        if common.shape.reserved_cores:
            warnings.append(f"Slurm keeps {common.shape.reserved_cores} of the cores from jobs: --job finds which.")
    for warning in warnings:
        logger.warning("%s", warning)
    others = [f"{other.name} ({len(other.hosts)} nodes)" for other in partitions if other is not partition]
    listing = [f"Other partitions, each for a file of its own (--partition): {', '.join(others)}."] if others else []
    return Draft(origin, node, network, scheduler, shared_cores, [*warnings, *listing])


def _warnings(partition: slurm.Partition, common: slurm.NodeGroup, odd: Sequence[slurm.NodeGroup]) -> list[str]:
    warnings = [] if partition.state == "UP" else [f"Partition {partition.name} is {partition.state}."]
    if odd:
        kinds = "; ".join(f"{fold_hosts(list(group.hosts))}: {group.shape}" for group in (common, *odd))
        warnings.append(
            f"Partition {partition.name} has mixed nodes ({kinds}). "
            "The draft describes the first kind, and scheduler.options keeps jobs off the others."
        )
    return warnings


def _topology() -> str:
    try:
        return call("scontrol", "show", "topology")
    except SlurmError as error:
        logger.warning("the topology is left out: %s", error)
        return ""


def _slurm_scheduler(**settings: object) -> Scheduler:
    return validate({"kind": "slurm", **settings}, Scheduler, None)
