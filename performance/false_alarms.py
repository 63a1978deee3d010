"""How often does an unchanged machine raise an alarm? This accepts a baseline on the test cluster, then judges runs.

It needs root and Slurm, as tests/cluster/cluster.sh does. The nodes share this machine's cores, which should be idle.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seatrial.judge import JudgedRun, judge
from seatrial.project import BUNDLE, Project
from seatrial.results.store.store import Store
from seatrial.util.messages import print_table

TOOLS, CLUSTER = Path(sys.executable).parent, BUNDLE / "tests" / "cluster"
COLUMNS = ("run", "seconds", "status", "decision", "series", "inconclusive", "suspected", "alarms")
# Without the reports, which would take a good part of the time.
REFRAME = ("reframe", "-C", "config/reframe.py", "-c", "reframe_checks", "-R", "-t", "regression", "-r")


class Testbed:
    def __init__(self, root: Path) -> None:
        self.project = Project(root / "project")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SEATRIAL_")}
        self.environment |= {"CLUSTER_DIR": str(root / "cluster"), "OWNER_PID": str(os.getpid())}

    def call(self, program: str, *arguments: str, label: str = "", may_fail: bool = False) -> int:
        """On the login node."""
        command = [str(CLUSTER / "cluster.sh"), "run", str(TOOLS / program), *arguments]
        environment = self.environment | {"SEATRIAL_LABEL": label}
        done = subprocess.run(command, cwd=self.project.root, env=environment, capture_output=True, text=True)
        if done.returncode and not may_fail:
            sys.exit(f"{program} {' '.join(arguments)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.returncode

    def judged(self, label: str) -> JudgedRun:
        store = Store(self.project.results)
        runs = [run for run in store.runs("testbed") if run.label == label]
        return (
            judge(self.project, store, runs[-1], history="informs")
            if runs
            else sys.exit(f"ReFrame stored no run {label}")
        )


@contextmanager
def testbed(keep: Path | None) -> Iterator[Testbed]:
    with tempfile.TemporaryDirectory(prefix="seatrial-alarms-") as folder:
        # Slurm's daemons must reach their files in here.
        Path(folder).chmod(0o755)
        bed = Testbed(Path(folder))
        subprocess.run([TOOLS / "seatrial", "init", bed.project.root], check=True, capture_output=True)
        shutil.copy(CLUSTER / "testbed.yaml", bed.project.systems)
        try:
            if subprocess.run([CLUSTER / "cluster.sh", "up"], env=bed.environment, stdout=sys.stderr).returncode:
                sys.exit("the test cluster does not start")
            yield bed
        finally:
            subprocess.run([CLUSTER / "cluster.sh", "down"], env=bed.environment, stdout=sys.stderr)
            if keep:
                shutil.copytree(bed.project.root, keep, ignore=shutil.ignore_patterns("work"), dirs_exist_ok=True)


def trial(bed: Testbed, label: str) -> list[object]:
    started = time.monotonic()
    status = bed.call(*REFRAME, label=label, may_fail=True)
    seconds, judged = time.monotonic() - started, bed.judged(label)
    assert judged.history
    table, alarms = judged.history.table, judged.history.alarms
    print(f"{label}: {judged.decision}: {'; '.join(each.statement for each in judged.reasons)}", file=sys.stderr)
    for alarm in alarms:
        print(f"  {alarm}", file=sys.stderr)
    for record in Store(bed.project.results).records("testbed", judged.run.id):
        if record.status == "failed":
            print(f"  {record.point} failed: {record.reason}", file=sys.stderr)
    verdicts, suspected = Counter(table["verdict"]), int((table["measured_again"] != "").sum())
    counts = [verdicts.total(), verdicts["inconclusive"], suspected, len(alarms)]
    return [label, f"{seconds:.0f}", status, judged.decision, *counts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="how many unchanged runs to judge")
    parser.add_argument("--baseline-runs", type=int, default=1, help="how many runs the baseline rests on")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the project folder here at the end")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.baseline_runs) < 1:
        parser.error("it takes at least one run of each kind")
    with testbed(arguments.keep) as bed:
        bed.call("seatrial", "build", "--suite", "regression")
        bed.call("seatrial", "baseline", "--force", "--measure", str(arguments.baseline_runs))
        rows = [trial(bed, f"unchanged-{number + 1}") for number in range(arguments.runs)]
    print_table(COLUMNS, rows)
    alarmed, failed = (sum(bool(row[COLUMNS.index(name)]) for row in rows) for name in ("alarms", "status"))
    print(f"of {len(rows)} unchanged runs, {alarmed} raised an alarm and {failed} got no go-ahead", file=sys.stderr)


if __name__ == "__main__":
    main()
