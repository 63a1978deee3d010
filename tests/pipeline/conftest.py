import os

import pytest

from puppetry import Puppetry
from seatrial.system.probe import probe_machine


@pytest.fixture
def two_cores():
    if len(os.sched_getaffinity(0)) < 2 or probe_machine().node.cores < 2:
        pytest.skip("needs two cores")


@pytest.fixture
def puppets(folder):
    """The folder's one system is `box`, this machine. `puppets.system(...)` changes it."""
    puppets = Puppetry(folder)

    def system(toolchain=None, **keys):
        node = probe_machine().node.model_dump(mode="json", exclude_none=True)
        embedded = {"source": "embedded", "packages": puppets.packages} | (toolchain or {})
        folder.system("box", {"node": node, "toolchains": {"embedded": embedded}} | keys)

    puppets.system = system
    system()
    return puppets
