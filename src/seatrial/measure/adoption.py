"""Taking jobs that ended unwatched through their check's stages, so that its own judgement counts for them too.

ReFrame runs once in a process, so `recovery` starts this one: python -m seatrial.measure.adoption PROJECT RESULTS
Standard input names the jobs, which are of one plan and one benchmark.
"""

import shutil
import sys
from pathlib import Path

from seatrial.measure.batch import run_reframe, without
from seatrial.measure.entrance import DagContext
from seatrial.plan.catalog import load_catalog, ordinary_tests
from seatrial.project import Project
from seatrial.results.store.runs import new_id
from seatrial.results.store.store import Store
from seatrial.run.ledger import JobLedger
from seatrial.run.recovery import ENDED_JOBS
from seatrial.system.system_file import Scheduler


def main(project: Project, store: Store) -> None:
    jobs = ENDED_JOBS.validate_json(sys.stdin.read())
    first = jobs[0][0]
    run = store.run(first.system, first.run, first.revision)
    assert run is not None
    ledger = JobLedger(project, store, run, [], retry_failed=False)
    ledger.scheduler, ledger.ended = "local", {submission.point: (submission, ending) for submission, ending in jobs}
    ledger.system = run.system.model_copy(update={"scheduler": Scheduler()})
    prefix = project.work / "reframe" / f"{new_id()}-collecting"
    file = load_catalog(project)[first.point.benchmark].file
    others = (test.__name__ for test in ordinary_tests(project).get(file, ()))
    run_reframe(DagContext(ledger, list(ledger.ended), prefix, 1), [file], *without(others))
    if len(ledger.concluded) == len(jobs):
        shutil.rmtree(prefix, ignore_errors=True)


if __name__ == "__main__":
    main(Project(Path(sys.argv[1])), Store(Path(sys.argv[2])))
