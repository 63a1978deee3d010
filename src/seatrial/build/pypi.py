"""The BLAS and CMake that are installed with seatrial."""

from functools import cache
from importlib import metadata
from pathlib import Path

from seatrial.build.failure import BuildError


@cache
def installed_file(distribution: str, pattern: str) -> Path | None:
    try:
        files = metadata.files(distribution) or []
    except metadata.PackageNotFoundError:
        return None
    return next((Path(str(file.locate())).resolve() for file in files if file.match(pattern)), None)


def required_file(distribution: str, pattern: str) -> Path:
    path = installed_file(distribution, pattern)
    if path is None or not path.exists():
        raise BuildError(f"the Python package {distribution} is absent or incomplete; install seatrial again")
    return path


def mpiexec() -> Path | None:
    return installed_file("mpich", "bin/mpiexec.hydra")


def cmake() -> Path:
    return required_file("cmake", "data/bin/cmake")
