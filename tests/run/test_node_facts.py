"""What a job records of its nodes."""

import re
import subprocess
from pathlib import Path

from plans import draft_of, paper_system
from seatrial.build.manifest import Manifest, Program
from seatrial.run.collect import across_hosts
from seatrial.run.script import write_script
from seatrial.run.transcript import Transcript


def test_one_rank_of_each_node_describes_it_and_absent_files_are_no_complaint(tmp_path):
    (planned,) = draft_of({"benchmark": "hello", "nodes": 2, "ppn": 3, "binding": "none"}).points
    manifest = Manifest(toolchain="embedded", source="path", programs={"": Program(path="/bin/true", sha256="")})
    (tmp_path / "rank.sh").write_text(write_script(paper_system(), manifest, planned, [], "attempt").rank_wrapper)
    loop = "for rank in {0..5}; do SLURM_PROCID=$rank bash rank.sh true; done"
    done = subprocess.run(["bash", "-c", loop], cwd=tmp_path, capture_output=True, text=True, check=True)
    transcript = Transcript("", done.stderr)
    assert (done.stderr.count("@seatrial node"), transcript.complaint) == (2, "")
    if (setting := Path("/sys/kernel/mm/transparent_hugepage/enabled")).exists():
        (mode,) = transcript.node_facts["transparent huge pages"].values()
        assert f"[{mode}]" in setting.read_text()
    if stated := re.search(r"^microcode\s*: (\S+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
        assert list(transcript.node_facts["microcode"].values()) == [stated[1]]


def test_the_nodes_that_differ_are_named_in_few_words():
    governors = {f"n{number}": "powersave" if number in (7, 8) else "performance" for number in range(4096)}
    assert across_hosts(governors) == "performance; powersave on n[7-8]"
    assert len(across_hosts({host: f"0x{number % 50}" for number, host in enumerate(governors)})) < 100
