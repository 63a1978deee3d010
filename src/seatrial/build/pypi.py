"""The BLAS and CMake that are installed with seatrial."""

from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from seatrial.build.failure import BuildError


@cache
def required_file(distribution: str, pattern: str) -> Path:
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files(distribution) or []:
            if file.match(pattern) and (path := Path(str(file.locate())).resolve()).exists():
                return path
    raise BuildError(f"the Python package {distribution} is absent or incomplete; install seatrial again")


def cmake() -> Path:
    return required_file("cmake", "data/bin/cmake")
