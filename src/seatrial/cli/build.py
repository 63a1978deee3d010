"""seatrial build: the software alone, for instance before a plain `reframe` run."""

from argparse import Namespace

from seatrial.build import provide
from seatrial.cli.selection import request_from
from seatrial.plan.planner import draft_plans
from seatrial.plan.request import refuse_examples
from seatrial.project import Project
from seatrial.results.store.lease import lease_systems
from seatrial.results.store.store import Store
from seatrial.util.messages import print_table

_BUILD_JOBS = 4


def run(arguments: Namespace) -> int:
    project = Project.here()
    drafts = draft_plans(project, request_from(project, arguments))
    refuse_examples([draft.system for draft in drafts])
    lease_systems(Store(project.results), [draft.system for draft in drafts])
    rows: list[tuple[str, ...]] = []
    for draft in drafts:
        for toolchain, needs in draft.needs().items():
            manifest = provide(project, draft.system, toolchain, needs, jobs=_BUILD_JOBS)
            where = (draft.system.name, toolchain)
            rows += [(*where, key, "ok", program.path) for key, program in manifest.programs.items()]
            rows += [(*where, key, problem.status, problem.reason) for key, problem in manifest.problems.items()]
    print_table(("system", "toolchain", "program", "status", "detail"), rows)
    return int(any(row[3] == "failed" for row in rows))
