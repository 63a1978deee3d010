"""Finding the site's Spack, or cloning one, and calling it."""

import importlib.util
import logging
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from seatrial.build.failure import BuildError, NotBuiltError
from seatrial.build.folders import drafted
from seatrial.build.job_setup import start_modules
from seatrial.build.request import Request
from seatrial.build.shell import Command, Shell
from seatrial.util.files import digest

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpackCommand:
    path: Path
    version: str
    shell: Shell

    def run(self, environment: Path, arguments: Command, log: Path, failure: str) -> None:
        log.unlink(missing_ok=True)
        if not self.shell.run_logged([self.path, "-e", environment, *arguments], log):
            raise BuildError(failure, log.read_text(errors="replace").replace(str(environment), "..."), log)


def spack_folder(request: Request) -> Path:
    chosen = request.system.spack.folder
    folder = (request.path(chosen) / request.system.name / request.name if chosen else request.folder) / "spack"
    if re.search(r"\s", str(folder)):
        raise BuildError(f"Spack cannot build under '{folder}'; name a folder without spaces under spack.folder")
    return folder


def location(request: Request, given: str) -> str:
    """A URL as it is, and a folder as a URL."""
    return given if re.match(r"[\w+]+://|[\w.-]+@[\w.-]+:", given) else f"file://{request.path(given)}"


def find_spack(request: Request, shell: Shell) -> SpackCommand:
    shell = spack_shell(request, shell)
    if modules := [name for external in request.system.spack.externals for name in external.modules]:
        # Spack loads these itself, and takes one that is already loaded for one that does not load.
        shell = shell.after([*start_modules(request), *(f"module unload {quote(name)} || true" for name in modules)])
    path = _site_spack(request, shell) or _cloned_spack(request, shell)
    version = shell.output([path, "--version"], f"{path} does not start").strip()
    major = re.match(r"(\d+)\.", version)
    if not major or int(major[1]) < 1:
        raise BuildError(f"{path} is Spack {version}; name one of version 1.0 or later under spack.command")
    return SpackCommand(path, version, shell)


def spack_shell(request: Request, shell: Shell) -> Shell:
    settings = request.system.spack
    shell = shell.without("SPACK_ENV").with_variables(SPACK_COLOR="never", GIT_TERMINAL_PROMPT="0")
    if not settings.user_config:
        shell = shell.with_variables(SPACK_DISABLE_LOCAL_CONFIG="1")
    if settings.is_offline:
        shell = shell.with_variables(GIT_ALLOW_PROTOCOL="file")
        # Spack cannot download its solver now, so it borrows the one in seatrial's Python.
        if "SPACK_PYTHON" not in shell.variables and importlib.util.find_spec("clingo"):
            shell = shell.with_variables(SPACK_PYTHON=sys.executable)
    return shell


def clone(request: Request, shell: Shell, url: str, folder: Path) -> None:
    release = request.system.spack.release
    git = shell.which("git")
    if git is None:
        raise BuildError("there is no Spack, and no git to clone one; name a Spack under spack.command")
    logger.info("%s: cloning Spack %s", request.title, release)
    with drafted(folder) as draft:
        shell.output(
            [git, "clone", "--quiet", "--depth=1", f"--branch={release}", "--", location(request, url), draft],
            f"Spack {release} cannot be cloned; see spack.url, spack.command and spack.prepared_mirror",
            seconds=1800,
        )


def _site_spack(request: Request, shell: Shell) -> Path | None:
    if command := request.system.spack.command:
        named, setting = request.command(command), "spack.command"
    elif root := shell.variables.get("SPACK_ROOT"):
        named, setting = f"{root}/bin/spack", "SPACK_ROOT"
    else:
        return shell.which("spack")
    if path := shell.which(named):
        return path
    raise BuildError(f"{setting}: {named} is not found")


def _cloned_spack(request: Request, shell: Shell) -> Path:
    settings = request.system.spack
    url = f"{settings.prepared_mirror}/spack" if settings.prepared_mirror else settings.url
    folder = spack_folder(request) / f"release-{digest(url, settings.release)}"
    if not folder.exists():
        if not request.build:
            raise NotBuiltError("Spack")
        clone(request, shell, url, folder)
    return folder / "bin" / "spack"
