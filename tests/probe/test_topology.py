import pytest

from seatrial.system.probe.topology import read_topology
from seatrial.util.errors import UsageError

TREE = """\
# SwitchName=old Nodes=gone[1-9]
SwitchName=top Switches=sw.[1-2] LinkSpeed=100
switchname=sw.1 nodes=a[01-03],login  # and a comment
SwitchName = sw.2 Nodes = b[1-2]c[1-2],\\
    d[8-10,12]
"""


@pytest.mark.parametrize("content", [TREE, TREE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_tree(probe_text, content):
    network = probe_text(content)
    assert (network.nodes, network.switches["top"].switches) == (12, "sw.[1-2]")
    assert {name: set(hosts) for name, hosts in network.leaves.items()} == {
        "sw.1": {"a01", "a02", "a03", "login"},
        "sw.2": {"b1c1", "b1c2", "b2c1", "b2c2", "d8", "d9", "d10", "d12"},
    }


def test_blocks(probe_text):
    network = probe_text("BlockName=b1 Nodes=n[1-4]\nBlockName=b2 Nodes=n[5-8]\nBlockName=spare\nBlockSizes=4,8")
    assert (network.nodes, list(network.leaves)) == (8, ["b1", "b2"])


def test_node_under_two_leaves_counts_once(probe_text, caplog):
    assert probe_text("SwitchName=a Nodes=n[1-3]\nSwitchName=b Nodes=n[3-4]").nodes == 4
    assert "n3:" in caplog.text


def test_undefined_switch_is_named(probe_text, caplog):
    assert probe_text("SwitchName=top Switches=s[1-2]\nSwitchName=s1 Nodes=n1").switches["top"].switches == "s1"
    assert "above s2" in caplog.text


def test_scontrols_upper_switches_are_no_leaves(probe_text):
    network = probe_text("SwitchName=top Level=1 Nodes=n[1-2] Switches=s\nSwitchName=s Level=0 Nodes=n[1-2]")
    assert list(network.leaves) == ["s"]


def test_restriction_drops_switches_that_lead_nowhere():
    network = read_topology(TREE, only=["a02", "elsewhere"])
    assert (network.leaves, network.switches["top"].switches) == ({"sw.1": ["a02"]}, "sw.1")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", "line 2: a "),
        ("SwitchName=a Nodes=n[1-", "line 1: 'n\\[1-'"),
        ("SwitchName=a Nodes=n1\nSwichName=b Nodes=n2", "line 2: .*SwitchName"),
        ("SwitchName=a Nodes=n1\nInclude more.conf", "line 2: Include"),
        ("SwitchName=a Switches=b\nSwitchName=b Switches=a", "a > b|b > a"),
        ("SwitchName=a", "saved: "),
    ],
)
def test_bad_topology_is_refused(probe_text, text, named):
    with pytest.raises(UsageError, match=named):
        probe_text(text)
