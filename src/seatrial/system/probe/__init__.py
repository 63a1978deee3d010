"""Finding out what a machine is, so that nobody has to type it."""

from seatrial.system.probe.machine import probe_machine
from seatrial.system.probe.saved import probe_file

__all__ = ["probe_file", "probe_machine"]
