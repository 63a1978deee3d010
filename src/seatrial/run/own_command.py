"""Running a user's own command with the profile library in each of its ranks."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial.build import embedded_mpi
from seatrial.build.failure import BuildError
from seatrial.build.libraries import is_binary, loaded_libraries, named
from seatrial.build.manifest import Manifest
from seatrial.build.mpi import MPI_LIBRARY
from seatrial.build.shell import Shell
from seatrial.build.tools import PYPI
from seatrial.parsers.counters import EVENTS_VARIABLE, events_to_count
from seatrial.plan.modifiers.profiling import LIBRARY
from seatrial.run.launch import ENV_LIST
from seatrial.util.errors import UsageError

_MPIEXEC = r"(mpiexec|mpirun|orterun|prterun)(\..*)?"
_KILLED = 128


def library_variables(manifest: Manifest) -> dict[str, str]:
    """What each rank needs. The user's own preloads and choice of counters stay."""
    library = Path(manifest.programs[LIBRARY].path)
    paths = {"LD_PRELOAD": str(library)}
    if " " in str(library):
        # LD_PRELOAD splits at spaces, and the search path does not.
        paths = {"LD_PRELOAD": library.name, "LD_LIBRARY_PATH": str(library.parent)}
    inherited = users_shell(manifest).variables
    variables = {name: ":".join(filter(None, [path, inherited.get(name)])) for name, path in paths.items()}
    return variables | {EVENTS_VARIABLE: os.environ.get(EVENTS_VARIABLE, events_to_count())}


def job_line(manifest: Manifest) -> str:
    """The words between any launcher's options and the program."""
    return shlex.join(["env", *(f"{name}={value}" for name, value in library_variables(manifest).items())])


def users_shell(manifest: Manifest) -> Shell:
    """The user's own environment, with the embedded MPI if the toolchain has it: no module provides that one."""
    prefix = Path(manifest.mpiexec).parent.parent
    is_embedded = PYPI in manifest.mpi
    return Shell(os.environ).after(embedded_mpi.setup(prefix) if is_embedded else ())


def require_same_mpi(command: Sequence[str], manifest: Manifest) -> None:
    """Of the programs that the command names. Two MPIs in one process crash or hang. A script is taken on trust."""
    shell, own = users_shell(manifest), manifest.mpi_libraries
    if not _found(command[0], shell):
        raise UsageError(f"there is no program {command[0]}" + ", or it is not executable" * ("/" in command[0]))
    loaded = {}
    for path in filter(None, (_found(word, shell) for word in command)):
        # A launcher or wrapper may set up what the program needs to load.
        with suppress(BuildError, OSError):
            if is_binary(path):
                loaded[path] = loaded_libraries(path, shell)
    for path, libraries in loaded.items():
        if foreign := [each for each in named(libraries, MPI_LIBRARY) if each not in own]:
            raise UsageError(
                f"{path} loads {', '.join(foreign)}, but the toolchain {manifest.toolchain} has {manifest.mpi}; "
                "choose the program's MPI with --toolchain, or add it to the system file"
            )
    static = [path for path, libraries in loaded.items() if not libraries]
    if static and not any(named(libraries, MPI_LIBRARY) for libraries in loaded.values()):
        raise UsageError(f"{static[-1]} is linked statically, so the profile library would see none of its calls")


def _found(word: str, shell: Shell) -> Path | None:
    with suppress(OSError, ValueError):
        return shell.which(word)
    return None


def reaching_ranks(
    command: Sequence[str], variables: Mapping[str, str], family: str, scratch: Path
) -> tuple[list[str], dict[str, str]]:
    """The command, and what to add to its environment, so that the ranks on every node get the variables."""
    launcher, *rest = command
    if re.fullmatch(_MPIEXEC, Path(launcher).name) and family == "mpich":
        return [launcher, *(word for pair in variables.items() for word in ("-genv", *pair)), *rest], {}
    added = dict(variables)
    # A site or a job's `--export=NONE` may have told srun to pass nothing on.
    if (exported := os.environ.get("SLURM_EXPORT_ENV", "ALL")).upper().split(",")[0] != "ALL":
        added["SLURM_EXPORT_ENV"] = ",".join([*[exported] * (exported.upper() not in ("NONE", "NIL")), *variables])
    if Path(launcher).name == "srun":
        _refuse_narrow_export(rest)
    if family == "openmpi" and (listed := os.environ.get(ENV_LIST)):
        # It refuses any other way beside this list.
        added[ENV_LIST] = os.environ.get(f"{ENV_LIST}_delimiter", ";").join([listed, *variables])
    elif family == "openmpi":
        # Open MPI passes on only what it is told to. A file tells it so also within a script, and beside any -x.
        file = scratch / "exports"
        file.write_text("".join(f"-x {name}\n" for name in variables))
        setting = "OMPI_MCA_mca_base_envar_file_prefix"
        added[setting] = ",".join(filter(None, [str(file), os.environ.get(setting)]))
        # Open MPI 5 ignores that file, and leaves the choice to PMIx.
        setting = "PMIX_MCA_pmdl_ompi_include_envars"
        added[setting] = ",".join([os.environ.get(setting, "OMPI_*,OPAL_*"), *variables])
    return list(command), added


def _refuse_narrow_export(words: Sequence[str]) -> None:
    found = re.search(r"(?<!\S)--export[= ](\S+)", " ".join(words))
    if found and "ALL" not in found[1].upper().split(","):
        raise UsageError(f"--export={found[1]} would keep the profile library from the ranks; add ALL to it")


def run_through(command: Sequence[str], shell: Shell) -> int:
    """With this process's input and output. The exit status is as a shell would give it."""
    with subprocess.Popen(command, env=shell.variables) as process:
        # Ctrl-C reaches the launcher by itself, and a second one would make it leave its ranks behind.
        before = {
            signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN),
            signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: process.terminate()),
        }
        status = process.wait()
    for number, handler in before.items():
        signal.signal(number, handler)
    return status if status >= 0 else _KILLED - status
