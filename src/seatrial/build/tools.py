"""A toolchain's compiler, MPI and BLAS, as they are on the machine now."""

import logging
from dataclasses import dataclass, replace

from seatrial.build.blas import Blas, pypi_blas, site_blas
from seatrial.build.compiler import Compiler, find_compiler, tuning_flags
from seatrial.build.failure import BuildError, attempt
from seatrial.build.mpi import Mpi, find_wrapper, pypi_mpi, site_mpi
from seatrial.build.request import Request
from seatrial.build.shell import Shell

logger = logging.getLogger(__name__)
_OWN, PYPI = "the machine's own", "embedded, from PyPI"


@dataclass(frozen=True)
class Tools:
    setup: tuple[str, ...]
    shell: Shell
    """The environment after `setup`."""
    compiler: Compiler
    mpi: Mpi
    blas: Blas | BuildError
    """Its absence costs only the programs that need it."""
    cflags: str


def find_tools(request: Request, setup: tuple[str, ...], shell: Shell) -> Tools:
    """For any source but Spack."""
    return (_embedded_tools if request.toolchain.source == "embedded" else _site_tools)(request, setup, shell)


def _site_tools(request: Request, setup: tuple[str, ...], shell: Shell) -> Tools:
    toolchain = request.toolchain
    mpi = site_mpi(request, shell, toolchain.mpi or "mpicc")
    # A compiler module seldom provides `cc`, which would then be the system's. The wrapper knows the right one.
    compiler = find_compiler(request, shell, toolchain.compiler or str(mpi.wrapper))
    blas = attempt(site_blas, request, shell, compiler, toolchain.blas)
    return Tools(setup, shell, compiler, mpi, blas, toolchain.cflags or tuning_flags(request, shell, compiler))


def _embedded_tools(request: Request, setup: tuple[str, ...], shell: Shell) -> Tools:
    choice = shell.variables.get("SEATRIAL_EMBEDDED", "")
    if choice not in ("", "pypi"):
        raise BuildError(f"SEATRIAL_EMBEDDED is '{choice}'; set it to 'pypi', or leave it unset")
    toolchain = request.toolchain
    compiler = find_compiler(request, shell, toolchain.compiler or shell.variables.get("CC"))
    mpi = _embedded_mpi(request, shell, compiler, only_pypi=bool(choice))
    setup, shell = setup + mpi.setup, shell.after(mpi.setup)
    blas = attempt(lambda: _embedded_blas(request, shell, compiler, only_pypi=bool(choice)))
    return Tools(setup, shell, compiler, mpi, blas, toolchain.cflags or tuning_flags(request, shell, compiler))


def _embedded_mpi(request: Request, shell: Shell, compiler: Compiler, *, only_pypi: bool) -> Mpi:
    origin, has_fabric = PYPI, request.system.network.nodes > 1
    if not only_pypi and find_wrapper(request, shell, "mpicc"):
        if has_fabric:
            # Nothing may take its place, and it need not be able to start ranks on a login node.
            return replace(site_mpi(request, shell, "mpicc"), origin=_OWN)
        own = attempt(lambda: site_mpi(request, shell, "mpicc", must_launch=True))
        if isinstance(own, Mpi):
            return replace(own, origin=_OWN)
        origin += f"; {_OWN} was passed over: {own}"
    if has_fabric:
        if not only_pypi:
            raise BuildError(
                "there is no mpicc on PATH, and the embedded MPI would measure TCP in place of the fabric. Load the "
                f"site's MPI, or name it under toolchains.{request.name}. To accept TCP, set SEATRIAL_EMBEDDED=pypi"
            )
        origin += "; TCP between nodes"
        logger.warning("%s: the embedded MPI uses TCP between nodes, not the fabric", request.title)
    return replace(pypi_mpi(request, shell, compiler), origin=origin)


def _embedded_blas(request: Request, shell: Shell, compiler: Compiler, *, only_pypi: bool) -> Blas:
    own = None if only_pypi else attempt(site_blas, request, shell, compiler, None)
    if isinstance(own, Blas) and not own.is_reference:
        return replace(own, origin=_OWN)
    origin = f"{PYPI}; {_OWN} is the {own.name}" if isinstance(own, Blas) else PYPI
    try:
        return replace(pypi_blas(request, shell, compiler), origin=origin)
    except BuildError:
        if isinstance(own, Blas):
            return replace(own, origin=_OWN)
        raise
