"""Reading a centre's own ReFrame configuration, for `seatrial probe --from`."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from reframe.core.backends import getlauncher
from reframe.core.config import load_config
from reframe.core.exceptions import ConfigError

from seatrial.system.probe.reframe_config import Configured
from seatrial.util.errors import UsageError


def configured_partitions(paths: Sequence[Path]) -> list[Configured]:
    """ReFrame merges the files and resolves `target_systems`. As there, a Python file is run."""
    named = " and ".join(map(str, paths))
    try:
        # What the file prints must not end up in the draft.
        with redirect_stdout(sys.stderr):
            config = load_config(*map(str, paths))
        _without_other_options(config).validate()
        found = list(_partitions(config))
    # The centre's code can raise anything, or exit.
    except (Exception, SystemExit) as error:
        cause: Any = error.__cause__
        breaks_schema = hasattr(cause, "json_path")
        problem = f"{cause.json_path}: {cause.message}" if breaks_schema else f"{type(error).__name__}: {error}"
        raise UsageError(f"{named}: ReFrame cannot load this configuration: {problem}") from None
    if not found:
        raise UsageError(f"{named}: no system is defined; add --from with the file that has `systems`")
    return found


def _without_other_options(config: Any) -> Any:
    """The centre's version of ReFrame may have some that this one refuses, and no draft needs them."""
    config["logging"][:] = [{"handlers$": [{"type": "stream"}], "handlers_perflog": []}]
    for entry in config["general"] if "general" in [*config] else ():
        for key in entry.keys() - {"topology_prefix", "target_systems"}:
            del entry[key]
    return config


def _partitions(config: Any) -> Iterator[Configured]:
    systems: dict[str, Any] = {}
    # The last is ReFrame's built-in one. Of two with one name, the first counts.
    for system in config["systems"][:-1]:
        systems.setdefault(system["name"], system)
    for name, system in systems.items():
        for partition in system["partitions"]:
            config.select_subconfig(f"{name}:{partition['name']}")
            environments = [config.get(f"environments/@{each}") for each in partition.get("environs", ())]
            topologies = Path(os.path.expandvars(config.get("general/0/topology_prefix")))
            # A Python file may hold any object, such as a member of an enumeration.
            plain = json.loads(json.dumps([system, partition, environments], default=str))
            yield Configured(
                system=plain[0],
                partition=plain[1],
                environments=plain[2],
                processor_file=topologies / f"{name}-{partition['name']}" / "processor.json",
                has_builtin_launcher=_is_builtin(partition["launcher"]),
            )


def _is_builtin(launcher: str) -> bool:
    try:
        return str(getlauncher(launcher).__module__).startswith("reframe.core.")
    except ConfigError:
        return False
