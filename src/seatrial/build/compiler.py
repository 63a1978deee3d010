"""The C compiler, and the flags that tune its code for the compute nodes."""

import logging
import platform
import re
from dataclasses import dataclass
from pathlib import Path

import archspec.cpu

from seatrial.build.failure import BuildError
from seatrial.build.libraries import sha256
from seatrial.build.request import Request
from seatrial.build.shell import Shell
from seatrial.util.errors import nearest_choice

PROBES = Path(__file__).with_name("probes")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Compiler:
    path: Path
    family: str
    version: str
    banner: str
    """The first line of --version, which also has the vendor's patch level."""
    sha256: str

    @property
    def description(self) -> str:
        if self.family in ("gcc", "clang") and self.version in self.banner:
            vendor = re.search(r"\((.+?)\)", self.banner) or re.match(r"(.+) clang version", self.banner)
            return f"{self.family} {self.version}" + (f" ({vendor[1]})" if vendor else "")
        return self.banner


def find_compiler(request: Request, shell: Shell, command: str | None) -> Compiler:
    choices = [request.command(command)] if command else ["cc", "gcc", "clang"]
    path = next(filter(None, map(shell.which, choices)), None)
    if path is None:
        raise BuildError(f"no C compiler: {' or '.join(choices)} is not found; see {request.key('compiler')}")
    failure = f"the C compiler {path} does not work"
    banner = shell.output([path, "--version"], failure).strip().partition("\n")[0]
    macros = shell.output([path, "-E", PROBES / "compiler.c"], failure)
    if "seatrial_compiler" not in macros:
        raise BuildError(f"{path} is no C compiler; see {request.key('compiler')}")
    family, *numbers = macros.rpartition("seatrial_compiler")[2].split()
    version = ".".join(filter(str.isdigit, numbers))
    if family in ("oneapi", "intel") and (dotted := re.search(r"\d+\.\d+\.\d+", banner)):
        version = dotted[0]
    return Compiler(path, family, version, banner, sha256(path))


def tuning_flags(request: Request, shell: Shell, compiler: Compiler) -> str:
    """The login node's processor may differ from the compute nodes', so only a local system is tuned natively."""
    if request.system.is_local:
        return _native_flag(shell, compiler)
    target = request.system.node.target
    return target_flags(request, compiler, target) if target else ""


def target_flags(request: Request, compiler: Compiler, target: str) -> str:
    if target not in archspec.cpu.TARGETS:
        hint = nearest_choice(target, archspec.cpu.TARGETS).partition(" (")[0]
        raise BuildError(f"node.target: unknown target '{target}'; {hint} Or set {request.key('cflags')}")
    wanted = archspec.cpu.TARGETS[target]
    for candidate in [wanted, *sorted(wanted.ancestors, key=lambda older: -len(older.ancestors))]:
        try:
            flags = str(candidate.optimization_flags(compiler.family, compiler.version))
        except ValueError:
            continue
        if wanted.ancestors and (candidate is not wanted or not flags):
            logger.warning("%s: no flags for %s with %s; using '%s'", request.title, target, compiler.banner, flags)
        return flags
    raise BuildError(f"{compiler.description} cannot build for {target}; set {request.key('cflags')}")


def native_target() -> str:
    return str(archspec.cpu.host().name)


def _native_flag(shell: Shell, compiler: Compiler) -> str:
    flags = ["-march=native"] if platform.machine() == "x86_64" else ["-mcpu=native", "-march=native"]
    for flag in flags:
        if shell.run([compiler.path, flag, "-E", PROBES / "compiler.c"]).returncode == 0:
            return flag
    return ""
