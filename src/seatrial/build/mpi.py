"""Finding an MPI, and asking it what it is."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial.build import embedded_mpi
from seatrial.build.compiler import PROBES, Compiler
from seatrial.build.failure import BuildError, attempt
from seatrial.build.libraries import hashes, loaded_libraries, named
from seatrial.build.manifest import MpiFamily
from seatrial.build.request import Request
from seatrial.build.shell import Command, Shell
from seatrial.util.files import digest, write_atomically
from seatrial.util.variables import performance_variables

# The C library itself, without language bindings and profilers such as libmpiP.
MPI_LIBRARY = r"libmpi(ch)?(_(abi|amd|aocc|cray|gnu|ibm|intel|nvidia)\w*)?\.so"
_KINDS: list[tuple[str, str, MpiFamily]] = [
    (r"Open MPI v?([\w.]+)", "Open MPI", "openmpi"),
    (r"CRAY MPICH version ([\w.]+)", "Cray MPICH", "cray"),
    (r"Intel\(R\) MPI Library ([\w.]+(?: Update \d+)?)", "Intel MPI", "mpich"),
    (r"MVAPICH2? Version\s*:\s*([\w.]+)", "MVAPICH", "mpich"),
    (r"MPICH Version\s*:\s*([\w.]+)", "MPICH", "mpich"),
]
_PYPIS_MPICH = "lib*/python*/site-packages/mpich-*.dist-info"
_LAUNCHER_BANNERS = {"openmpi": "Open MPI|OpenRTE|Open RTE", "mpich": r"HYDRA|Intel\(R\) MPI"}


@dataclass(frozen=True)
class Mpi:
    name: str
    version: str
    family: MpiFamily
    libraries: dict[str, str]
    wrapper: Path | None = None
    mpiexec: Path | None = None
    cmake_options: tuple[str, ...] = ()
    origin: str = ""
    setup: tuple[str, ...] = ()
    """Bash commands that it needs after the toolchain's."""

    @property
    def description(self) -> str:
        return " ".join(filter(None, [self.name, self.version, self.origin and f"({self.origin})"]))


def identify(banner: str) -> tuple[str, str, MpiFamily]:
    for pattern, name, family in _KINDS:
        if found := re.search(pattern, banner):
            return name, found[1], family
    return " ".join(banner.strip().partition("\n")[0].split()), "", "unknown"


def find_wrapper(request: Request, shell: Shell, command: str) -> Path | None:
    """PyPI's MPICH is several times slower than a machine's MPI, so it counts only if it is named by its path."""
    wrapper = shell.which(request.command(command))
    if wrapper and "/" not in command and any(wrapper.resolve().parents[1].glob(_PYPIS_MPICH)):
        raise BuildError(
            f"{wrapper} belongs to the Python package mpich, and is not the machine's MPI; "
            "remove it with `pip uninstall mpich` in its environment"
        )
    return wrapper


def site_mpi(request: Request, shell: Shell, command: str, *, must_launch: bool = False) -> Mpi:
    wrapper = find_wrapper(request, shell, command)
    if wrapper is None:
        raise BuildError(f"no MPI: {command} is not found; see {request.key('mpi')}")
    with request.scratch() as scratch:
        probe = scratch / "mpi-probe"
        mpi = _probe(shell, [wrapper, PROBES / "mpi.c"], probe, str(wrapper))
        mpiexec = _launcher_beside(wrapper, mpi.family, shell)
        mpi = replace(mpi, wrapper=wrapper, mpiexec=mpiexec, cmake_options=(f"-DMPI_C_COMPILER={wrapper}",))
        if must_launch and not _launches(request, shell, mpi, probe):
            raise BuildError(f"{mpi.description} cannot start two ranks")
    return mpi


def pypi_mpi(request: Request, shell: Shell, compiler: Compiler) -> Mpi:
    prefix = embedded_mpi.install(request.shared_folder, build=request.build)
    setup = embedded_mpi.setup(prefix)
    # CMake misreads what a wrapper prints about a folder with a space, so the header and library are named directly.
    headers, library = prefix / "include", prefix / "lib" / "libmpi.so.40"
    run_path = ["-Xlinker", f"-rpath={library.parent}"]
    command: Command = [compiler.path, PROBES / "mpi.c", f"-I{headers}", library, *run_path]
    with request.scratch() as scratch:
        mpi = _probe(shell.after(setup), command, scratch / "mpi-probe", "the embedded MPI")
    if named(mpi.libraries, MPI_LIBRARY) != [str(library)]:
        raise BuildError("LD_PRELOAD puts another MPI in the place of the embedded one")
    options = (
        *("-DMPI_SKIP_COMPILER_WRAPPER=ON", "-DMPI_ASSUME_NO_BUILTIN_MPI=ON", "-DMPI_C_LIB_NAMES=mpi"),
        *(f"-DMPI_mpi_LIBRARY={library}", f"-DMPI_C_HEADER_DIR={headers}"),
        # From a build's bin/, so that a moved project folder gives the same programs, and its run carries on.
        f"-DSEATRIAL_MPI_RUN_PATH=$ORIGIN/../../{prefix.name}/lib",
    )
    return replace(mpi, mpiexec=prefix / "bin" / "mpiexec", cmake_options=options, setup=setup)


def _probe(shell: Shell, compile_command: Command, probe: Path, title: str) -> Mpi:
    shell.output([*compile_command, "-o", probe], f"{title} cannot build an MPI program")
    libraries = loaded_libraries(probe, shell)
    return Mpi(*identify(shell.output([probe], f"a program built with {title} does not start")), libraries)


def _launcher_beside(wrapper: Path, family: MpiFamily, shell: Shell) -> Path | None:
    """Debian keeps several MPIs in one folder, where plain `mpiexec` may belong to another."""
    if family == "cray":
        return shell.which("mpiexec")
    suffixes = dict.fromkeys([wrapper.suffix, {"openmpi": ".openmpi", "mpich": ".hydra"}.get(family, ""), ""])
    for folder in dict.fromkeys([wrapper.parent, wrapper.resolve().parent]):
        for launcher in (folder / f"{name}{suffix}" for suffix in suffixes for name in ("mpiexec", "mpirun")):
            if shell.which(str(launcher)) and (family == "unknown" or _belongs_to(family, launcher, shell)):
                return launcher
    return None


def _belongs_to(family: MpiFamily, launcher: Path, shell: Shell) -> bool:
    done = shell.run([launcher, "--version"])
    return bool(re.search(_LAUNCHER_BANNERS[family], done.stdout + done.stderr))


def _launches(request: Request, shell: Shell, mpi: Mpi, probe: Path) -> bool:
    """Remembered while the MPI stays the same: a launch is slow, and a passing fault must not switch MPIs."""
    if mpi.mpiexec is None:
        return False
    settings = performance_variables(shell.variables)
    memo = request.folder / f"launch-{digest(mpi.libraries, hashes([mpi.mpiexec]), settings)}.txt"
    if not memo.exists():
        options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"] if mpi.family == "openmpi" else []
        here = shell.without("SLURM_", "PBS_", "LSB_", "FLUX_", "PMI_", "PMIX_")
        command: Command = [mpi.mpiexec, *options, "-n", "2", probe, "launch"]
        output = attempt(lambda: here.output(command, "the launch failed", seconds=60))
        write_atomically(memo, f"{output}\n{output.tail}" if isinstance(output, BuildError) else f"ended\n{output}")
    report = memo.read_text()
    return report.startswith("ended") and report.count("ranks=2") == 2
