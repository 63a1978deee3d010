"""The wrapper through which each rank starts, run by bash."""

import os
import subprocess
import sys

from plans import draft_of, paper_system
from seatrial.build.manifest import Manifest, Program
from seatrial.run.script import write_script
from seatrial.run.transcript import Transcript

# The count of this user's queued signals stands in each process's status, and goes from one digit to two and back.
SIGNAL_STORM = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
print(flush=True)
while True:
    for _ in range(20): os.kill(os.getpid(), signal.SIGRTMIN)
    for _ in range(20): signal.sigwait([signal.SIGRTMIN])
"""
LAUNCHES = 200


def test_no_rank_goes_missing_while_the_process_status_changes(tmp_path):
    (planned,) = draft_of({"benchmark": "hello", "ppn": 1, "binding": "none"}).points
    manifest = Manifest(toolchain="embedded", source="path", programs={"": Program(path="/bin/true", sha256="")})
    (tmp_path / "rank.sh").write_text(write_script(paper_system(), manifest, planned, [], "attempt").rank_wrapper)
    with subprocess.Popen([sys.executable, "-c", SIGNAL_STORM], stdout=subprocess.PIPE) as storm:
        storm.stdout.readline()
        loop = f"for rank in $(seq {LAUNCHES}); do SLURM_PROCID=$rank bash rank.sh true; done"
        done = subprocess.run(["bash", "-c", loop], cwd=tmp_path, capture_output=True, text=True)
        storm.kill()
    (launched,) = Transcript("@seatrial launch 0\n", f"@seatrial launch 0\n{done.stderr}").launches
    assert [place.cpus for place in launched.placement] == [os.sched_getaffinity(0)] * LAUNCHES
