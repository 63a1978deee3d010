"""ReFrame's own judgement under Slurm: ordinary tests, and a check on every node."""

import os
import signal

from folders import wait_until
from testbed import MPICH, folder_on

IMPORTS = "import reframe as rfm\nimport reframe.utility.sanity as sn\n"
PROGRAM = """
#include <mpi.h>
#include <stdio.h>
int main(int count, char **words) {
    int size;
    MPI_Init(&count, &words);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("size %d\\n", size);
    return MPI_Finalize();
}
"""
BASE = """
class Base(rfm.RunOnlyRegressionTest):
    valid_systems, valid_prog_environs, tags = ["*"], ["openmpi"], {"quick"}
    num_tasks, num_tasks_per_node = 2, 1
    executable = "hostname"

    @sanity_function
    def is_spread(self):
        hosts = sn.extractall(r"^n\\d", self.stdout)
        return sn.assert_eq(sorted(hosts.evaluate()), self.job.nodelist)

    @performance_function("nodes")
    def reached(self):
        return len(self.job.nodelist)
"""
ORDINARY = """
@rfm.simple_test
class Spread(Base):
    pass

@rfm.simple_test
class Flexible(Base):
    num_tasks = 0

@rfm.simple_test
class Crashes(Base):
    executable = "bash -c 'hostname; exit 5'"

@rfm.simple_test
class Stumbles(Base):
    @run_after("run")
    def stumble(self):
        1 / 0

@rfm.simple_test
class Sizes(rfm.RegressionTest):
    valid_systems, valid_prog_environs, tags = ["*"], ["*"], {"quick"}
    sourcepath, build_locally, num_tasks = "size.c", False, 2

    @sanity_function
    def is_one_job(self):
        return sn.assert_eq(sn.extractall(r"size (.)", self.stdout, 1, int), [2, 2])

@rfm.simple_test
class Unbuildable(rfm.CompileOnlyRegressionTest):
    valid_systems, valid_prog_environs, tags = ["*"], ["openmpi"], {"quick"}
    sourcepath, build_locally = "absent.c", False
"""
HELD = """
@rfm.simple_test
class Held(Base):
    prerun_cmds = ["touch $HERE/started", "until [ -e $HERE/released ]; do sleep 0.2; done"]
"""
ON_EVERY_NODE = """
from seatrial.check import EveryNodeCheck, points_of
from seatrial.plan.catalog import import_file
from seatrial.project import BUNDLE

stream = import_file(BUNDLE / "reframe_checks" / "node" / "stream" / "check.py", "seatrial_declared_")

class Picky(stream.NodeStream):
    description = stream.NodeStream.description.model_copy(update={"benchmark": "picky"})

@rfm.simple_test
class PickyCheck(EveryNodeCheck):
    point = points_of(Picky)

    @sanity_function
    def avoids_n2(self):
        return sn.assert_not_found("host n2 ", self.stderr)
"""


def test_ordinary_tests_build_and_run_on_the_nodes_and_count(cluster, tmp_path, shared_software):
    folder = folder_on(cluster, tmp_path, shared_software, toolchains={"mpich": MPICH})
    folder.suite(reframe_tests={"tags": ["quick"], "minutes": 3})
    folder.write("reframe_checks/spread.py", IMPORTS + BASE + ORDINARY)
    folder.write("reframe_checks/src/size.c", PROGRAM)
    assert folder.seatrial("run").returncode == 1
    found = [(each["benchmark"], each["nodes"], each["verdict"]) for each in folder.verdict("testbed")["points"]]
    assert sorted(found) == [
        ("Crashes", 2, "failed"),
        ("Flexible", 4, "no reference"),
        *[("Sizes", 1, "pass")] * 2,
        ("Spread", 2, "no reference"),
        ("Stumbles", 2, "failed"),
        ("Unbuildable", 1, "failed"),
    ]
    flexible = next(record for record in folder.records() if record.point.benchmark == "Flexible")
    assert (flexible.hosts, flexible.rows[-1].value, bool(flexible.job_id)) == ("n[1-4]", 4, True)


def test_a_restart_collects_an_ordinary_tests_job(cluster, tmp_path, shared_software):
    folder = folder_on(cluster, tmp_path, shared_software)
    folder.suite(reframe_tests={"tags": ["quick"]})
    folder.write("reframe_checks/held.py", IMPORTS + BASE + HELD)
    with folder.started("seatrial", "run", HERE=str(tmp_path)) as process:
        wait_until((tmp_path / "started").exists, "the job")
        os.killpg(process.pid, signal.SIGKILL)
    (job,) = folder.journal()
    (tmp_path / "released").touch()
    assert folder.seatrial("run").returncode == 0
    assert [(record.attempt, record.rows[-1].value) for record in folder.records()] == [(job.attempt, 2)]


def test_a_sanity_function_judges_each_job_of_a_group(cluster, tmp_path, shared_software):
    folder = folder_on(cluster, tmp_path, shared_software)
    folder.write("reframe_checks/picky.py", IMPORTS + ON_EVERY_NODE)
    folder.suite({"benchmark": "picky", "ppn": 1, "settings": {"iterations": 2, "tolerance_pct": 10**6}})
    assert folder.seatrial("run").returncode == 1
    assert [folder.seatrial("nodes", "--list", kind).stdout for kind in ("suspect", "sound")] == ["n2\n", "n[1,3-4]\n"]
