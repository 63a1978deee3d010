import pytest

from folders import Folder
from seatrial.build import embedded_mpi


@pytest.fixture(scope="session")
def shared_software(tmp_path_factory, pytestconfig):
    """Builds of the kernels are named by their content, so all folders, workers and sessions can share them."""
    software = tmp_path_factory.mktemp("software")
    (software / "_shared").symlink_to(pytestconfig.cache.mkdir("kernels"))
    return software


@pytest.fixture(scope="session")
def embedded_bin(shared_software):
    """The folder of the embedded MPI's mpicc and mpiexec. It lies among the builds, so a checkout downloads it once."""
    return embedded_mpi.install(shared_software / "_shared") / "bin"


@pytest.fixture
def folder(tmp_path, shared_software, embedded_bin):
    """A new project folder, on the MPI and BLAS that every machine has. Plain reframe needs that MPI downloaded."""
    folder = Folder(tmp_path / "project", shared_software)
    folder.environment["SEATRIAL_EMBEDDED"] = "pypi"
    return folder


# Runs before `-m` selects by marker.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "kernels":
            item.add_marker(pytest.mark.alone)
