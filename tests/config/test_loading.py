import re

import pytest

from seatrial.system.loading import load
from seatrial.system.suite import Suite
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError

SYSTEM = "version: 1\nnode: {cores: 8}\n"
SUITE = "version: 1\nexperiments:\n  - benchmark: stream\n"


def loaded(tmp_path, text, schema):
    path = tmp_path / "mine.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(path, schema)


def refusal(tmp_path, text, schema):
    """The line and the key that the error names, and the rest of it."""
    with pytest.raises(UsageError) as error:
        loaded(tmp_path, text, schema)
    line, key, rest = re.fullmatch(r".*?mine\.yaml:(\d+): (?:(\S+): )?(.*)", str(error.value), re.DOTALL).groups("")
    return int(line), key, rest


@pytest.mark.parametrize(
    ("text", "line", "key", "named"),
    [
        (SYSTEM + "sheduler: {}\n", 3, "sheduler", "'scheduler'"),
        (SYSTEM + "scheduler:\n  kind: slrum\n", 4, "scheduler.kind", "'slrum' 'slurm'"),
        (
            SYSTEM + "toolchains:\n  launcher:\n    source: path\n    launcher: {pim: x}\n",
            6,
            "toolchains.launcher.launcher.pim",
            "'pmi'",
        ),
        ("version: 1\nnode: {cores: 8, caches: [{level: 1, kb: 3, instances: 8}]}", 2, "node.caches[0].kib", "'kib'"),
        ("version: 1\nnode: {cores: many}\n", 2, "node.cores", "'many'"),
        ("version: 1\nnode: {cores: 0}\n", 2, "node.cores", "1 '0'"),
        ("version: 1\nnode: {cores: 8, clock_ghz: nan}\n", 2, "node.clock_ghz", "'nan'"),
        ("version: 1\nnode: {cores: 8, sockets: 3}\n", 2, "node", "8 3 sockets"),
        ("version: 1\nnode: 8\n", 2, "node", "'8'"),
        ("node: {cores: 8}\n", 1, "version", ""),
        ("version: 2\nnode: {cores: 8}\n", 1, "version", "1 2"),
        (SYSTEM + "node: {cores: 4}\n", 3, "", "'node'"),
        (SYSTEM + "name: other\n", 3, "name", ""),
        (SYSTEM + "network: {nodes: 4}\n", 1, "", "network.nodes scheduler.kind"),
        (SYSTEM + "scheduler: {account: a}\n", 3, "scheduler", "'account' 'local'"),
        (SYSTEM + 'scheduler: {kind: slurm, account: "a\\nrm -r"}\n', 3, "scheduler.account", r"'a\nrm"),
        (SYSTEM + "toolchains: {../up: {source: path}}\n", 3, "toolchains.../up", "'../up'"),
        (SYSTEM + "toolchains: {a: {source: path, secrets: [$TOKEN]}}\n", 3, "toolchains.a.secrets[0]", "'$TOKEN'"),
        (
            SYSTEM + "references: {benchmark: a, metric: b, value: 1, toolchain: embeded}\n",
            1,
            "references[0].toolchain",
            "'embeded' 'embedded'",
        ),
        ("version: [1\n", 2, "", "YAML"),
    ],
)
def test_a_fault_in_a_system_file_is_named_with_its_line_and_key(tmp_path, text, line, key, named):
    *place, rest = refusal(tmp_path, text, System)
    assert place == [line, key]
    assert not [word for word in named.split() if word not in rest]


@pytest.mark.parametrize(
    ("text", "key", "named"),
    [
        ("ppn: [1, hlaf]", "ppn[1]", "'hlaf'"),
        ("ppn: 0", "ppn[0]", "'0'"),
        ("ppn: []", "ppn", ""),
        ("binding: spred", "binding[0]", "'spread'"),
        ("binding: stride:0", "binding[0]", "'stride:N'"),
        ("binding: cpus:1,1", "binding[0]", "1,1"),
        ("repeat: 3", "repeat", "'repeats'"),
        ("minutes: 1:00:00", "minutes", "'1:00:00'"),
    ],
)
def test_a_fault_in_a_suite_is_named_with_its_line_and_key(tmp_path, text, key, named):
    *place, rest = refusal(tmp_path, f"{SUITE}    {text}\n", Suite)
    assert (place, named in rest) == ([4, f"experiments[0].{key}"], True)


def test_a_misspelt_variant_gets_the_right_name(tmp_path):
    assert "'eager'" in refusal(tmp_path, SUITE + "    variant: egaer\nvariants: {eager: {}}\n", Suite)[2]


def test_a_list_is_no_config_file(tmp_path):
    with pytest.raises(UsageError, match=r"mine\.yaml"):
        loaded(tmp_path, "- a\n- b\n", System)


def test_values_stay_as_they_were_typed(tmp_path):
    text = "version: 1\nnode: {cores: 010}\nscheduler: {kind: slurm, account: no, qos: 3.10, exclusive: no}\n"
    system = loaded(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"), System)
    assert (system.name, system.node.cores) == ("mine", 10)
    assert (system.scheduler.account, system.scheduler.qos, system.scheduler.exclusive) == ("no", "3.10", False)


def test_anchors_and_merges_work(tmp_path):
    text = SYSTEM + "toolchains:\n  a: &a {source: path, compiler: gcc}\n  b: {<<: *a, compiler: clang}\n"
    toolchain = loaded(tmp_path, text, System).toolchains["b"]
    assert (toolchain.source, toolchain.compiler) == ("path", "clang")


def test_of_several_merged_mappings_the_first_wins(tmp_path):
    text = "toolchains:\n  a: &a {source: path, mpi: a}\n  b: &b {source: path, mpi: b, blas: b}\n  c: {<<: [*a, *b]}\n"
    toolchain = loaded(tmp_path, SYSTEM + text, System).toolchains["c"]
    assert (toolchain.mpi, toolchain.blas) == ("a", "b")
