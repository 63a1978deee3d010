"""YAML that bites, in each kind of config file."""

import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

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
from seatrial.system.yaml_text import read_yaml
from seatrial.util.errors import UsageError
from seeded import seeded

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
TEXT = st.text("a0 ,:#-'\"\n\u00b5", max_size=5) | st.sampled_from(["~", "null", "no", "<<", "048", "1"])
CONTENT = st.recursive(st.none() | TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=12)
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
    assert found(load(saved(clean.replace("TEXT", "Jülich 20 °C"), "cp1252"), schema)) == "Jülich 20 °C"


@pytest.mark.parametrize(
    ("text", "line", "named"),
    [
        ("defaults:\n\tnodes: 1", 3, "tabs"),
        ("description: a\ndescription: b", 3, "'description'"),
        ("defaults:\n  <<: {nodes: 1}\n  <<: {nodes: 2}", 4, "'<<'"),
        ("defaults: {<<: 1}", 2, "<<"),
        ("description: &a x\ndefaults: &a {}", 3, "&a"),
        ("description: ~", 2, "`~`"),
        ("description: *.out", 2, "quotes"),
        ("description: {{ name }}", 2, "quotes"),
        ("description: !!int x", 2, "int"),
        ('description: "\\ud800"', 2, "escape"),
        ('description: "\\UFFFFFFFF"', 2, "escape"),
        ("# \u00e9\u00e9\u00e9\u00e9\u00e9\ndescription: \x07", 3, r"'\x07'"),
        ("---\nversion: 1", 2, "`---`"),
        ("defaults: {size: 100.000}", 2, "'100.000'"),
        ("defaults: {size: [1,048,576]}", 2, "1,048"),
        ("defaults: {minutes: 2,5}", 2, "comma"),
        ("defaults: &a [*a]", 2, "*a"),
        pytest.param(BOMB, 7, "100,000", id="aliases"),
        pytest.param("defaults: " + "[" * 600, 2, "50", id="nesting"),
        ("variants: {a: {hosts: 'n1;id'}}", 2, "'n1;id'"),
        ('variants: {a: {variables: {A: "\\0"}}}', 2, "NUL"),
    ],
)
def test_what_would_be_misread_is_refused(saved, text, line, named):
    with pytest.raises(UsageError, match=rf"mine\.yaml:{line}: .*{re.escape(named)}"):
        load(saved(f"version: 1\n{text}\nexperiments: {{benchmark: a}}"), Suite)


@seeded(50)
@given(st.dictionaries(TEXT, CONTENT), st.sampled_from([None, True, False]))
def test_whatever_pyyaml_writes_comes_back(tmp_path_factory, content, is_flow):
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    path.write_text(yaml.safe_dump(content, default_flow_style=is_flow, allow_unicode=True))
    assert read_yaml(path) == content


def test_settings_become_what_the_experiment_declares(saved):
    text = "version: 1\nexperiments: {benchmark: pingpong, size: ~, settings: {bytes: [08,128,1e6], seconds: 1e-2}}"
    settings = draft_of(*load(saved(text), Suite).experiments).points[0].settings
    assert (settings["bytes"], settings["seconds"]) == ([8, 128, 10**6], 0.01)


def test_no_whole_number_loses_its_thousands(saved):
    with pytest.raises(UsageError, match=r"settings\.bytes: '1\.000'"):
        draft_of({"benchmark": "pingpong", "settings": {"bytes": ["8", "1.000"]}})
    reference = "references: {benchmark: a, metric: b, value: 1, bytes: 1.000}"
    with pytest.raises(UsageError, match=r"bytes: '1\.000'"):
        load(saved(f"version: 1\nnode: {{cores: 1}}\n{reference}"), System)


def test_spack_gets_versions_as_typed_and_real_booleans(saved):
    text = "spack: {specs: [a], view: false, packages: {b: {version: [3.10, '8']}}, jobs: 8}"
    sections = read_sections(saved(text))
    assert sections == {"specs": ["a"], "view": False, "packages": {"b": {"version": ["3.10", "8"]}}, "jobs": 8}


def test_a_files_ending_may_have_any_case_but_its_name_only_one_file(tmp_path):
    (tmp_path / "a.YAML").touch()
    assert list(yaml_files([tmp_path])) == ["a"]
    (tmp_path / "a.yml").touch()
    with pytest.raises(UsageError, match=r"a\.yml.*a\.YAML"):
        yaml_files([tmp_path])


@pytest.mark.parametrize("text", ["n[098-100]", "n098 n099\r\nn100\n", "n[098, 099], n100,"])
def test_a_host_list_as_people_paste_it(text):
    hosts = Request(hosts=text).hosts
    assert (expand_hosts(hosts), len(hosts.split())) == (["n098", "n099", "n100"], 1)


def test_numbers_may_outgrow_their_padding_as_in_slurm():
    assert expand_hosts("n[09-100]") == [f"n{number:02}" for number in range(9, 101)]


def test_a_name_that_is_no_hosts_is_not_folded():
    assert fold_hosts(["n1", "a[1", "n2", "a!b"]) == "n[1-2],a!b,a[1"
