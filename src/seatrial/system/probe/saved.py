"""Saved descriptions of a machine, recognised by their content."""

from pathlib import Path

from pydantic import ValidationError

from seatrial.system.network import Network
from seatrial.system.node import Node
from seatrial.system.probe.hardware import describe
from seatrial.system.probe.hwloc import is_hwloc, read_hwloc
from seatrial.system.probe.lscpu import is_lscpu, read_lscpu
from seatrial.system.probe.topology import is_topology, read_topology
from seatrial.util.errors import UsageError
from seatrial.util.limits import DESCRIPTION_BYTES, read_file
from seatrial.util.text import decoded, visible

_KINDS = "`LC_ALL=C lscpu` text, hwloc XML, Slurm's topology.conf, and a ReFrame configuration in .py, .yaml or .json"


def probe_file(path: Path) -> Node | Network:
    """A node from lscpu text or hwloc XML; a network from Slurm's topology.conf."""
    text = "\n".join(line.rstrip() for line in visible(decoded(read_file(path, DESCRIPTION_BYTES))).splitlines())
    try:
        if is_hwloc(text):
            return describe(read_hwloc(text))
        if is_lscpu(text):
            return describe(read_lscpu(text))
        if is_topology(text):
            return read_topology(text)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(": ".join(map(str, [path, *problem["loc"], problem["msg"]]))) from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    raise UsageError(f"{path}: this is none of {_KINDS}")
