import json
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatrial.cli.probe import run
from seatrial.system.loading import load
from seatrial.system.probe import probe_file, probe_machine
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError
from seeded import seeded

SAMPLES = Path(__file__).resolve().parents[3] / "shared/outputs"
LSCPU = """\
CPU(s): 8
On-line CPU(s) list: 0-7
Model name: Chip: "no" #1
Thread(s) per core: 2
Core(s) per socket: 2
Socket(s): 2
CPU max MHz: 3100
L2 cache: 2 MiB (4 instances)
NUMA node0 CPU(s): 0-3
NUMA node1 CPU(s): 4-7
"""
TOPOLOGY = "SwitchName=08 Nodes=n[1-2]\nSwitchName=null Nodes=n3\nSwitchName=top Switches=08,null\n"


@pytest.fixture
def probe(capsys):
    def output(*sources, **options):
        defaults = {"sources": list(sources), "json": False, "partition": None, "account": None, "job": False}
        assert run(Namespace(**defaults | {"local": False} | options)) == 0
        return capsys.readouterr().out

    return output


@pytest.fixture
def save(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_local_draft_loads_as_this_machine(probe, save):
    machine = probe_machine()
    assert load(save(f"{machine.name}.yaml", probe(local=True)), System) == machine


def test_without_slurm_it_probes_this_machine(probe, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert probe() == probe(local=True)
    with pytest.raises(UsageError, match="Slurm does not answer: scontrol"):
        probe(job=True)


def test_draft_of_two_files_loses_nothing(probe, save):
    lscpu, topology = save("a", LSCPU), save("b", TOPOLOGY)
    text = probe(topology, lscpu, account="007")
    system = load(save("site.yaml", text), System)
    assert (system.node, system.network) == (probe_file(lscpu), probe_file(topology))
    assert (system.scheduler.kind, system.scheduler.account) == ("slurm", "007")
    assert "clock_ghz: 3.1  # guessed" in text
    assert "# memory_bandwidth_gbs:" in text
    assert "# toolchains:" in text


def test_json(probe, save):
    found = json.loads(probe(save("a", LSCPU), save("b", TOPOLOGY), json=True))
    assert [found["node"][key] for key in ("sockets", "cores", "threads_per_core")] == [2, 4, 2]
    assert (found["network"]["nodes"], found["network"]["leaves"]) == (3, 2)


def test_topology_alone_claims_no_node(probe, save, caplog):
    topology = save("b", TOPOLOGY)
    assert json.loads(probe(topology, json=True))["node"] == {}
    assert "PLACEHOLDER" in probe(topology)
    assert load(save("site.yaml", probe(topology)), System).network.nodes == 3
    assert "no file describes a node" in caplog.text


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["absent"], {}, "absent: No such file"),
        (["."], {}, "Is a directory"),
        (["empty"], {}, "empty: neither"),
        (["a", "a"], {}, "both describe a node"),
        (["a"], {"job": True}, "leave one out"),
        (["a"], {"account": "two\nlines"}, "account: must be one line"),
        ([], {"local": True, "partition": "p"}, "--partition needs it"),
    ],
)
def test_bad_use(probe, save, tmp_path, names, options, message):
    save("a", LSCPU)
    save("empty", "")
    with pytest.raises(UsageError, match=message):
        probe(*(tmp_path / name for name in names), **options)


@seeded(150)
@given(
    st.sampled_from([LSCPU, TOPOLOGY]),
    st.integers(0, len(LSCPU)),
    st.integers(0, 9),
    st.text("019-,:=[]x \n", max_size=2),
)
def test_damaged_file_is_refused_or_gives_a_valid_draft(probe, save, text, start, length, noise):
    draft = None
    with suppress(UsageError):
        draft = probe(save("damaged", text[:start] + noise + text[start + length :]))
    assert draft is None or load(save("site.yaml", draft), System).node.cores >= 1


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the shared samples of real machines are absent")
def test_real_machines(probe, save):
    known = ("lscpu", "hwloc", "slurm-topology")
    cases = [case for case in json.loads((SAMPLES / "expected.json").read_text()) if case["format"] in known]
    assert cases
    for case in cases:
        path, part = SAMPLES / case["file"], "node" if "node" in case else "network"
        assert case[part].items() <= json.loads(probe(path, json=True))[part].items(), path
        assert getattr(load(save("site.yaml", probe(path)), System), part) == probe_file(path), path
