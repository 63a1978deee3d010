"""YAML that bites, in each kind of config file."""

import pytest

from plans import draft_of
from seatrial.build.spack.document import read_sections
from seatrial.plan.request import Request
from seatrial.system.application import Application
from seatrial.system.baseline import Baseline
from seatrial.system.hostlists import expand_hosts, fold_hosts
from seatrial.system.loading import load, yaml_files
from seatrial.system.suite import Suite
from seatrial.system.system_file import System
from seatrial.system.tuning import Tuning
from seatrial.util.errors import UsageError

# Each has a place for a text, and the way to it.
FILES = {
    System: ("node:\n  cores: 2\n  model: TEXT", lambda file: file.node.model),
    Suite: ("experiments:\n- benchmark: a\n  settings:\n    x: TEXT", lambda file: file.experiments[0].settings["x"]),
    Application: ("draft: yes\nsoftware: a\nparameters:\n  x: TEXT", lambda file: file.parameters["x"]),
    Baseline: (
        "accepted:\n  time: 2024-03-01 14:30Z\n  runs: 08\n  series: TEXT",
        lambda file: file.accepted[0].series,
    ),
    Tuning: (
        "layouts:\n- {toolchain: no, nodes: 08, ppn: 1e1, binding: none, mpi: TEXT}",
        lambda file: file.layouts[0].mpi,
    ),
}
BOMB = "a0: &a0 [x, x, x]\n" + "".join(f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 9}]\n" for level in range(20))


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "mine.yaml"

    return save


@pytest.mark.parametrize("schema", FILES)
def test_text_stays_as_typed_however_the_file_is_saved(saved, schema):
    template, found = FILES[schema]
    for text in ("no", "ON", "08", "010", "0x10", "1:00:00", "3.10", "1e3", "1_0", ".inf", "2024-03-01", "=", "é"):
        assert found(load(saved(f"version: 1\n{template}".replace("TEXT", text)), schema)) == text
    clean = f"version: 1\n{template}\n"
    expected = load(saved(clean), schema)
    assert load(saved(clean.replace("\n", "\r\n"), "utf-16"), schema) == expected
    assert load(saved(clean.replace(" ", "\N{NO-BREAK SPACE}"), "utf-8-sig"), schema) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("defaults:\n\tnodes: 1", ":3: .*indent with spaces"),
        ("description: a\ndescription: b", ":3: .*given twice"),
        ("defaults:\n  <<: {nodes: 1}\n  <<: {nodes: 2}", ":4: .*given twice"),
        ("description: ~", "text only in quotes"),
        ("description: *.out", "needs single quotes"),
        ("description: !!int x", "has no meaning"),
        ('description: "\\ud800"', "no character"),
        ('description: "\\UFFFFFFFF"', "no character"),
        ("description: \x07", ":2: .*delete the character"),
        ("---\nversion: 1", "delete the line `---`"),
        ("defaults: {size: 100.000}", "ambiguous"),
        ("defaults: {size: [1,048,576]}", "1,048 would be two values"),
        ("defaults: {minutes: 2,5}", "a comma ends a value"),
        ("defaults: &a [*a]", "inside itself"),
        pytest.param(BOMB, "100,000 values are repeated", id="aliases"),
        pytest.param("defaults: " + "[" * 600, "50 levels", id="nesting"),
        ("variants: {a: {hosts: 'n1;id'}}", "not a host list"),
        ('variants: {a: {variables: {A: "\\0"}}}', "NUL"),
    ],
)
def test_what_would_be_misread_is_refused(saved, text, cause):
    with pytest.raises(UsageError, match=cause):
        load(saved(f"version: 1\n{text}\nexperiments: {{benchmark: a}}"), Suite)


def test_settings_become_what_the_experiment_declares(saved):
    text = "version: 1\nexperiments: {benchmark: pingpong, size: ~, settings: {bytes: [08,128,1e6], seconds: 1e-2}}"
    settings = draft_of(*load(saved(text), Suite).experiments).points[0].settings
    assert (settings["bytes"], settings["seconds"]) == ([8, 128, 10**6], 0.01)


def test_no_whole_number_loses_its_thousands(saved):
    with pytest.raises(UsageError, match=r"settings\.bytes: '1\.000' is ambiguous"):
        draft_of({"benchmark": "pingpong", "settings": {"bytes": ["8", "1.000"]}})
    reference = "references: {benchmark: a, metric: b, value: 1, bytes: 1.000}"
    with pytest.raises(UsageError, match="ambiguous"):
        load(saved(f"version: 1\nnode: {{cores: 1}}\n{reference}"), System)


def test_spack_gets_versions_as_typed_and_real_booleans(saved):
    text = "spack: {specs: [a], view: false, packages: {b: {version: [3.10, '8']}}, jobs: 8}"
    # A large file has a reader of its own.
    sections = read_sections(saved(f"{text} #{'x' * 2**15}"))
    assert sections == {"specs": ["a"], "view": False, "packages": {"b": {"version": ["3.10", "8"]}}, "jobs": 8}


def test_a_files_ending_may_have_any_case_but_its_name_only_one_file(tmp_path):
    (tmp_path / "a.YAML").touch()
    assert list(yaml_files([tmp_path])) == ["a"]
    (tmp_path / "a.yml").touch()
    with pytest.raises(UsageError, match="same name"):
        yaml_files([tmp_path])


@pytest.mark.parametrize("text", ["n[098-100]", "n098 n099\r\nn100\n", "n[098, 099], n100,"])
def test_a_host_list_as_people_paste_it(text):
    hosts = Request(hosts=text).hosts
    assert (expand_hosts(hosts), len(hosts.split())) == (["n098", "n099", "n100"], 1)


def test_numbers_may_outgrow_their_padding_as_in_slurm():
    assert expand_hosts("n[09-100]") == [f"n{number:02}" for number in range(9, 101)]


def test_a_name_that_is_no_hosts_is_not_folded():
    assert fold_hosts(["n1", "a[1", "n2", "a!b"]) == "n[1-2],a!b,a[1"
