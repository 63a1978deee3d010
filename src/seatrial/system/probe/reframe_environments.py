"""ReFrame's environments as toolchains."""

import re
import shlex
from pathlib import PurePath
from typing import Any

from seatrial.system.reframe_keys import ReframeEnvironment
from seatrial.util.variables import is_secret, scrubbed

Section = dict[str, Any]

_DEFAULT_COMPILERS = {"cc": "cc", "cxx": "CC", "ftn": "ftn"}
_LAUNCHERS = {"srun": "srun", "srunalloc": "srun", "mpirun-openmpi": "openmpi", "mpirun-intelmpi": "hydra"}
# What the names of modules and compilers tell of the launcher behind `mpirun` and `mpiexec`.
_MPI_SIGNS = {
    "pals": r"cray-pals|cray-mpich|PrgEnv-",
    "openmpi": r"open-?mpi|\b[gi]?ompi\b|\bfoss\b|hpcx",
    "hydra": r"mpich|mvapich|\b[gi]?impi\b|intel.*mpi|mpiic[cx]",
}


class Software:
    """A partition's. What the system and the partition load and set goes into each of its toolchains."""

    def __init__(self, system: Section, partition: Section, scheduler: str, notes: list[str]) -> None:
        self._common, self._scheduler, self._notes = [system, partition], scheduler, notes
        self._modules_system, self._launcher = system.get("modules_system", "nomod"), partition["launcher"]
        self.module_folders: list[str] = []

    @property
    def computed_exports(self) -> list[str]:
        """For ReFrame tests, whose shell can work out what a toolchain cannot."""
        pairs = (pair for section in self._common for pair in _variables_of(section))
        return [
            f"export {name}={value}"
            for name, value in pairs
            if _literal(value) is None and not _folders(name, value) and not _holds_secret(name, value)
        ]

    def toolchain(self, environment: Section) -> Section:
        name, sections = environment["name"], [*self._common, environment]
        modules = self._modules([module for section in sections for module in section.get("modules", ())])
        keys: Section = {"source": "module" if modules else "path", "modules": modules}
        keys |= _compilers(environment.get("cc", "cc"), modules)
        keys |= self._variables([pair for section in sections for pair in _variables_of(section)])
        keys["launcher"] = self._launcher_of(name, " ".join([*modules, environment.get("cc", "")]))
        own = {key: environment[key] for key in ReframeEnvironment.model_fields if environment.get(key)}
        keys["reframe"] = own | {key: environment.get(key, default) for key, default in _DEFAULT_COMPILERS.items()}
        if rest := [key for key in ("prepare_cmds", "nvcc", "resources") if environment.get(key)]:
            self._notes.append(f"Not carried over: {' and '.join(rest)} of the environment {name}.")
        return {key: value for key, value in keys.items() if value}

    def _modules(self, entries: list[str | Section]) -> list[str]:
        names = []
        for module in (entry if isinstance(entry, dict) else {"name": entry} for entry in entries):
            if self._modules_system in ("nomod", "spack"):
                why = f"modules_system is {self._modules_system}"
                self._notes.append(f"Not carried over: the module {module['name']}, as {why}.")
            elif module.get("collection"):
                self._notes.append(f"Not carried over: the collection {module['name']}. List its modules.")
            else:
                names.append(module["name"])
                if (folder := module.get("path")) and folder not in self.module_folders:
                    self.module_folders.append(folder)
        return list(dict.fromkeys(names))

    def _variables(self, pairs: list[tuple[str, str]]) -> Section:
        keys: Section = {"path": [], "variables": {}, "secrets": []}
        for name, value in pairs:
            if _holds_secret(name, value):
                keys["secrets"] = [*dict.fromkeys([*keys["secrets"], name])]
                self._notes.append(f"The value of {name} may be a secret and is left out. Set it in your shell.")
            elif folders := _folders(name, value):
                keys["path"] = [*folders, *keys["path"]]
            elif (literal := _literal(value)) is not None:
                keys["variables"][name] = literal
            else:
                keys["variables"].pop(name, None)
                self._notes.append(f"Not carried over to the toolchains, which expand nothing: {name}={value}")
        return keys

    def _launcher_of(self, name: str, signs: str) -> Section:
        """Empty where seatrial's default is that launcher already."""
        kind = _LAUNCHERS.get(self._launcher)
        if self._launcher in ("mpirun", "mpiexec"):
            if self._scheduler not in ("slurm", "flux"):
                return {}
            kind = next((kind for kind, sign in _MPI_SIGNS.items() if re.search(sign, signs, re.IGNORECASE)), None)
        if not kind and self._launcher != "local":
            self._notes.append(
                f"seatrial's own benchmarks use the default launcher in place of {self._launcher}, "
                f"unless you set toolchains.{name}.launcher.kind."
            )
        return {"kind": kind} if kind and (kind, self._scheduler) != ("srun", "slurm") else {}


def _compilers(cc: str, modules: list[str]) -> Section:
    """ReFrame's `cc` is an MPI's wrapper, Cray's wrapper of everything, or a compiler beside the usual `mpicc`."""
    if cc == "cc":
        is_cray = any(module.startswith(("PrgEnv-", "cpe", "cray")) for module in modules)
        return {"compiler": cc, "mpi": cc} if is_cray else {}
    return {} if " " in cc else {"mpi" if PurePath(cc).name.startswith("mpi") else "compiler": cc}


def _variables_of(section: Section) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in section.get("env_vars", ())]


def _holds_secret(name: str, value: str) -> bool:
    return is_secret(name) or scrubbed(value) != value


def _literal(value: str) -> str | None:
    """What `export NAME=value` sets, as ReFrame writes it without quotes. None if that takes a shell."""
    is_plain = re.fullmatch(r"""(?:'[^']*'|"[^"$`\\]*"|[^'"$`\\~])*""", value)
    return " ".join(shlex.split(value)) if is_plain else None


def _folders(name: str, value: str) -> list[str]:
    """Those that it puts first on PATH."""
    front = re.fullmatch(r'"?((?:/[^:$`"]*:)+)\$(?:PATH|\{PATH\})"?', value) if name == "PATH" else None
    return front[1].split(":")[:-1] if front else []
