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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SYSTEM + "sheduler: {}\n", "mine.yaml:3: sheduler: unknown key; did you mean 'scheduler'?"),
        (
            SYSTEM + "scheduler:\n  kind: slrum\n",
            ":4: scheduler.kind: 'slrum' is not valid here; did you mean 'slurm'?",
        ),
        (
            SYSTEM + "toolchains:\n  launcher:\n    source: path\n    launcher: {pim: x}\n",
            ":6: toolchains.launcher.launcher.pim: unknown key; did you mean 'pmi'?",
        ),
        ("version: 1\nnode: {cores: 8, caches: [{level: 1, kb: 3, instances: 8}]}", "did you mean 'kib'?"),
        ("version: 1\nnode: {cores: many}\n", "node.cores: should be a valid integer, found 'many'"),
        ("version: 1\nnode: {cores: 0}\n", "node.cores: should be greater than or equal to 1"),
        ("version: 1\nnode: {cores: 8, clock_ghz: nan}\n", "node.clock_ghz"),
        ("version: 1\nnode: {cores: 8, sockets: 3}\n", "8 cores do not divide into 3 sockets"),
        ("version: 1\nnode: 8\n", "node: expected keys with values, found '8'"),
        ("node: {cores: 8}\n", "version: this key is required"),
        ("version: 2\nnode: {cores: 8}\n", "reads version 1, not 2"),
        (SYSTEM + "node: {cores: 4}\n", "mine.yaml:3: not valid YAML: 'node' is given twice"),
        (SYSTEM + "name: other\n", "the name is that of the file"),
        (SYSTEM + "network: {nodes: 4}\n", "needs a scheduler.kind"),
        (SYSTEM + "scheduler: {account: a}\n", "'account' has no meaning for a scheduler of kind 'local'"),
        (SYSTEM + 'scheduler: {kind: slurm, account: "a\\nrm -r"}\n', "must be one line"),
        (SYSTEM + "toolchains: {../up: {source: path}}\n", "'../up' is no valid name"),
        (SYSTEM + "toolchains: {a: {source: path, secrets: [$TOKEN]}}\n", "no valid name for an environment"),
        (SYSTEM + "references: {benchmark: a, metric: b, value: 1, toolchain: embeded}\n", "did you mean 'embedded'?"),
        ("- a\n- b\n", "found a list"),
        ("version: [1\n", "not valid YAML"),
        (b"version: 1\ndescription: caf\xe9\n", "not UTF-8"),
    ],
)
def test_a_bad_system_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError) as error:
        loaded(tmp_path, text, System)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "    ppn: [1, hlaf]\n",
            ":4: experiments[0].ppn[1]: 'hlaf' is neither a positive whole number nor a known word",
        ),
        ("    ppn: 0\n", "'0' is neither"),
        ("    ppn: []\n", "needs at least one value"),
        ("    binding: spred\n", "did you mean 'spread'?"),
        ("    binding: stride:0\n", "did you mean 'stride:N'?"),
        ("    binding: cpus:1,1\n", "names a CPU twice"),
        ("    variant: egaer\nvariants: {eager: {}}\n", "did you mean 'eager'?"),
        ("    repeat: 3\n", "did you mean 'repeats'?"),
        ("    minutes: 1:00:00\n", "should be a valid number, found '1:00:00'"),
    ],
)
def test_a_bad_suite_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError) as error:
        loaded(tmp_path, SUITE + text, Suite)
    assert message in str(error.value)


def test_values_stay_as_they_were_typed(tmp_path):
    text = "version: 1\nnode: {cores: 010}\nscheduler: {kind: slurm, account: no, qos: 3.10, exclusive: no}\n"
    system = loaded(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"), System)
    assert (system.name, system.node.cores) == ("mine", 10)
    assert (system.scheduler.account, system.scheduler.qos, system.scheduler.exclusive) == ("no", "3.10", False)


def test_anchors_and_merges_work(tmp_path):
    text = SYSTEM + "toolchains:\n  a: &a {source: path, compiler: gcc}\n  b: {<<: *a, compiler: clang}\n"
    toolchain = loaded(tmp_path, text, System).toolchains["b"]
    assert (toolchain.source, toolchain.compiler) == ("path", "clang")
