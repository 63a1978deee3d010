"""Drafts from a centre's ReFrame configuration, which is made up here."""

import copy
import json

import pytest
import yaml

from plans import draft_of
from probe.machines import MACHINES
from seatrial.system.loading import load
from seatrial.system.system_file import System
from seatrial.util.errors import UsageError

CPU = {
    "name": "cpu",
    "scheduler": "squeue",
    "launcher": "mpirun",
    "access": ["-p standard -A 007", "--qos", "short", '--constraint="zen3&ib"', "--hint=nomultithread", "--exclusive"],
    "environs": ["gnu", "cray"],
    "max_jobs": 20,
    "modules": ["craype-x86-milan"],
    "env_vars": [["FI_PROVIDER", "cxi"], ["PATH", "/opt/tools:$PATH"], ["WORK", "/work/$USER"]],
    "features": ["cpu"],
    "extras": {"memory_gib": 256, "clock": 2.45, "has_ssd": False, "arch": "80"},
    "devices": [{"type": "nic", "num_devices": 2}],
    "resources": [{"name": "memory", "options": ["--mem={size}"]}],
    "container_platforms": [{"type": "Docker"}, {"type": "Apptainer", "default": True}],
    "processor": {"arch": "zen3", **MACHINES["chiplets"].reframe_processor()},
}
LOGIN = {"name": "login", "scheduler": "local", "launcher": "local", "environs": ["gnu"]}
CONFIG = {
    "systems": [
        {"name": "tern", "hostnames": ["x"], "modules_system": "lmod", "modules": ["site"], "partitions": [LOGIN, CPU]}
    ],
    "environments": [
        {"name": "gnu", "cc": "gcc", "cflags": ["-O2"]},
        {
            "name": "gnu",
            "target_systems": ["tern:cpu"],
            "modules": ["gcc/13", {"name": "openmpi", "path": "/opt/modules"}],
            "env_vars": [["FI_PROVIDER", "verbs"], ["NOTE", '"a b"'], ["THREADS", 4], ["API_TOKEN", "hunter2"]],
            "cc": "mpicc",
            "ftn": "mpif90",
        },
        {"name": "cray", "modules": ["PrgEnv-cray"], "features": ["mpi"]},
    ],
}
FORMS = {"py": lambda config: f"print('hello')\nsite_configuration = {config}", "yaml": yaml.dump, "json": json.dumps}


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def cpu_draft(probe, save):
    """The system and the comments that the partition `cpu` gives with these changes."""

    def draft(*sources, **changes):
        config = copy.deepcopy(CONFIG)
        config["systems"][0]["partitions"][1] = {key: value for key, value in (CPU | changes).items() if value}
        text = probe(save("settings.yaml", yaml.dump(config)), *sources, partition="cpu")
        return load(save("site.yaml", text), System), text.partition("version: 1")[0].replace("\n#", "")

    return draft


@pytest.mark.parametrize("form", FORMS)
def test_each_partition_gets_a_file_that_loads_and_plans(probe, save, tmp_path, form):
    assert not probe(save(f"settings.{form}", FORMS[form](CONFIG)), out=tmp_path / "systems")
    cpu, login = (load(path, System) for path in sorted((tmp_path / "systems").iterdir()))
    assert (cpu.name, login.name, login.is_local) == ("tern-cpu", "tern-login", True)
    assert (cpu.node.cores, cpu.node.target, cpu.node.flops_per_cycle) == (128, "zen3", 16)
    assert (login.toolchains["gnu"].compiler, login.toolchains["gnu"].reframe.cflags) == ("gcc", ("-O2",))
    points = draft_of({"benchmark": "stream", "ppn": 128, "toolchain": ["gnu", "cray"]}, system=cpu).points
    assert [(each.point.toolchain, each.is_runnable) for each in points] == [("gnu", True), ("cray", True)]


def test_environments_become_toolchains(cpu_draft, tmp_path):
    system, notes = cpu_draft()
    gnu, cray = system.toolchains.values()
    assert (gnu.modules, system.modules.use) == (("site", "craype-x86-milan", "gcc/13", "openmpi"), ("/opt/modules",))
    assert (gnu.variables, gnu.path) == ({"FI_PROVIDER": "verbs", "NOTE": "a b", "THREADS": "4"}, ("/opt/tools",))
    assert (gnu.mpi, gnu.compiler, gnu.launcher.kind, gnu.reframe.ftn) == ("mpicc", None, "openmpi", "mpif90")
    assert (cray.mpi, cray.compiler, cray.launcher.kind, cray.reframe.cxx) == ("cc", "cc", "pals", "CC")
    assert (system.reframe.prepare_cmds, "WORK=/work/$USER" in notes) == (("export WORK=/work/$USER",), True)
    assert (gnu.secrets, "hunter2" in (tmp_path / "site.yaml").read_text()) == (("API_TOKEN",), False)


