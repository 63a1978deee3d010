"""`seatrial mirror DIR`: prepare what Spack needs on a machine without internet."""

import sys
from argparse import Namespace
from pathlib import Path

from seatrial.build.spack.mirror import prepare_mirror
from seatrial.cli.selection import request_from
from seatrial.plan.request import find_systems
from seatrial.project import Project
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError


def run(arguments: Namespace) -> int:
    project = Project.here()
    system, *others = find_systems(project, request_from(project, arguments).system)
    if others:
        raise UsageError("a mirror is prepared for one system at a time")
    return gather(project, system, arguments.directory)


def gather(project: Project, system: System, directory: Path) -> int:
    problems = prepare_mirror(project, system, directory.resolve())
    for problem in problems:
        print(*filter(None, [problem.log, problem.reason]), sep="\n", file=sys.stderr)
    state = "incomplete" if problems else "ready"
    print(
        f"The mirror in {directory} is {state}. Copy it to the machine, and name it under spack.prepared_mirror in "
        f"config/systems/{system.name}.yaml.",
        file=sys.stderr,
    )
    return 1 if problems else 0
