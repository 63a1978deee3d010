"""ReFrame's own judgement under Slurm: an ordinary test, and a check on every node."""

from testbed import folder_on, puppets_on

IMPORTS = "import reframe as rfm\nimport reframe.utility.sanity as sn\n"
ORDINARY = """
@rfm.simple_test
class Spread(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    tags = {"quick"}
    nodes = parameter([2, 3])
    num_tasks, num_tasks_per_node = 2, 1
    executable = "hostname"

    @sanity_function
    def is_spread(self):
        return sn.assert_eq(sn.count_uniq(sn.extractall(r"^n\\d", self.stdout)), self.nodes)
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


def test_an_ordinary_test_runs_on_the_nodes_and_counts(cluster, tmp_path, shared_software):
    folder, puppets = puppets_on(cluster, tmp_path, shared_software)
    folder.suite(puppets.entry("good"))
    folder.write("reframe_checks/spread.py", IMPORTS + ORDINARY)
    assert folder.seatrial("run").returncode == 1
    verdicts = {point["benchmark"]: point["verdict"] for point in folder.verdict("testbed")["points"]}
    assert verdicts == {"puppet": "no reference", "Spread %nodes=2": "pass", "Spread %nodes=3": "failed"}


def test_a_sanity_function_judges_each_job_of_a_group(cluster, tmp_path, shared_software):
    folder = folder_on(cluster, tmp_path, shared_software)
    folder.write("reframe_checks/picky.py", IMPORTS + ON_EVERY_NODE)
    folder.suite({"benchmark": "picky", "ppn": 1, "settings": {"iterations": 2, "tolerance_pct": 10**6}})
    assert folder.seatrial("run").returncode == 1
    assert [folder.seatrial("nodes", "--list", kind).stdout for kind in ("suspect", "sound")] == ["n2\n", "n[1,3-4]\n"]