def test_the_centres_names_and_values_stay_for_its_tests(cpu_draft):
    reframe = cpu_draft()[0].reframe
    assert (reframe.system, reframe.partition, reframe.others) == ("tern", "cpu", ("tern:login",))
    assert (reframe.launcher, reframe.modules_system, reframe.features) == ("mpirun", "lmod", ("cpu",))
    assert json.dumps([reframe.extras, reframe.devices], sort_keys=True) == json.dumps(
        [CPU["extras"], CPU["devices"]], sort_keys=True
    )
    assert (reframe.resources, reframe.container_platforms) == ({"memory": ("--mem={size}",)}, ("Apptainer", "Docker"))


@pytest.mark.parametrize(
    ("scheduler", "access", "expected"),
    [
        (
            "squeue",
            CPU["access"],
            {"kind": "slurm", "account": "007", "partition": "standard", "qos": "short", "constraint": "zen3&ib"}
            | {"options": ("--hint=nomultithread",)},
        ),
        ("slurm", ["-pa", "#DW jobdw a=1"], {"kind": "slurm", "partition": "a", "options": ("#DW jobdw a=1",)}),
        ("torque", ["-q a", "-l place=pack"], {"kind": "pbs", "partition": "a", "options": ("-l place=pack",)}),
        ("lsf", ["-P a -R 'x y'", "-Ne"], {"kind": "lsf", "account": "a", "options": ("-R 'x y'", "-Ne")}),
    ],
)
def test_access_options_find_their_keys(cpu_draft, scheduler, access, expected):
    system, _ = cpu_draft(scheduler=scheduler, access=access)
    assert system.scheduler.model_dump(exclude_defaults=True) == expected | {"max_jobs": 20}


def test_what_is_not_carried_over_is_named(cpu_draft):
    system, notes = cpu_draft(access=["--nodes=4 -t 10", "--export=NONE"], launcher="ours", time_limit="1h")
    assert (system.scheduler.options, system.reframe.launcher, system.scheduler.max_minutes) == ((), None, None)
    assert not [word for word in ("--nodes=4", "-t 10", "--export=NONE", "'ours'", "time_limit") if word not in notes]


def test_an_unknown_scheduler_sends_no_job_to_the_login_node(cpu_draft):
    system, notes = cpu_draft(scheduler="sge")
    assert (system.example, "'sge'" in notes, cpu_draft()[0].example) == (True, True, False)


def test_a_node_from_counts_from_reframes_own_file_or_from_a_saved_one(cpu_draft, save):
    node = cpu_draft(processor={"num_cpus": 96, "num_cpus_per_core": 2, "num_cpus_per_socket": 48})[0].node
    assert (node.sockets, node.cores, node.threads_per_core, "cpu_map" in node.guessed) == (2, 48, 2, True)
    system, notes = cpu_draft(processor={"num_cpus": 96})
    assert (system.node.cores, "num_cpus_per_core" in notes) == (1, True)
    save(".reframe/topology/tern-cpu/processor.json", json.dumps(MACHINES["four sockets"].reframe_processor()))
    assert cpu_draft(processor=None)[0].node.cores == 72
    system, _ = cpu_draft(save("node", MACHINES["one socket"].hwloc()), save("net", "SwitchName=a Nodes=n[1-9]"))
    assert (system.node.cores, system.network.nodes) == (48, 9)


def test_several_files_merge_and_options_of_other_versions_do_no_harm(probe, save):
    whole = probe(save("whole.json", json.dumps(CONFIG, sort_keys=True)))
    parts = [save(f"{key}.yaml", yaml.dump({key: value})) for key, value in CONFIG.items()]
    assert probe(*parts, save("more.yaml", "general: [{not_invented_yet: 1}]")) == whole
    assert [each["reframe"]["partition"] for each in yaml.safe_load_all(whole)] == ["login", "cpu"]
    assert [each["scheduler"]["kind"] for each in json.loads(probe(*parts, json=True))] == ["local", "slurm"]


def test_no_file_is_overwritten(probe, save, tmp_path):
    mine = save("systems/tern-cpu.yaml", "mine")
    with pytest.raises(UsageError, match=r"tern-cpu\.yaml"):
        probe(save("settings.yaml", yaml.dump(CONFIG)), out=tmp_path / "systems")
    assert ([*mine.parent.iterdir()], mine.read_text()) == ([mine], "mine")


@pytest.mark.parametrize(
    ("name", "text", "options", "named"),
    [
        ("broken.py", "import absent_module\nsite_configuration = {}", {}, "broken.py"),
        ("exits.py", "site_configuration = {}\nraise SystemExit(0)", {}, "SystemExit"),
        ("other.py", "raise RuntimeError", {}, "lscpu"),
        ("a.yaml", "systems: [{name: a, hostnames: []}]", {}, "partitions"),
        ("a.yaml", "environments: [{name: a}]", {}, "`systems`"),
        ("a.yaml", yaml.dump({"systems": CONFIG["systems"]}), {}, "'gnu'"),
        ("a.yaml", yaml.dump(CONFIG), {"partition": "tern:cup"}, "'tern:cpu'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_configuration_is_refused(probe, save, name, text, options, named):
    with pytest.raises(UsageError, match=named):
        probe(save(name, text), **options)


def test_a_saved_node_needs_one_partition(probe, save):
    with pytest.raises(UsageError, match=r"--partition.*tern:login, tern:cpu"):
        probe(save("a.yaml", yaml.dump(CONFIG)), save("node", MACHINES["one socket"].lscpu()))
